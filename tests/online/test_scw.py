import pickle

import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from scipy.special import softmax
from scipy.stats import norm

import spanlearn as sl
from tests.reference import online as reference
from tests.strategies import randoms

settings = st.fixed_dictionaries(
    {
        "variant": st.sampled_from(["I", "II"]),
        "C": st.sampled_from([0.05, 1.0, np.inf]),
        "eta": st.sampled_from([0.55, 0.75]),
        "covariance": st.sampled_from(["full", "diagonal"]),
        "fit_intercept": st.booleans(),
        "scale": st.booleans(),
        "forgetting": st.sampled_from([0.0, 0.05]),
    }
)


def stream(random, n):
    X = random.standard_normal((n, random.integers(4, 14))) * 3
    X[random.random(X.shape) < 0.3] = 0
    n_classes = random.choice([2, 3])
    y = (X[:, :n_classes] + random.standard_normal((n, n_classes))).argmax(axis=1)
    y[:n_classes] = range(n_classes)
    return X, y


@given(randoms, settings, st.sampled_from([np.asarray, sparse.csr_array]))
def test_the_model_equals_the_papers_formulas(random, options, form):
    X, y = stream(random, 30)
    weights = random.choice([0, 0.5, 1, 2], 30)
    model = sl.SCWClassifier(**options).fit(form(X), y, weights)
    for learner, label in enumerate(model.classes_[-len(model.coef_) :]):
        mean, covariance, _ = reference.scw(
            form(X), np.where(y == label, 1, -1), weights, **options
        )
        found = np.r_[model.coef_[learner], model.intercept_[learner]][: len(mean)]
        assert_allclose(found, mean, rtol=1e-6, atol=1e-9)
        covariance = covariance if options["covariance"] == "full" else np.diag(covariance)
        assert_allclose(model.covariance_[learner], covariance, rtol=1e-6, atol=1e-9)
    assert_allclose(
        model.decision_function(form(X)),
        np.squeeze(X @ model.coef_.T + model.intercept_),
        atol=1e-9,
    )


@hypothesis.settings(max_examples=20)
@given(randoms)
def test_probabilities_and_mistakes_follow_from_the_scores_before_each_update(random):
    X, y = stream(random, 150)
    model = sl.SCWClassifier().fit(X, y)
    options = {name: value for name, value in model.get_params().items() if name != "class_weight"}
    labels = model.classes_[-len(model.coef_) :]
    scores = np.column_stack(
        [reference.scw(X, np.where(y == k, 1, -1), np.ones(150), **options)[2] for k in labels]
    )

    def all_classes(scores):
        return np.c_[np.zeros(150), scores] if len(labels) == 1 else scores

    logits = all_classes(model.decision_function(X)) * reference.sharpness(scores, y)
    assert_allclose(model.predict_proba(X), softmax(logits, axis=1), atol=1e-7)
    # In the first rows two classes can score the same, and rounding then picks one.
    is_top = all_classes(scores) > all_classes(scores).max(axis=1, keepdims=True) - 1e-12
    could_be_right = is_top[np.arange(150), y]
    is_right = could_be_right & (is_top.sum(axis=1) == 1)
    assert (~could_be_right).sum() <= model.n_mistakes_ <= (~is_right).sum()


@pytest.mark.parametrize("variant", ["I", "II"])
@pytest.mark.parametrize("C", [0.1, 5.0])
def test_an_update_minimises_the_papers_objective(variant, C):
    model = sl.SCWClassifier(variant, C=C, fit_intercept=False, scale=False).fit(
        [[1, 0.5], [-0.3, 1]], [1, 0]
    )
    mean, covariance, x, phi = (
        model.coef_[0],
        model.covariance_[0],
        np.array([0.8, -0.4]),
        norm.ppf(0.75),
    )
    precision = np.linalg.inv(covariance)

    def unpack(p):
        root = np.array([[p[2], 0], [p[3], p[4]]])
        return p[:2], root @ root.T, p[5]

    def objective(p):
        mu, sigma, loss = unpack(p)
        ratio = precision @ sigma
        divergence = (
            np.trace(ratio) - np.log(np.linalg.det(ratio)) + (mu - mean) @ precision @ (mu - mean)
        ) / 2
        return divergence + C * (loss if variant == "I" else loss**2)

    def slack(p):
        mu, sigma, loss = unpack(p)
        return [loss, loss - phi * np.sqrt(x @ sigma @ x) - mu @ x]

    best = optimize.minimize(
        objective,
        [*mean, 0.8, 0, 0.8, 1],
        method="SLSQP",
        constraints={"type": "ineq", "fun": slack},
        tol=1e-14,
    )
    model.partial_fit([x], [0])
    assert_allclose(model.coef_[0], unpack(best.x)[0], atol=1e-5)
    assert_allclose(model.covariance_[0], unpack(best.x)[1], atol=1e-5)


@given(randoms, settings, st.sampled_from([np.asarray, sparse.csr_array]))
def test_any_chunking_with_pickles_between_gives_the_same_bits(random, options, form):
    X, y = stream(random, 200)
    whole, model = sl.SCWClassifier(**options).fit(form(X), y), sl.SCWClassifier(**options)
    for rows in np.split(np.arange(200), np.unique([1, *random.integers(1, 200, 5)])):
        model = pickle.loads(pickle.dumps(model.partial_fit(form(X[rows]), y[rows], np.unique(y))))
    assert model._model.to_record() == whole._model.to_record()
    assert_array_equal(model.predict_proba(X).argmax(axis=1), model.predict(X))


def test_class_weights_are_row_weights(data):
    X, y, _ = data
    labels = y.map({0: "down", 1: "up"})
    by_class = sl.SCWClassifier(class_weight={"up": 3}).partial_fit(X, labels, ["up", "down"])
    assert_array_equal(by_class.coef_, sl.SCWClassifier().fit(X, y, 1 + 2 * y).coef_)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize(
    ("value", "label"), [(np.nan, 1), (np.inf, 1), (1e200, 1), (0, 2), (0, "1"), (0, np.nan)]
)
@pytest.mark.parametrize("n_rows", [1, 100])
def test_a_bad_batch_is_refused_whole(covariance, value, label, n_rows):
    model = sl.SCWClassifier(covariance=covariance).fit([[0], [1]], [0, 1])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"NaN|unknown class"):
        model.partial_fit(np.r_[np.ones(n_rows - 1), value][:, None], [0] * (n_rows - 1) + [label])
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    "options",
    [
        {"eta": 0.5},
        {"eta": 1},
        {"C": 0},
        {"variant": "III"},
        {"forgetting": 1},
        {"covariance": "x"},
    ],
)
def test_bad_parameters_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        sl.SCWClassifier(**options).fit([[0], [1]], [0, 1])

"""With 2% of rows in one class, accuracy rewards ignoring it. G-mean does not."""

from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_validate

import spanlearn as sl


def main() -> None:
    X, y = make_classification(5000, n_informative=5, weights=[0.98], flip_y=0, random_state=0)
    models = {
        "always the majority": DummyClassifier(),
        "AdaBoost.M1": sl.AdaBoostM1Classifier(random_state=0),
        "RUSBoost": sl.RUSBoostClassifier(random_state=0),
    }
    scoring = {"accuracy": "accuracy", "gmean": sl.geometric_mean_scorer}
    print(f"{'':20} accuracy  G-mean")
    for name, model in models.items():
        # These rows are independent, so ordinary folds are right.
        scores = cross_validate(model, X, y, scoring=scoring)
        print(f"{name:20} {scores['test_accuracy'].mean():8.3f} {scores['test_gmean'].mean():7.3f}")


if __name__ == "__main__":
    main()

"""The methods that every model of native trees has, and how other modules reach its trees."""

from collections.abc import Iterator, Sequence
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from spanlearn._trees.adapter import NativeTrees
from spanlearn._trees.impurity import mean_importance
from spanlearn._types import Floats, Ints
from spanlearn.evaluation.sample import Sample

_PREDICTING = ("predict", "predict_proba", "decision_function")


class TreeModel:
    """A mixin for estimators whose members are native trees, or may be."""

    def __native_trees__(self) -> NativeTrees | None:
        """The fitted trees, or None if the members are other estimators."""
        raise NotImplementedError

    def __outputs_alone__(
        self, train: Sample, X_new: Any, groups: Sequence[Ints]
    ) -> Iterator[Floats] | None:
        """A model's own way to do `outputs_alone`, if it has one. It is called on a fresh clone."""
        return None

    def _importances_of_members(self) -> Floats:
        """`feature_importances_` of a model whose members are other estimators."""
        raise NotImplementedError

    def _trees_for(self, name: str) -> NativeTrees:
        check_is_fitted(self)
        trees = self.__native_trees__()
        if trees is None:
            raise AttributeError(
                f"{name} needs native trees, and this model's members are other estimators. "
                "Leave estimator=None, or explain the model with shap.Explainer."
            )
        return trees

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the impurity that the trees removed from their training rows.

        Returns
        -------
        array of shape (n_features,)
            The mean of each tree's shares, in which a boosted tree counts by its vote. It sums to
            1, unless no tree has a split.

        See Also
        --------
        mean_decrease_impurity : The same with names, clusters and standard errors.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> forest = sl.SequentialForestClassifier().fit(X, y, spans=spans)
        >>> round(float(forest.feature_importances_.sum()), 9)
        1.0
        """
        check_is_fitted(self)
        trees = self.__native_trees__()
        if trees is None:
            return self._importances_of_members()
        return mean_importance(trees.decreases(), trees.votes)

    def shap_values(self, X: Any) -> Floats:
        """Explain each prediction as a sum of contributions from the features.

        These are exact path-dependent SHAP values, as `shap.TreeExplainer` defines them when it has
        no background data. A row's values and `expected_value_` add up to its `predict_proba`, or
        to `predict` for a regressor. AdaBoost's probabilities are not a sum over its trees, so its
        values add up to `decision_function`. The model's `n_jobs` and `verbose` apply.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_features)
            The rows to explain, with the same columns as in `fit`.

        Returns
        -------
        array of shape (n_rows, n_features, n_classes) or (n_rows, n_features)
            It has the last axis if the output that it explains has a column for each class.

        See Also
        --------
        mean_decrease_accuracy : Whether a feature helps on new rows, which SHAP does not tell.

        References
        ----------
        Lundberg et al. (2020), "From local explanations to global understanding with explainable
        AI for trees", Nature Machine Intelligence 2.

        Examples
        --------
        >>> X, y, spans = make_overlapping_regression(500, random_state=0)
        >>> forest = sl.SequentialForestRegressor().fit(X, y, spans=spans)
        >>> totals = forest.expected_value_ + forest.shap_values(X).sum(axis=1)
        >>> np.allclose(totals, forest.predict(X))
        True
        """
        return self._trees_for("shap_values").shap_values(X)

    @property
    def expected_value_(self) -> Floats | float:
        """The output from which `shap_values` are measured: the trees' mean over their own rows.

        Returns
        -------
        array of shape (n_classes,), or float
            It is shaped like one row of the output that `shap_values` explains.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> sl.SequentialForestClassifier().fit(X, y, spans=spans).expected_value_.shape
        (2,)
        """
        return self._trees_for("expected_value_").expected_value()

    def to_shap(self) -> dict[str, Any]:
        """Export the trees in the form that `shap.TreeExplainer` accepts.

        Returns
        -------
        dict
            The trees, scaled so that their sum is the output that `shap_values` explains.

        Warns
        -----
        UserWarning
            If a tree has over 32,767 nodes, on which `shap` can crash when given background data.

        See Also
        --------
        shap_values : The values themselves, much faster and without `shap`.

        Examples
        --------
        >>> X, y, spans = make_overlapping_classification(500, random_state=0)
        >>> len(sl.SequentialForestClassifier(10).fit(X, y, spans=spans).to_shap()["trees"])
        10
        """
        return self._trees_for("to_shap").to_shap()


def native_trees(fitted: Any) -> NativeTrees | None:
    """The trees that make a fitted model's predictions, or None if anything else has a say."""
    model = _tree_model(fitted, _PREDICTING)
    return None if model is None else model.__native_trees__()


def outputs_alone(
    estimator: Any, train: Sample, X_new: Any, groups: Sequence[Ints]
) -> Iterator[Floats] | None:
    """For each group, the output on `X_new` of the estimator fitted on those columns alone.

    That is `predict_proba` over the sorted classes of `train.y`, or a regressor's `predict`. The
    result is None if the estimator has no faster way to it than one fit for each group.
    """
    model = _tree_model(estimator, ("fit", *_PREDICTING))
    # Requests and other parameters change what reaches `fit`, which only a real fit works out.
    if model is None or train.params or "_metadata_request" in vars(model):
        return None
    draft: TreeModel = clone(model)
    return draft.__outputs_alone__(train, X_new, groups)


def _tree_model(model: Any, methods: tuple[str, ...]) -> TreeModel | None:
    """The model, out of any Pipeline that adds nothing, unless one of these methods is replaced."""
    while type(model) is Pipeline and all(s in (None, "passthrough") for _, s in model.steps[:-1]):
        model = model.steps[-1][1]
    if not isinstance(model, TreeModel):
        return None
    others = (kind for kind in type(model).__mro__ if kind.__module__.split(".")[0] != "spanlearn")
    is_replaced = any(name in vars(owner) for owner in (model, *others) for name in methods)
    return None if is_replaced else model

"""The methods that every model of native trees has, and how other modules reach its trees."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from spanlearn._trees.adapter import NativeTrees
from spanlearn._trees.impurity import mean_importance
from spanlearn._types import Floats

_PREDICTING = ("predict", "predict_proba", "decision_function")


class TreeModel:
    """A mixin for estimators whose members are native trees, or may be."""

    def __native_trees__(self) -> NativeTrees | None:
        """The fitted trees, or None if the members are other estimators."""
        raise NotImplementedError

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


def _tree_model(model: Any, methods: tuple[str, ...]) -> TreeModel | None:
    """The model, out of any Pipeline that adds nothing, unless one of these methods is replaced."""
    while type(model) is Pipeline and all(s in (None, "passthrough") for _, s in model.steps[:-1]):
        model = model.steps[-1][1]
    if not isinstance(model, TreeModel):
        return None
    others = (kind for kind in type(model).__mro__ if kind.__module__.split(".")[0] != "spanlearn")
    is_replaced = any(name in vars(owner) for owner in (model, *others) for name in methods)
    return None if is_replaced else model

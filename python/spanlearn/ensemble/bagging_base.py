"""What the two bagging models share: native trees by default, or clones of any estimator."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils import assert_all_finite, gen_batches, get_tags
from sklearn.utils.validation import check_is_fitted

from spanlearn import _core
from spanlearn._inputs.scalars import check_estimator, count_of_features
from spanlearn._parallel import n_threads, progress, run_tasks
from spanlearn._trees import NativeTrees, TreeModel, mean_importance, member_decreases
from spanlearn._types import Array, Codes, Floats, Ints
from spanlearn.ensemble.base import Ensemble
from spanlearn.ensemble.members import (
    ClassifierTreeView,
    TreeView,
    fit_member,
    member_fitter,
    member_output,
)
from spanlearn.evaluation.sample import Sample

# Native trees read sparse rows in dense blocks of about this size.
_CELLS_PER_BLOCK = 2**22


class Bagging(TreeModel, Ensemble):
    _accepts_sparse: ClassVar = True
    # scikit-learn's tree, for sparse X and for `estimator__` parameters.
    _default: ClassVar[Any]

    estimator: Any
    max_features: Any
    # A fitted model has one of these, and the other is None.
    _forest: Any
    _members: Any

    @property
    def _is_native(self) -> bool:
        return self.estimator is None

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn.

        Parameters
        ----------
        **params : dict
            The new values. If `estimator` is None, a name that starts with ``estimator__`` makes
            it scikit-learn's decision tree, and sets that tree's parameter.

        Returns
        -------
        self
            The same model, which needs a new fit.

        Examples
        --------
        >>> sl.SequentialBaggingRegressor().set_params(estimator__max_depth=2).estimator
        DecisionTreeRegressor(max_depth=2)
        """
        if params.get("estimator", self.estimator) is None and any("__" in name for name in params):
            params = {**params, "estimator": clone(self._default)}
        super().set_params(**params)
        return self

    def _read(self, X: Any, *, reset: bool = False) -> Any:
        X = super()._read(X, reset=reset)
        # Native trees check every value, and other members only those of their own bags.
        if self.estimator is not None or sparse.issparse(X):
            assert_all_finite(X, allow_nan=True, input_name="X")
        return X

    def _fit_members(self, sample: Sample, bags: _core.Bags) -> None:
        n_features = self.n_features_in_
        n_chosen = count_of_features(self.max_features, n_features)
        self.estimators_features_ = [
            np.sort(np.random.default_rng(seed).permutation(n_features)[:n_chosen])
            for seed in self._bag_plan.seeds.tolist()
        ]
        if self.estimator is None and not sparse.issparse(sample.X):
            self._forest, self._members = self._grow_trees(sample, bags), None
        else:
            self._forest, self._members = None, self._fit_clones(sample, bags)

    def _grow_trees(self, sample: Sample, bags: _core.Bags) -> _core.Forest:
        seeds, threads = self._bag_plan.seeds, n_threads(self.n_jobs)
        if is_classifier(self):
            target = _core.Target.classes(sample.y, len(self.classes_))
        else:
            target = _core.Target.values(sample.y)
        data = _core.BinnedData(sample.X, weights=self._bag_plan.weights, threads=threads)
        sees_all = self._subsets()[0] is None
        with progress(self.verbose, len(seeds), "member") as report:
            return _core.Trainer(data, target, _core.TreeSettings()).grow_forest(
                bags,
                seeds,
                balance=self._balances_each_bag(),
                columns=None if sees_all else np.array(self.estimators_features_, dtype=np.int64),
                threads=threads,
                progress=report,
            )

    def _fit_clones(self, sample: Sample, bags: _core.Bags) -> list[Any]:
        member = self.estimator
        if member is None:
            # scikit-learn's tree cannot tell apart values that are within 1e-7 of each other.
            member = make_pipeline(MaxAbsScaler(), clone(self._default))
        fitter = member_fitter(member, has_spans=sample.spans is not None)
        if fitter.is_classifier != is_classifier(self):
            kind = "classifier" if is_classifier(self) else "regressor"
            raise TypeError(f"estimator must be a {kind}, and {self.estimator!r} is not.")
        if self.estimator is None or not get_tags(self).input_tags.allow_nan:
            assert_all_finite(sample.X, input_name="X")
        if fitter.is_classifier:
            sample = replace(sample, y=self.classes_[sample.y])
        seeds = self._bag_plan.seeds.tolist()
        arguments = (
            (fitter, sample, bags.draw(seed), columns, self._balances_each_bag(), seed)
            for seed, columns in zip(seeds, self._subsets(), strict=True)
        )
        members = run_tasks(
            fit_member,
            arguments,
            total=len(seeds),
            unit="member",
            n_jobs=self.n_jobs,
            verbose=self.verbose,
            threads=fitter.is_native,
        )
        return list(members)

    def _subsets(self) -> list[Ints | None]:
        """None stands for all the features, which saves a copy."""
        return [None if len(c) == self.n_features_in_ else c for c in self.estimators_features_]

    def _outputs(self, X: Any, rows: Iterator[Codes | None]) -> Iterator[tuple[Any, Floats]]:
        classes = getattr(self, "classes_", None)
        members = zip(self._members, self._subsets(), rows, strict=True)
        return run_tasks(
            member_output,
            ((member, X, chosen, columns, classes) for member, columns, chosen in members),
            total=len(self._members),
            unit="member",
            n_jobs=self.n_jobs,
            verbose=0,
            threads=True,
        )

    def _average(self, X: Any) -> Floats:
        if self._forest is None:
            outputs = self._outputs(X, (None for _ in self._members))
            return np.asarray(sum(output for _, output in outputs)) / len(self._members)
        if sparse.issparse(X):
            blocks = gen_batches(X.shape[0], max(1, _CELLS_PER_BLOCK // X.shape[1]))
            return np.concatenate([self._average(X[block].toarray()) for block in blocks])
        return self._forest.predict(X, 1 if len(X) == 1 else n_threads(self.n_jobs))

    def _sum_out_of_bag(
        self, X: Any, bags: _core.Bags, rule: _core.OutOfBag
    ) -> tuple[Floats, Array]:
        seeds = self._bag_plan.seeds
        if self._forest is not None:
            return self._forest.out_of_bag(X, bags, seeds, rule, n_threads(self.n_jobs))
        sums = np.zeros((X.shape[0], getattr(self, "n_classes_", 1)))
        n_votes = np.zeros(X.shape[0], dtype=np.int64)
        for rows, output in self._outputs(X, (rule.rows(bags, seed) for seed in seeds.tolist())):
            sums[rows] += output
            n_votes[rows] += 1
        return sums, n_votes

    @property
    def estimators_(self) -> list[Any]:
        """The fitted members, each of which takes its own columns in `estimators_features_`.

        A native tree has `predict`, `feature_importances_` and, for classes, `predict_proba`.
        """
        check_is_fitted(self)
        if self._forest is None:
            return self._members
        forest, width = self._forest, self.n_features_in_
        subsets = enumerate(self.estimators_features_)
        if is_classifier(self):
            return [ClassifierTreeView(forest, i, own, width, self.classes_) for i, own in subsets]
        return [TreeView(forest, i, own, width) for i, own in subsets]

    def __native_trees__(self) -> NativeTrees | None:
        return None if self._forest is None else NativeTrees(self, self._forest)

    def _importances_of_members(self) -> Floats:
        subsets = self.estimators_features_
        return mean_importance(member_decreases(self._members, self.n_features_in_, subsets))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        member = self._default if self.estimator is None else check_estimator(self.estimator)
        inputs = get_tags(member).input_tags
        # A Pipeline's tags do not tell whether one of its steps imputes.
        tags.input_tags.allow_nan = inputs.allow_nan or hasattr(member, "steps")
        tags.input_tags.sparse = inputs.sparse
        return tags

"""Machine learning on labels that overlap in time."""

from spanlearn import datasets
from spanlearn._core import VERSION
from spanlearn.boosting.adaboost import AdaBoostM1Classifier
from spanlearn.boosting.gmean import geometric_mean_score, geometric_mean_scorer
from spanlearn.boosting.rusboost import RUSBoostClassifier
from spanlearn.ensemble.bagging import SequentialBaggingClassifier, SequentialBaggingRegressor
from spanlearn.ensemble.forest import SequentialForestClassifier, SequentialForestRegressor
from spanlearn.evaluation.cross_validation import purged_cross_val_predict, purged_cross_val_score
from spanlearn.evidence.information import information_coefficient
from spanlearn.evidence.mean import mean_test
from spanlearn.evidence.results import InformationCoefficient, MeanTest, SkillTest
from spanlearn.evidence.skill import skill_test
from spanlearn.importance.clusters import cluster_features
from spanlearn.importance.mda import mean_decrease_accuracy
from spanlearn.importance.mdi import mean_decrease_impurity
from spanlearn.importance.sfi import single_feature_importance
from spanlearn.labels.barrier import Labels, triple_barrier
from spanlearn.labels.filters import cusum_events, volatility
from spanlearn.online.prequential import prequential_predict
from spanlearn.online.scw import SCWClassifier
from spanlearn.report.result import Study
from spanlearn.report.run import study
from spanlearn.sampling import SequentialBootstrapSampler, draw_probabilities, sequential_bootstrap
from spanlearn.spans.overlap import average_uniqueness, concurrency, indicator_matrix
from spanlearn.spans.spans import Spans
from spanlearn.validation.splitters import CombinatorialPurgedKFold, PurgedKFold, PurgedWalkForward
from spanlearn.weights import return_attribution, time_decay

__version__ = VERSION

__all__ = [
    "AdaBoostM1Classifier",
    "CombinatorialPurgedKFold",
    "InformationCoefficient",
    "Labels",
    "MeanTest",
    "PurgedKFold",
    "PurgedWalkForward",
    "RUSBoostClassifier",
    "SCWClassifier",
    "SequentialBaggingClassifier",
    "SequentialBaggingRegressor",
    "SequentialBootstrapSampler",
    "SequentialForestClassifier",
    "SequentialForestRegressor",
    "SkillTest",
    "Spans",
    "Study",
    "average_uniqueness",
    "cluster_features",
    "concurrency",
    "cusum_events",
    "datasets",
    "draw_probabilities",
    "geometric_mean_score",
    "geometric_mean_scorer",
    "indicator_matrix",
    "information_coefficient",
    "mean_decrease_accuracy",
    "mean_decrease_impurity",
    "mean_test",
    "prequential_predict",
    "purged_cross_val_predict",
    "purged_cross_val_score",
    "return_attribution",
    "sequential_bootstrap",
    "single_feature_importance",
    "skill_test",
    "study",
    "time_decay",
    "triple_barrier",
    "volatility",
]

import importlib as _importlib
import importlib.util as _util

for _module, _names in {
    "labels.trend": "trend_scanning",
    "ensemble.purged": "PurgedForestClassifier PurgedForestRegressor",
    "boosting.early_stopping": "PurgedEarlyStopping",
    "decision.sizing": "bet_size",
    "decision.backtest": "backtest Backtest",
    "decision.sharpe": "probabilistic_sharpe_ratio deflated_sharpe_ratio minimum_track_record",
    "decision.overfitting": "probability_of_overfitting Overfitting",
}.items():
    if _util.find_spec(f"spanlearn.{_module.split('.')[0]}") and _util.find_spec(
        f"spanlearn.{_module}"
    ):
        for _name in _names.split():
            globals()[_name] = getattr(_importlib.import_module(f"spanlearn.{_module}"), _name)
            __all__ += [_name]

# Pickles then name each class as spanlearn.<Name>, which stays true wherever its code moves.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__

"""Machine learning on labels that overlap in time."""

from spanlearn import datasets
from spanlearn._core import VERSION
from spanlearn.boosting.adaboost import AdaBoostM1Classifier
from spanlearn.boosting.early_stopping import PurgedEarlyStopping
from spanlearn.boosting.gmean import geometric_mean_score, geometric_mean_scorer
from spanlearn.boosting.rusboost import RUSBoostClassifier
from spanlearn.decision.backtest import backtest
from spanlearn.decision.overfitting import Overfitting, probability_of_overfitting
from spanlearn.decision.result import Backtest
from spanlearn.decision.sharpe import (
    deflated_sharpe_ratio,
    minimum_track_record,
    probabilistic_sharpe_ratio,
)
from spanlearn.decision.sizing import bet_size
from spanlearn.ensemble.bagging import SequentialBaggingClassifier, SequentialBaggingRegressor
from spanlearn.ensemble.forest import SequentialForestClassifier, SequentialForestRegressor
from spanlearn.ensemble.purged import PurgedForestClassifier, PurgedForestRegressor
from spanlearn.evaluation.cross_validation import purged_cross_val_predict, purged_cross_val_score
from spanlearn.evidence.information import information_coefficient
from spanlearn.evidence.mean import mean_test
from spanlearn.evidence.results import InformationCoefficient, MeanTest, SkillTest
from spanlearn.evidence.skill import skill_test
from spanlearn.importance.clusters import cluster_features
from spanlearn.importance.mda import mean_decrease_accuracy
from spanlearn.importance.mdi import mean_decrease_impurity
from spanlearn.importance.sfi import single_feature_importance
from spanlearn.labels.barrier import triple_barrier
from spanlearn.labels.filters import cusum_events, volatility
from spanlearn.labels.result import Labels
from spanlearn.labels.trend import trend_scanning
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
    "Backtest",
    "CombinatorialPurgedKFold",
    "InformationCoefficient",
    "Labels",
    "MeanTest",
    "Overfitting",
    "PurgedEarlyStopping",
    "PurgedForestClassifier",
    "PurgedForestRegressor",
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
    "backtest",
    "bet_size",
    "cluster_features",
    "concurrency",
    "cusum_events",
    "datasets",
    "deflated_sharpe_ratio",
    "draw_probabilities",
    "geometric_mean_score",
    "geometric_mean_scorer",
    "indicator_matrix",
    "information_coefficient",
    "mean_decrease_accuracy",
    "mean_decrease_impurity",
    "mean_test",
    "minimum_track_record",
    "prequential_predict",
    "probabilistic_sharpe_ratio",
    "probability_of_overfitting",
    "purged_cross_val_predict",
    "purged_cross_val_score",
    "return_attribution",
    "sequential_bootstrap",
    "single_feature_importance",
    "skill_test",
    "study",
    "time_decay",
    "trend_scanning",
    "triple_barrier",
    "volatility",
]

# Pickles then name each class as spanlearn.<Name>, which stays true wherever its code moves.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__

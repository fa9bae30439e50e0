from collections.abc import Callable
from typing import Any, Protocol, Self, TypeAlias, TypedDict, TypeVar, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from spanlearn._inputs.grid import Grid
from spanlearn._inputs.prices import Prices
from spanlearn.labels.horizon import Horizon

__all__ = [
    "MAX_DRAWS",
    "MAX_GROUPS",
    "MAX_LABELS",
    "VERSION",
    "Bags",
    "BinnedData",
    "Cancellation",
    "Forest",
    "OnlineModel",
    "OnlineRule",
    "OutOfBag",
    "PurgedPlan",
    "RawForest",
    "Target",
    "Trainer",
    "Tree",
    "TreeSettings",
    "arrange_rows",
    "average_uniqueness",
    "backtest",
    "bet_sizes",
    "check_cancelled",
    "concurrency",
    "covered_bars",
    "cusum_events",
    "find_cells",
    "locate",
    "overlapping_means",
    "rank_correlations",
    "return_attribution",
    "select_rows",
    "time_decay",
    "trend_scanning",
    "triple_barrier",
    "uniqueness_if_drawn",
    "volatility",
]

_T = TypeVar("_T")
_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Codes: TypeAlias = NDArray[np.uint32]
_Seeds: TypeAlias = NDArray[np.uint64]
_Bins: TypeAlias = NDArray[np.uint8]
_Matrix: TypeAlias = _Floats | NDArray[np.float32]
_Progress: TypeAlias = Callable[[int], Any] | None

MAX_DRAWS: int
MAX_GROUPS: int
MAX_LABELS: int
VERSION: str

# Cancellation

def check_cancelled() -> None: ...

@final
class Cancellation:
    def __new__(cls) -> Self: ...
    def cancel(self) -> None: ...
    def watch(self, task: Callable[[], _T]) -> _T: ...

# Spans and bags

@type_check_only
class SpanArrays(Protocol):
    @property
    def first(self) -> _Ints: ...
    @property
    def last(self) -> _Ints: ...
    @property
    def asset(self) -> _Codes | None: ...

def locate(start: _Ints, end: _Ints, bars: _Ints) -> tuple[_Ints, _Ints]: ...
def select_rows(start: _Ints, end: _Ints, windows: list[tuple[int, int]], meets: bool) -> _Ints: ...
def concurrency(spans: SpanArrays, n_bars: int, n_assets: int) -> _Ints: ...
def covered_bars(spans: SpanArrays) -> _Ints: ...
def average_uniqueness(spans: SpanArrays) -> _Floats: ...
def uniqueness_if_drawn(spans: SpanArrays, drawn: _Codes) -> _Floats: ...
def return_attribution(
    spans: SpanArrays, entry: _Floats, exit: _Floats, *, difference: bool = False
) -> _Floats: ...
def time_decay(spans: SpanArrays, oldest: float) -> _Floats: ...

@final
class Bags:
    @staticmethod
    def uniform(n_rows: int, n_draws: int, weights: _Floats | None = None) -> Bags: ...
    @staticmethod
    def sequential(spans: SpanArrays, n_draws: int, weights: _Floats | None = None) -> Bags: ...
    def draw(self, seed: int) -> _Codes: ...
    def positions(self, seed: int) -> _Ints: ...

@final
class OutOfBag:
    def __new__(cls, spans: SpanArrays) -> Self: ...
    def rows(self, bags: Bags, seed: int) -> _Codes: ...

# Labels

@type_check_only
class Arrangement(TypedDict):
    offsets: _Ints
    rows: _Ints | None
    bars: _Ints | None
    repeats: _Ints
    unordered_repeat: int | None

@type_check_only
class LabelArrays(TypedDict):
    first: _Ints
    last: _Ints
    asset: _Codes
    returns: _Floats
    outcome: NDArray[np.int8]
    t_values: _Floats | None

@type_check_only
class EventArrays(TypedDict):
    bar: _Ints
    asset: _Codes

def arrange_rows(
    *, times: NDArray[np.int32], assets: NDArray[np.int32], n_times: int, n_assets: int
) -> Arrangement: ...
def find_cells(grid: Grid, *, bars: _Ints, assets: _Codes) -> _Ints: ...
def triple_barrier(
    prices: Prices,
    *,
    open: _Floats | None,
    low: _Floats | None,
    high: _Floats | None,
    width: _Floats,
    side: _Floats,
    take_profit: float,
    stop_loss: float,
    horizon: Horizon,
    enters_at_next_open: bool,
) -> LabelArrays: ...
def trend_scanning(
    prices: Prices, *, is_event: NDArray[np.bool_], min_horizon: int, max_horizon: int
) -> LabelArrays: ...
def volatility(prices: Prices, *, span: float, min_periods: int) -> _Floats: ...
def cusum_events(prices: Prices, *, threshold: _Floats) -> EventArrays: ...

# Evidence and decisions

@type_check_only
class BacktestArrays(TypedDict):
    positions: _Floats
    returns: _Floats
    turnover: _Floats
    later_returns: _Floats
    start: int
    stop: int
    later_stop: int

def overlapping_means(
    spans: SpanArrays, values: _Floats, weights: _Floats
) -> tuple[_Floats, _Floats, float]: ...
def rank_correlations(
    signal: _Floats, outcome: _Floats, *, weights: _Floats, rows: _Ints, bounds: _Ints
) -> _Floats: ...
def bet_sizes(chances: _Floats, *, width: int, outcomes: _Floats) -> _Floats: ...
def backtest(
    sizes: _Floats, prices: Prices, *, spans: SpanArrays, cost: float, lag: int
) -> BacktestArrays: ...

# Trees

@final
class BinnedData:
    def __new__(
        cls, x: _Matrix, *, weights: _Floats | None = None, max_bins: int = 255, threads: int = 1
    ) -> Self: ...

@final
class Target:
    @staticmethod
    def classes(codes: _Codes, n_classes: int) -> Target: ...
    @staticmethod
    def values(values: _Floats) -> Target: ...

@final
class TreeSettings:
    def __new__(
        cls,
        *,
        entropy: bool = False,
        max_features: int | None = None,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
    ) -> Self: ...

@final
class Tree: ...

@final
class Trainer:
    def __new__(cls, data: BinnedData, target: Target, settings: TreeSettings) -> Self: ...
    def grow_forest(
        self,
        bags: Bags,
        seeds: _Seeds,
        *,
        balance: bool = False,
        columns: _Ints | None = None,
        threads: int = 1,
        progress: _Progress = None,
    ) -> Forest: ...
    def predict_alone(
        self,
        bags: Bags,
        seeds: _Seeds,
        x: _Matrix,
        *,
        groups: list[_Ints],
        max_features: list[int],
        balance: bool = False,
        threads: int = 1,
    ) -> list[_Floats]: ...
    def grow_tree(
        self, rows: _Codes, weights: _Floats, hard: bool, seed: int
    ) -> tuple[Tree, _Floats]: ...
    def assemble(self, trees: list[Tree], votes: list[float]) -> Forest: ...

@final
class Forest:
    def __new__(cls, record: bytes) -> Self: ...
    @staticmethod
    def from_record(record: bytes) -> Forest: ...
    def to_record(self) -> bytes: ...
    @property
    def votes(self) -> _Floats: ...
    @property
    def width(self) -> int: ...
    def __len__(self) -> int: ...
    def predict(self, x: _Matrix, threads: int) -> _Floats: ...
    def bin(self, x: _Matrix) -> _Bins: ...
    def tree_values(self, tree: int, bins: _Bins) -> _Floats: ...
    def predict_shuffled(
        self, bins: _Bins, donors: _Codes, groups: _Ints, n_groups: int, threads: int
    ) -> _Floats: ...
    def out_of_bag(
        self, x: _Matrix, bags: Bags, seeds: _Seeds, out_of_bag: OutOfBag, threads: int
    ) -> tuple[_Floats, _Codes]: ...
    def expected_values(self) -> _Floats: ...
    def shap_values(self, x: _Matrix, threads: int, progress: _Progress) -> _Floats: ...
    def decreases(self) -> _Floats: ...
    def describe(self, tree: int) -> dict[str, NDArray[Any]]: ...

@final
class PurgedPlan:
    def __new__(
        cls, trainer: Trainer, *, bags: list[Bags], seeds: _Seeds, blocks: _Codes, threads: int = 1
    ) -> Self: ...
    def grow(
        self, *, columns: list[int] | None = None, progress: _Progress = None
    ) -> RawForest: ...
    def grow_alone(self, columns: list[int]) -> list[RawForest]: ...
    def bins(self, x: _Matrix | None = None) -> _Bins: ...

@final
class RawForest:
    def predict_group(
        self, group: int, *, scales: list[float], start: int | None = None, stop: int | None = None
    ) -> _Floats: ...
    def shrink(self, scales: list[float], weights: list[float]) -> Forest: ...
    def predict_bins(self, scales: list[float], weights: list[float]) -> _Floats: ...

# Online learning

@type_check_only
class SparseRows(Protocol):
    @property
    def starts(self) -> _Ints: ...
    @property
    def columns(self) -> NDArray[np.int32]: ...
    @property
    def values(self) -> _Floats: ...
    @property
    def n_features(self) -> int: ...

_Rows: TypeAlias = _Matrix | SparseRows

@final
class OnlineRule:
    def __new__(
        cls, *, squared_loss: bool, aggressiveness: float, phi: float, forgetting: float
    ) -> Self: ...

@final
class OnlineModel:
    def __new__(cls, record: bytes) -> Self: ...
    @staticmethod
    def from_record(record: bytes) -> OnlineModel: ...
    def to_record(self) -> bytes: ...
    @staticmethod
    def blank(
        *, n_features: int, n_classes: int, full: bool, intercept: bool, scale: bool, centre: bool
    ) -> OnlineModel: ...
    def learn(
        self,
        rule: OnlineRule,
        rows: _Rows,
        classes: _Codes,
        weights: _Floats | None,
        *,
        draft: bool = False,
    ) -> None: ...
    def prequential(
        self,
        rule: OnlineRule,
        rows: _Rows,
        classes: _Codes,
        weights: _Floats | None,
        *,
        queries: _Codes,
        known: _Codes,
    ) -> tuple[_Floats, _Floats]: ...
    def scores(self, rows: _Rows) -> tuple[_Floats, float]: ...
    def weights(self) -> tuple[_Floats, _Floats, _Floats]: ...
    def spread(self, learner: int) -> _Floats: ...
    def counts(self) -> tuple[int, int]: ...

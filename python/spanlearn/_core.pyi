from collections.abc import Callable
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "FORMAT",
    "MAX_DRAWS",
    "MAX_GROUPS",
    "MAX_LABELS",
    "VERSION",
    "Bags",
    "Forest",
    "Learner",
    "OnlineModel",
    "OutOfBag",
    "Tree",
    "average_uniqueness",
    "concurrency",
    "covered_bars",
    "cusum_events",
    "draw_probabilities",
    "locate",
    "return_attribution",
    "select_rows",
    "time_decay",
    "triple_barrier",
    "volatility",
]

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Codes: TypeAlias = NDArray[np.uint32]
_Seeds: TypeAlias = NDArray[np.uint64]
_Bins: TypeAlias = NDArray[np.uint8]
_Matrix: TypeAlias = _Floats | NDArray[np.float32]
_Spans: TypeAlias = tuple[_Ints, _Ints, _Codes | None]
_Rows: TypeAlias = _Matrix | tuple[_Ints, NDArray[np.int32], _Floats, int]
_Batch: TypeAlias = tuple[_Rows, _Codes, _Floats | None]
_Rule: TypeAlias = tuple[bool, float, float, float]

FORMAT: int
MAX_DRAWS: int
MAX_GROUPS: int
MAX_LABELS: int
VERSION: str

def locate(start: _Ints, end: _Ints, bars: _Ints) -> tuple[_Ints, _Ints]: ...
def select_rows(start: _Ints, end: _Ints, windows: list[tuple[int, int]], meets: bool) -> _Ints: ...
def concurrency(spans: _Spans, n_bars: int, n_assets: int) -> _Ints: ...
def covered_bars(spans: _Spans) -> _Ints: ...
def average_uniqueness(spans: _Spans) -> _Floats: ...
def draw_probabilities(spans: _Spans, drawn: _Codes) -> _Floats: ...
def return_attribution(spans: _Spans, entry: _Floats, exit: _Floats) -> _Floats: ...
def time_decay(spans: _Spans, oldest: float) -> _Floats: ...
def triple_barrier(
    close: _Floats,
    low: _Floats,
    high: _Floats,
    width: _Floats,
    side: _Floats,
    take_profit: float,
    stop_loss: float,
    horizon: int,
    times: _Ints | None,
) -> tuple[_Ints, _Ints, _Codes, _Floats, NDArray[np.int8]]: ...
def volatility(close: _Floats, span: float, min_periods: int) -> _Floats: ...
def cusum_events(close: _Floats, threshold: _Floats) -> NDArray[np.bool_]: ...

@final
class Bags:
    @staticmethod
    def uniform(n_rows: int, n_draws: int) -> Bags: ...
    @staticmethod
    def sequential(spans: _Spans, n_draws: int) -> Bags: ...
    def draw(self, seed: int) -> _Codes: ...

@final
class OutOfBag:
    def __new__(cls, spans: _Spans) -> Self: ...
    def rows(self, bags: Bags, seed: int) -> _Codes: ...

@final
class Tree: ...

@final
class Learner:
    def __new__(
        cls,
        x: _Matrix,
        target: tuple[_Codes, int] | _Floats,
        *,
        max_features: int,
        max_depth: int | None,
        entropy: bool = False,
        max_bins: int = 255,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
        threads: int = 1,
    ) -> Self: ...
    def grow_forest(
        self,
        bags: Bags,
        seeds: _Seeds,
        weights: _Floats,
        balance: bool,
        threads: int,
        progress: Callable[[int], Any] | None,
    ) -> Forest: ...
    def grow_tree(
        self, rows: _Codes, weights: _Floats, hard: bool, seed: int
    ) -> tuple[Tree, _Floats]: ...
    def assemble(self, trees: list[Tree], votes: list[float]) -> Forest: ...

@final
class Forest:
    def __new__(cls, state: bytes) -> Self: ...
    def __len__(self) -> int: ...
    def predict(self, x: _Matrix, threads: int) -> _Floats: ...
    def bin(self, x: _Matrix) -> _Bins: ...
    def tree_values(self, tree: int, bins: _Bins) -> _Floats: ...
    def predict_shuffled(
        self, bins: _Bins, donors: _Codes, groups: _Ints, threads: int
    ) -> _Floats: ...
    def out_of_bag(
        self, x: _Matrix, bags: Bags, seeds: _Seeds, out_of_bag: OutOfBag, threads: int
    ) -> tuple[_Floats, _Codes]: ...
    def decreases(self) -> _Floats: ...
    def describe(self, tree: int) -> tuple[_Ints, _Ints, _Ints, _Floats, _Floats, _Floats]: ...

@final
class OnlineModel:
    def __new__(cls, source: bytes | tuple[int, int, bool, bool, bool]) -> Self: ...
    def learn(self, rule: _Rule, batch: _Batch) -> None: ...
    def prequential(
        self, rule: _Rule, batch: _Batch, queries: _Codes, known: _Codes
    ) -> tuple[_Floats, _Floats]: ...
    def scores(self, rows: _Rows) -> tuple[_Floats, float]: ...
    def weights(self) -> tuple[_Floats, _Floats]: ...
    def spread(self, learner: int) -> _Floats: ...
    def counts(self) -> tuple[int, int]: ...

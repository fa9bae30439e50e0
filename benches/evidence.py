"""How often the tests find skill, in worlds that have none and in worlds with a planted effect."""

import argparse
import cProfile
import io
import pstats
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import spanlearn as sl
from benches.harness import Case, duration, print_header, print_row, run
from benches.inputs import random_prices, random_spans, real_rows
from benches.worlds import World, make_world
from spanlearn.evidence.inference import holm
from spanlearn.report.default import default_forest

ONE = {"n_assets": 1, "n_bars": 3000, "horizon": 5}
PANEL = {"n_assets": 8, "n_bars": 2000, "horizon": 10}
WIDE = {"n_assets": 20, "n_bars": 2000}
PLANTED = {
    "one asset, β = 0.12": ONE | {"beta": 0.12},
    "8 assets, β = 0.07": PANEL | {"beta": 0.07},
}
FOREST = default_forest(np.array([-1, 1]), 0)
REGRESSOR = default_forest(np.array([0.5]), 0)
DEEP = sl.SequentialForestClassifier(random_state=0)
LINEAR = make_pipeline(StandardScaler(), LogisticRegression())
RIDGE = make_pipeline(StandardScaler(), Ridge())
PATHS, FORWARD = sl.CombinatorialPurgedKFold(6, 2), sl.PurgedWalkForward(5)


def signs(world: World) -> dict[str, Any]:
    return {"X": world.X, "y": world.y, "spans": world.spans}


def returns(world: World) -> dict[str, Any]:
    return signs(replace(world, y=world.returns))


def price_level(world: World) -> dict[str, Any]:
    return signs(replace(world, X=world.X.assign(level=np.log(world.close).stack())))


def barriers(world: World) -> dict[str, Any]:
    """Barrier labels of up to 20 days, weighted by return attribution."""
    close, width = world.close, 2 * sl.volatility(world.close, min_periods=20)
    labels = sl.triple_barrier(close, horizon=20, width=width, events=world.X.index)
    labels = labels[labels.y != 0]
    weights = sl.return_attribution(labels.spans, close)
    X = labels.align(world.features)
    return {"X": X, "y": labels.y, "spans": labels.spans, "sample_weight": weights}


def stale(world: World) -> dict[str, Any]:
    """Prices that stand still for weeks, which makes the label 0 easy to predict."""
    daily = np.log(world.close).diff().fillna(0.0)
    random = np.random.default_rng(int((world.y > 0).sum()))
    is_still = lfilter([0.2], [1.0, -0.98], random.standard_normal(daily.shape), axis=0) > 0.5
    daily = daily.mask(is_still, 0.0)
    labels = sl.triple_barrier(np.exp(daily.cumsum()), horizon=5, events=world.X.index)
    features = world.features.assign(still=(daily == 0).rolling(5).mean().stack())
    return {"X": labels.align(features), "y": labels.y, "spans": labels.spans}


def three_classes(world: World) -> dict[str, Any]:
    y = np.where(world.y > 0, "up", "down")
    is_other = np.random.default_rng(int((world.y > 0).sum())).random(len(y)) < 0.2
    return signs(replace(world, y=np.where(is_other, "other", y)))


@dataclass(frozen=True)
class Trial:
    name: str
    world: dict[str, Any]
    estimator: Any
    data: Callable[[World], dict[str, Any]] = signs
    cv: Any = 5

    def p_value(self, seed: int) -> float:
        data = self.data(make_world(seed, **self.world))
        return sl.skill_test(self.estimator, cv=self.cv, **data).p_value


NO_EFFECT = [
    *(Trial(f"one asset, horizon {h}", ONE | {"horizon": h}, FOREST) for h in (1, 20, 60)),
    *(Trial(f"20 assets, horizon {h}, linear", WIDE | {"horizon": h}, LINEAR) for h in (1, 20, 60)),
    Trial("8 assets, horizon 60", PANEL | {"horizon": 60}, FOREST),
    Trial("one asset, fully grown trees", ONE, DEEP),
    Trial(
        "one asset, balanced class weights", ONE, clone(DEEP).set_params(class_weight="balanced")
    ),
    Trial("one asset, barriers and attribution weights", ONE, FOREST, barriers),
    Trial("8 assets, barriers and attribution weights, linear", PANEL, LINEAR, barriers),
    Trial("one asset, combinatorial folds", ONE, FOREST, cv=PATHS),
    Trial("8 assets, combinatorial folds, linear", PANEL, LINEAR, cv=PATHS),
    Trial("one asset, walk-forward", ONE, FOREST, cv=FORWARD),
    Trial("8 assets, walk-forward, linear", PANEL, LINEAR, cv=FORWARD),
    Trial("one asset, regression", ONE, REGRESSOR, returns),
    Trial("8 assets, regression, linear", PANEL, RIDGE, returns),
    Trial("one asset, labels -1, 0, 1 with stale prices", ONE, FOREST, stale),
    Trial("8 assets, labels -1, 0, 1 with stale prices, linear", PANEL, LINEAR, stale),
    Trial("one asset, three named classes", ONE, FOREST, three_classes),
    Trial("one asset, the price level as a feature", ONE, FOREST, price_level),
]


def each_seed(task: Callable[[int], Any], runs: int) -> np.ndarray:
    return np.array(Parallel(-1)(delayed(task)(seed) for seed in range(runs)), dtype=float)


def share(flags: np.ndarray, least: float = 0.0, most: float = 1.0) -> str:
    return f"{flags.mean():.1%}" + " (missed)" * (not least <= flags.mean() <= most)


def run_study(options: dict[str, Any], seed: int) -> list[float]:
    found = sl.study(**signs(make_world(seed, **options)), random_state=seed)
    named = (found.importance.xs("p_adjusted", axis=1, level=1) < 0.05).any()
    is_wrong = any("volatility" in name for name in found.selected)
    return [found.p_value, bool(found.selected), "z" in found.selected, is_wrong, *named]


def report_no_effect(runs: int) -> None:
    print_header("No effect", "Skill at 5% (target 7%)", "Skill at 1% (target 2%)")
    studies = {"one asset, horizon 5": ONE, "8 assets, horizon 10": PANEL}
    found = {
        name: each_seed(partial(run_study, options), runs) for name, options in studies.items()
    }
    for name, results in found.items():
        print_row(
            name, share(results[:, 0] < 0.05, most=0.07), share(results[:, 0] < 0.01, most=0.02)
        )
    for trial in NO_EFFECT:
        p_values = each_seed(trial.p_value, runs)
        print_row(trial.name, share(p_values < 0.05, most=0.07), share(p_values < 0.01, most=0.02))
    print()
    print_header("No effect", "Any feature selected (target 5%)", "Any in MDA", "Any in SFI")
    for name, results in found.items():
        print_row(name, *(share(results[:, column], most=0.05) for column in (1, 4, 5)))


def report_planted(runs: int) -> None:
    print_header("Planted", "Skill found (target 70%)", "Its feature selected", "A useless one too")
    for name, options in PLANTED.items():
        results = each_seed(partial(run_study, options), runs)
        print_row(name, share(results[:, 0] < 0.05, least=0.7), *map(share, results[:, 2:4].T))


def log_loss(y: np.ndarray, chances: np.ndarray) -> float:
    """scikit-learn's checks its input, which would take most of the peer's time."""
    return -np.log(np.where(y > 0, chances[:, 1], chances[:, 0]).clip(min=1e-15)).mean()


def beside_hidimstat(options: dict[str, Any], seed: int) -> list[float]:
    """Whether each names the planted feature after Holm's correction, and the time it takes."""
    from hidimstat import CFICV

    world = make_world(seed, **options)
    X, y, spans = world.X.to_numpy(), world.y.to_numpy(), world.spans
    planted, cv = world.X.columns.get_loc("z"), sl.PurgedKFold(spans=spans)
    began = time.process_time()
    ours = sl.mean_decrease_accuracy(FOREST, X, y, spans=spans, random_state=seed)["p_adjusted"]
    between = time.process_time()
    models = [clone(FOREST).fit(X[rows], y[rows], spans=spans[rows]) for rows, _ in cv.split(X)]
    fitted = time.process_time()
    peer = CFICV(models, cv, method="predict_proba", loss=log_loss, random_state=seed)
    with redirect_stderr(io.StringIO()):
        peer.fit_importance(X, y)
    theirs = holm(np.nan_to_num(peer.pvalues_, nan=1.0))
    times = between - began, time.process_time() - between, fitted - between
    return [ours[planted] < 0.05, theirs[planted] < 0.05, *times]


def report_peer(runs: int) -> None:
    times = "Our time", "Its time", "The fits, in both"
    print_header("Planted", "MDA names it", "`CFICV` names it", *times, "Speed-up (target 10)")
    for name, options in PLANTED.items():
        results = each_seed(partial(beside_hidimstat, options), runs)
        ours, theirs, fits = np.median(results[:, 2:], axis=0)
        found = share(results[:, 0], least=results[:, 1].mean()), share(results[:, 1])
        speed_up = f"{theirs / ours:.1f}" + " (missed)" * bool(theirs < 10 * ours)
        print_row(name, *found, *map(duration, (ours, theirs, fits)), speed_up)


def speed_cases() -> Iterator[Case]:
    start, end = random_spans(10**6, 1, 20)
    bars, values = random_prices(end.max() + 1).index, np.random.default_rng(0).random(len(start))
    forms = {
        "positions": sl.Spans(start, end),
        "times": sl.Spans(bars[start], bars[end], bars=bars),
    }
    for form, spans in forms.items():
        ours, peer = (
            partial(sl.mean_test, values, spans=spans),
            partial(sl.average_uniqueness, spans),
        )
        yield Case(f"`mean_test`, 1e6 labels as {form}", ours, "our uniqueness", peer, 0.5)
    X, _, outcomes, spans = real_rows()
    table = pd.DataFrame({"date": spans.start, "signal": X[:, 1], "y": outcomes})
    yield Case(
        "`information_coefficient`, 100,000 real rows",
        partial(sl.information_coefficient, X[:, 1], outcomes, spans=spans),
        "pandas, the series alone",
        lambda: table.groupby("date").corr("spearman"),
        2,
    )


def share_of_study() -> float:
    """The time within `evidence`, the forecasts for reference rows included, over a study's."""
    X, y, _, spans = real_rows(10**6)
    with cProfile.Profile() as profile:
        sl.study(X, y, spans=spans, random_state=0)
    stats: Any = pstats.Stats(profile)

    def is_test(function: tuple[str, int, str]) -> bool:
        return "evidence" in function[0] or function[0].endswith(("details.py", "summary.py"))

    entries = (
        times[3]
        for function, (*_, callers) in stats.stats.items()
        for caller, times in callers.items()
        if is_test(function) and not is_test(caller)
    )
    return sum(entries) / stats.total_tt


def report(options: argparse.Namespace) -> None:
    run(speed_cases())
    print(f"\nThe tests take {share_of_study():.1%} of a study's time (target 15%).")
    for part in (report_no_effect, report_planted, report_peer):
        print()
        part(options.runs)

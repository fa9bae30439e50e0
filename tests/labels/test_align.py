import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal

import spanlearn as sl
from tests.strategies import prices

CLOSE = prices(np.random.default_rng(0), (40, 4), gaps=0.1).tz_localize("America/New_York")
FEATURES = pd.DataFrame({"price": CLOSE.stack(), "count": 0}).dropna().rename_axis(["day", "name"])
FEATURES["count"] = np.arange(len(FEATURES))
LABELS = sl.triple_barrier(CLOSE.iloc[5:35, :3], horizon=3)


def with_times(features, change):
    return features.set_axis(features.index.set_levels(change(features.index.levels[0]), level=0))


FORMS = {
    "spare rows": lambda f: f,
    "shuffled": lambda f: f.sample(frac=1, random_state=0),
    "by asset": lambda f: f.swaplevel().sort_index(),
    "zone and unit": lambda f: with_times(f, lambda t: t.tz_convert("Asia/Tokyo").as_unit("s")),
    "text": lambda f: with_times(f, lambda t: t.map(pd.Timestamp.isoformat)),
    "columns": lambda f: f.reset_index()[::-1],
    "asset column": lambda f: f.reset_index("name"),
    "categories": lambda f: f.reset_index().astype({"name": "category"}),
    "polars": lambda f: pl.from_pandas(f.reset_index()).reverse(),
    "aligned": lambda f: LABELS.align(f),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_features_in_any_form_give_each_labels_row(form):
    found = LABELS.align(form(FEATURES))
    assert found.index.identical(LABELS.y.index)
    assert_frame_equal(found, FEATURES.loc[LABELS.y.index].rename_axis(["time", "asset"]))


def test_features_by_time_alone_serve_every_asset():
    market = CLOSE.mean(axis=1).to_frame("market")
    expected = market.loc[LABELS.spans.start].to_numpy()
    for features in (market, market[::-1], pl.from_pandas(market.reset_index())):
        assert_array_equal(LABELS.align(features), expected)


def test_a_column_for_each_asset_gives_each_label_its_own():
    close, expected = CLOSE.iloc[:, 2::-1], LABELS.align(FEATURES)["price"]
    for features in (close, pl.from_pandas(close.reset_index())):
        assert_series_equal(LABELS.align(features), expected, check_names=False)
    assert LABELS.align(close.astype("Float64")).equals(expected.astype("Float64"))
    both = pd.concat({"price": CLOSE, "twice": 2 * CLOSE}, axis=1)
    for features in (both, both.swaplevel(axis=1)):
        assert_frame_equal(LABELS.align(features), expected.to_frame().assign(twice=2 * expected))
    with pytest.raises(ValueError, match="and others too"):
        LABELS.align(close.assign(market=1))
    assert LABELS.align(close.add_prefix("price_")).shape == (len(LABELS), 3)


def test_selected_labels_take_their_own_rows():
    labels = LABELS[np.random.default_rng(0).permutation(len(LABELS))[:20]]
    assert labels.align(FEATURES["count"]).tolist() == FEATURES["count"][labels.y.index].tolist()
    assert labels[:0].align(FEATURES).shape == (0, 2)


def test_integer_bars_and_assets_are_matched_in_either_order():
    close = pd.DataFrame(CLOSE.ffill().bfill().to_numpy())
    labels, long = sl.triple_barrier(close, horizon=3), close.stack()
    for features in (long, long.swaplevel(), long.swaplevel().sort_index()):
        assert_array_equal(labels.align(features), close[:-3].to_numpy().ravel())


def test_a_label_without_features_is_refused():
    close = prices(np.random.default_rng(0), 200)
    labels, features = (
        sl.triple_barrier(close, horizon=20),
        close.pct_change(20).to_frame().dropna(),
    )
    assert len(labels) == len(features)
    with pytest.raises(ValueError, match="no row for 20 of the 180 labels, first for 2020-01-01"):
        labels.align(features)
    assert len(sl.triple_barrier(close, horizon=20, events=features.index).align(features)) == 160
    for bare in (
        features.to_numpy(),
        features.reset_index(drop=True),
        pl.DataFrame(features.to_numpy()),
    ):
        with pytest.raises(ValueError, match="has no times"):
            labels.align(bare)
    assert_array_equal(labels.align(close.to_numpy())[0], close[:180])


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (FEATURES.drop("asset_1", level="name"), "no row for"),
        (FEATURES.drop(LABELS.y.index[7]), "no row for 1 of"),
        (FEATURES.droplevel("name"), "more often"),
        (pd.concat([FEATURES, FEATURES]).sort_index(), "more often"),
        (pd.concat([FEATURES, FEATURES]), "cannot be ordered"),
        (with_times(FEATURES, lambda times: times.tz_localize(None)), "naive and zoned"),
        (FEATURES.reset_index().assign(reported=CLOSE.index[0]), "several columns of times"),
        (FEATURES[:0], "empty"),
        ("features", "table"),
    ],
)
def test_unclear_features_are_refused(features, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LABELS.align(features)


def test_tied_times_keep_their_own_rows():
    close = pd.Series(100 + np.arange(8) / 100, pd.to_datetime([0, 0, 0, 1, 1, 1, 2, 3], unit="s"))
    labels = sl.triple_barrier(close, horizon=1, events=np.isin(np.arange(8), [1, 3, 4, 6]))
    for features in (close, close.iloc[1:], pl.from_pandas(close.rename("x").reset_index())):
        assert_array_equal(np.ravel(labels.align(features)), close.iloc[[1, 3, 4, 6]])
    # A second's last tick is not known at its earlier ones.
    with pytest.raises(ValueError, match="no row for 3"):
        labels.align(close.groupby(level=0).last())


def test_a_mask_is_matched_by_label():
    mask = (FEATURES["count"] % 2 == 0).swaplevel().sort_index()
    assert (LABELS[mask].align(FEATURES)["count"] % 2 == 0).all()
    assert len(LABELS[mask]) + len(LABELS[~mask]) == len(LABELS)


def test_the_frame_holds_every_part():
    frame = LABELS.to_frame()
    assert frame.index.identical(LABELS.y.index)
    assert list(frame) == ["y", "returns", "barrier", "start", "end"]
    assert all(frame[part].equals(getattr(LABELS, part)) for part in ("y", "returns", "barrier"))
    assert list(zip(frame.start, frame.end, strict=True)) == list(LABELS.spans)
    frame.iloc[0, 0] = 9
    assert LABELS.y.iloc[0] != 9

"""Tables that are not the prices they seem to be. A few odd bars, as real files have, pass."""

import re
from typing import NoReturn

import numpy as np

from spanlearn._inputs.grid import ASSET_NAME, TIME_NAME, Grid
from spanlearn._inputs.hashing import with_room
from spanlearn._inputs.times import looks_like_times, ticks
from spanlearn._types import Floats, Ints, Mask

LONG_FORM = 'For a long table of several assets, pass table.set_index(["time", "asset"])["close"].'
_ADJUST = "Adjust all the prices alike for splits and dividends, and give each asset its own."

_LARGEST_PRICE = 1e150
_FIELD = re.compile(r"(?<![a-z])(open|high|low|close|volume|vwap)(?![a-z])")
# OPEN, HIGH and LOW are tickers too, so they prove nothing alone.
_TICKERS = {"open", "high", "low"}
_COUNTER_NAME = re.compile(r"index|unnamed: 0|year|month", re.I)
# Checks of a table's kind read this many of its bars and columns.
_SAMPLE_BARS, _SAMPLE_ROWS, _SAMPLE_COLUMNS = 250, 20_000, 8
# Prices that went through float32 differ by less than this.
_ROUNDING = 1e-6
# Odd bars are a fault of the whole table once they are this share of an asset's, or this many
# in a row.
_ODD_SHARE, _ODD_RUN = 0.05, 10
# Vendors put a few opens a little outside the range. One further out would be traded on.
_FURTHEST_OPEN = 0.02
# Without a range: an open this far beyond the closes on both sides, on this many bars in a row.
_STRAY_OPEN, _STRAY_RUN = 0.005, 20
# The least step within one time that is taken for a step from one asset to another.
_STEP_BETWEEN_ASSETS = 0.005


def refuse_cells(grid: Grid, is_bad: Mask, fault: str, fix: str) -> None:
    """Raise if any cell is bad, naming the first and the count."""
    if is_bad.any():
        _refuse(grid, np.flatnonzero(is_bad), fault, fix)


def _refuse(grid: Grid, cells: Ints, fault: str, fix: str) -> NoReturn:
    count = "1 bar," if len(cells) == 1 else f"{len(cells):,} bars, first"
    asset = "" if grid.assets is None else f" for {grid.assets[grid.asset_of(cells[0])]}"
    raise ValueError(f"{fault} on {count} at {grid.index[grid.bar_of(cells[0])]}{asset}. {fix}")


def check_size(grid: Grid, values: Floats, name: str, returns: str | None) -> None:
    """Prices are finite, and positive unless their returns are differences."""
    least = -_LARGEST_PRICE if returns == "difference" else 1 / _LARGEST_PRICE
    if not len(values) or (values.min() >= least and values.max() <= _LARGEST_PRICE):
        return
    fix = "Put NaN where an asset did not trade."
    refuse_cells(grid, np.abs(values) > _LARGEST_PRICE, f"{name} is not finite, or huge,", fix)
    fix = "Pass prices, not returns, with NaN where an asset did not trade."
    if returns is not None:
        fix += ' For a price, spread or rate that can reach zero, pass returns="difference".'
    refuse_cells(grid, values < least, f"{name} is not positive", fix)


def refuse_negative(grid: Grid, sizes: Floats, name: str, fix: str) -> None:
    if (_distinct(sizes) < 0).any():
        refuse_cells(grid, sizes < 0, f"{name} is negative", fix)


def refuse_price_points(sizes: Floats, multiple: float, name: str) -> None:
    """Sizes that are meant as returns mostly come to less than the whole price."""
    if multiple == np.inf:
        return
    sizes = _distinct(sizes)
    n_whole = np.count_nonzero((sizes >= 1 / multiple) & (sizes < np.inf))
    if n_whole and 2 * n_whole > np.count_nonzero(sizes > 0):
        raise ValueError(
            f"{name} asks for moves of 100% or more, so it looks like price points or percent. "
            'Pass it as a return, in which 0.02 is 2%, or pass returns="difference".'
        )


def _distinct(values: Floats) -> Floats:
    """One number that stands for every cell need be looked at only once."""
    return values[:1] if values.strides == (0,) else values


def check_columns(grid: Grid, values: Floats) -> None:
    """Each column is an asset, and not a field of one asset's bars, an id or a date."""
    if grid.assets is None or grid.n_assets == 1:
        return
    names = [str(name) for name in grid.assets.tolist()]
    lowered = "\n".join(names).lower()
    fields = (
        set(_FIELD.findall(lowered))
        if any(w in lowered for w in ("close", "vol", "vwap"))
        else set()
    )
    is_named = not {"close", "adj close", "volume"}.isdisjoint(lowered.split("\n"))
    if is_named or (len(fields) > 1 and fields - _TICKERS) or _are_candles(grid, values):
        raise ValueError(
            f"close has the columns {', '.join(names[:_SAMPLE_COLUMNS])}, which look like fields "
            "of the same bars, and each would be read as an asset. Pass the closing prices alone, "
            "and any others as open=, high= and low=."
        )
    firsts = values[grid.offsets[:-1]]
    for asset in np.flatnonzero(firsts == np.floor(firsts)):
        name = names[asset]
        is_named = any(kind.fullmatch(name) for kind in (TIME_NAME, ASSET_NAME, _COUNTER_NAME))
        # Tickers are upper case, and T, DAY and ID are among them.
        is_named &= not name.isupper() or name in ("DATE", "PERMNO", "GVKEY")
        if is_named or firsts[asset] > 1e7:
            column = values[grid.offsets[asset] : grid.offsets[asset + 1]][:_SAMPLE_BARS]
            if (column == np.floor(column)).all() and (is_named or _are_dates(column)):
                raise ValueError(
                    f"The column {name} of close holds ids or dates, and would be read as an "
                    f"asset. Drop it, or make it the index. {LONG_FORM}"
                )


def _are_dates(column: Floats) -> bool:
    is_rising = column[0] < column[-1] < 2**62 and (np.diff(column) >= 0).all()
    return bool(is_rising) and looks_like_times(column.astype(np.int64))


def _are_candles(grid: Grid, values: Floats) -> bool:
    """Whether the first columns, whatever their names, behave as open, high, low and close."""
    if not 4 <= grid.n_assets <= _SAMPLE_COLUMNS or grid.bars is not None or grid.n_bars < 50:
        return False
    open_, high, low, close = values.reshape(grid.n_assets, -1)[:4, :_SAMPLE_BARS]
    is_inside = (high >= np.maximum(open_, close)) & (low <= np.minimum(open_, close))
    # Two assets' prices seldom cross, and an open and a close do on every other bar.
    return bool(is_inside.mean() > 0.9 and np.diff(open_ > close).mean() > 0.3)


def check_ties(grid: Grid, values: Floats) -> None:
    """Tied times are ticks of one asset, and not the rows of several assets.

    A price moves no more within one time than from one time to the next. Stacked assets do.
    """
    if with_room(grid.times).is_unique:
        return
    times = ticks(grid.times)
    for asset in range(min(grid.n_assets, _SAMPLE_COLUMNS)):
        cells = slice(grid.offsets[asset], grid.offsets[asset + 1])
        own = times if grid.bars is None else times.take(grid.bars[cells])
        ties = np.flatnonzero(own[1:] == own[:-1])
        if len(ties):
            start = max(0, ties[len(ties) // 2] - _SAMPLE_ROWS // 2)
            sample = slice(start, start + _SAMPLE_ROWS)
            if _are_stacked(own[sample], values[cells][sample]):
                raise ValueError(
                    "close repeats its times, with prices so far apart that they look like those "
                    f"of several assets. {LONG_FORM}"
                )


def _are_stacked(times: Ints, values: Floats) -> bool:
    is_tied = times[1:] == times[:-1]
    firsts = np.flatnonzero(np.append(True, ~is_tied))
    is_repeated = np.diff(firsts, append=len(times)) > 1
    if is_repeated.sum() < max(2, min(5, len(firsts) / 2)):
        return False
    within = _relative_steps(values)[is_tied]
    between = _relative_steps(np.maximum.reduceat(values, firsts))
    return bool(np.median(within) > max(2 * np.median(between), _STEP_BETWEEN_ASSETS))


def _relative_steps(values: Floats) -> Floats:
    return np.abs(np.diff(values)) / (np.abs(values).mean() or 1.0)


def check_range(grid: Grid, close: Floats, low: Floats, high: Floats) -> None:
    """The highs and lows belong to these closes."""
    odd = _outside(close, low, high, _ROUNDING)
    # Two odd bars pass in any but the shortest of series.
    allowed = np.clip((np.diff(grid.offsets) - 1) // 2, 0, 2)
    if len(odd := _too_many(grid, odd, allowed)):
        if (high[odd] < low[odd]).mean() > 0.5:
            _refuse(grid, odd, "high is below low", "Check that the two are not swapped.")
        _refuse(grid, odd, "close is outside the range from low to high", _ADJUST)


def check_open(grid: Grid, open_: Floats, low: Floats, high: Floats) -> Floats:
    """The opens, with the few that lie just outside their bars' ranges moved to the edge."""
    low, high = np.minimum(low, high), np.maximum(low, high)
    far = _outside(open_, low, high, _FURTHEST_OPEN)
    odd = far if len(far) else _too_many(grid, _outside(open_, low, high, _ROUNDING), 0)
    if len(odd):
        fix = f"Correct those bars, or put NaN for their opens. {_ADJUST}"
        _refuse(grid, odd, "open is outside the range from low to high", fix)
    return np.where(np.isnan(low), open_, open_.clip(low, high))


def check_lone_open(grid: Grid, open_: Floats, close: Floats) -> None:
    """With no range to go by, the opens at least do not keep to one side of the closes."""
    run = min(_STRAY_RUN, max(grid.n_bars - 1, 4))
    margin = _STRAY_OPEN * np.abs(close[1:])
    for is_stray in (
        open_[1:] > np.maximum(close[:-1], close[1:]) + margin,
        open_[1:] < np.minimum(close[:-1], close[1:]) - margin,
    ):
        if len(odd := _in_runs(np.flatnonzero(is_stray) + 1, run)):
            _refuse(grid, odd, "open keeps to one side of the closes around it", _ADJUST)


def _outside(values: Floats, low: Floats, high: Floats, tolerance: float) -> Ints:
    cells = np.flatnonzero((values < low) | (values > high))
    values = values[cells]
    return cells[np.fmax(low[cells] - values, values - high[cells]) > tolerance * np.abs(values)]


def _too_many(grid: Grid, odd: Ints, allowed: Ints | int) -> Ints:
    """Those of the odd cells that are too many, or too close together, to be accidents."""
    if not len(odd):
        return odd
    assets = grid.asset_of(odd)
    limits = np.maximum(_ODD_SHARE * np.diff(grid.offsets), allowed)
    is_many = (np.bincount(assets, minlength=grid.n_assets) > limits)[assets]
    return odd[is_many] if is_many.any() else _in_runs(odd, _ODD_RUN)


def _in_runs(cells: Ints, length: int) -> Ints:
    """The cells that begin a run of `length` neighbours."""
    starts = cells[: max(0, len(cells) - length + 1)]
    return starts[cells[length - 1 :] - starts == length - 1]

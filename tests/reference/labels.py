import numpy as np


def triple_barrier(
    close,
    low,
    high,
    width,
    side,
    take_profit,
    stop_loss,
    deadlines,
    *,
    open=None,
    next_open=False,
    difference=False,
    delisted=False,
):
    """(event, end, barrier, return) for one asset without gaps."""
    labels = []
    for event in range(len(close) - 1):
        entry = open[event + 1] if next_open else close[event]
        if not (width[event] > 0 and abs(side[event]) > 0 and deadlines[event] > event):
            continue
        if np.isnan(entry):
            continue
        profit, stop = take_profit * width[event], -stop_loss * width[event]
        for bar in range(event + 1, len(close)):
            prices = np.array(
                [np.nan if open is None else open[bar], low[bar], high[bar], close[bar]]
            )
            first, *extremes, last = side[event] * (prices - entry) / (1 if difference else entry)
            worst, best = sorted(extremes)
            if first <= stop or first >= profit:
                ending = "stop_loss" if first <= stop else "take_profit", first
            elif worst <= stop:
                ending = "both" if best >= profit else "stop_loss", min(stop, best)
            elif best >= profit:
                ending = "take_profit", max(profit, worst)
            elif bar == deadlines[event]:
                ending = "timeout", last
            elif delisted and bar == len(close) - 1:
                ending = "delisted", last
            else:
                continue
            labels.append((event, bar, *ending))
            break
    return labels


def t_value(values):
    """Of the slope of a least-squares line through the values."""
    time, values = np.arange(len(values)) - (len(values) - 1) / 2, values - values.mean()
    slope = time @ values / (time @ time)
    residuals = values - slope * time
    return slope / np.sqrt(residuals @ residuals / (len(values) - 2) / (time @ time))


def trend_scanning(close, event, min_horizon, max_horizon, difference=False):
    """The t-value of one event."""
    moves = close[event : event + max_horizon + 1] - close[event]
    moves = moves if difference else np.log1p(moves / close[event])
    return max((t_value(moves[: h + 1]) for h in range(min_horizon, max_horizon + 1)), key=abs)


def volatility(close, span, difference=False):
    returns = np.diff(close) / (1 if difference else close[:-1])
    deviations = np.full(len(close), np.nan)
    for n in range(2, len(close)):
        weights = (1 - 2 / (span + 1)) ** np.arange(n)[::-1]
        deviations[n] = np.sqrt(np.cov(returns[:n], aweights=weights))
    return deviations


def cusum_events(close, threshold, difference=False):
    events, up, down = [], 0, 0
    threshold = np.broadcast_to(threshold, len(close))
    for bar, change in enumerate(np.diff(close if difference else np.log(close)), 1):
        up, down = max(0, up + change), min(0, down + change)
        if down < -threshold[bar]:
            events.append(bar)
            down = 0
        elif up > threshold[bar]:
            events.append(bar)
            up = 0
        elif np.isnan(threshold[bar]):
            up = down = 0
    return events


def arrange_rows(times, assets):
    """Each cell's row and bar, and the bars' times. An asset's ties take their time's last bars."""
    rows = np.lexsort((times, assets))
    most = {t: np.bincount(assets[times == t]).max() for t in np.unique(times)}
    bar_times = np.repeat(list(most), list(most.values()))
    later = [((times == times[row]) & (assets == assets[row]))[row + 1 :].sum() for row in rows]
    return rows, np.searchsorted(bar_times, times[rows], "right") - 1 - later, bar_times


def find_cell(cell_bars, cell_assets, bar, asset):
    return max(np.flatnonzero((cell_assets == asset) & (cell_bars <= bar)), default=-1)

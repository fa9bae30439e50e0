import numpy as np


def triple_barrier(close, low, high, width, side, take_profit, stop_loss, deadlines):
    """(event, end, barrier, return) for one asset without gaps."""
    labels = []
    for event, entry in enumerate(close):
        if not (width[event] > 0 and abs(side[event]) > 0):
            continue
        profit, stop = take_profit * width[event], -stop_loss * width[event]
        for bar in range(event + 1, len(close)):
            worst, best = sorted(side[event] * (np.array([low[bar], high[bar]]) / entry - 1))
            if worst <= stop:
                labels.append(
                    (event, bar, "both" if best >= profit else "stop_loss", min(stop, best))
                )
            elif best >= profit:
                labels.append((event, bar, "take_profit", max(profit, worst)))
            elif bar == deadlines[event]:
                labels.append((event, bar, "timeout", side[event] * (close[bar] / entry - 1)))
            else:
                continue
            break
    return labels


def volatility(close, span):
    returns, deviations = close[1:] / close[:-1] - 1, np.full(len(close), np.nan)
    for n in range(2, len(close)):
        weights = (1 - 2 / (span + 1)) ** np.arange(n)[::-1]
        deviations[n] = np.sqrt(np.cov(returns[:n], aweights=weights))
    return deviations


def cusum_events(close, threshold):
    events, up, down = [], 0, 0
    for bar, change in enumerate(np.diff(np.log(close)), 1):
        up, down = max(0, up + change), min(0, down + change)
        if down < -threshold:
            events.append(bar)
            down = 0
        elif up > threshold:
            events.append(bar)
            up = 0
    return events

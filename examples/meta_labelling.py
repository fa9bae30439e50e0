"""A trend rule on the S&P 500 chooses the side, and a model chooses how much to bet.

Usage: python examples/meta_labelling.py
"""

import numpy as np
import pandas as pd
from skfolio.datasets import load_sp500_index

import spanlearn as sl

COST = 0.0005


def main() -> None:
    close = load_sp500_index()["SP500"]
    volatility = sl.volatility(close, min_periods=20)
    trend = close.rolling(20).mean() / close.rolling(100).mean() - 1
    side = np.sign(trend)
    # With a side, a label is 1 if the rule's trade gains and 0 if it does not.
    labels = sl.triple_barrier(
        close,
        horizon=20,
        width=3 * volatility,
        side=side,
        events=sl.cusum_events(close, volatility),
    )
    features = pd.DataFrame(
        {
            "side": side,
            "strength": trend.abs() / volatility,
            "volatility": volatility,
            **{f"gain_{n}": side * close.pct_change(n) / volatility for n in (5, 20, 60)},
        }
    )
    X, y, spans = labels.align(features), labels.y, labels.spans
    print(f"The rule makes {len(y):,} trades, and {y.mean():.1%} of them gain.")

    model, cv = sl.PurgedForestClassifier(random_state=0), sl.PurgedWalkForward(8)
    chances = sl.purged_cross_val_predict(model, X, y, spans=spans, cv=cv, method="predict_proba")
    sized = sl.bet_size(chances, side=X["side"], step=0.05)
    # The rule alone is judged on the same rows: those that the model was tested on.
    sizes = pd.DataFrame({"rule alone": X["side"].where(sized.notna()), "with the model": sized})
    result = sl.backtest(sizes, close, spans=spans, cost=COST)
    print(f"\n{result}\n")

    alone, helped = result.summary().loc["sharpe"]
    change = "raises" if helped > alone else "does not raise"
    print(f"The model {change} the Sharpe ratio: {helped:.2f} with it, and {alone:.2f} without.")
    deflated = sl.deflated_sharpe_ratio(result.returns, trials=result.returns).max()
    verdict = "passes" if deflated > 0.95 else "does not pass"
    print(f"The better of the two {verdict} the deflated test at 5% (DSR {deflated:.2f}).")


if __name__ == "__main__":
    main()

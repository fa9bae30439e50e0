"""Tomorrow's direction of the S&P 500, learned online and scored without looking ahead.

Usage: python examples/online.py [plot.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from skfolio.datasets import load_sp500_index

import spanlearn as sl

WARM_UP = 250


def main(picture: str = "hit_rate.png") -> None:
    close = load_sp500_index().iloc[:, 0]
    labels = sl.triple_barrier(close, horizon=1)[10:]
    labels = labels[labels.y != 0]
    returns = close / close.shift() - 1
    X = pd.DataFrame({f"lag_{lag}": returns.shift(lag) for lag in range(5)}).loc[labels.y.index]

    calls = pd.DataFrame(
        {
            "SCW-II": sl.prequential_predict(sl.SCWClassifier(), X, labels.y, spans=labels.spans),
            "always up": 1,
            "same as today": np.where(X["lag_0"] < 0, -1, 1),
        },
        X.index,
    )
    hits = calls.eq(labels.y, axis=0).iloc[WARM_UP:]
    print(f"Hit rates over {len(hits):,} days")
    for name, column in hits.items():
        print(f"  {name:14} {column.mean():.3f} ± {column.sem():.3f}")
    edge = hits["SCW-II"].astype(int) - hits["always up"]
    finding = "beats" if edge.mean() > 2 * edge.sem() else "does not beat"
    print(f"SCW-II {finding} always calling up: {edge.mean():+.3f} ± {edge.sem():.3f}.")

    ax = hits.expanding(WARM_UP).mean().plot(ylabel="running hit rate", figsize=(9, 4))
    ax.axhline(0.5, color="grey", linewidth=0.8)
    plt.savefig(picture, bbox_inches="tight")


if __name__ == "__main__":
    main(*sys.argv[1:])

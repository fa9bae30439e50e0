import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import spanlearn as sl
from spanlearn import plot


def test_importance_draws_the_top_bars_from_the_origin():
    table, ax = (
        pd.DataFrame({"mean": [1.0, 3.0, 2.0], "stderr": [0.1, np.inf, 0.1]}),
        plt.subplots()[1],
    )
    assert plot.importance(table, top=2, origin=1, ax=ax) is ax
    assert [bar.get_width() for bar in ax.patches] == [2, 1]


def test_concurrency_of_a_panel_is_per_asset():
    ax = plot.concurrency(sl.Spans([0, 1, 1], [1, 2, 1], asset=["a", "a", "b"]))
    assert ax.lines[0].get_ydata().tolist() == [1, 1.5, 1]


def test_folds_show_every_role_even_where_rows_share_a_pixel():
    start = np.arange(100_000)[::-1]
    ax = plot.folds(sl.PurgedKFold(spans=sl.Spans(start, start + 2)))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "train",
        "test",
        "purged",
        "embargoed",
    ]

"""Usage: python -m benches [suite ...] [--data FOLDER] [--runs N]"""

import argparse
import importlib
import os
import warnings
from pathlib import Path

SUITES = ("sampling", "validation", "forest", "importance", "online", "boosting", "decision")
ON_REQUEST = ("evidence", "forecasts", "interrupts", "quality", "wide")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=", ".join(SUITES + ON_REQUEST))
    parser.add_argument("--data", type=Path, help="the public data sets, for the quality suite")
    parser.add_argument("--runs", type=int, default=300, help="worlds for each case of evidence")
    options = parser.parse_args()
    # One core for every peer. The libraries read these as they are imported.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["POLARS_MAX_THREADS"] = "1"
    warnings.simplefilter("ignore")

    from benches.harness import run

    for name in options.suites or SUITES:
        suite = importlib.import_module(f"benches.{name}")
        print(f"\n### {name.capitalize()}\n")
        if name in ON_REQUEST:
            suite.report(options)
        else:
            run(suite.cases())


main()

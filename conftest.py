"""Set-up for the tests and for the examples in docstrings."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import spanlearn as sl
from spanlearn import datasets

matplotlib.use("Agg")
quick = settings(
    max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", quick)
settings.register_profile("thorough", quick, max_examples=3000, derandomize=False)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def _docstring_names(doctest_namespace: dict[str, object]) -> None:
    doctest_namespace.update(
        {name: getattr(datasets, name) for name in datasets.__all__}, sl=sl, np=np, pd=pd
    )

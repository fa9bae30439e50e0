"""Set-up for every test."""

import matplotlib
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")
quick = settings(
    max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", quick)
settings.register_profile("thorough", quick, max_examples=3000, derandomize=False)
settings.load_profile("quick")

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sklearn

from spanlearn.datasets import make_overlapping_classification


@pytest.fixture
def data():
    return make_overlapping_classification(600, n_noise=2, random_state=0)


@pytest.fixture(params=[False, True], ids=["routing off", "routing on"])
def any_routing(request):
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield


@pytest.fixture(autouse=True)
def _seed_and_close_figures():
    # random_state=None draws from this generator.
    np.random.seed(0)  # noqa: NPY002
    yield
    plt.close("all")

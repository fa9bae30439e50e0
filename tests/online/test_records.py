"""Stored models, of this version and of earlier ones."""

import copy
import io
import pickle
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import spanlearn as sl
from spanlearn import _core
from spanlearn.online.native import as_rows, rule_of
from tests.online.format_1 import PATH, X, Y, behaviour

RELEASED = pickle.loads(PATH.read_bytes())


class RecordReader(pickle.Unpickler):
    """Loads an estimator of format 1 as an object whose `_model` is still bytes."""

    def find_class(self, module, name):
        stand_ins = {"OnlineModel": bytes, "SCWClassifier": type("Fields", (), {})}
        return stand_ins.get(name) or super().find_class(module, name)


RECORDS = [RecordReader(io.BytesIO(stored)).load()._model for stored, _ in RELEASED] + [
    sl.SCWClassifier(covariance=covariance, forgetting=0.1).fit(rows, Y)._model.to_record()
    for covariance, rows in (("full", X), ("diagonal", sparse.csr_array(X)))
]


@pytest.mark.parametrize(("stored", "expected"), RELEASED, ids=range(len(RELEASED)))
def test_a_released_model_goes_on_as_it_would_have(stored, expected):
    assert_allclose(behaviour(pickle.loads(stored)), expected, rtol=1e-9, atol=1e-12)
    stored_again = pickle.dumps(pickle.loads(stored))
    assert b"spanlearn._core" not in stored_again
    assert behaviour(pickle.loads(stored_again)) == behaviour(pickle.loads(stored))
    refitted = pickle.loads(stored).fit(X, Y)
    assert_array_equal(refitted.coef_, sl.SCWClassifier(**refitted.get_params()).fit(X, Y).coef_)


def test_a_copy_learns_apart_from_the_original():
    model = sl.SCWClassifier().fit(X, Y)
    before = model.coef_
    assert (copy.copy(model).partial_fit(X, Y).coef_ != before).any()
    assert_array_equal(model.coef_, before)


@settings(max_examples=1000)
@given(
    st.sampled_from(RECORDS),
    st.floats(0, 1),
    st.integers(0, 2),
    st.binary(max_size=3) | st.just(b"\xff" * 9),
)
def test_damage_behind_a_valid_checksum_is_refused_or_harmless(record, place, length, replacement):
    fields = bytearray(record[:-4])
    at = int(place**3 * len(fields))
    fields[at : at + length] = replacement
    try:
        model = _core.OnlineModel(bytes(fields) + zlib.crc32(fields).to_bytes(4, "little"))
        for rows in (X, as_rows(sparse.csr_array(X))):
            model.learn(rule_of(sl.SCWClassifier(forgetting=0.1)), rows, Y.astype(np.uint32), None)
        model.spread(0), model.weights(), model.to_record()
    except ValueError:
        return
    assert len(model.scores(X)[0]) == len(X)

import inspect
import pickle
import zlib

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import spanlearn as sl
from spanlearn import _core
from tests.package import stored

FILES = sorted(stored.FOLDER.glob("*/*.pickle"))
OBJECTS = stored.make()
NATIVE = [
    OBJECTS["SequentialForestClassifier"]._forest,
    OBJECTS["SCWClassifier"]._model,
    sl.SCWClassifier(covariance="diagonal", forgetting=0.1).fit(stored.X, stored.ROWS % 3)._model,
]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_old_pickles_load_and_behave_the_same(path):
    with path.open("rb") as file:
        item, expected = pickle.load(file), pickle.load(file)
    assert_allclose(stored.behaviour(item), expected, rtol=1e-9)


def test_every_public_class_has_a_pickle_in_the_current_format():
    classes = {name for name in sl.__all__ if inspect.isclass(getattr(sl, name))}
    assert classes == {path.stem for path in FILES if path.parent.name == f"format_{stored.FORMAT}"}


@pytest.mark.parametrize("item", OBJECTS.values(), ids=OBJECTS)
def test_joblib_can_map_stored_objects_from_disk(item, tmp_path):
    joblib.dump(item, tmp_path / "item")
    loaded = joblib.load(tmp_path / "item", mmap_mode="r")
    assert stored.behaviour(loaded) == stored.behaviour(pickle.loads(pickle.dumps(item)))


@pytest.mark.parametrize("item", OBJECTS.values(), ids=OBJECTS)
def test_a_later_format_is_refused(item):
    with pytest.raises(ValueError, match="Upgrade spanlearn"):
        object.__new__(type(item)).__setstate__({**item.__getstate__(), "_format": 99})


def test_damaged_spans_are_refused():
    state = stored.SPANS.__getstate__()
    with pytest.raises(ValueError, match="damaged"):
        object.__new__(sl.Spans).__setstate__({**state, "last": state["last"] + 1})


@pytest.mark.parametrize("native", NATIVE)
def test_any_changed_or_missing_byte_is_noticed(native):
    load, (state,) = native.__reduce__()
    for at in range(len(state)):
        for damaged in (state[:at], state[:at] + bytes([state[at] ^ 4]) + state[at + 1 :]):
            with pytest.raises(ValueError, match="damaged"):
                load(damaged)


edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 2), st.binary(max_size=3) | st.just(b"\xff" * 9)),
    min_size=1,
    max_size=3,
)


@settings(max_examples=3000)
@given(st.sampled_from(NATIVE), edits)
def test_damage_behind_a_valid_checksum_never_crashes_or_hangs(native, edits):
    load, (state,) = native.__reduce__()
    fields = bytearray(state[:-4])
    for place, length, replacement in edits:
        at = int(place * len(fields))
        fields[at : at + length] = replacement
    try:
        model = load(bytes(fields) + zlib.crc32(fields).to_bytes(4, "little"))
        if load is _core.Forest:
            model.describe(0), model.decreases(), model.predict(stored.X[:1], 1)
            output = model.predict(stored.X, 1)
        else:
            model.learn((True, 1.0, 0.7, 0.1), (stored.X, np.zeros(40, np.uint32), None))
            model.spread(0), model.weights()
            output = model.scores(stored.X)[0]
    except ValueError:
        return
    assert len(output) == len(stored.X)

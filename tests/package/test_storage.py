import copy
import inspect
import io
import pickle
import zlib

import joblib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone, is_regressor
from sklearn.utils.validation import has_fit_parameter
from xgboost import XGBClassifier

import spanlearn as sl
from spanlearn import _core
from spanlearn._storage.retired import Fields
from tests.package import stored

FILES = sorted(stored.FOLDER.glob("*/*.pickle"))
OBJECTS = stored.make()
FOREST = OBJECTS["SequentialForestClassifier"]._forest
each_file = pytest.mark.parametrize(
    "path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}"
)


def load(path):
    with path.open("rb") as file:
        return pickle.load(file), pickle.load(file)


def names_in(stored_bytes):
    """The modules of spanlearn that a pickle names."""
    found = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            found.add(module)
            return super().find_class(module, name)

    Reader(io.BytesIO(stored_bytes)).load()
    return {module for module in found if module.startswith("spanlearn")}


@each_file
def test_old_pickles_load_and_behave_the_same(path):
    item, expected = load(path)
    again = pickle.loads(pickle.dumps(item))
    assert type(item).__name__ in sl.__all__
    assert repr(item) == repr(again)
    assert_allclose(stored.behaviour(item), expected, rtol=1e-9)
    assert_allclose(stored.behaviour(again), expected, rtol=1e-9)


@each_file
def test_old_pickles_have_every_field_of_today(path):
    item, _ = load(path)
    # scikit-learn sets this one, or not, by its version.
    assert vars(item).keys() ^ vars(OBJECTS[path.stem]).keys() <= {"n_features_in_"}


@pytest.mark.parametrize(
    "path",
    [path for path in FILES if hasattr(OBJECTS[path.stem], "fit") and "Early" not in path.stem],
    ids=str,
)
def test_old_models_can_be_cloned_and_refitted(path):
    model, _ = load(path)
    y = stored.ROWS if is_regressor(model) else stored.Y
    params = {"spans": stored.SPANS} if has_fit_parameter(model, "spans") else {}
    fresh = clone(model).fit(stored.X, y, **params)
    assert stored.behaviour(model.fit(stored.X, y, **params)) == stored.behaviour(fresh)


def test_an_old_study_keeps_its_verdict_and_its_page():
    study, _ = load(stored.FOLDER / "format_1/Study.pickle")
    gain, stderr = study.scores.loc["gain"]
    assert study.p_value == pytest.approx(stats.t.sf(gain / stderr, 4))
    assert study.selected == []
    assert "no-skill baseline" in study.to_html()
    assert len(study.plot().axes) == 3


def test_every_public_class_has_a_pickle_in_its_current_format():
    classes = {name for name in sl.__all__ if inspect.isclass(getattr(sl, name))}
    newest = {path.stem: path for path in FILES}
    assert classes == set(newest) == set(OBJECTS)

    class Unchanged(pickle.Unpickler):
        def find_class(self, module, name):
            return Fields if module == "spanlearn" else super().find_class(module, name)

    for name, path in newest.items():
        fields = Unchanged(io.BytesIO(path.read_bytes())).load()
        assert fields._format == OBJECTS[name].__getstate__()["_format"]


@pytest.mark.parametrize("item", OBJECTS.values(), ids=OBJECTS)
def test_new_pickles_name_public_classes_only(item):
    assert names_in(pickle.dumps(item)) == {"spanlearn"}


def test_the_class_that_encodes_for_xgboost_keeps_its_name_and_fields():
    model = sl.SequentialBaggingClassifier(XGBClassifier(n_estimators=2), 2, random_state=0)
    stored_bytes = pickle.dumps(model.fit(stored.X, stored.Y, spans=stored.SPANS))
    assert names_in(stored_bytes) == {"spanlearn", "spanlearn.evaluation.stand_ins"}
    member = pickle.loads(stored_bytes).estimators_[0]
    assert (type(member).__name__, set(vars(member))) == (
        "EncodedClassifier",
        {"model", "classes_"},
    )


def test_a_copy_learns_on_its_own():
    model = sl.SCWClassifier().fit(stored.X, stored.Y)
    before = model.coef_
    assert (copy.copy(model).partial_fit(stored.X, stored.Y).coef_ != before).all()
    assert (model.coef_ == before).all()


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


@pytest.mark.parametrize("native", [FOREST, OBJECTS["SCWClassifier"]._model])
def test_any_changed_or_missing_byte_is_noticed(native):
    record = native.to_record()
    for at in range(len(record)):
        for damaged in (record[:at], record[:at] + bytes([record[at] ^ 4]) + record[at + 1 :]):
            with pytest.raises(ValueError, match="damaged"):
                native.from_record(damaged)


edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 2), st.binary(max_size=3) | st.just(b"\xff" * 9)),
    min_size=1,
    max_size=3,
)


@settings(max_examples=2000)
@given(edits)
def test_damage_behind_a_valid_checksum_never_crashes_or_hangs(edits):
    fields = bytearray(FOREST.to_record()[:-4])
    for place, length, replacement in edits:
        at = int(place * len(fields))
        fields[at : at + length] = replacement
    try:
        forest = _core.Forest.from_record(bytes(fields) + zlib.crc32(fields).to_bytes(4, "little"))
        forest.describe(0), forest.decreases(), forest.predict(stored.X[:1], 1)
        output = forest.predict(stored.X, 1)
    except ValueError:
        return
    assert len(output) == len(stored.X)

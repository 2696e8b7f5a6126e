import dataclasses
import datetime as dt
import json
import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import splinewidgets as sw
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.saving.codec import decode, encode
from splinewidgets.saving.records import RECORDS, RESULTS
from tests.saving.examples import examples, observed, spectra, study

SAMPLES = sorted(Path(__file__).parent.glob("format_*/*.json"))
DATA_FIELDS = {"_study", "model", "curves", "data", "shrinkage", "design_effect", "held"}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model.json"


def round_trip(value, file):
    sw.save(value, file)
    return sw.load(file)


def assert_same(found, wanted):
    if isinstance(wanted, sw.Projection):
        wanted = wanted.without_curves()
    """Equal to the last bit in every field, the data apart."""
    if isinstance(wanted, sw.Splinet | sw.BSplineBasis):
        assert found == wanted
    elif dataclasses.is_dataclass(wanted):
        wanted = wanted.without_rows() if isinstance(wanted, FitCore) else wanted
        assert type(found) is type(wanted)
        for name in {field.name for field in dataclasses.fields(wanted)} - DATA_FIELDS:
            assert_same(getattr(found, name), getattr(wanted, name))
    elif isinstance(wanted, tuple | list):
        assert type(found) is type(wanted)
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair)
    elif isinstance(wanted, pd.DataFrame):
        pd.testing.assert_frame_equal(found, wanted, check_exact=True)
    elif isinstance(wanted, pd.Index):
        pd.testing.assert_index_equal(found, wanted, exact=True)
    else:
        np.testing.assert_equal(found, wanted)


@pytest.mark.parametrize("name", examples())
def test_every_kind_survives_exactly_as_strict_json(name, file):
    value = examples()[name]
    loaded = round_trip(value, file)
    assert_same(loaded, value)
    np.testing.assert_allclose(observed(loaded), observed(value), rtol=1e-12)
    assert (repr(loaded), loaded._repr_html_()) == (repr(value), value._repr_html_())
    json.loads(file.read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_files_of_every_format_still_give_their_values(sample):
    expected = json.loads(sample.with_name("expected.txt").read_text(encoding="utf-8"))[sample.stem]
    np.testing.assert_allclose(
        observed(sw.load(sample), sample.parent.name), expected, rtol=1e-9, atol=1e-12
    )


def test_the_manual_lists_the_fields_of_every_record():
    pages = (Path(__file__).parents[2] / "docs").rglob("*.md")
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    for name, record in RECORDS.items():
        fields = ", ".join(f"`{field}`" for field in record.attributes)
        assert f"| `{name}` | {fields} |" in manual


def test_the_examples_cover_every_kind():
    kinds = {record.kind for record in RESULTS.values()}
    assert {type(value) for value in examples().values()} == kinds


def test_every_field_is_saved_or_known_to_be_data():
    for record in RECORDS.values():
        if record.build is None:
            held = {field.name for field in dataclasses.fields(record.kind)}
            saved = set(record.attributes.values())
            assert saved <= held <= saved | DATA_FIELDS


def test_a_fit_holds_no_rows(file):
    options = {"n_knots": 2, "covariates": ["age", "arm"], "groups": "subject", "weights": "v"}
    data = study(2000)
    loaded = round_trip(sw.reduce_knots(sw.fit("u", "y", data=data, **options)), file)[1]
    lengths = []

    def measure(record):
        sizes = [len(part) for part in record.values() if isinstance(part, list)]
        lengths.extend(record["shape"] if record.get("type") == "array" else sizes)
        return record

    json.loads(text := file.read_text(), object_hook=measure)
    assert 0 < max(lengths) < 500  # The smooth has a few hundred coefficients at most.
    assert "patient" not in text
    assert not any(
        repr(cell) in text for cell in data[["y", "age", "v"]].to_numpy().ravel().tolist()
    )
    for use in (lambda: loaded.residuals, lambda: sw.optimize_knots(loaded)):
        with pytest.raises(ValueError, match="holds none of the data"):
            use()


def test_gaps_and_undefined_statistics_survive(file):
    x = np.append(np.linspace(0, 2, 11), np.linspace(8, 10, 11))
    with pytest.warns(sw.GapWarning):
        fit = sw.fit(x, np.full(22, 7.0), knots=[3, 4, 5, 6, 7])
    loaded = round_trip(fit, file)
    assert loaded.loglik == np.inf
    assert "rank 8 of 9" in loaded.notes[0]
    np.testing.assert_allclose(loaded.predict([1, 5]), [7, np.nan])


DATES = pd.date_range("2025-03-29 12:00:00.000001", periods=2, tz="Europe/Oslo")
COLUMNS = [
    ["007", '<img src=x> "é" $b$'],
    [1.5, np.nan],
    np.array([0.1, np.inf], dtype="float32"),
    [2**60 + 1, -1],
    [True, False],
    pd.array([1, None], dtype="Int64"),
    pd.array([True, None], dtype="boolean"),
    pd.array(["a", None], dtype="string"),
    pd.Series([1, "a"], dtype=object),
    pd.Series([(1, "a"), None], dtype=object),
    pd.Categorical(["b", None], ["z", "b"], ordered=True),
    pd.cut([1, 9], [0, 5, 10]),
    pd.qcut([1.5, 9], 2),
    DATES,
    DATES.as_unit("ns") + pd.Timedelta(1),
    DATES.tz_convert(dt.timezone(dt.timedelta(hours=-3.5))),
    pd.to_datetime(["2025-01-01", None]).as_unit("s"),
    pd.to_timedelta([-1, 10**15]),
    pd.period_range("2025-01", periods=2, freq="M"),
    [dt.date(2025, 1, 1), dt.time(12, 30)],
    [Decimal("1.10"), b"\xff"],
]


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(pd.Series(column).dtype))
def test_ids_and_labels_keep_their_values_and_types(column, file):
    curves = sw.Curves([0, 1], [[1, 2], [3, 5]], ids=pd.Series(column), labels={7: column})
    projection = sw.project(curves, sw.BSplineBasis(degree=1, domain=(0, 1)))
    assert_same(round_trip(projection, file).to_frame(), projection.to_frame())


@pytest.mark.parametrize("levels", [[False, True], [10, 2], list(DATES), list(pd.cut([1, 9], 2))])
def test_category_levels_still_predict(levels, file):
    data = study().assign(arm=pd.Categorical(levels * 60))
    fit = sw.fit("u", "y", data=data, covariates="arm")
    np.testing.assert_allclose(round_trip(fit, file).predict(data), fit.fitted)


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_plain_values_come_back_as_they_were(value):
    assert repr(decode(json.loads(json.dumps(encode(value), allow_nan=False)))) == repr(value)


@pytest.mark.parametrize("name", ["net_fit", "projection", "fpca", "splinet", "spline"])
def test_saving_an_explorer_saves_its_settings(name, file):
    explorer, other = sw.explore(examples()[name]), sw.explore(examples()[name])
    explorer.update(degree=2)
    other.restore(round_trip(explorer, file))
    explorer.close()
    other.close()
    assert other.settings == explorer.settings


def test_a_file_cut_anywhere_is_refused(file):
    sw.save(examples()["bsplines"], file)
    whole = file.read_bytes().rstrip()
    for length in range(len(whole)):
        file.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cut short"):
            sw.load(file)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.6", "0.7", "damaged"),
        ('"degree": 2, ', "", "damaged"),
        ('"version": 3', '"version": "two"', "damaged"),
        ('"version": 3', '"version": 4', "version 4, which is newer"),
    ],
)
def test_a_changed_file_is_refused(old, new, message, file):
    sw.save(examples()["bsplines"], file)
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        sw.load(file)


@pytest.mark.parametrize(
    "content", [b"x,y\n1,2\n", b'{"cells": []}', b"\x80\x04\x95", b'["format", "splinewidgets"]']
)
def test_a_foreign_file_is_refused(content, file):
    file.write_bytes(content)
    with pytest.raises(ValueError, match=r"not a file that sw\.save wrote"):
        sw.load(file)


def test_reformatting_does_no_harm(file):
    sw.save(examples()["tensor"], file)
    text = json.dumps(json.loads(file.read_text()), indent=2, sort_keys=True)
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert sw.load(file) == examples()["tensor"]


def test_a_failed_save_leaves_the_old_file_and_nothing_else(file, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    sw.save(examples()["bsplines"], file)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        sw.save(examples()["tensor"], file)
    assert sw.load(file) == examples()["bsplines"]
    assert list(file.parent.iterdir()) == [file]


def test_replacing_a_file_keeps_its_permissions_and_links(file):
    file.touch(mode=0o600)
    link = file.with_name("link.json")
    link.symlink_to(file)
    sw.save(examples()["bsplines"], link)
    assert (link.is_symlink(), file.stat().st_mode & 0o777) == (True, 0o600)
    assert sw.load(file) == examples()["bsplines"]


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert round_trip(examples()["bsplines"], "~tmp.json") == examples()["bsplines"]
    assert (tmp_path / "~tmp.json").is_file()


def test_refusals_name_the_cause(file):
    basis = examples()["bsplines"]
    with pytest.raises(TypeError, match="Curves are data"):
        sw.save(spectra(), file)
    with pytest.raises(TypeError, match=r"sw\.save\(value, file\)"):
        sw.save(file, basis)
    with pytest.raises(FileNotFoundError, match="No such folder"):
        sw.save(basis, file / "model.json")
    with pytest.raises(ValueError, match="is a folder"):
        sw.save(basis, file.parent)
    assert not list(file.parent.iterdir())

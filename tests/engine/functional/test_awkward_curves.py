from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.engine.functional.default.choice import default_sequence, plain_basis


def read(text):
    return pd.read_csv(StringIO(text))


def visits(seed=0):
    rng, t = np.random.default_rng(seed), np.linspace(0, 2, 50)
    values = rng.normal(rng.normal(size=(40, 2)) @ [1 + 0 * t, t] + np.sin(5 * t), 0.3)
    seen = rng.random(values.shape) < 0.12
    seen[:, 0] |= ~seen.any(axis=1)
    return t, np.where(seen, values, np.nan)


def test_the_default_knots_do_not_depend_on_the_sign_of_the_values():
    t, values = visits()
    found = [
        default_sequence(c, plain_basis(c, 3, "free"))
        for c in (sw.Curves(t, s * values) for s in (1, -1))
    ]
    assert found[0].chosen == found[1].chosen
    assert_allclose(found[0].errors, found[1].errors, rtol=1e-6)


@pytest.mark.parametrize("time", [0.0, 1.0, 2.0])
def test_one_new_visit_gets_the_scores_that_it_gets_beside_another_subject(time):
    result = sw.fpca(sw.Curves(*visits()), sw.BSplineBasis([1], domain=(0, 2)))
    beside = result.transform(sw.Curves([[time], [0.3, 0.6]], [[10.0], [1, 2]]))
    assert_allclose(result.transform(sw.Curves([[time]], [[10.0]])), beside[:1])


def test_each_curve_of_an_export_lies_on_the_axis_before_it():
    table = read("nm,Abs,nm,Abs,\n400,1,401,4,\n410,2,411,5,\n420,3,,,\n")
    long = sw.Curves.from_columns(table, "nm").to_long()
    assert long["curve"].tolist() == ["Abs"] * 3 + ["Abs.1"] * 2
    assert long["nm"].tolist() == [400, 410, 420, 401, 411]
    assert long["value"].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("ids", ["ab", "78"])
def test_empty_rows_between_batches_are_no_curves(ids):
    lines = ["id,1,2,3", f"{ids[0]},1,2,3", ",,,", f"{ids[1]},4,5,6"]
    found, clean = (sw.Curves.from_wide(read("\n".join(x))) for x in (lines, lines[:2] + lines[3:]))
    assert found.to_wide().equals(clean.to_wide())


@pytest.mark.parametrize("mark", [";", "\t"])
def test_a_table_read_as_one_column_names_its_separator(mark):
    with pytest.raises(ValueError, match="separator") as error:
        sw.Curves.from_wide(read("id,400,410\na,1,2\n".replace(",", mark)))
    assert f"sep={mark!r}" in str(error.value)

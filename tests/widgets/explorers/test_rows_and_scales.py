"""Leaving rows out, the scale of x, and the layers that check a model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from tests.engine.regression.test_rows_and_scales import DOSES, OPTIONS
from tests.widgets.test_handouts import handout, layers_in


def copied(explorer):
    names = {"table": DOSES}
    exec(explorer.code(data="table"), names)
    return names["result"]


@pytest.mark.parametrize(("y", "options"), OPTIONS)
def test_both_combine_with_any_model_and_are_undone(y, options, explore):
    explorer = explore("dose", y=y, data=DOSES, knots=[3], **options)
    first = explorer.result
    explorer.update(left_out=[3, 9])
    explorer.update(x_scale="log", show=["data", "band", "checks"])
    assert not explorer.status.error
    assert (list(explorer.result.knots), explorer.result.n_rows) == ([3], len(DOSES) - 2)
    assert_allclose(copied(explorer).fitted, explorer.result.fitted, rtol=1e-4)
    explorer.undo()
    explorer.undo()
    assert_allclose(explorer.result.fitted, first.fitted, rtol=1e-6)


def test_the_path_and_the_band_follow_the_rows(explore):
    explorer = explore("dose", y="y", data=DOSES, x_scale="log", n_knots=5)
    explorer.update(step=2)
    explorer.update(left_out=range(60))
    own = sw.smooth("dose", "y", data=DOSES, x_scale="log", left_out=range(60))
    assert_allclose(explorer.result.smooth.interval([1, 9]), own.interval([1, 9]), rtol=1e-3)
    assert {fit.n_rows for fit in explorer.path} == {140}
    assert len(explorer.model_panel.plot.scene.layers["data left out"].x) == 60


def test_tuning_is_restored_across_scales(explore, tmp_path):
    tuned = explore("dose", y="y", data=DOSES, knots=[3])
    tuned.pin()
    tuned.update(x_scale="log", knots=[0.5, 7], left_out=[4])
    sw.save(tuned.settings, tmp_path / "tuning.json")
    fresh = explore(
        "dose", y="y", data=DOSES, knots=[3], settings=sw.load(tmp_path / "tuning.json")
    )
    assert_allclose(fresh.result.fitted, tuned.result.fitted)
    assert [list(pin.model.knots) for pin in fresh.pinned] == [[3]]


def test_influence_names_a_gross_error_by_its_index(explore):
    table = DOSES.assign(y=DOSES.y + 5 * (np.arange(len(DOSES)) == 17))
    explorer = explore("z", y="y", data=table, n_knots=0, show=["data", "influence"])
    assert explorer.model_panel.plot.scene.layers["data names"].texts[0].startswith("well 17")


def test_with_data_off_none_of_them_puts_a_row_in_a_handout(explore, tmp_path):
    show = ["influence", "checks", "data"]
    explorer = explore("dose", y="y", data=DOSES, n_knots=0, left_out=[1], show=show)
    private = {"data left out", "data names", "data of influence", "residuals", "means"}
    assert private <= layers_in(handout(explorer, tmp_path))
    explorer.update(show=show[:2])
    assert not private & layers_in(handout(explorer, tmp_path))

"""The curves explorer and its FPCA page have one state and one history."""

import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.saving.records.settings import FROM_2
from tests.widgets.explorers.curve_helpers import peaks, run

CURVES = peaks(labels={"arm": ["a", "b"] * 10})


def test_restoring_replaces_both_pages_in_one_step(explore):
    settings = explore(CURVES, knots=[3], page="fpca", fpca={"rank": 1}).settings
    explorer = explore(CURVES, knots=[2, 5], fpca={"left_out": [4]})
    before = explorer.parameters
    explorer.restore(settings)
    assert explorer.settings == settings
    assert len(explorer.result.scores) == 20
    explorer.fpca().undo()
    assert (explorer.parameters, explorer.session.can_undo) == (before, False)
    assert len(explorer.fpca().result.scores) == 19


def test_reset_goes_back_to_what_the_cell_gave(explore):
    explorer = explore(CURVES, knots=[2, 5], page="fpca", fpca={"left_out": [4]})
    first, page = explorer.result, explorer.fpca()
    assert not page.session.can_reset
    page.update(left_out=[4, 9], degree=1)
    page.session.press("reset")
    assert (page.parameters.left_out, explorer.result) == ((4,), first)
    again = explore(CURVES, settings=explorer.settings)
    assert not again.session.can_reset


def test_result_code_and_figure_are_those_of_the_page_on_screen(explore):
    explorer, heard = explore(CURVES, knots=[2, 5]), []
    explorer.on_change(heard.append)
    explorer.buttons.press("fpca")
    explorer.fpca().update(left_out=[4])
    wanted = sw.fpca(CURVES.take([row for row in range(20) if row != 4]), explorer.result.basis)
    assert heard[-1] is explorer.result
    assert_allclose(explorer.result.eigenvalues, wanted.eigenvalues)
    assert_allclose(
        run(explorer.code(curves="curves"), CURVES)["result"].scores, explorer.result.scores
    )
    assert any("Scree" in axes.get_title(loc="left") for axes in explorer.figure().axes)
    explorer.fpca().back.press("knots")
    assert (type(explorer.result), len(explorer.result.coef)) == (sw.Projection, 20)
    assert "sw.project(" in explorer.code()


def test_colours_carry_over_both_ways(explore):
    explorer = explore(CURVES, knots=[2, 5], colour_by="arm", page="fpca")
    assert explorer.fpca().plots["scores"].scene.title == "Scores, by arm"
    explorer.fpca().scores.colours.edit("")
    assert (explorer.menus["colour_by"].value, explorer.group_comparison) == ("", None)


def test_the_page_follows_an_undo_to_before_it_was_opened(explore):
    explorer = explore(CURVES, knots=[2, 5])
    explorer.update(knots=[4])
    page = explorer.fpca()
    explorer.undo()
    assert_allclose(page.result.scores, sw.fpca(CURVES, explorer.result.basis).scores)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fpca": {"left_out": [20]}}, "left_out"),
        ({"fpca": {"rnak": 1}}, "no setting 'rnak'"),
        ({"fpca": [1]}, "by name"),
        ({"page": "scores"}, "page must be"),
    ],
)
def test_a_failure_on_one_page_changes_neither(explore, changes, message):
    explorer = explore(CURVES, knots=[2, 5])
    with pytest.raises((TypeError, ValueError), match=message):
        explorer.update(knots=[4], **changes)
    assert (explorer.parameters.knots, explorer.session.can_undo) == ((2, 5), False)


def test_the_page_of_format_2_is_restored(explore):
    values = {"knots": [3.0], "page": "fpca", "colour_by": None}
    values["fpca"] = {"rank": 3, "left_out": [4], "colour_by": "arm"}
    FROM_2["Settings"]({"explorer": "curves", "values": values})
    page = explore(CURVES, settings=sw.Settings("curves", values)).fpca().parameters
    assert (page.rank, page.left_out, page.colour_by) == (3, (4,), "arm")

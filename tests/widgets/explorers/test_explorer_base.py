"""What all explorers share."""

import pytest

import splinewidgets as sw
from tests.widgets.explorers.sums import Sum, Terms


@pytest.fixture
def explorer():
    made = Sum()
    yield made
    made.close()


def test_one_drag_is_one_step(explorer):
    for value in (2, 3, 4):
        explorer.a.edit(value, final=False)
        assert explorer.result == value
    explorer.a.edit(4)
    explorer.undo()
    assert (explorer.result, explorer.a.value, explorer.session.can_undo) == (1, 1, False)
    explorer.redo()
    assert (explorer.result, explorer.session.can_redo) == (4, False)


def test_reset_can_be_undone_and_a_new_edit_ends_redo(explorer):
    explorer.update(a=2, b=3)
    explorer.reset()
    assert explorer.result == 1
    explorer.undo()
    assert explorer.result == 5
    explorer.update(b=4)
    explorer.redo()
    assert explorer.result == 6


def test_an_update_that_changes_nothing_is_no_step(explorer):
    explorer.update(a=1)
    assert not explorer.session.can_undo


def test_a_failed_edit_shows_its_cause_and_keeps_the_last_good_state(explorer):
    explorer.a.edit(5, final=False)
    explorer.a.edit(-1)
    assert (explorer.result, explorer.a.value, explorer.status.error) == (5, 5, "a is negative")
    explorer.undo()
    assert (explorer.result, explorer.status.error) == (1, "")


def test_a_failure_to_draw_is_rolled_back_too(explorer):
    explorer.a.edit(13)
    assert (explorer.result, explorer.a.value) == (1, 1)
    assert explorer.status.error == "KeyError: 'unlucky'"


def test_python_gets_the_error_instead(explorer):
    with pytest.raises(ValueError, match="negative"):
        explorer.update(a=-1, b=7)
    with pytest.raises(TypeError, match="no setting 'c'; it has a, b"):
        explorer.update(c=1)
    assert explorer.parameters == Terms()


def test_observers_hear_of_a_batched_update_once(explorer):
    heard = []
    explorer.on_change(heard.append)
    explorer.update(a=2, b=3)
    assert heard == [5]


def test_settings_of_another_kind_are_refused(explorer):
    with pytest.raises(ValueError, match="of a curves explorer"):
        explorer.restore(sw.Settings("curves", {}))
    with pytest.raises(TypeError, match="not be a dict"):
        explorer.restore({"a": 2})


def test_a_closed_explorer_keeps_its_result_but_takes_no_update(explorer):
    explorer.update(a=3)
    explorer.close()
    assert (explorer.result, explorer.code()) == (3, "result = 3")
    with pytest.raises(ValueError, match="closed"):
        explorer.update(a=4)

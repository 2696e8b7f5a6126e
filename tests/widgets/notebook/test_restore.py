"""A tuning comes back after the cell has changed, as long as its knots mean the same."""

import pytest

from splinewidgets.widgets.notebook.saved_output import TUNING

DATA = """
people = sw.simulate.dose_cohort(200).data
people["u"], people["v"] = np.random.default_rng(0).uniform(1, 9, (2, 200))
others = people.iloc[::-1].copy()
"""


def restored(cells, before, after):
    cells.run(DATA)
    cells.run(f"{before}; display(e)")
    record = cells.run("e.update(knots=[2.0])")[-1]
    cells.run(f"{after}; display(e)")
    settings = record.data[TUNING]["settings"]
    cells.press(cells.names["e"], "restore", may_fail=True, settings=settings)
    return cells.names["e"]


def call(x, more="", function="explore"):
    return f'e = sw.{function}({x}, "years", data=people, n_knots=1, {more})'


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (call('"u"'), call('"v"'), "knots on u, but x is now v"),
        (call('"u"'), call('np.log(people["u"])'), "but x is now np.log(u)"),
        (f"x = people.u.values; {call('x')}", f"x = people.v.values; {call('x')}", "now v"),
        (f"for c in 'u': {call('c')}", f"for c in 'v': {call('c')}", "now v"),
        (call('"u"', function="challenge"), call('"v"', function="challenge"), "now v"),
    ],
)
def test_knots_are_not_put_on_another_variable(cells, before, after, message):
    explorer = restored(cells, before, after)
    assert message in explorer.status.error
    assert not explorer.session.can_undo


def test_saved_settings_are_refused_for_another_column_too(cells):
    cells.run(DATA)
    cells.run(call('"u"'))
    with pytest.raises(ValueError, match="with x: u, but this one has v"):
        cells.run(call('"v"', "settings=e.settings"))


@pytest.mark.parametrize(
    ("after", "note"),
    [
        (call('"u"', 'covariates="age"'), "covariates: none (now age)"),
        (call('"u"', 'weights="v"'), "weights: none (now given)"),
        (call('"u"').replace("people", "people[people.u < 6]"), "(now u from 1 to 6)"),
        ('e = sw.explore(others.u, others["years"], n_knots=1)', None),
    ],
)
def test_a_tuning_comes_back_in_a_changed_model_and_says_what_changed(cells, after, note):
    explorer = restored(cells, call('"u"'), after)
    assert (explorer.status.error, explorer.result.knots.tolist()) == ("", [2])
    notes = [each for each in explorer.status.notes if each.startswith("These settings")]
    assert [note in each for each in notes] == [True] * bool(note)

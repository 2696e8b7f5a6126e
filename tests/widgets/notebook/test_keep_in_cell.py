"""A cell that the tuning was written into opens on the same thing, for every explorer."""

import pytest

from splinewidgets.widgets.notebook.saved_output import TUNING

DATA = """
t = np.linspace(0, 1, 40)
rng = np.random.default_rng(0)
curves = sw.Curves(t, rng.normal(np.sin(7 * t * rng.uniform(0.8, 1.2, (12, 1))), 0.1))
basis = sw.BSplineBasis([0.3, 0.6], domain=(0, 1))
import pandas as pd
days = pd.date_range("2020-01-01", periods=40)
zoned, waits, level = days.tz_localize("Europe/Oslo"), days - days[0], np.sin(6 * t) + t**3
del pd
people = sw.simulate.dose_cohort(300).data
"""
ANDES = '"longitude", "elevation", data=andes'
#: What opens an explorer, and what is then done to it.
CASES = {
    "suggested": (f"sw.explore({ANDES})", "e.update(step=5); e.pin(); e.update(degree=2)"),
    "optimised": (f"sw.explore({ANDES}, n_knots=2)", "e.compare(); e.optimize()"),
    "protected": (
        f"sw.explore({ANDES}, step=4)",
        "e.update(knots=[-72, -70, -66], keep=[-70], show=['data']); e.reduce('rss')",
    ),
    "penalty": (
        f"sw.explore({ANDES}, n_knots=4)",
        "e.update(penalty='reml', placement='even'); e.pin(); e.update(penalty=0.02)",
    ),
    "looks": (f"sw.explore({ANDES})", "e.update(show=['residuals'], metric='bic')"),
    "fit": (f"sw.explore(sw.fit({ANDES}, n_knots=3))", "e.update(knots=[-70], degree=1)"),
    "path": (f"sw.explore(sw.reduce_knots(sw.fit({ANDES}, n_knots=5)))", "e.update(step=1)"),
    "net": (
        'sw.explore(["x1", "x2"], "z", data=sw.datasets.vignette_surface(), n_knots=1)',
        "e.pin(); e.update(knots=[[0.4], []], degree=[2, 1], axes=[1, 0], at=[0.2, 0.3])",
    ),
    "hazards": (
        'sw.explore("dose", "years", data=people, family="cox", event="died", n_knots=1)',
        "e.pin(); e.update(boundary='natural', domain=(3, 60), versus=12, shape='convex')",
    ),
    "groups": (
        'sw.explore("dose", "years", data=people, by="sex", covariates=["age"], n_knots=1)',
        "e.update(held={'age': 70}, contrast=('female', 'male'), knots=[30])",
    ),
    "terms": (
        'sw.explore("dose", "years", data=people, smooths=["age"], n_knots=1, degree=1)',
        "e.pin(); e.update(knots=[30]); e.update(term='age', knots=[50], degree=2)",
    ),
    "additive fit": (
        'sw.explore(sw.fit("dose", "years", data=people, smooths=["age"], n_knots=1))',
        "e.update(knots=[30]); e.update(term='age', knots=[50], degree=2)",
    ),
    "dates": ("sw.explore(days, level, n_knots=2)", "e.optimize()"),
    "zoned": ("sw.explore(zoned, level, n_knots=2)", "e.optimize()"),
    "durations": ("sw.explore(waits, level, n_knots=2)", "e.optimize()"),
    "curves": ("sw.explore(curves)", "e.pin(); e.update(knots=[0.4], degree=2, curve=3)"),
    "knot path": ("sw.explore(sw.select_knots(curves), step=2)", "e.update(degree=1)"),
    "projection": ("sw.explore(sw.project(curves, basis))", "e.update(boundary='natural')"),
    "page": ("sw.explore(curves)", "e.update(page='fpca'); e.fpca().update(knots=[0.5], rank=1)"),
    "fpca": ("sw.explore(sw.fpca(curves, basis))", "e.update(knots=[0.7], curve=2, scores=[1])"),
    "calibration": (
        "sw.explore(sw.regress(curves, np.arange(12.0), n_knots=1))",
        "e.update(knots=[0.3], degree=2)",
    ),
    "splinet": (
        "sw.explore(sw.Splinet([0.2, 0.4, 0.6], domain=(0, 1)), stage=1)",
        "e.update(knots=[0.1, 0.5], degree=1)",
    ),
    "playground": ("sw.explore(basis, step=1)", "e.update(knots=[0.2]); e.update(degree=2)"),
    "surface": (
        "sw.explore(sw.TensorBasis(basis, basis))",
        "e.update(knots=[[0.5], []], at=[0.1, 0.2], margin=1, lesson='continuity')",
    ),
    "fourier": ("sw.explore(sw.FourierBasis(5, domain=(0, 1)))", "e.update(coef=[1, 2, 3])"),
    "challenge": (f"sw.challenge({ANDES}, n_knots=3)", "e.update(knots=[-70], revealed=True)"),
}


def on_screen(explorer):
    return explorer.code(), explorer._front().status.facts, explorer.session.standing["key"]


@pytest.mark.parametrize("name", CASES)
def test_the_kept_cell_and_the_restored_tuning_give_what_was_on_screen(cells, name):
    call, tuning = CASES[name]
    source = f"e = {call}\ne"
    cells.run(DATA)
    cells.run(source)
    assert not cells.names["e"].session.standing["isTuned"]
    *_, record = cells.run(tuning)
    tuned = cells.names["e"]
    answer, _ = cells.press(tuned, "keep", source=source)
    assert cells.press(tuned, "keep", source=answer["source"])[0] == answer

    cells.run(answer["source"])
    assert on_screen(cells.names["e"]) == on_screen(tuned)

    cells.run(source)
    assert on_screen(cells.names["e"]) != on_screen(tuned)
    settings = record.data[TUNING]["settings"]
    cells.press(cells.names["e"], "restore", settings=settings)
    assert on_screen(cells.names["e"]) == on_screen(tuned)


def kept(cells, source, now=None, tuning="knots=[-70]"):
    cells.run(source)
    cells.run(f"e.update({tuning})")
    return cells.press(cells.names["e"], "keep", source=now or source)[0]


def test_the_arguments_are_short_and_the_rest_of_the_cell_is_as_it_was(cells):
    source = f"# Ångström 📈\n%pwd\ne = sw.explore({ANDES}, n_knots=4); e  # Mine."
    assert kept(cells, source)["source"] == source.replace("n_knots=4", "knots=[-70.0], start=4")


def test_comments_in_the_call_stay(cells):
    source = f"e = sw.explore(  # A\n    {ANDES},  # B\n    knots=[-71],  # C\n)\ne"
    lines = kept(cells, source)["source"].splitlines()
    assert lines[1:4] == ["    # A", f"    {ANDES},  # B", "    knots=[-70.0],  # C"]


def test_pressing_again_takes_out_what_no_longer_holds(cells):
    source = f"e = sw.explore({ANDES}, knots=[-70])\ne"
    first = kept(cells, source, tuning="degree=1")["source"]
    assert "degree=1" in first
    cells.run("e.undo()")
    assert cells.press(cells.names["e"], "keep", source=first)[0]["source"] == source


def test_of_two_like_calls_the_right_one_is_edited(cells):
    call = f"sw.explore({ANDES}, knots=[-71])"
    first, second, _ = kept(cells, f"a = {call}\ne = {call}; e")["source"].split("sw.explore")[::-1]
    assert ("-70.0" in first, "-70.0" in second) == (True, False)


@pytest.mark.parametrize(
    ("source", "now"),
    [
        (f"for _i in [1]:\n    e = sw.explore({ANDES}, knots=[-71])\ne", None),
        (f"def show():\n    return sw.explore({ANDES}, knots=[-71])\ne = show(); e", None),
        (f"e = sw.explore({ANDES}, **{{'knots': [-71]}}); e", None),
        (f"e = sw.explore({ANDES}, knots=[-71]); display(e); e.update(knots=[-72])", None),
        (f"e = sw.explore({ANDES}, knots=[-71]); e", "e = sw.explore('a', 'b', data=andes); e"),
        (f"e = sw.explore({ANDES}, knots=[-71]); e", "e = sw.explore(("),
    ],
)
def test_a_call_that_cannot_be_edited_safely_gets_a_cell_below(cells, source, now):
    below = kept(cells, source, now)["below"]
    assert below.startswith("e.update(knots=[-70.0]")
    cells.run(source)
    cells.run(below)
    assert cells.names["e"].result.knots.tolist() == [-70]


LOOP = (
    "for k, part in andes.groupby(andes.index % 2):\n    {}(sw.explore({}, data=part, n_knots=1))"
)
COLUMNS = '"longitude", "elevation"'


def test_an_explorer_of_a_loop_is_found_in_its_list(cells):
    source = f"all = []\n{LOOP.format('all.append', COLUMNS)}\ndisplay(*all)"
    cells.run(source)
    cells.run("all[0].update(knots=[-70])")
    below = cells.press(cells.names["all"][0], "keep", source=source)[0]["below"]
    assert below.startswith("all[0].update(knots=[-70.0]")


def test_nothing_is_kept_of_an_explorer_that_no_cell_could_reach(cells):
    source = LOOP.format("show", COLUMNS)
    shown = []
    cells.names["show"] = lambda explorer: (shown.append(explorer), explorer._ipython_display_())
    cells.run(source)
    shown[0].update(knots=[-70])
    assert cells.press(shown[0], "keep", may_fail=True, source=source)[0] is None
    assert shown[0].status.error.startswith("Nothing was kept")
    standing = shown[0].session.standing
    assert (standing["isTuned"], standing["call"], standing["below"]) == (True, None, None)

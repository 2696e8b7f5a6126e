"""The exercises on regression come out as they say, and so do the steps to try in an explorer.

A test's name gives the notebook and the exercise. test_exercises_on_curves.py has notebooks 5 to 7.
"""

import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import find_peaks

import splinewidgets as sw
from tests.course import after_running, outside_the_band, suggested


def jump(spline, at, order):
    before, after = spline.at(np.array([at - 1e-9, at + 1e-9]), order)
    return abs(after - before)


def test_tour_text_five_knots_draw_a_red_curve_and_of_thirty_a_dozen_do_nothing():
    with after_running(1, 1, 5) as tour:
        drawn = tour.curve.model_panel.plot.scene.layers["spline"].x
        assert len(outside_the_band(tour.curve)) > 0.75 * len(drawn)
        path = tour.shown[5].path
        assert path[18].rse <= path[30].rse < path[10].rse / 1.4


def test_tour_1_knots_near_the_trench_reach_both_targets_and_optimise_does_better():
    with after_running(1, 1) as tour:
        assert tour.curve.result.rse > 600
        tour.curve.update(knots=[-72, -71.5, -71, -69, -68])
        assert 500 < tour.curve.result.rse < 600
        tour.curve.update(knots=[-71.5, -71.25, -71, -69.5, -68])
        by_hand = tour.curve.result.rse
        tour.curve.optimize()
        assert tour.curve.result.rse < by_hand < 500


def test_tour_2_three_knots_on_one_spot_make_a_corner():
    andes = sw.datasets.andes()
    corner, bend = (
        sw.fit("longitude", "elevation", data=andes, knots=[-71.3] * count + [-66, -63.5]).spline
        for count in (3, 2)
    )
    assert max(jump(corner, -71.3, 0), jump(bend, -71.3, 1)) < 0.01
    assert jump(corner, -71.3, 1) > 5000


def test_tour_3_the_six_peaks_outlast_many_of_the_knots():
    data = sw.datasets.unemployment()
    years = data["date"].dt.year.to_numpy()[find_peaks(data["rate"], prominence=1)[0]]
    assert (len(years), years[0], years[-1]) == (6, 1961, 2003)
    with closing(sw.explore("date", "rate", data=data)) as explorer:
        curves = [explorer.path[count].predict(data["date"]) for count in range(explorer.step + 1)]
    peaks = [len(find_peaks(curve, prominence=0.5)[0]) for curve in curves]
    assert peaks[-1] == 6
    assert 6 < peaks.index(6) < len(peaks) - 5


def test_bsplines_1_a_linear_spline_is_its_polygon():
    with after_running(2, 1, 7) as lesson:
        lesson.shown[7].update(degree=1)
        spline = lesson.shown[7].spline
    x = np.linspace(0, 10, 101)
    assert spline(x) == pytest.approx(np.interp(x, spline.basis.greville, spline.coef))


def test_bsplines_2_the_greville_sites_give_the_identity():
    x = np.linspace(0, 10, 101)
    with after_running(2, 1) as lesson:
        assert sw.Spline(lesson.basis, lesson.basis.greville)(x) == pytest.approx(x)


def test_bsplines_3_without_influence_the_third_derivative_does_not_jump():
    with after_running(2, 1, 7, 15) as lesson:
        playground, row, coef = lesson.shown[15], lesson.basis.jumps()[1], lesson.spline.coef.copy()
        assert jump(playground.spline, 3.5, 3) > 1
        coef[3] -= row @ coef / row[3]  # One control point is enough.
        playground.update(coef=coef)
        assert playground.aside.scene.layers["influences"].top[1] == 0
        playground.update(lesson="continuity")
        assert jump(playground.spline, 3.5, 3) < 1e-9


@pytest.mark.parametrize(("point", "cells"), [((3, 4), 16), ((0, 0), 1)])
def test_bsplines_4_a_control_point_moves_at_most_four_by_four_cells(point, cells):
    with after_running(2, 1) as lesson:
        net, edges = sw.TensorBasis(lesson.basis, lesson.basis), lesson.basis.breakpoints
    middles = (edges[:-1] + edges[1:]) / 2
    lift = np.zeros(net.shape)
    lift[point] = 1
    moves = sw.Spline(net, lift).at(np.array([(x, y) for x in middles for y in middles]))
    assert (len(moves), np.count_nonzero(moves)) == (25, cells)


@pytest.fixture(scope="module")
def study():
    with after_running(3, 1, 5, 9) as variables:
        yield variables


def fit_marker(study, **options):
    return sw.fit("years", "marker", **study.model | options)


def covers_the_change(study, fit):
    change, truth = fit.difference(0, 10).iloc[0], study.study.spline
    return change["lower"] < truth(10) - truth(0) < change["upper"]


def test_study_text_bic_keeps_every_knot_of_the_counts_and_the_default_none():
    with after_running(3, 1, 17) as notebook:
        explorer, counts = notebook.shown[17], sw.datasets.doctor_visits()["visits"]
        assert round(counts.var() / counts.mean()) == 7
        assert any("correlated" in note for note in explorer.status.notes)
        assert suggested(explorer) == 4
        explorer.update(rule="smooth")
        assert suggested(explorer) == 0


def test_study_1_without_dropout_least_squares_is_unbiased_but_too_sure(study):
    options = {"data": sw.simulate.repeated_visits(dropout=False).data, "knots": study.chosen.knots}
    fits = [
        fit_marker(study, **options, **more)
        for more in ({}, {"cluster": "subject"}, {"groups": "subject"})
    ]
    assert covers_the_change(study, fits[0])
    naive, robust, mixed = (fit.coefficients()["standard_error"].iloc[1] for fit in fits)
    assert robust > 3 * naive
    assert robust == pytest.approx(mixed, rel=0.05)


def test_study_2_the_knot_at_two_years_stays_only_if_protected(study):
    start = fit_marker(study, knots=range(1, 10), groups="subject")
    free, protected = sw.reduce_knots(start), sw.reduce_knots(start, keep=[2])
    assert 2 not in free[free.choose("bic")].knots
    assert all(2 in fit.knots for fit in protected)


@pytest.mark.slow
def test_study_3_only_the_random_intercepts_cover_the_truth(study):
    covered = []
    for seed in range(1, 21):
        data = sw.simulate.repeated_visits(300, rng=seed).data
        path = sw.reduce_knots(fit_marker(study, data=data, n_knots=15, groups="subject"))
        mixed = path[path.choose("bic")]
        naive = fit_marker(study, data=data, knots=mixed.knots)
        covered.append([covers_the_change(study, fit) for fit in (mixed, naive)])
    mixed, naive = np.sum(covered, axis=0)
    assert mixed >= 17  # A 95% interval does so in 98% of such sets of studies.
    assert naive <= 1


def test_study_4_the_two_criteria_differ_in_order_but_hardly_in_fit(study):
    start = fit_marker(study, n_knots=15)
    influence, rss = sw.reduce_knots(start), sw.reduce_knots(start, criterion="rss")
    assert set(influence[3].knots) != set(rss[3].knots)
    for count in range(3, 16):
        assert influence[count].rss == pytest.approx(rss[count].rss, rel=0.002)


@pytest.fixture(scope="module")
def nets():
    with after_running(4, 1, 3, 9, 13) as variables:
        yield variables


def test_nets_text_the_explorer_opens_on_two_knots_and_the_default_suggests_four(nets):
    explorer = nets.shown[13]
    assert (explorer.step, suggested(explorer)) == (2, 2)
    explorer.update(rule="smooth")
    count = suggested(explorer)
    explorer.undo()
    assert count == 4


def test_nets_1_the_knots_move_towards_a_trough_and_a_peak(nets):
    before, after = nets.path[2].knots[1], sw.optimize_knots(nets.path[2]).knots[1]
    turns = np.array([3, 5]) / 8
    assert (abs(after - turns) < abs(before - turns) - 0.01).all()


@pytest.mark.parametrize("seed", range(3))
def test_nets_2_the_useless_knots_go_early(nets, seed):
    noise = np.random.default_rng(seed).normal(0, 0.05, len(nets.data))
    noisy = nets.data.assign(z=nets.data["z"] + noise)
    path = sw.reduce_knots(sw.fit(["x1", "x2"], "z", data=noisy, n_knots=6))
    assert [len(knots) for knots in path[5].knots] == [0, 5]
    assert len(path[path.choose("bic")].knots[0]) == 0


def test_nets_3_the_edge_misses_a_crease_that_the_rule_finds(nets):
    data = nets.data.assign(z=(1 - nets.data["x1"]) * abs(nets.data["x2"] - 0.5))
    form = {"degree": 1, "knots": [[], [0.25, 0.5, 0.75]], "domain": [(0, 1), (0, 1)]}
    fit = sw.fit(["x1", "x2"], "z", data=data, **form)
    assert list(sw.knot_influence(fit)["influence"] > 1e-20) == [False, True, False]
    assert sw.knot_influence(fit, probes=[[1], [1]])["influence"].max() < 1e-20


def test_nets_4_a_knot_takes_a_whole_row_of_coefficients_with_it():
    start = sw.fit(["longitude", "latitude"], "elevation", data=sw.datasets.hawaii(), n_knots=10)
    path = sw.reduce_knots(start, margins=["latitude"])
    assert np.diff([fit.coef.size for fit in path]).tolist() == [10 + 4] * 10


@pytest.fixture
def dose():
    with after_running(8, 1, 3, 7) as variables:
        yield variables


def test_dose_text_no_drag_changes_the_tests(dose):
    before = dose.explorer.result.tests()["p_value"].to_numpy()
    dose.explorer.update(knots=[5, 25, 50])
    after = dose.explorer.result.tests()["p_value"].to_numpy()
    assert np.log(after) == pytest.approx(np.log(before))


def test_dose_text_the_steps_in_the_counts_are_significant_only_for_independent_rows():
    with after_running(8, 1, 13) as notebook:
        explorer = notebook.shown[13]
        assert notebook.visits["disease"].nunique() == 31
        assert {"polygon", "binding"} <= explorer.model_panel.plot.scene.layers.keys()
        assert explorer.result.tests()["p_value"]["nonlinear"] < 0.001
        explorer.update(correlation="auto")
        assert explorer.result.tests()["p_value"]["nonlinear"] > 0.1


def test_dose_1_against_zero_moderate_doses_look_protective_but_not_significantly(dose):
    before = dose.explorer.result
    dose.explorer.update(versus=0)
    layers = dose.explorer.model_panel.plot.scene.layers
    curve, band, doses = layers["spline"], layers["band"], [5, 10, 15, 20, 25]
    assert np.interp(doses, curve.x, curve.y).max() < 1 < np.interp(doses, band.x, band.high).min()
    assert dose.explorer.result.coef == pytest.approx(before.coef)


def test_dose_2_odds_ratios_are_further_from_one(dose):
    model = {"data": dose.people, "family": "binomial", "covariates": ["age", "sex"]}
    logistic = sw.fit("dose", "died", boundary="natural", placement="harrell", **model)
    odds, hazards = (
        fit.ratio([0, 5, 30, 60], reference=15)["estimate"] for fit in (logistic, dose.planned)
    )
    assert (odds > hazards).all()
    assert (hazards > 1).all()


def test_dose_3_a_straight_curve_leaves_the_band_only_at_low_doses(dose):
    explorer = dose.explorer
    slider = explorer.model_panel.sliders[0]
    assert round(slider.value[-1]) == 57
    slider.edit((*slider.value[:-1], 35))
    assert explorer.result.basis.bounds[1] == 35
    assert len(outside_the_band(explorer)) == 0
    explorer.path_panel.scrubber.edit(0)
    assert len(explorer.result.knots) == 0
    assert 5 < outside_the_band(explorer).max() < 15


def test_dose_4_a_small_cohort_cannot_show_the_bend(dose):
    small = sw.simulate.dose_cohort(300)
    assert small.spline([0, 15, 60]) == pytest.approx(dose.cohort.spline([0, 15, 60]))
    model = dose.model | {"data": small.data}
    planned = sw.fit("dose", "years", boundary="natural", placement="harrell", **model)
    with closing(sw.explore(planned, versus=15)) as explorer:
        assert suggested(explorer) == 0 < suggested(dose.explorer)


def class_page():
    return (Path(__file__).parents[1] / "docs/start/class.md").read_text(encoding="utf-8")


def assignment(student):
    (code,) = re.findall(r"```python\n([^`]*student = [^`]*)```", class_page())
    exec(re.sub(r"student = \d+", f"student = {student}", code), scope := {"sw": sw})
    return closing(scope["game"])


def test_the_assignment_gives_the_marks_in_its_table():
    rows = re.findall(r"^\| (.*) \| (0\.\d\d) \|$", class_page(), re.M)
    assert len(rows) == 3
    with assignment(20417) as game:
        for knots, mark in rows:
            if ":" in knots:
                game.update(knots=[float(knot) for knot in knots.split(":")[0].split(",")])
            assert game.algorithm_score / game.score == pytest.approx(float(mark), abs=0.005)


@pytest.mark.parametrize("student", [2, 3, 4])
def test_the_assignment_rewards_neither_doing_nothing_nor_copying(student):
    with assignment(student) as game:
        assert game.algorithm_score / game.score < 0.2
        game.update(knots=[3.5, 4, 4.5, 5, 5.5])
        assert game.algorithm_score / game.score < 0.3

"""The exercises on curves and images come out as they say. A test's name gives the exercise."""

from contextlib import closing

import numpy as np
import pytest

import splinewidgets as sw
from tests.course import after_running


@pytest.fixture(scope="module")
def splinets():
    with after_running(5, 1, 3, 5, 11) as variables:
        yield variables


def test_splinets_1_constant_bsplines_are_orthogonal_already(splinets):
    splinets.shown[5].update(degree=0)
    gram = splinets.shown[5].result.bsplines.gram()
    assert np.count_nonzero(gram) == np.count_nonzero(np.diag(gram)) == len(gram)


def test_splinets_2_the_next_level_adds_three_to_the_support():
    splinet = sw.Splinet(np.linspace(0, 1, 3 * 2**8 + 1)[1:-1], domain=(0, 1), boundary="zero")
    assert splinet.n_basis == 765
    assert splinet.total_support == pytest.approx(21 + 3)


@pytest.mark.parametrize(
    ("method", "shares"), [("dyadic", [1 / 4, 1, 1 / 4]), ("gram_schmidt", [4 / 24, 14 / 24, 1])]
)
def test_splinets_3_how_far_a_coefficient_reaches(splinets, method, shares):
    values = sw.Splinet.from_bsplines(splinets.splinet.bsplines, method)(splinets.t)
    assert (values[:, [0, 10, 20]] != 0).mean(axis=0) == pytest.approx(shares, abs=0.01)


def test_splinets_4_free_ends_fit_better_and_pick_the_same_years(splinets):
    free = sw.project(splinets.years, sw.Splinet([4.5, 8.5], domain=splinets.cycle.domain))
    assert free.basis.n_basis == splinets.cycle.n_basis == 6
    assert free.amse < 0.6 * splinets.projection.amse
    distances = np.linalg.norm(free.coef - free.coef.mean(axis=0), axis=1)
    assert set(np.argsort(-distances)[:2]) == set(splinets.unusual)


@pytest.fixture(scope="module")
def meat():
    with after_running(6, 1, 3, 7, 9, "answers-1", "answers-5") as variables:
        yield variables


def test_spectra_text_six_knots_predict_fat_less_well(meat):
    assert sw.regress(meat.spectra, "fat", n_knots=6).cv_error > 1.1 * meat.model.cv_error


def test_spectra_1_without_the_heights_fat_moves_up_to_the_second_component(meat):
    shapes = sw.fpca(meat.shapes, meat.basis, n_components=6)
    before, after = (
        abs(np.corrcoef(meat.fat, each.scores.T)[0, 1:]).argmax() for each in (meat.result, shapes)
    )
    assert (before + 1, after + 1) == (3, 2)


def test_spectra_2_the_shoulder_stands_out_in_the_curvature_until_it_is_smoothed_away(meat):
    t = meat.spectra.t

    def spread(projection):
        return np.std([projection.spline(row).at(t, 2) for row in range(len(meat.fat))], axis=0)

    with closing(sw.explore(meat.spectra, n_knots=40, view="curvature")) as explorer:
        sharp, menus = spread(explorer.result), explorer._form_controls.menus
        menus["penalty"].edit("slider")
        menus["edf"].edit(10)
        assert explorer.result.edf == pytest.approx(10, abs=0.1)
        smoothed = spread(explorer.result)
    assert abs(t[sharp.argmax()] - 930) < 5
    assert smoothed[sharp.argmax()] < sharp.max() / 2


@pytest.mark.parametrize("seed", range(3))
def test_spectra_3_noise_leaves_fewer_knots(meat, seed):
    noise = np.random.default_rng(seed).normal(0, 0.2, meat.spectra.values.shape)
    noisy = sw.Curves(meat.spectra.t, meat.spectra.values + noise)
    path = sw.select_knots(noisy, max_knots=25, min_samples=3, validation=0.4)
    assert 0 < path.choose("noise") < meat.path.choose("noise") - 5


def test_spectra_4_the_scores_depend_only_on_the_span(meat):
    plain = sw.fpca(meat.spectra, meat.basis.bsplines, n_components=6)
    assert plain.scores == pytest.approx(meat.result.scores, abs=1e-9)


def test_spectra_5_knots_that_suit_the_spectra_predict_fat_less_well(meat):
    assert sw.regress(meat.spectra, "fat", knots=meat.path[10]).cv_error > 1.1 * meat.model.cv_error


def test_paper_1_the_two_halves_of_the_first_eigenfunction_cost_most():
    with after_running(7, 1, 3, 5) as paper:
        assert set(np.argsort(-paper.simulated)[:2]) == {0, 4}
        assert set(np.argsort(-paper.variances)[:2]) == {0, 4}
        assert np.flatnonzero(paper.model.loadings[0]).tolist() == [0, 4]


@pytest.mark.slow
def test_paper_2_subtracting_the_noise_helps_except_on_a_large_basis_with_few_curves():
    with after_running(7, 1, 7, 9) as paper:

        def share_left(basis, n_curves):
            loadings = sw.project(paper.components, basis).coef
            draws = [paper.estimate_eigenvalues(loadings, n_curves) for _ in range(50)]
            errors = np.array(draws) - paper.noisy.eigenvalues
            return ((errors - 0.1) ** 2).mean(axis=0) / (errors**2).mean(axis=0)

        small, large = paper.bases.values()
        assert max(*share_left(small, 700), *share_left(large, 700)) < 0.5
        assert share_left(large, 25).min() > 0.75


def test_paper_3_optimising_gains_most_on_the_peaks_and_beats_equal_spacing_on_both():
    gains, knots = {}, {}
    for name in ["peaks", "oscillator"]:
        curves = sw.simulate.bridge_functionals(functional=name).curves
        path = sw.select_knots(curves, max_knots=39, min_samples=5, validation=None)
        learned, equal = (
            sw.project(curves, sw.Splinet(each, domain=(0, 1)))
            for each in (path[16], np.linspace(0, 1, 18)[1:-1])
        )
        best = sw.optimize_knots(learned)
        assert best.amse < equal.amse
        gains[name], knots[name] = learned.amse / best.amse, best.knots
    assert gains["peaks"] > 2 * gains["oscillator"] > 2
    from_a_peak = abs(knots["peaks"][:, None] - [0.2, 0.32, 0.7]).min(axis=1)
    assert from_a_peak.max() < 0.1


@pytest.mark.parametrize(
    ("options", "has_same_elbow", "has_same_share"),
    [
        ({"crossing": "body"}, True, False),
        ({"vehicle": sw.simulate.QuarterVehicle(speed=15)}, False, True),
    ],
)
def test_paper_4_only_the_gain_over_equal_spacing_survives_both_changes(
    options, has_same_elbow, has_same_share
):
    force = sw.simulate.slepian(100, road="laplace", **options).force
    path = sw.select_knots(force.centered(), max_knots=100, min_samples=6)
    learned, equal = (
        sw.Splinet(knots, domain=force.domain)
        for knots in (path[25], np.linspace(*force.domain, 27)[1:-1])
    )
    assert sw.project(force.centered(), learned).amse < sw.project(force.centered(), equal).amse
    assert (abs(path.choose("elbow") - 25) <= 5) == has_same_elbow
    assert (abs(sw.fpca(force, learned).explained[:4].sum() - 0.85) < 0.05) == has_same_share


def test_images_1_a_coarse_basis_flatters_the_broad_first_component():
    with after_running(9, 1, 3, 5) as notebook:
        coarse, fine = sw.fpca(notebook.even), sw.fpca(notebook.images)
    assert coarse.explained[0] > fine.explained[0] + 0.03


def test_images_2_noise_hides_detail_so_the_default_takes_fewer_knots():
    quiet, noisy = (
        sw.simulate.two_way_spectra(scatter=True, noise=sd).images for sd in (0.01, 0.2)
    )
    assert sw.default_basis(noisy).n_basis < sw.default_basis(quiet).n_basis


def test_images_3_a_rolled_image_is_the_farthest_outlier():
    images = sw.simulate.two_way_spectra().images
    values = images.values
    values[0] = np.roll(values[0], 32, axis=0)
    table = sw.fpca(sw.Images(images.t, values)).outliers()
    assert table["outlier"][0]
    assert table["orthogonal_distance"].idxmax() == 0

"""Images, against dense least squares, plain PCA and the simulator's truth."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import splinewidgets as sw

RNG = np.random.default_rng(31)
U, V = RNG.permutation(np.linspace(0, 1, 17) ** 1.3), np.linspace(5, 2, 13)
VALUES = np.sin(np.multiply.outer(RNG.uniform(1, 4, 14), np.add.outer(U, V / 3)))
VALUES += RNG.normal(0, 0.05, VALUES.shape)
COAST = np.add.outer(U, V / 3) > 2.2
SAMPLE = sw.simulate.two_way_spectra(40, n_points=(48, 40))


def tensor(kind=sw.Splinet, knots=([0.3, 0.6], [3.5]), domain=((0, 1), (2, 5)), **options):
    return sw.TensorBasis(
        *(kind(k, domain=d, **options) for k, d in zip(knots, domain, strict=True))
    )


def spacing(grid):
    return np.gradient(np.sort(grid))[grid.argsort().argsort()]


def test_a_tensor_of_splinets_is_orthonormal_and_spans_its_bsplines():
    basis, points = tensor(), RNG.uniform([0, 2], [1, 5], (9, 2))
    assert_allclose(basis.gram(), np.eye(30), atol=1e-12)
    spline = sw.Spline(basis, RNG.normal(size=basis.shape))
    assert_allclose(spline.to_scipy()(points), basis(points) @ spline.coef.ravel())
    with pytest.raises(TypeError, match=r"pass basis\.bsplines"):
        sw.fit(points, points[:, 0], basis)


@pytest.mark.parametrize("missing", [COAST & False, COAST], ids=["whole", "coast"])
@pytest.mark.parametrize("kind", [sw.Splinet, sw.BSplineBasis])
@pytest.mark.parametrize("options", [{}, {"degree": 1, "boundary": "zero"}, {"degree": 0}])
def test_a_projection_is_weighted_least_squares(missing, kind, options):
    images, basis = (
        sw.Images((U, V), np.where(missing, np.nan, VALUES + 3)),
        tensor(kind, **options),
    )
    design, roots = basis(images.cells.points), np.sqrt(np.outer(spacing(U), spacing(V))[~missing])
    y = VALUES[:, ~missing].T + 3
    fitted = design @ np.linalg.lstsq(design * roots[:, None], y * roots[:, None])[0]
    found = sw.project(images, basis)
    own = np.average(found.residuals[:, ~missing] ** 2, axis=1, weights=roots**2)
    assert_allclose(found.errors, own, rtol=1e-7)
    least = np.average((y - fitted) ** 2, axis=0, weights=roots**2)
    # The slight penalty under missing cells gives up the functions that a few cells barely see.
    assert_allclose(found.errors, least, rtol=0.04 if missing.any() else 1e-9)
    assert np.isnan(found.fitted[:, missing]).all()
    assert np.abs(found.function(found.coef[0]).control_net["coef"]).max() < 20


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e3), st.booleans())
def test_units_and_the_order_of_the_margins_change_nothing(level, scale, is_turned):
    basis, values = tensor(), level + scale * VALUES
    other = sw.TensorBasis(*basis.margins[::-1]) if is_turned else basis
    images = sw.Images((V, U), values.swapaxes(1, 2)) if is_turned else sw.Images((U, V), values)
    plain = sw.project(sw.Images((U, V), VALUES), basis)
    assert_allclose(sw.project(images, other).errors, scale**2 * plain.errors, rtol=1e-4)


@pytest.mark.parametrize("scatter", [False, True])
def test_fpca_is_plain_pca_of_the_projected_cells_and_finds_the_compounds(scatter):
    sample = sw.simulate.two_way_spectra(40, n_points=(48, 40), scatter=scatter)
    result, cells = sw.fpca(sample.images, n_components=4), sample.images.cells
    fitted = result.projection.fitted[:, cells.present]
    left, sizes, _ = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)
    assert_allclose(result.explained, sizes[:4] ** 2 / np.sum(sizes**2), rtol=1e-4)
    assert_allclose(
        np.abs(np.sum(left[:, :4] * result.scores, 0)) ** 2 / 39, result.eigenvalues, 1e-4
    )
    assert_allclose(np.nanmean(result.components**2, axis=(1, 2)) * cells.area, 1, rtol=1e-4)
    truth = sample.truth[:, cells.present]
    shares = np.linalg.svd(truth - truth.mean(axis=0), compute_uv=False) ** 2
    assert_allclose(result.explained, shares[:4] / shares.sum(), atol=0.01)
    assert result.lost < 0.01
    assert_allclose(result.transform(sample.images[5:8]), result.scores[5:8])
    assert result.sample(3).shape == (3, 48, 40)
    assert result.components_frame().index.names == ["emission", "excitation"]


def test_noise_alone_gets_no_knots_and_a_smooth_mean_hides_nothing():
    noise = RNG.normal(size=(30, 40, 40))
    assert sw.default_basis(sw.Images(None, noise)).shape == (4, 4)
    tall = 50 * np.hanning(48)[:, None] * np.hanning(40)
    assert sw.project(sw.Images(SAMPLE.images.t, SAMPLE.images.values + tall)).lost < 0.01


@pytest.mark.parametrize("scatter", [False, True])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_default_does_not_follow_heavy_noise(scatter, seed):
    sample = sw.simulate.two_way_spectra(noise=0.5, scatter=scatter, rng=seed)
    assert np.nanmean((sw.project(sample.images).fitted - sample.truth) ** 2) < 0.06 * 0.5**2


def test_an_image_with_a_new_peak_is_an_outlier():
    values = SAMPLE.images.values
    values[7, 40:43, 5:8] += 0.5
    table = sw.fpca(sw.Images(SAMPLE.images.t, values)).outliers()
    assert table["orthogonal_distance"].idxmax() == 7
    assert table["outlier"][7]
    assert sw.fpca(SAMPLE.images).outliers(sw.Images(SAMPLE.images.t, values[7:8]))["outlier"].all()


def test_the_greedy_search_takes_each_step_on_the_margin_where_it_gains_most():
    grid = np.arange(20.0)
    steps = np.add.outer(5.0 * (grid > 6) + (grid > 14), 3.0 * (grid > 11))
    images = sw.Images((grid, grid), np.multiply.outer([1, -1, 2, 1.5, -2], steps))
    path = sw.select_knots(images)
    assert path.added == [6.5, 11.5, 14.5]
    assert list(path.summary()["margin"][1:]) == ["u", "v", "u"]
    assert [list(each) for each in path[2]] == [[6.5], [11.5]]
    assert path.train_amse[-1] == pytest.approx(0, abs=1e-12) == path.validation_amse[-1]
    with pytest.raises(ValueError, match="For images the rules are"):
        path.choose("cv")


@pytest.mark.parametrize("missing", [False, True])
def test_optimising_finds_the_true_knots(missing):
    true = tensor(sw.BSplineBasis, ([0.2, 0.7], [4.1]), degree=1)
    t = np.linspace(0, 1, 30), np.linspace(2, 5, 25)
    values = [sw.Spline(true, RNG.normal(size=true.shape)).on_grid(*t) for _ in range(6)]
    gaps = missing & (np.add.outer(t[0], t[1]) < 2.5)
    start = sw.project(sw.Images(t, np.where(gaps, np.nan, values)), tensor(degree=1))
    best = sw.optimize_knots(start)
    assert_allclose(np.concatenate(best.knots), [0.2, 0.7, 4.1], atol=2e-3)
    assert 0.3 in sw.optimize_knots(start, keep=[[0.3], []]).knots[0]


def test_every_way_of_keeping_images_gives_the_same(tmp_path):
    values, days = np.where(COAST, np.nan, VALUES), pd.date_range("2020-01-01", periods=14)
    wanted = sw.fpca(sw.Images((U, V), values), tensor())
    np.save(tmp_path / "images.npy", values)
    coords = {"day": days, "lat": U, "lon": V, "kind": ("day", list("ab") * 7)}
    lazy = da.from_array(values, (5, 9, 13))
    named = xr.DataArray(lazy, coords, ("day", "lat", "lon"), name="heat")
    masked = np.ma.masked_array(VALUES, np.isnan(values))
    for kept in np.load(tmp_path / "images.npy", "r"), lazy, masked, values.tolist():
        assert_allclose(sw.fpca(sw.Images((U, V), kept), tensor()).scores, wanted.scores, atol=1e-9)
    result = sw.fpca(sw.Images(None, named), tensor())
    assert_allclose(result.scores, wanted.scores, atol=1e-9)
    assert (list(result.to_frame().index), result.to_frame()["kind"].iloc[1]) == (list(days), "b")
    assert [margin.axis.name for margin in result.basis.margins] == ["lat", "lon"]


def test_a_margin_may_be_of_dates():
    days = pd.date_range("2020-01-01", periods=17)
    projection = sw.project(sw.Images((days, V), VALUES[:, U.argsort()]))
    assert isinstance(projection.knots[0], pd.DatetimeIndex)
    assert sw.optimize_knots(projection).amse <= projection.amse


def holed(row):
    values = VALUES.copy()
    values[row, 0, 1] = np.nan
    return values


@pytest.mark.parametrize(
    ("t", "values", "message"),
    [
        ((U, V), holed(3), r"Image 3 has no value at u = .*, v = 4.75, but image 0 has one"),
        ((U, V), holed(0), r"Image 0 has no value at u = .*, v = 4.75, but image 1 has one"),
        ((V, U), VALUES, "exchange them"),
        ((U, V), VALUES[0], r"pass \[image\]"),
        ((U, V.round()), VALUES, "v = 2 appears more than once"),
        (U, VALUES, "t must be a pair"),
        (None, [VALUES[0], VALUES[1].T], "2 shapes"),
        (None, VALUES * np.nan, "missing"),
        (None, VALUES * np.inf, "inf"),
        (None, np.zeros((1, 2, 3000)), "above the limit"),
    ],
)
def test_bad_images_are_refused_by_name(t, values, message):
    with pytest.raises(ValueError, match=message):
        sw.Images(t, values)


def test_what_does_not_suit_images_is_refused():
    images = sw.Images((U, V), VALUES)
    with pytest.raises(ValueError, match="cannot decide 16 functions"):
        sw.project(images, tensor(knots=([], np.linspace(2.1, 4.9, 12))))
    with pytest.raises(TypeError, match="a basis for each of their two margins"):
        sw.project(images, sw.Splinet(domain=(0, 1)))
    with pytest.raises(ValueError, match="same 13 values of v"):
        sw.project(images).transform(sw.Images((U, V + 1), VALUES))
    with pytest.raises(ValueError, match="but the result needs one"):
        sw.project(images).transform(sw.Images((U, V), np.where(COAST, np.nan, VALUES)))


@pytest.mark.parametrize("scatter", [False, True])
def test_regress_reads_an_amount_or_a_class_off_new_images(scatter, tmp_path):
    images = sw.simulate.two_way_spectra(60, n_points=(30, 24), scatter=scatter).images
    amounts, old, new = images.labels, images[:45], images[45:]
    sw.save(sw.regress(old, "A", folds=3), tmp_path / "model")
    model = sw.load(tmp_path / "model")
    limits = model.interval(new)
    assert np.abs(limits["estimate"].to_numpy() - amounts["A"][45:]).max() < 0.05
    assert amounts["A"][45:].between(limits["lower"], limits["upper"]).mean() > 0.8
    assert model.coefficient_function()["estimate"].idxmax() == pytest.approx((312, 272), abs=12)
    most = amounts[list("ABC")].idxmax(axis=1)
    classes = sw.regress(old, most[:45], n_knots=4, folds=3)
    assert np.mean(classes.predict(new) == most[45:]) >= 0.8
    assert classes.rivals()["No curves"] > 2 * classes.cv_error


@pytest.mark.parametrize("options", [{}, {"n_knots": 12, "optimize": True}, {"n_knots": "elbow"}])
def test_the_transformer_takes_images_or_their_array(options):
    images = SAMPLE.images
    own = sw.CurveTransformer(n_components=4, **options).fit(images)
    scores = sw.CurveTransformer(images.t, n_components=4, **options).fit_transform(images.values)
    assert_allclose(own.transform(images), scores, atol=1e-4)
    assert own.inverse_transform(scores).shape == images.shape

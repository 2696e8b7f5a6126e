import numpy as np
import pandas as pd
import pytest

import splinewidgets as sw
from splinewidgets.engine.regression.partial import partial_residuals
from splinewidgets.scenes.geometry import outlines
from splinewidgets.views import Heatmap, Points
from splinewidgets.views.regression.fit import FitViews
from splinewidgets.views.regression.reduction import ErrorCurve, metrics


def wave(count=200, seed=0):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, count))
    return x, np.sin(x) + rng.normal(0, 0.2, count)


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(1)
    x, y = wave(150)
    age, exposure = rng.uniform(20, 80, 150), rng.uniform(1, 5, 150)
    arm = rng.choice(["a", "b"], 150)
    counts = rng.poisson(exposure * np.exp(1 + np.sin(x) + 0.01 * age))
    y = y + 0.1 * age + (arm == "b")
    return pd.DataFrame(
        {"x": x, "y": y, "age": age, "arm": arm, "n": counts, "log_time": np.log(exposure)}
    )


@pytest.fixture(scope="module")
def solid():
    points = np.random.default_rng(2).uniform(size=(1500, 3))
    u, v, w = points.T
    return sw.fit(points, u + 2 * v**2 * w, n_knots=1, degree=2)


def test_the_curve_band_and_polygon_are_those_of_the_fit():
    fit = sw.fit(*wave(), n_knots=5)
    layers = FitViews(fit).curve(fit).layers
    interval = fit.interval(layers["spline"].x)
    np.testing.assert_allclose(layers["spline"].y, fit.spline.to_scipy()(layers["spline"].x))
    np.testing.assert_allclose(layers["band"].low, interval["lower"])
    np.testing.assert_allclose(layers["band"].high, interval["upper"])
    polygon = np.column_stack([layers["polygon"].x, layers["polygon"].y])
    np.testing.assert_allclose(polygon, fit.spline.control_net)


def test_covariates_are_removed_from_the_data_and_stated(study):
    fit = sw.fit("x", "y", data=study, covariates=["age", "arm"], n_knots=5)
    chart = FitViews(fit).curve(fit)
    data = chart.layers["data"]
    np.testing.assert_allclose(data.y - fit.predict(data.x, "typical"), fit.residuals, atol=1e-12)
    assert chart.title == f"At age = {study.age.mean():.4g}, arm = a"
    assert data.label == "Partial residuals"
    assert chart.layers["polygon"].y[0] == pytest.approx(chart.layers["spline"].y[0])


def test_counts_are_drawn_as_rates_on_either_scale(study):
    fit = sw.fit("x", "n", data=study, family="poisson", offset="log_time", n_knots=5)
    response, link = (FitViews(fit).curve(fit, scale=scale) for scale in ("response", "link"))
    np.testing.assert_allclose(response.layers["data"].y, study.n / np.exp(study.log_time))
    np.testing.assert_allclose(np.exp(link.layers["band"].low), response.layers["band"].low)
    assert (response.y.label, link.y.label, link.title) == ("n", "log(n)", "At offset = 0")


def test_partial_residuals_wait_for_the_end_of_a_drag(study):
    first = sw.fit("x", "y", data=study, covariates=["age"], n_knots=5)
    other, views = first.refit(first.basis.with_knots([5])), FitViews(first)
    before = views.curve(first)
    assert views.curve(other, dragging=True).layers["data"] is before.layers["data"]
    after = views.curve(other)
    np.testing.assert_allclose(after.layers["data"].y, partial_residuals(other, other.rows))


def test_many_rows_become_one_image_that_is_made_once():
    fit = sw.fit(*wave(20_000), n_knots=5)
    views = FitViews(fit)
    image = views.curve(fit).layers["data"]
    assert isinstance(image, Heatmap)
    assert views.curve(fit.refit(fit.basis.with_knots(fit.knots + 0.01))).layers["data"] is image
    assert image.label == "Data (density of 20,000)"
    assert views.curve(fit.refit(fit.basis.with_knots([5])), dragging=True).layers["data"] is image
    residuals = views.residuals(fit).layers["residuals"]
    assert isinstance(residuals, Points)
    assert residuals.label == f"Rows ({len(residuals.x):,} of 20,000)"
    np.testing.assert_allclose(
        residuals.y, fit.residuals[np.searchsorted(fit._core.rows.x[:, 0], residuals.x)], atol=1e-12
    )


def test_a_gap_is_shaded_and_left_empty():
    x = np.r_[np.linspace(0, 2, 11), np.linspace(8, 10, 11)]
    with pytest.warns(sw.GapWarning):
        fit = sw.fit(x, np.sin(x), knots=[3, 4, 5, 6, 7])
    layers = FitViews(fit).curve(fit).layers
    line = layers["spline"]
    assert np.isnan(line.y[np.abs(line.x - 5) < 1.9]).all()
    assert np.isfinite(line.y[np.abs(line.x - 5) > 2]).all()
    assert np.isnan(layers["polygon"].y).tolist() == (~fit.determined).tolist()
    np.testing.assert_allclose([layers["gaps"].start, layers["gaps"].stop], [[3], [7]], atol=0.05)


def test_an_empty_corner_is_a_hole():
    grid = np.linspace(0, 1, 21)
    points = np.array([(u, v) for u in grid for v in grid if min(u, v) <= 0.5])
    with pytest.warns(sw.GapWarning):
        fit = sw.fit(points, points.sum(axis=1), knots=[[0.5], [0.5]])
    layers = FitViews(fit).surface(fit).layers
    u, v = np.meshgrid(layers["spline"].x, layers["spline"].y, indexing="ij")
    known = np.minimum(u, v) <= 0.5
    np.testing.assert_allclose(layers["spline"].z[known], (u + v)[known], atol=1e-10)
    assert np.isnan(layers["spline"].z[np.minimum(u, v) > 0.6]).all()
    net = layers["net"]
    assert np.isnan(net.z).tolist() == (np.minimum.outer(net.x, net.y) > 0.6).tolist()


def test_any_two_margins_in_either_order_with_a_slice(solid):
    scenes = sw.views.scenes(
        solid, margins=(2, 0), at={0: 0.25, 1: 0.8}, show=["spline", "polygon", "slice"]
    )
    sheet, trace = (scenes["surface"].layers[name] for name in ("spline", "slice"))
    np.testing.assert_allclose(sheet.z, sheet.y + 1.28 * sheet.x[:, None], atol=1e-10)
    np.testing.assert_allclose(trace.z, 0.25 + 1.28 * trace.x)
    polygon = scenes["slice"].layers["polygon"]
    np.testing.assert_allclose(polygon.y, solid.spline.slice({0: 0.25, 1: 0.8}).coef)
    assert scenes["slice"].title == "At x1 = 0.25, x2 = 0.8"


@pytest.mark.parametrize("clusters", [None, np.arange(1500) % 90])
@pytest.mark.parametrize("margin", [0, 1])
def test_the_band_of_a_slice_is_the_interval_of_the_net(margin, clusters):
    rng = np.random.default_rng(0)
    points, age = rng.uniform(size=(1500, 2)), rng.normal(50, 10, 1500)
    points[points.min(axis=1) > 0.5, 0] -= 0.5  # An empty corner.
    y = np.sin(4 * points[:, 0]) + points[:, 1] + age / 10 + rng.normal(size=1500)
    with pytest.warns(sw.GapWarning):
        fit = sw.fit(points, y, knots=[[0.2, 0.5], [0.5]], covariates={"a": age}, cluster=clusters)
    band = FitViews(fit).curve(fit, margin=margin, at=(0.8, 0.8)).layers["band"]
    line = np.full((len(band.x), 2), 0.8)
    line[:, margin] = band.x
    table = fit.interval(line, "typical")
    assert 0 < table["lower"].isna().mean() < 1
    np.testing.assert_allclose([band.low, band.high], table[["lower", "upper"]].T, atol=1e-10)


def test_the_derivative_of_a_slice(solid):
    line = FitViews(solid).derivative(solid, margin=1, at=(0.3, 0, 0.5)).layers["derivative"]
    np.testing.assert_allclose(line.y, 2 * line.x, atol=1e-9)


@pytest.mark.parametrize(("shift", "factor", "lift"), [(1.8e9, 1, 0), (0, 1e-9, 0), (0, 1, 1e9)])
def test_offsets_and_tiny_scales_give_the_same_picture(shift, factor, lift):
    x, y = wave()
    plain, moved = (
        sw.views.scenes(sw.fit(*data, n_knots=4), show=["data", "polygon"])["fit"]
        for data in ((x, y), (x * factor + shift, y + lift))
    )
    for name in ("data", "polygon"):
        one, two = plain.layers[name], moved.layers[name]
        np.testing.assert_allclose(plain.x.to_shares(one.x), moved.x.to_shares(two.x), atol=1e-5)
        np.testing.assert_allclose(plain.y.to_shares(one.y), moved.y.to_shares(two.y), atol=1e-5)


def test_the_error_curve_shows_the_summary_and_a_model_off_the_path():
    path = sw.reduce_knots(sw.fit(*wave(), n_knots=8))
    edited = path[8].refit(path[8].basis.with_knots(np.linspace(1, 9, 10)))
    for metric in metrics(edited).keys() - {"cv"}:
        chart = ErrorCurve(path).chart(metric, current=3, edited=edited)
        np.testing.assert_allclose(chart.layers["path"].y, path.summary()[metric])
        assert chart.layers["current"].y == [getattr(path[3], metric)]
        point = chart.layers["edited"]
        assert (point.x, point.y, chart.x.high) == ([10], [getattr(edited, metric)], 10)


def test_the_held_out_curve_stands_beside_the_weighted_training_error():
    x, y = wave()
    weights = np.linspace(1, 3, len(x))
    path = sw.reduce_knots(sw.fit(x, y, n_knots=8, weights=weights))
    edited = path[8].refit(path[8].basis.with_knots([3, 5]))
    layers, table = ErrorCurve(path).chart("cv", edited=edited).layers, path.cross_validate()
    np.testing.assert_allclose(layers["path"].y, table["error"])
    np.testing.assert_allclose(layers["spread"].high, table["error"] + table["standard_error"])
    errors = [np.average((y - fit.fitted) ** 2, weights=weights) for fit in (*path, edited)]
    np.testing.assert_allclose([*layers["training"].y, *layers["edited"].y], errors)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"show": ["bands"]}, "show must be one of"),
        ({"scale": "log"}, "scale must be one of"),
        ({"margins": (0, 0)}, "two different"),
        ({"at": {1: 7}}, "one value of x2"),
    ],
)
def test_bad_options_are_named(solid, options, message):
    with pytest.raises(ValueError, match=message):
        sw.views.scenes(solid, **options)


def test_limits_hold_in_a_drag_and_then_make_room_for_the_polygon():
    fit = sw.fit(*wave(), n_knots=12)
    views, coarse = FitViews(fit), fit.refit(fit.basis.with_knots([2.5, 5, 7.5]))
    before = views.curve(fit).y
    assert coarse.coef.max() > before.high
    assert views.curve(coarse, dragging=True).y == before
    assert views.curve(coarse).y.high > coarse.coef.max()


def test_a_jump_is_not_drawn_as_a_stroke_but_a_kink_is_joined():
    x = np.linspace(0, 10, 101)
    fit = sw.fit(x, (x >= 3) + np.abs(x - 7), knots=[3, 3, 7], degree=1)
    chart = FitViews(fit).curve(fit)
    across, up = outlines(chart.layers["spline"], chart)
    assert across[np.isnan(up)].tolist() == pytest.approx([3])


def test_a_surface_is_hidden_far_from_the_data_and_stays_in_its_box():
    rng = np.random.default_rng(0)
    u = rng.uniform(size=1500)
    points = np.column_stack([u, u + rng.uniform(-0.2, 0.2, 1500)])
    fit = sw.fit(points, u + rng.normal(0, 0.1, 1500), n_knots=1, degree=2)
    assert np.abs(fit.coef).max() > 10
    views = FitViews(fit)
    surface, cut = views.surface(fit), views.curve(fit, at=(0, 0.9))
    sheet = surface.layers["spline"]
    apart = np.abs(np.subtract.outer(sheet.x, sheet.y))
    assert np.isnan(sheet.z[apart > 0.36]).all()
    assert np.isfinite(sheet.z[apart < 0.2]).all()
    assert surface.z.high - surface.z.low < 1.5 * np.ptp(fit.fitted + fit.residuals)
    assert np.nanmax(np.abs(surface.z.to_shares(surface.layers["net"].z) - 0.5)) <= 0.5
    line = cut.layers["spline"]
    assert np.isnan(line.y[line.x < 0.5]).all()
    assert np.isfinite(line.y[line.x > 0.7]).all()


@pytest.mark.parametrize("shape", [(3, 60), (5, 5)])
def test_the_spaces_of_a_coarse_grid_are_not_gaps(shape):
    points = np.indices(shape).reshape(2, -1).T
    fit = sw.fit(points, points.sum(axis=1), degree=1)
    assert np.isfinite(FitViews(fit).surface(fit).layers["spline"].z).all()


def test_a_figures_band_is_the_interval_of_its_own_curve():
    poor = sw.fit(*wave(), chosen=True)
    scenes = sw.views.scenes(poor, show=["band", "spline", "derivative"])
    for order, band in enumerate(scenes[name].layers["band"] for name in ("fit", "derivative")):
        table = poor.interval(band.x, derivative=order)
        np.testing.assert_allclose([band.low, band.high], table[["lower", "upper"]].T)
    assert "leaving" not in scenes["fit"].layers


def test_an_explorers_band_is_the_smooths_and_a_curve_that_leaves_it_is_marked():
    x, y = wave()
    good = sw.fit(x, y, n_knots=5, chosen=True)
    poor, views = good.refit(good.basis.with_knots([])), FitViews(good, still=True)
    smooth = sw.smooth(x, y)
    first, second = (views.curve(fit).layers for fit in (good, poor))
    assert second["band"].same_as(first["band"])
    band, line = second["band"], second["spline"]
    np.testing.assert_allclose([band.low, band.high], smooth.interval(band.x)[["lower", "upper"]].T)
    assert band.label == "Smooth's 95% band"
    table, marked = smooth.interval(line.x), np.isfinite(second["leaving"].y)
    excess = np.maximum(table.lower - line.y, line.y - table.upper).to_numpy()
    assert marked[excess > 0.05].all()
    assert not marked[excess < 0].any()
    assert np.isfinite(first["leaving"].y).mean() < 0.1 < 0.5 < marked.mean()
    slope = views.derivative(poor).layers["band"]
    np.testing.assert_allclose(slope.low, smooth.interval(slope.x, derivative=1)["lower"])


def test_a_smooth_is_drawn_without_its_fine_basis():
    smooth = sw.smooth(*wave())
    layers = sw.views.scenes(smooth)["fit"].layers
    assert set(layers) == {"data", "band", "spline"}
    np.testing.assert_allclose(layers["band"].low, smooth.interval(layers["band"].x)["lower"])

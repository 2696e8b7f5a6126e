import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

import splinewidgets as sw

T = np.linspace(400, 900, 201)
PEAKS = np.exp(-(((T - [[520], [700]]) / 8) ** 2) / 2)


def draw(count, seed=0):
    rng = np.random.default_rng(seed)
    heights = rng.uniform(0.5, 1.5, (count, 2))
    baselines = rng.normal(size=(count, 3)) @ [1 + 0 * T, T / 300, np.sin(T / 200)]
    return rng.normal(heights @ PEAKS + baselines, 0.005), heights


def test_steps_agree_with_scipy_on_a_falling_grid():
    values = draw(4)[0]
    curves = sw.Curves(T[::-1], values[:, ::-1], ids=list("abcd")).crop(800, 450)
    inside = values[:, (T >= 450) & (T <= 800)]
    assert (curves.t[0], curves.t[-1], list(curves.ids)) == (800, 450, list("abcd"))
    assert_allclose(curves.snv().values[:, ::-1], stats.zscore(inside, axis=1, ddof=1))
    wanted = signal.savgol_filter(inside, 7, 2, deriv=2, delta=2.5)
    assert_allclose(curves.derivative(2, window=7).values[:, ::-1], wanted, atol=1e-12)


def test_a_derivative_holds_on_uneven_grids_and_beside_gaps():
    t = np.linspace(1, 2, 400) ** 2
    gappy = np.where((t > 2) & (t < 2.5), np.nan, np.sin(t))
    table = sw.Curves(t, [np.sin(t), gappy]).derivative().values
    assert_allclose(table, [np.cos(t), np.cos(t) + 0 * gappy], atol=2e-3)
    own = sw.Curves([t[::2], t[1::2]], [np.sin(t[::2]), np.sin(t[1::2])]).derivative().to_long()
    assert_allclose(own["value′"], np.cos(own["t"]), atol=5e-3)


@pytest.mark.parametrize(("unit", "every"), [(1, 1), (1e-9, 1), (1e9, 2)])
def test_without_its_baseline_a_spectrum_is_its_peaks(unit, every):
    values, heights = draw(10)
    found = sw.Curves(T[::every], unit * values[:, ::every]).without_baseline().values / unit
    assert_allclose(found, heights @ PEAKS[:, ::every], atol=0.04)


def test_steps_work_on_mapped_files_and_dates(tmp_path):
    np.save(tmp_path / "x.npy", values := draw(5)[0])
    days = pd.date_range("2024-01-01", periods=len(T))
    for order in (slice(None), slice(None, None, -1)):
        twins = [sw.Curves(days[order], v) for v in (np.load(tmp_path / "x.npy", "r"), values)]
        assert_allclose(*(c.crop("2024-02-01", "2024-05-01").snv().values for c in twins))


def test_results_take_new_curves_through_their_steps_also_after_saving(tmp_path):
    def prepare(curves):
        return curves.crop(451, 799).without_baseline().snv().derivative()

    (values, heights), new = draw(30), sw.Curves(T, draw(4, seed=1)[0])
    prepared = prepare(sw.Curves(T, values))
    bare, bare_new = (sw.Curves(c.t, c.values) for c in (prepared, prepare(new)))
    for make, use in (
        (sw.fpca, lambda result, curves: result.transform(curves)[:, :2]),
        (sw.fpca, lambda result, curves: result.outliers(curves).to_numpy(float)),
        (lambda c: sw.regress(c, heights[:, 0], n_knots=9, folds=2), sw.Calibration.predict),
    ):
        sw.save(make(prepared), tmp_path / "model.json")
        loaded, wanted = sw.load(tmp_path / "model.json"), use(make(bare), bare_new)
        for curves in (new, new.crop(451, 799), prepare(new)):
            assert_allclose(use(loaded, curves), wanted, rtol=1e-6)
        assert "baseline removed, SNV, first derivative" in repr(loaded)
        with pytest.raises(ValueError, match="prepared otherwise"):
            use(loaded, new.snv())


def test_a_crop_fits_new_curves_on_another_grid_to_the_domain():
    result, fine = sw.project(sw.Curves(T, [T, 2 * T]).crop(451, 799)), np.arange(400.0, 900)
    assert_allclose(result.transform(sw.Curves(fine, [3 * fine]))([600]), 1800)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda c: c.crop(0, 10), "no sample with t from 0 to 10"),
        (lambda c: c.crop(np.nan, 10), "not missing"),
        (lambda c: c.snv(), "Curve 1 is too short or too flat"),
        (lambda c: c.derivative(3), "order"),
        (lambda c: c.derivative(window=4), "odd"),
        (lambda c: c.without_baseline(5), "share"),
    ],
)
def test_bad_steps_are_explained(step, message):
    with pytest.raises(ValueError, match=message):
        step(sw.Curves(T, [T, 0 * T + 0.1]))

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import splinewidgets as sw
from splinewidgets.engine.functional.storage.blocks import GappedBlock

T = np.arange(120.0)
STEPS = np.repeat([0.0, 3, -1, 2], [25, 30, 45, 20])


def noisy_steps(seed, n_curves=30, height=1.0):
    rng = np.random.default_rng(seed)
    sizes = height * rng.normal(1, 0.3, (n_curves, 1))
    return sizes * STEPS + rng.normal(size=(n_curves, len(T)))


def direct_amse(t, values, knots):
    errors = []
    for curve in values:
        own = ~np.isnan(curve)
        weights = np.gradient(t[own]) / np.gradient(t[own]).sum()
        cells = np.searchsorted(np.sort(knots), t[own], side="right")
        means = {c: np.average(curve[own], weights=weights * (cells == c)) for c in set(cells)}
        errors.append(weights @ (curve[own] - [means[c] for c in cells]) ** 2)
    return np.mean(errors)


@pytest.mark.parametrize("case", range(3))
def test_matches_the_reference(reference, case):
    case = reference("greedy_knots")[case]
    path = sw.select_knots(
        sw.Curves(np.arange(160), case["values"]),
        max_knots=case["n_knots"],
        min_samples=case["min_samples"],
        validation=None,
    )
    assert (path[-1] + 0.5).tolist() == case["splits"]
    assert_allclose(path.train_amse, case["mean_squared_error"], rtol=1e-9)


@given(seed=st.integers(0, 999), holes=st.sampled_from([0, 0.3]))
def test_each_step_is_the_best_single_knot(seed, holes):
    rng = np.random.default_rng(seed)
    t = np.sort(rng.uniform(size=12))
    values = rng.normal(size=(3, 12))
    values[:, 1:-1][rng.uniform(size=(3, 10)) < holes] = np.nan
    path = sw.select_knots(sw.Curves(t, values), max_knots=3, min_samples=1, validation=None)
    for count in path.counts[1:]:
        trials = [direct_amse(t, values, [*path[count - 1], k]) for k in (t[1:] + t[:-1]) / 2]
        assert path.train_amse[count] == pytest.approx(min(trials), rel=1e-9)
        assert direct_amse(t, values, path[count]) == pytest.approx(min(trials), rel=1e-9)


@pytest.mark.parametrize("validation", [None, 0.4])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 0.1), (0, 1e-30)])
def test_path_ends_when_nothing_is_left_to_split(validation, offset, scale):
    step = np.repeat([0.0, scale], [13, 17])
    curves = sw.Curves(np.arange(30), offset + np.array([step, -step, 2 * step]))
    path = sw.select_knots(curves, max_knots=5, validation=validation)
    assert [knots.tolist() for knots in path] == [[], [12.5]]


@pytest.mark.parametrize("split", ["curves", "points"])
def test_constant_curves_need_no_knots(split):
    path = sw.select_knots(sw.Curves(T**2, np.full((4, 120), 0.7)), split=split)
    assert len(path) == 1
    assert [path.choose(rule) for rule in ("elbow", "noise", "relative", "cv")] == [0] * 4


@pytest.mark.parametrize("split", ["curves", "points"])
@pytest.mark.parametrize(
    ("shift", "scale", "offset"), [(1.8e9, 0.1, 0), (0, 1e-9, 0), (0, 1, 1e9), (1800, -10, 0)]
)
def test_offsets_scales_and_direction_change_nothing(split, shift, scale, offset):
    values = np.round(noisy_steps(0) * 1024) / 1024
    plain = sw.select_knots(sw.Curves(T * np.sign(scale), values), max_knots=12, split=split)
    moved = sw.select_knots(
        sw.Curves(shift + scale * T, values + offset), max_knots=12, split=split
    )
    assert_allclose((moved.added - shift) / abs(scale), plain.added, atol=1e-5)
    assert_allclose(moved.validation_amse, plain.validation_amse, rtol=1e-12)


def test_descending_axis_equals_ascending():
    t, values = np.linspace(1800, 1000, 81), noisy_steps(1)[:, :81]
    down, up = (sw.select_knots(sw.Curves(t[::s], values[:, ::s])) for s in (1, -1))
    assert_array_equal(down.added, up.added)


def test_a_nearly_exact_fit_keeps_its_digits():
    values = 1e6 * STEPS + 1e-3 * np.random.default_rng(0).normal(size=(3, 120))
    path = sw.select_knots(sw.Curves(T, values), max_knots=3, validation=None)
    assert path.train_amse[3] == pytest.approx(direct_amse(T, values, path[3]), rel=1e-6)


@pytest.mark.parametrize("noise", [1e-3, 1.0])
@pytest.mark.parametrize("gapped", [slice(0), slice(5, None, 90), slice(None)])
def test_curves_in_many_blocks_and_pieces_give_the_direct_errors(noise, gapped):
    rng = np.random.default_rng(0)
    t, steps = np.sort(rng.uniform(size=240)), STEPS.repeat(2)
    values = rng.normal(9, 1, (1101, 1)) * steps + noise * rng.normal(size=(1101, 240))
    values[gapped, 100:103] = np.nan
    path = sw.select_knots(sw.Curves(t, values), max_knots=3, validation=None)
    assert np.searchsorted(t, path[3]).tolist() == [50, 110, 200]
    direct = [direct_amse(t, values, knots) for knots in path]
    assert_allclose(path.train_amse, direct, rtol=1e-9)


def test_a_few_missing_cells_leave_the_other_curves_dense():
    values = noisy_steps(0, n_curves=1200)
    values[[7, 900], 3] = np.nan
    blocks = sw.Curves(T, values).store.search_blocks().collect(lambda block: block)
    gapped = [block.rows.tolist() for block in blocks if isinstance(block, GappedBlock)]
    assert gapped == [[7, 900]]
    assert sorted(row for block in blocks for row in block.rows) == list(range(1200))


def test_validation_curves_may_have_their_own_grid():
    t, others = T[::2] + 0.25, noisy_steps(3)[:, ::2]
    path = sw.select_knots(
        sw.Curves(T, noisy_steps(2)), max_knots=9, validation=sw.Curves(t, others)
    )
    assert_allclose(path.validation_amse, [direct_amse(t, others, knots) for knots in path])
    assert path.errors_at(path[4]) == pytest.approx((path.train_amse[4], path.validation_amse[4]))


def test_held_out_points_are_scored_against_training_means():
    curve = noisy_steps(4)[0]
    path = sw.select_knots(sw.Curves(T, curve), max_knots=20)
    (training,) = path.data.holdout.training().collect(lambda block: block.positions)
    held = np.setdiff1d(np.arange(120), training)
    assert len(held) == 48
    for count, knots in enumerate(path):
        cells = np.searchsorted(knots, T)
        means = pd.Series(curve[training]).groupby(cells[training]).mean()
        expected = np.mean((curve[held] - means[cells[held]].to_numpy()) ** 2)
        assert path.validation_amse[count] == pytest.approx(expected)
    assert path.validation_amse[20] > path.validation_amse[3]


def test_splits_are_seeded_and_keep_replicates_together():
    curves = sw.Curves(T, noisy_steps(5), labels={"jar": np.arange(30) % 10})
    first, again, other = (
        sw.select_knots(curves, max_knots=3, groups="jar", rng=rng).data.holdout
        for rng in (1, 1, 2)
    )
    assert len(first.validation) == 12
    assert not set(first.train.labels["jar"]) & set(first.validation.labels["jar"])
    assert first.train.ids.equals(again.train.ids)
    assert not first.train.ids.equals(other.train.ids)


def test_curves_with_one_id_are_replicates():
    holdout = sw.select_knots(sw.Curves(T, noisy_steps(5), ids=np.arange(30) // 3)).data.holdout
    assert not set(holdout.train.ids) & set(holdout.validation.ids)


def test_starting_knots_come_first_and_stay():
    values = noisy_steps(6)
    path = sw.select_knots(
        sw.Curves(T, values), knots=[80.2, 10, 80.4], max_knots=6, validation=None
    )
    assert path.added[:3].tolist() == [80.2, 10, 80.4]
    assert sorted(path.added[3:]) == [24.5, 54.5, 99.5]
    assert_allclose(path.train_amse, [direct_amse(T, values, knots) for knots in path])
    assert path.choose("absolute", 1e9) == 3


def test_minimum_spacing_and_samples():
    curves = sw.Curves(T**1.5, noisy_steps(7))
    spaced = sw.select_knots(curves, min_spacing=100)
    assert 5 < len(spaced) < 14
    assert np.diff([0, *spaced[-1], curves.t[-1]]).min() >= 100
    counted = sw.select_knots(curves, min_samples=9)
    assert np.bincount(np.searchsorted(counted[-1], curves.t)).min() >= 9


def test_dates_stay_dates():
    days = pd.date_range("2025-01-01", periods=120)
    path = sw.select_knots(sw.Curves(days, noisy_steps(8)), min_spacing=pd.Timedelta(days=10))
    assert path[3][0] == pd.Timestamp("2025-01-25 12:00")
    assert all(b - a >= pd.Timedelta(days=10) for a, b in pairwise(path[-1]))
    assert path.summary()["knot"].dtype.kind == "M"


@pytest.mark.parametrize("split", ["curves", "points"])
@pytest.mark.parametrize("rule", ["noise", "cv"])
@pytest.mark.parametrize(("height", "expected"), [(0, 0), (1, 3)])
def test_noise_gives_no_knots_and_three_steps_give_three(split, rule, height, expected):
    curves = (sw.Curves(T, noisy_steps(seed, height=height)) for seed in range(10))
    chosen = [sw.select_knots(each, split=split).choose(rule) for each in curves]
    assert chosen.count(expected) >= 9


def test_the_noise_rule_finds_three_steps_in_a_single_curve():
    curves = (sw.Curves(T, noisy_steps(seed, n_curves=1, height=5)) for seed in range(10))
    assert [sw.select_knots(each).choose("noise") for each in curves].count(3) >= 9


def test_p_value_is_the_f_test_of_nested_step_functions():
    values = noisy_steps(0, n_curves=4, height=0.2)
    path = sw.select_knots(sw.Curves(T, STEPS), validation=sw.Curves(T, values))
    for count in path.counts[1:]:
        cells = [np.searchsorted(path[k], T) for k in (count - 1, count)]
        table = pd.DataFrame(values.T)
        before, after = (
            ((table - table.groupby(c).transform("mean")) ** 2).sum().sum() for c in cells
        )
        df = 4 * (119 - count)
        expected = stats.f.sf((before - after) / 4 / (after / df), 4, df)
        assert path.p_values[count] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("n_curves", [1, 8])
def test_p_values_are_uniform_under_white_noise_on_an_uneven_grid_with_holes(n_curves):
    rng = np.random.default_rng(0)
    t = np.cumsum(rng.exponential(size=120) ** 2)
    draws = np.where(rng.uniform(size=(30, 8, 120)) < 0.2, np.nan, rng.normal(size=(30, 8, 120)))
    paths = [sw.select_knots(sw.Curves(t, values), max_knots=10) for values in draws[:, :n_curves]]
    found = np.concatenate([path.p_values[1:] for path in paths])
    assert stats.kstest(found[found < 1], "uniform").pvalue > 0.01


def test_noise_rule_looks_past_a_weak_knot():
    rng = np.random.default_rng(0)
    training = sw.Curves(T, [5.0 * (T > 30) + (T > 80)] * 2)
    held_out = sw.Curves(T, 0.1 * rng.normal(size=(5, 120)) + (T > 80) - (T > 30) * 39 / 89)
    path = sw.select_knots(training, validation=held_out)
    assert path.p_values[1] > 0.05
    assert path.choose("noise") == 2


def test_threshold_rules():
    path = sw.select_knots(sw.Curves(T, noisy_steps(9)))
    assert path.choose("absolute", 0.05) == path.choose("relative", threshold=0.05) == 3
    assert path.choose("absolute", 1e-300) == len(path) - 1
    assert path.choose("relative", 1e9) == 0
    assert 2 <= path.choose("elbow") <= 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_knots": 10**6}, "limit of 10,000"),
        ({"validation": 1.0}, "between 0 and 1"),
        ({"split": "rows"}, "'curves', 'points'"),
        ({"knots": [500]}, "not strictly inside"),
        ({"knots": [1, 2], "max_knots": 1}, "2 starting knots"),
        ({"groups": [1] * 30}, "one group"),
        ({"groups": [1, 2]}, "length 2"),
        ({"min_spacing": -1}, "zero or more"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        sw.select_knots(sw.Curves(T, noisy_steps(0)), **options)


def test_rules_say_what_they_lack():
    path = sw.select_knots(sw.Curves(T, noisy_steps(0)), validation=None)
    with pytest.raises(ValueError, match="held-out"):
        path.choose("noise")
    with pytest.raises(ValueError, match="needs a threshold"):
        path.choose("absolute")
    with pytest.raises(ValueError, match="limit of"):
        path[99]

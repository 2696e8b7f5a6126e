import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import splinewidgets as sw

T = np.linspace(0, 1, 24)
BASIS = sw.BSplineBasis([0.25, 0.5, 0.75], domain=(0, 1))
CONSTANT = sw.BSplineBasis(degree=0, domain=(0, 1))
BUMP = sw.Spline(BASIS, [0, 0, 0, 0, 0, 3, 0])(T)


def draw(rng, count):
    waves = np.cos(np.pi * np.outer(np.arange(8), T)) / np.arange(1, 9)[:, None] ** 1.5
    return rng.normal(size=(count, 8)) @ waves + 0.2 * rng.normal(size=(count, len(T)))


def thinned(rng, values, kept):
    seen = rng.random(values.shape) < kept
    seen[np.arange(len(values)), rng.integers(len(T), size=len(values))] = True
    return np.where(seen, values, np.nan)


def unequal(rng):
    by = np.arange(50) >= 12
    return draw(rng, 50) * np.where(by, 1, 2)[:, None], by, None


def visits(rng):
    subjects = np.arange(24).repeat(rng.integers(1, 6, 24))
    return draw(rng, 24)[subjects] + 0.3 * draw(rng, len(subjects)), subjects >= 12, subjects


def paired(rng):
    subjects = np.r_[0:10, 2:12]
    return 2 * draw(rng, 12)[subjects] + draw(rng, 20), np.arange(20) >= 10, subjects


def sparse(rng):
    return thinned(rng, draw(rng, 80), 0.2), np.arange(80) >= 40, None


@pytest.mark.slow
@pytest.mark.parametrize("design", [unequal, visits, paired, sparse])
def test_the_test_has_its_size_and_the_band_covers_everywhere_at_once(design):
    rng, rejected, covered = np.random.default_rng(0), [], []
    for _ in range(200):
        values, by, subjects = design(rng)
        options = {"groups": subjects, "permutations": 99, "rng": rng}
        same = sw.compare_groups(sw.Curves(T, values), by, BASIS, **options)
        rejected.append(same.p_value <= 0.05)
        apart = sw.compare_groups(sw.Curves(T, values + np.outer(by, BUMP)), by, BASIS, **options)
        band = apart.difference()
        covered.append(not ((band["lower"] > BUMP) | (band["upper"] < BUMP)).any())
    assert 0.02 <= np.mean(rejected) <= 0.08
    assert 0.92 <= np.mean(covered) <= 0.995


def test_visits_taken_for_subjects_would_overstate_the_evidence():
    values, by, subjects = visits(np.random.default_rng(1))
    curves = sw.Curves(T, values, labels={"patient": subjects})
    together = sw.compare_groups(curves, by, BASIS)
    apart = sw.compare_groups(curves, by, BASIS, groups=np.arange(len(by)))
    assert together.summary()["subjects"].tolist() == [12, 12]
    assert "by patient" in repr(together)
    assert (together.half_widths > 1.5 * apart.half_widths).all()


@pytest.mark.parametrize("is_paired", [False, True])
def test_constant_means_give_scipys_permutation_test_and_nearly_its_t_interval(is_paired):
    rng = np.random.default_rng(2)
    first, second = rng.normal(size=(2, 30)) + [[0], [0.4]] + is_paired * rng.normal(size=30)
    curves = sw.Curves(T, np.r_[first, second][:, None] + 0 * T)
    subjects = np.arange(60) % 30 if is_paired else None
    found = sw.compare_groups(
        curves, np.arange(60) // 30, CONSTANT, groups=subjects, permutations=20_000
    )
    exact = stats.permutation_test(
        (second, first),
        lambda a, b, axis: a.mean(axis) - b.mean(axis),
        permutation_type="samples" if is_paired else "independent",
        n_resamples=20_000,
        rng=0,
    )
    assert found.p_value == pytest.approx(exact.pvalue, abs=0.01)
    interval = (stats.ttest_rel if is_paired else stats.ttest_ind)(
        second, first
    ).confidence_interval()
    assert_allclose(found.difference()[["lower", "upper"]].iloc[0], interval, atol=0.02)


def test_by_default_a_narrow_difference_is_found_where_it_is_and_nowhere_else():
    rng, t = np.random.default_rng(3), np.linspace(0, 1, 200)
    by, peak = np.arange(120) % 2, np.exp(-(((t - 0.3) / 0.02) ** 2) / 2)
    values = np.outer(rng.normal(0, 0.3, 120), 1 + t) + np.outer(by, peak)
    found = sw.compare_groups(sw.Curves(t, values + rng.normal(0, 0.2, values.shape)), by)
    ((_, start, end, largest),) = found.stretches().to_numpy()
    assert 0.24 < start < 0.28 < 0.32 < end < 0.36
    assert largest == pytest.approx(1, abs=0.25)
    assert found.p_value == 1 / 2000


def test_several_groups_are_each_compared_with_the_reference():
    by = np.tile(["low", "placebo", "high"], 25)
    values = draw(np.random.default_rng(4), 75) - np.outer(by == "high", BUMP)
    curves = sw.Curves(pd.date_range("2024-01-01", periods=len(T)), values, labels={"dose": by})
    basis = sw.BSplineBasis(["2024-01-07", "2024-01-13", "2024-01-18"], domain=curves.domain)
    found = sw.compare_groups(curves, "dose", basis, reference="placebo")
    means = pd.DataFrame(sw.project(curves, basis).fitted).groupby(by).mean().T
    assert_allclose(found.means, means[["placebo", "high", "low"]], atol=1e-8)
    (stretch,) = found.stretches().itertuples()
    assert stretch.group == "high"
    assert stretch.start < pd.Timestamp("2024-01-21") < stretch.end
    assert found.to_frame().loc["low"].equals(found.difference("low"))
    with pytest.raises(ValueError, match="one of 'high', 'low'"):
        found.difference()


def test_nothing_is_claimed_where_a_group_has_no_samples():
    by = np.arange(40) % 2
    values = draw(np.random.default_rng(5), 40) + 100 + 5 * by[:, None]
    values[np.ix_(by == 1, T < 0.3)] = np.nan
    found = sw.compare_groups(sw.Curves(T, values), by, BASIS)
    assert found.difference()["estimate"][:0.2].isna().all()
    assert found.difference()["differs"][0.4:].all()
    assert found.means[0].notna().all()
    assert "too few" in found.notes[0]


def test_identical_curves_do_not_differ():
    found = sw.compare_groups(sw.Curves(T, np.tile(7 + BUMP, (9, 1))), np.arange(9) < 4, BASIS)
    assert found.p_value == 1
    assert found.stretches().empty


@settings(max_examples=10)
@given(st.integers(-8, 8), st.sampled_from([0, 1e6]))
def test_units_and_offsets_change_nothing(power, offset):
    values, by, _ = sparse(np.random.default_rng(6))
    plain, scaled = (
        sw.compare_groups(sw.Curves(T, each), by, BASIS, permutations=99)
        for each in (values, (values + offset) * 10.0**power)
    )
    assert scaled.p_value == plain.p_value
    assert_allclose(scaled.half_widths / 10.0**power, plain.half_widths, rtol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "arm"}, "the curves have no labels"),
        ({"by": ["a"] * 20}, "has 1 value"),
        ({"by": np.arange(20.0)}, "cut a number into bands"),
        ({"by": ["a"] * 18 + ["b"] * 2}, "'b' of 'by' has 2 subjects"),
        ({"by": ["a", "A"] * 10}, "differ only in case"),
        ({"reference": "c"}, "not among the groups: 'a', 'b'"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_arguments_are_named(options, message):
    curves = sw.Curves(T, draw(np.random.default_rng(7), 20))
    with pytest.raises(ValueError, match=message):
        sw.compare_groups(curves, **{"by": ["a", "b"] * 10, **options})


def test_tract_profiles_by_case(datasets):
    table = pd.read_csv(datasets / "dti_rcst.csv")
    found = sw.compare_groups(sw.Curves.from_wide(table), "case")
    assert found.summary().to_numpy().tolist() == [[42, 42], [340, 100]]
    means = table.groupby(["case", "subject"]).mean().groupby("case").mean().iloc[:, 2:]
    assert_allclose(found.means.T, means, atol=0.02)
    assert found.stretches().empty == (found.p_value > 0.05)


def test_groups_that_differ_under_baselines_get_one_tiny_p_value():
    rng, t, by = np.random.default_rng(0), np.linspace(0, 1, 60), np.arange(70) % 7
    peak = 0.007 * np.outer(by, np.exp(-(((t - 0.5) / 0.05) ** 2) / 2))
    curves = sw.Curves(t, rng.normal(rng.normal(0, 0.1, (70, 1)) + peak, 0.001))
    assert sw.compare_groups(curves, by, permutations=199).p_value == 1 / 200
    shuffled = rng.permutation(by)
    found = [sw.compare_groups(curves, shuffled, permutations=199, reference=k) for k in (0, 3)]
    assert found[0].p_value == found[1].p_value > 0.05


def with_dropout(rng, count):
    """Like arms, in the second of which subjects leave after a low value."""
    t, by = np.linspace(0, 1, 8), np.arange(count) % 2
    values = rng.normal(rng.normal(size=(count, 2)) @ [1 + 0 * t, t], 0.3)
    gone = np.pad(np.cumsum(values < -0.5, axis=1)[:, :-1] > 0, [(0, 0), (1, 0)])
    return sw.Curves(t, np.where(gone & (by == 1)[:, None], np.nan, values)), by


def test_dropout_after_low_values_leaves_the_means_true():
    curves, by = with_dropout(np.random.default_rng(0), 1000)
    found = sw.compare_groups(curves, by, sw.BSplineBasis(domain=(0, 1)), permutations=19)
    assert np.nanmean(curves.values[by == 1, -1]) > 0.6
    assert_allclose(found.means, 0, atol=0.2)


@pytest.mark.slow
def test_dropout_after_low_values_keeps_the_size_of_the_test():
    rng, basis = np.random.default_rng(0), sw.BSplineBasis(domain=(0, 1))
    found = [sw.compare_groups(*with_dropout(rng, 120), basis, permutations=99) for _ in range(60)]
    assert np.mean([each.p_value <= 0.05 for each in found]) <= 0.1

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import splinewidgets as sw

T = np.linspace(0, 1, 40)
BASIS = sw.BSplineBasis(np.linspace(0, 1, 12)[1:-1], domain=(0, 1))
DISTANCES = ["score_distance", "orthogonal_distance"]


def draw(rng, count, decay=2.0, noise=0.05):
    waves = np.cos(np.pi * np.outer(np.arange(12), T)) / np.arange(1, 13)[:, None] ** decay
    return rng.normal(size=(count, 12)) @ waves + noise * rng.normal(size=(count, len(T)))


def outliers(values, basis=BASIS, **options):
    return sw.fpca(sw.Curves(T, values), basis).outliers(**options)


@pytest.mark.slow
@pytest.mark.parametrize("count", [20, 60, 300])
@pytest.mark.parametrize(("decay", "noise"), [(2, 0.05), (1, 0.5)])
def test_false_alarms_are_as_rare_as_asked(count, decay, noise):
    rng = np.random.default_rng(0)
    flags = [outliers(draw(rng, count, decay, noise))["outlier"] for _ in range(3000 // count)]
    assert 0.004 <= np.mean(flags) <= 0.016


def test_what_a_stiff_basis_cannot_follow_raises_no_more_alarms():
    rng, cubic = np.random.default_rng(7), sw.BSplineBasis(domain=(0, 1))
    flags = [outliers(draw(rng, 300, noise=0.1), cubic)["outlier"] for _ in range(20)]
    assert 0.004 <= np.mean(flags) <= 0.014


@pytest.mark.parametrize("missing", ["a stretch", "most samples"])
def test_incomplete_curves_raise_no_more_alarms_and_hide_no_outlier(missing):
    rng, flags = np.random.default_rng(1), []
    basis = sw.BSplineBasis([0.25, 0.5, 0.75], domain=(0, 1))
    for _ in range(8):
        values = draw(rng, 200, noise=0.1)
        values[0] += 10
        if missing == "a stretch":
            values[::3, :12] = np.nan
        else:
            values[rng.random(values.shape).argsort(axis=1) >= rng.integers(1, 10, (200, 1))] = (
                np.nan
            )
        flags.append(outliers(values, basis)["outlier"].to_numpy())
    assert np.array(flags)[:, 0].all()
    assert np.mean(np.array(flags)[:, 1:]) <= 0.016


@pytest.mark.parametrize("fault", [9 + 0 * T, 2 * np.sin(9 * T), 3.0 * (T[20] == T)])
def test_a_fifth_of_the_curves_cannot_hide_each_other(fault):
    values = draw(np.random.default_rng(2), 100)
    values[:20] += fault
    flags = outliers(values)["outlier"]
    assert flags[:20].all()
    assert flags[20:].sum() <= 2


def test_the_distances_tell_a_large_curve_from_a_strange_one():
    values = draw(np.random.default_rng(3), 80)
    values[0] += 8
    values[1, 20] += 2
    table = outliers(values)
    beyond = table[DISTANCES].to_numpy() > table[["score_limit", "orthogonal_limit"]].to_numpy()
    assert beyond[:2].tolist() == [[True, False], [False, True]]
    assert (beyond.any(axis=1) == table["outlier"]).all()


def test_with_every_component_the_score_distance_is_mahalanobis_from_the_others():
    rng = np.random.default_rng(4)
    line = sw.BSplineBasis(degree=1, domain=(0, 1))
    coef = rng.uniform(size=(30, 2))
    table = outliers(coef @ line(T).T, line, n_components=2)
    for row in (0, 17):
        others = np.delete(coef, row, axis=0)
        gap = coef[row] - others.mean(axis=0)
        assert_allclose(
            table["score_distance"][row] ** 2, gap @ np.linalg.solve(np.cov(others.T), gap)
        )
    assert not table["outlier"].any()


def test_one_curve_among_copies():
    values = np.tile(np.sin(T), (12, 1))
    assert not outliers(values)["outlier"].any()
    values[4] += T
    assert np.flatnonzero(outliers(values)["outlier"]).tolist() == [4]


@settings(max_examples=10)
@given(st.permutations(range(30)), st.integers(-8, 8))
def test_order_units_and_the_choice_of_basis_for_a_span_change_nothing(order, power):
    values = draw(np.random.default_rng(5), 30)
    values[3] += 2 * T**8
    plain = outliers(values).iloc[order]
    other = outliers(values[order] * 10.0**power, sw.Splinet(BASIS.knots, domain=(0, 1)))
    assert_allclose(other[DISTANCES] / [1, 10.0**power], plain[DISTANCES], rtol=1e-6)


def test_too_few_curves_are_refused():
    with pytest.raises(ValueError, match="at least 10 curves"):
        outliers(draw(np.random.default_rng(6), 9))


def test_wine_has_the_outliers_of_the_functional_boxplot(datasets):
    table = sw.fpca(sw.Curves.from_wide(pd.read_csv(datasets / "wine.csv"))).outliers()
    flagged = set(np.flatnonzero(table["outlier"]))
    assert flagged >= {29, 33, 34, 47, 83, 118}
    assert len(flagged) <= 12


def shapes(rng, count):
    t = np.linspace(0, 1, 50)
    return t, rng.normal(rng.normal(size=(count, 3)) @ [1 + 0 * t, t, np.sin(6 * t)], 0.1)


def test_new_curves_are_flagged_at_the_stated_rate():
    rng, rates = np.random.default_rng(0), []
    basis = sw.BSplineBasis([0.25, 0.5, 0.75], domain=(0, 1))
    for _ in range(20):
        known, new = sw.Curves(*shapes(rng, 200)), sw.Curves(*shapes(rng, 500))
        rates.append(sw.fpca(known, basis).outliers(new)["outlier"].mean())
    assert 0.005 < np.mean(rates) < 0.015


def test_new_curves_are_screened_each_by_itself_against_the_limits_of_the_old():
    t, values = shapes(np.random.default_rng(0), 240)
    values[200:210, 20] += 2
    values[210:220] += 15 * t
    result, new = sw.fpca(sw.Curves(t, values[:200])), sw.Curves(t, values[200:])
    table, limits = result.outliers(new), ["score_limit", "orthogonal_limit"]
    assert table["outlier"][:20].all()
    np.testing.assert_allclose(table[limits].iloc[0], result.outliers()[limits].iloc[0])
    one = result.outliers(new.take([30]))
    np.testing.assert_allclose(one.to_numpy(float), table.iloc[[30]].to_numpy(float))
    assert result.outliers(2).equals(result.outliers(n_components=2))

"""The table of a curve's pieces."""

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial.polynomial import polyval
from numpy.testing import assert_allclose

import splinewidgets as sw

X = np.linspace(0, 10, 120)
Y = np.sin(X) + np.random.default_rng(0).normal(0, 0.2, len(X))


@pytest.mark.parametrize(
    "options",
    [
        {"knots": [3, 3, 7]},
        {"knots": [4], "degree": 0},
        {"knots": [4, 6], "domain": (2, 8), "boundary": "natural"},
        {"knots": [4, 6], "domain": (2, 8), "boundary": "natural", "degree": 1},
        {"knots": [4, 6], "domain": (0, 11), "boundary": "periodic"},
    ],
)
def test_the_pieces_are_the_curve(options):
    fit = sw.fit(X, Y, covariates=np.cos(7 * X), **options)
    table = fit.segments()
    assert (table.start[0], table.end.max()) == (0, max(10, fit.basis.domain[1]))
    for piece in table.itertuples():
        x = np.linspace(piece.start, piece.end - 1e-9, 5)
        values = fit.predict(x, "typical")
        assert_allclose(polyval(x - piece.start, piece.polynomial), values, atol=1e-9)
        assert_allclose(piece.slope, (values[-1] - values[0]) / np.ptp(x), atol=1e-7)


def test_a_joinpoint_table_on_a_log_link():
    years = np.arange(1990, 2020)
    cases = 1e6 * np.where(years < 2005, 1.03, 0.98) ** (years - 2005)
    fit = sw.fit(years, cases.round(), knots=[2005], degree=1, family="poisson")
    table, slopes = fit.segments(), fit.interval([1995, 2010], derivative=1)
    assert_allclose(table.percent_change, [3, -2], atol=1e-4)
    assert_allclose(table[["slope_lower", "slope_upper"]], slopes[["lower", "upper"]])
    assert 2004.9 < table.end_lower[0] < 2005 < table.end_upper[0] < 2005.1
    assert np.isnan(table.end_lower[1])


def test_a_breaks_interval_covers_it():
    random, places, hits = np.random.default_rng(0), np.linspace(4, 8, 21), []
    for _ in range(200):
        y = np.maximum(X - 6.1, 0) + random.normal(0, 0.5, len(X))
        rss = [
            np.linalg.lstsq(np.column_stack([X**0, X, np.maximum(X - at, 0)]), y)[1]
            for at in places
        ]
        row = sw.fit(X, y, knots=[places[np.argmin(rss)]], degree=1).segments().iloc[0]
        hits.append(row.end_lower < 6.1 < row.end_upper)
    assert 0.89 <= np.mean(hits) <= 0.98


def test_a_break_in_a_straight_line_could_be_anywhere():
    row = sw.fit(X, X + Y - np.sin(X), knots=[5], degree=1).segments().iloc[0]
    assert (row.end_lower, row.end_upper) == (0, 10)


def test_groups_and_dates():
    days = pd.date_range("2024-01-01", periods=40)
    arm = np.resize(["a", "b"], 40)
    y = np.where(arm == "a", 2, -1) * np.arange(40) + np.sin(np.arange(40)) * 1e-6
    table = sw.fit(days, y, by=arm, degree=1, knots=days[[20]]).segments()
    assert_allclose(table.slope["b"], -1, atol=1e-6)
    assert table.loc[("a", 1)].equation == "40 + 2 (days since 2024-01-21)"
    assert table.end.iloc[0] == days[20]


def test_a_net_is_refused():
    with pytest.raises(ValueError, match="for a curve"):
        sw.fit([X, np.cos(7 * X)], Y, degree=1).segments()

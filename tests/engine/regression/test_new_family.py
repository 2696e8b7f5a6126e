"""The recipe for a family in docs/architecture.md, followed for the Gamma."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.stats import gamma

import splinewidgets as sw
from splinewidgets.engine.regression.families import FAMILIES, Family
from splinewidgets.engine.regression.families.base import RCall
from splinewidgets.engine.regression.families.links import LOG


class Gamma(Family):
    name = "recipe"
    link = LOG
    r_call = RCall("glm", ('family = Gamma("log")',), 'Gamma("log")')
    has_scale = True
    allowed = "positive numbers"

    def allows(self, y):
        return y > 0

    def variance(self, mean):
        return mean**2

    def deviance(self, rows, eta):
        ratios = rows.y / self.inverse(eta)
        return 2 * float(rows.weights_or_ones @ (ratios - 1 - np.log(ratios)))

    def loglik(self, rows, deviance):
        shape = rows.weights_or_ones.sum() / deviance
        saturated = gamma.logpdf(rows.y, shape, scale=rows.y / shape)
        return float(rows.weights_or_ones @ saturated) - shape * deviance / 2


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setitem(FAMILIES, "recipe", Gamma())


X = np.linspace(0, 1, 300)
Y = np.exp(np.sin(5 * X)) * np.random.default_rng(0).gamma(50, 1 / 50, 300)


def test_its_errors_are_those_of_a_glm():
    fit = sw.fit(X, Y, n_knots=4, family="recipe")
    peer = sm.GLM(Y, fit.basis(X), sm.families.Gamma(sm.families.links.Log())).fit(tol=1e-12)
    assert_allclose(fit.coef, peer.params, atol=1e-6)
    assert_allclose(fit.covariance, peer.cov_params(), atol=1e-8)


@pytest.mark.parametrize(
    "find",
    [sw.smooth, lambda *data, **options: sw.fit(*data, n_knots=20, penalty="reml", **options)],
)
def test_the_units_of_y_do_not_matter(find):
    plain, scaled = (find(X, Y * unit, family="recipe") for unit in (1, 1e-6))
    assert_allclose(scaled.interval(X) * 1e6, plain.interval(X), rtol=1e-4)
    assert np.mean((np.log(plain.fitted) - np.sin(5 * X)) ** 2) < 0.001


def test_it_is_explored_and_copied():
    explorer = sw.explore(X, Y, family="recipe")
    explorer.compare()
    assert 'family = Gamma("log")' in explorer.code("r")
    assert 0 < len(explorer.result.knots) < 6
    explorer.close()

"""The search's formulas, against finite differences and plain refits."""

import itertools

import numpy as np
import pytest

import splinewidgets as sw
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.optimize.moves import gains, losses, shrink
from splinewidgets.engine.knots.optimize.polish import derivatives
from splinewidgets.engine.knots.optimize.problem import Trial
from splinewidgets.engine.knots.optimize.sites import Plan
from splinewidgets.engine.knots.optimize.splice import splice

KNOTS = np.array([0.113, 0.252, 0.417, 0.504, 0.661, 0.853])
PLAN = Plan(0, (), 1, fine=True)
SPACES = list(itertools.product([1, 2, 3, 4], ["free", "natural", "zero", "periodic"]))


def net_target(degree, boundary):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(0, 60, 900) / 59, rng.random(900)])
    basis = sw.TensorBasis(
        sw.BSplineBasis(KNOTS, degree=degree, domain=(0, 1), boundary=boundary),
        sw.BSplineBasis([0.5], degree=1, domain=(0, 1)),
    )
    y = np.sin(9 * x[:, 0]) * x[:, 1] + rng.normal(0, 0.3, 900)
    options = {"covariates": rng.normal(size=(900, 2)), "weights": rng.uniform(0.5, 2, 900)}
    return knotted(sw.fit(x, y, basis, **options))


def curves_target(degree, boundary):
    rng = np.random.default_rng(0)
    t = np.linspace(0, 1, 70) ** 1.3
    curves = sw.Curves(t, rng.normal(size=(5, 70)).cumsum(axis=1))
    basis = sw.Splinet(KNOTS, degree=degree, domain=(0, 1), boundary=boundary)
    return knotted(sw.project(curves, basis))


@pytest.mark.parametrize("make", [net_target, curves_target])
@pytest.mark.parametrize(("degree", "boundary"), SPACES)
def test_gradient_and_hessian_match_finite_differences(make, degree, boundary):
    problem, nudges = make(degree, boundary).problem(PLAN), 1e-6 * np.eye(len(KNOTS))
    gradient, hessian = derivatives(Trial(problem, KNOTS))
    pairs = [(Trial(problem, KNOTS + h), Trial(problem, KNOTS - h)) for h in nudges]
    slopes = [(up.rss - down.rss) / 4e-6 for up, down in pairs]
    bends = [(derivatives(up)[0] - derivatives(down)[0]) / 2e-6 for up, down in pairs]
    np.testing.assert_allclose(gradient, slopes, atol=1e-6 * np.abs(gradient).max())
    np.testing.assert_allclose(hessian, bends, atol=1e-6 * np.abs(hessian).max())


@pytest.mark.parametrize(("degree", "boundary"), SPACES)
def test_gains_and_losses_are_those_of_real_refits(degree, boundary):
    target = net_target(degree, boundary)
    solution, places = Trial(target.problem(PLAN), KNOTS), np.array([0.06, 0.33, 0.93])

    def rss(knots):
        margin, other = target.margins
        return target.model.refit(sw.TensorBasis(margin.with_knots(knots), other)).rss

    added = [target.loss - rss(np.append(KNOTS, place)) for place in places]
    dropped = [rss(np.delete(KNOTS, j)) - target.loss for j in range(len(KNOTS))]
    np.testing.assert_allclose(gains(solution, places), added, rtol=1e-4)
    np.testing.assert_allclose(losses(solution), dropped, rtol=1e-6)


def test_a_few_columns_have_the_error_of_all_the_curves():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 50)
    shapes = np.array([np.abs(t - 0.3), np.sin(20 * t), t**8])
    curves = sw.Curves(t, 1e6 + rng.normal(size=(400, 3)) @ shapes)
    target = knotted(sw.project(curves, sw.BSplineBasis(KNOTS, domain=(0, 1))))
    problem, others = target.problem(PLAN), KNOTS**2
    assert Trial(problem, others).rss / 400 == pytest.approx(target.moved(0, others).loss)


def test_shrinking_follows_the_reduction_by_rss():
    rng = np.random.default_rng(1)
    x, dense = np.linspace(0, 1, 300), np.linspace(0, 1, 32)[1:-1]
    fit = sw.fit(x, rng.normal(size=300).cumsum(), knots=dense)
    thinned = shrink(Trial(knotted(fit).problem(PLAN), dense), 7)
    np.testing.assert_allclose(thinned.knots, sw.reduce_knots(fit, criterion="rss")[7].knots)


def test_splicing_takes_the_good_half_of_each_solution():
    x = np.linspace(0, 1, 401)
    y = np.abs(x - 0.1) + np.abs(x - 0.3) + np.abs(x - 0.5) + np.abs(x - 0.8)
    problem = knotted(sw.fit(x, y, knots=[0.5], degree=1)).problem(PLAN)
    host = Trial(problem, np.array([0.2, 0.5, 0.65, 0.8]))
    donors = [Trial(problem, np.array(k)) for k in ([0.1, 0.3, 0.5, 0.6], [0.25, 0.5, 0.8])]
    knots, gain = splice(host, donors, 0.1)
    np.testing.assert_allclose(knots, [0.1, 0.3, 0.5, 0.8])
    assert gain > 0

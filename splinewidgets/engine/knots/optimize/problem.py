"""Least squares along one margin, with the data summed at a limited number of sites."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.ends import Boundary
from splinewidgets.engine.knots.optimize.space import Space
from splinewidgets.engine.knots.optimize.spacing import Spacing

# Keeps trial systems solvable where the data leave a coefficient undetermined.
RIDGE = 1e-12


@dataclass(frozen=True)
class Problem:
    """Everything the search knows about a model.

    At each of n sites, the spline has q values (one per function of a net's other margins) for each
    of r responses (one per curve). There are p covariates. Data enter as residuals from a
    `reference` spline, so sums of squares keep their digits when the fit is nearly exact.
    """

    spacing: Spacing
    degree: int
    boundary: Boundary
    weight: Floats  # (n, q, q): the Gram matrix of the rows at a site
    reference: Floats  # (n, q, r)
    residual: Floats  # (n, q, r): weighted sums of residuals
    covariates: Floats  # (n, q, p): weighted sums of covariates
    covariate_gram: Floats  # (p, p)
    covariate_residual: Floats  # (p, r)

    def weigh(self, values: Floats) -> Floats:
        """Multiply (n, q, r) values by the weights."""
        return self.weight * values if self.weight.shape[1] == 1 else self.weight @ values

    @cached_property
    def moments(self) -> tuple[Floats, Floats]:
        """The response's weighted sums by site, and its products with the covariates."""
        fitted = np.tensordot(self.covariates, self.reference, axes=([0, 1], [0, 1]))
        return self.residual + self.weigh(self.reference), self.covariate_residual + fitted

    @cached_property
    def rss(self) -> float:
        """The reference's RSS, less the scatter within sites, which no knots can change."""
        targets = np.concatenate([self.residual, self.covariates], axis=2)
        means, r = least_squares(self.weight, targets), self.residual.shape[2]
        between = np.tensordot(self.covariates, means, axes=([0, 1], [0, 1]))
        within = self.covariate_gram - between[:, r:]
        within += 1e-9 * np.diag(self.covariate_gram.diagonal()) + 1e-300 * np.eye(len(within))
        unexplained = self.covariate_residual - between[:, :r]
        by_covariates = np.vdot(unexplained, np.linalg.solve(within, unexplained))
        return float(np.vdot(self.residual, means[:, :, :r]) + by_covariates)

    def step_cost(self, count: int) -> float:
        """The work in a Newton step on `count` knots, in units of about ten million operations."""
        (n, q, r), splines = self.reference.shape, count + self.degree + 1
        columns = splines * q + len(self.covariate_gram)
        by_site = n * splines * (600 + 8 * splines * q**2 + 16 * q * r)
        return 1.3 + (by_site + columns**3 / 2 + 6 * columns**2 * splines * r) / 1e7

    @cached_property
    def precision(self) -> float:
        """Differences in RSS below this are rounding."""
        return 1e-22 * float(np.vdot(self.reference, self.weigh(self.reference))) + 1e-13 * self.rss

    def inner(self, left: Floats, right: Floats) -> Floats:
        """Inner products of a functions and b functions at the sites, as (a, q, b, q)."""
        n, q, _ = self.weight.shape
        if q == 1:
            return ((left * self.weight[:, 0]).T @ right)[:, None, :, None]
        pairs = (left[:, :, None] * right[:, None, :]).reshape(n, -1)
        products = pairs.T @ self.weight.reshape(n, -1)
        return products.reshape(left.shape[1], right.shape[1], q, q).transpose(0, 2, 1, 3)


def least_squares(grams: Floats, products: Floats) -> Floats:
    """Solve a stack of small normal equations, which may be singular."""
    if grams.shape[1] == 1:
        return products / (grams + 1e-300)
    ridge = RIDGE * np.einsum("sqq->s", grams) + 1e-300
    return np.linalg.solve(grams + ridge[:, None, None] * np.eye(grams.shape[1]), products)


def explained(grams: Floats, products: Floats) -> Floats:
    """The sum of squares that each of a stack of small least-squares problems explains."""
    return np.einsum("sqr,sqr->s", products, least_squares(grams, products))


def sums(functions: Floats, by_site: Floats) -> Floats:
    """Sum (n, q, r) values over the sites against each of a functions, giving (a, q, r)."""
    n, q, r = by_site.shape
    return (functions.T @ by_site.reshape(n, q * r)).reshape(functions.shape[1], q, r)


class Trial:
    """The least-squares spline on given knots."""

    def __init__(self, problem: Problem, knots: Floats) -> None:
        self.problem, self.knots = problem, knots
        self.space = Space(problem.spacing.x, knots, problem.degree, problem.boundary)
        design = self.space.design
        (n, q, r), size = problem.reference.shape, design.shape[1] * problem.weight.shape[1]
        splines = self.against_model(design).reshape(-1, size)
        border = np.vstack([splines[size:].T, problem.covariate_gram])
        gram = np.hstack([splines, border])
        diagonal = np.einsum("ii->i", gram)
        diagonal += RIDGE * (diagonal + 1e-3 * diagonal.mean())
        self._factor = cholesky(gram, lower=True, check_finite=False)

        by_site, by_covariate = problem.moments
        right = np.vstack([sums(design, by_site).reshape(size, r), by_covariate])
        solved = cho_solve((self._factor, True), right, check_finite=False)
        self._coef, effects = solved[:size].reshape(-1, q * r), solved[size:]

        change = (design @ self._coef).reshape(n, q, r) - problem.reference
        self.residual = problem.residual - problem.weigh(change)
        self._change, self.rss = change, problem.rss
        if len(effects):
            shift = problem.covariates @ effects
            self.residual -= shift
            unexplained = problem.covariate_gram @ effects - 2 * problem.covariate_residual
            self.rss += float(np.vdot(effects, unexplained) + np.vdot(change, shift))
        self.rss -= float(np.vdot(change, problem.residual) + np.vdot(change, self.residual))

    @cached_property
    def jumps(self) -> Floats:
        """The coefficient of each knot's truncated power, as (knots, q, r)."""
        return (self.space.jumps @ self._coef).reshape(-1, *self.residual.shape[1:])

    @cached_property
    def running_loss(self) -> Floats:
        """The RSS from the first site up to each, less a part that all trials share."""
        both = self.problem.residual + self.residual
        return -np.cumsum(np.einsum("sqr,sqr->s", self._change, both))

    def against_model(self, functions: Floats) -> Floats:
        """Inner products of the model's columns with a functions, as (columns, a, q)."""
        splines = self.problem.inner(self.space.design, functions)
        covariates = sums(functions, self.problem.covariates).transpose(2, 0, 1)
        return np.concatenate([splines.reshape(-1, *splines.shape[2:]), covariates])

    def whiten(self, products: Floats) -> Floats:
        """Express products with the model's columns in an orthonormal basis of the model."""
        flat = products.reshape(len(products), -1)
        solved = solve_triangular(self._factor, flat, lower=True, check_finite=False)
        return solved.reshape(products.shape)

    def beats(self, other: "Trial", share: float = 1e-7) -> bool:
        """Whether this has less error than `other`, by more than a `share` of it and rounding."""
        return self.rss < other.rss - share * abs(other.rss) - self.problem.precision

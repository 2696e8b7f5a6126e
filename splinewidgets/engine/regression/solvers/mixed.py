"""A random intercept per group, and perhaps a correlated slope: the linear mixed model

    y = Xβ + Zb + e,  b ~ N(0, σ²G),  e ~ N(0, σ² / weight).

The likelihood is maximised; under a penalty it is the restricted one, as for the multipliers.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize, minimize_scalar

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.recurrence import banded_rows
from splinewidgets.engine.bases.tensor import along
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.penalised import reml
from splinewidgets.engine.penalised.coordinates import Coordinates
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import Working
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import (
    ConvergenceError,
    Estimate,
    gaussian_loglik,
)
from splinewidgets.engine.subjects import count_subjects

# Logarithms of the between-group variance over that of a typical group's mean.
_LOG_RATIOS = np.arange(-15.0, 25.0, 3.0)
# The searches take differences, which an infinite cost would spoil.
_PROHIBITIVE = 1e12
_NO_VARIATION = (
    "The random-effects fit did not converge: the model leaves no variation within groups. "
    "Check that the response changes within a group, or use fewer knots"
)
_MOST_ROUNDS = 8


class GroupSums:
    """Each group's sums of the design and of some residuals, times 1 and, for slopes, times x.

    They serve any basis with a subset of the knots, so a reduction reads the rows once.
    """

    def __init__(self, design: Design, origin: float | None, coef: Floats) -> None:
        rows, weights = design.rows, design.rows.weights_or_ones
        assert rows.groups is not None
        self.origin, self._margins, self._coef = origin, design.margins, coef
        columns, residuals = _columns(rows, origin), rows.y - design.linear_predictor(coef)
        size = count_subjects(rows.groups) * len(columns) * design.size
        within_limit(size, MAX_DENSE_CELLS // 5, "group sums", "use fewer knots, or cluster=")
        self.sizes = _products(rows, columns, columns)
        of_design = [design.sums_by(rows.groups, weights * each).toarray() for each in columns]
        self._sums = np.dstack([of_design, _products(rows, columns, residuals[None])[:, 0]])
        self.counts = np.ones(self.sizes.shape[-1])
        if len(columns) == 1:
            self._pool_equal_groups()

    def _pool_equal_groups(self) -> None:
        """Groups of one size are shrunk alike, so a triangle can stand for all their sums."""
        sizes, which, counts = np.unique(self.sizes, return_inverse=True, return_counts=True)
        if len(sizes) * self._sums.shape[-1] < counts.sum() / 2:
            alike = (self._sums[0, which.ravel() == place] for place in range(len(sizes)))
            parts = [np.asarray(np.linalg.qr(sums, mode="r")) for sums in alike]
            heights = np.array(list(map(len, parts)))
            self._sums, self.sizes = np.vstack(parts)[None], sizes.repeat(heights)[None, None]
            self.counts = (counts / heights).repeat(heights)

    def along(self, design: Design, directions: Floats, coef: Floats) -> "Effects":
        """The sums for directions on this or a coarser basis, and for the residuals of `coef`."""
        columns = np.column_stack([directions, coef])
        splines = columns[: design.n_splines].reshape(*(m.n_basis for m in design.margins), -1)
        for place, (coarse, fine) in enumerate(zip(design.margins, self._margins, strict=True)):
            if coarse != fine:
                splines = along(coarse.refinement(fine), splines, place)
        columns = np.vstack([splines.reshape(-1, columns.shape[1]), columns[design.n_splines :]])
        columns[:, -1] = self._coef - columns[:, -1]
        sums = self._sums[..., :-1] @ columns
        sums[..., -1] += self._sums[..., -1]
        return Effects(self.sizes, sums, self.counts)


@dataclass(frozen=True)
class Effects:
    """Random effects change least squares only through `GroupSums`.

    A `spread` is a root of the effects' covariance, over the SD within groups.
    """

    sizes: Floats
    sums: Floats
    counts: Floats

    def integrated(self, quadratic: Quadratic, spread: Floats) -> tuple[Quadratic, float]:
        """Least squares with the effects integrated out, and the log-determinant that it costs."""
        inner = np.einsum("ai,abg,bj->ijg", spread, self.sizes, spread)
        inner += np.eye(len(spread))[..., None]
        sums = np.tensordot(spread.T, self.sums, axes=1)
        pivots = inner.diagonal().T.copy()
        if len(spread) == 2:
            sums[1] -= (inner[0, 1] / pivots[0])[:, None] * sums[0]
            pivots[1] -= inner[0, 1] ** 2 / pivots[0]
        scaled = (sums / np.sqrt(pivots)[..., None]).reshape(-1, sums.shape[-1])
        lost = scaled.T @ scaled
        loss, score = quadratic.loss - lost[-1, -1], quadratic.score - lost[-1, :-1]
        left = Quadratic(quadratic.centre, loss, score, quadratic.gram - lost[:-1, :-1])
        return left, float(np.sum(np.log(pivots) @ self.counts))


def fit_random_effects(
    design: Design,
    coordinates: Coordinates,
    quadratic: Quadratic,
    multipliers: tuple[float, ...],
    sums: GroupSums,
) -> Estimate:
    """Correct least squares, whose `quadratic` is in these coordinates, for the groups."""
    rows, directions = design.rows, coordinates.directions
    origin, effects = sums.origin, sums.along(design, directions, directions @ quadratic.centre)
    is_restricted = bool(coordinates.n_bent)
    count = len(rows) - coordinates.n_free * is_restricted

    def cost(spread: Floats) -> float:
        left, log_det = effects.integrated(quadratic, spread)
        try:
            squares, curvature = coordinates.least(left, multipliers)
        except np.linalg.LinAlgError:
            return _PROHIBITIVE
        if squares <= 0:
            return _PROHIBITIVE
        return count * math.log(squares / quadratic.loss) + log_det + curvature * is_restricted

    units = np.average(effects.sizes.diagonal(), axis=0, weights=effects.counts) ** -0.5
    for _ in range(_MOST_ROUNDS):
        spread = _best_spread(cost, units)
        left, log_det = effects.integrated(quadratic, spread)
        before = coordinates.minimum(left, multipliers).edf
        multipliers = reml.multipliers(coordinates, left, len(rows))
        best = coordinates.minimum(left, multipliers)
        if abs(best.edf - before) < 1e-2:
            break
    coef, squares = coordinates.coef(best), left.about(best.place).loss
    if not squares > 0:
        raise ConvergenceError(_NO_VARIATION)
    scale = math.sqrt((squares + best.penalty(best.place)) / count)
    loglik = gaussian_loglik(squares, len(rows), rows.log_weights - log_det)
    sds = scale * np.linalg.norm(spread, axis=1)
    correlation = float(scale**2 * spread[0] @ spread[-1] / (sds[0] * sds[-1] or 1.0))
    return Estimate(
        coef,
        coordinates.null_space,
        root=directions @ best.root,
        scale=scale,
        rss=quadratic.about(best.place).loss,
        deviance=-2 * loglik,
        loglik=loglik,
        n_variances=2 if origin is None else 4,
        group_sd=float(sds[0]),
        slopes=None if origin is None else (origin, float(sds[1]), correlation),
        **coordinates.smoothness(best, multipliers),
    )


def _best_spread(cost: Callable[[Floats], float], units: Floats) -> Floats:
    """First one ratio for all effects; for two, that is where a search of all three starts."""

    def common(log_ratio: float) -> Floats:
        return np.diag(units * math.exp(log_ratio / 2))

    def common_cost(log_ratio: float) -> float:
        return cost(common(log_ratio))

    best = int(np.argmin(list(map(common_cost, _LOG_RATIOS))))
    if best == len(_LOG_RATIOS) - 1:
        raise ConvergenceError(_NO_VARIATION)
    if len(units) == 1:
        bounds = (_LOG_RATIOS[max(best - 1, 0)], _LOG_RATIOS[best + 1])
        found = minimize_scalar(common_cost, bounds=bounds, options={"xatol": 1e-7})
        return common(found.x) * (found.fun < cost(np.zeros((1, 1))))

    def lower(entries: Floats) -> Floats:
        # On this scale, small and large spreads are as easy to find.
        first, mixed, second = np.sinh(entries)
        return units[:, None] * np.array([[first, 0.0], [mixed, second]])

    def lower_cost(entries: Floats) -> float:
        return cost(lower(entries))

    start = np.arcsinh(math.exp(max(_LOG_RATIOS[best], 0.0) / 2)) * np.array([1.0, 0.0, 1.0])
    return lower(minimize(lower_cost, start, bounds=[(-12, 12)] * 3).x)


def spread_of(estimate: Estimate) -> tuple[Floats, float | None]:
    """The `spread` of a fit's effects, and the x at which its slopes turn, if it has any."""
    ratio = 1 / estimate.scale if estimate.scale > 0 else 0.0
    if estimate.slopes is None:
        return np.array([[ratio * (estimate.group_sd or 0.0)]]), None
    origin, sd, correlation = estimate.slopes
    second = [sd * correlation, sd * math.sqrt(max(1 - correlation**2, 0.0))]
    return ratio * np.array([[estimate.group_sd, 0.0], second]), origin


def effect_loadings(x: Floats, estimate: Estimate) -> Floats:
    """How rows at x load on independent effects whose SD is that within groups."""
    spread, origin = spread_of(estimate)
    return np.ones((len(x), 1)) * spread[0] + (0 if origin is None else (x - origin) * spread[1])


def whitened_effects(rows: Rows, estimate: Estimate) -> sparse.csr_array:
    """A (rows, effects) matrix M, such that W − M Mᵀ are the weights with the effects taken out."""
    assert rows.groups is not None
    loadings = effect_loadings(rows.times[:, None], estimate)
    count = loadings.shape[1]
    inner = _products(rows, loadings.T, loadings.T).T + np.eye(count)
    whitening = np.linalg.inv(np.linalg.cholesky(inner))[rows.groups]
    values = rows.weights_or_ones[:, None] * np.einsum("nij,nj->ni", whitening, loadings)
    columns = rows.groups[:, None] * count + np.arange(count)
    return banded_rows(values, columns, len(inner) * count)


def less_effects(working: Working, rows: Rows, estimate: Estimate) -> Floats:
    """The `linearised` scores less their group's best linear unbiased effects, if there are any."""
    if rows.groups is None:
        return working.scores
    effects = whitened_effects(replace(rows, weights=working.weights), estimate)
    return working.scores - effects @ (effects.T @ (working.scores / working.weights))


def _columns(rows: Rows, origin: float | None) -> Floats:
    ones = np.ones(len(rows))
    return np.array([ones] if origin is None else [ones, rows.times - origin])


def _products(rows: Rows, left: Floats, right: Floats) -> Floats:
    """The weighted sums of products in each group, as (left, right, groups)."""
    assert rows.groups is not None
    weights = rows.weights_or_ones
    return np.array([[np.bincount(rows.groups, weights * a * b) for b in right] for a in left])

"""Users' own fitters."""

import math
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from scipy.linalg import qr

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.penalised import reml
from splinewidgets.engine.penalised.coordinates import Coordinates, Penalty
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.sandwich import square_root
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate
from splinewidgets.engine.threads import users_blas_threads


class Fitter(Protocol):
    """Fits y on a dense design of full rank, and returns (coef, covariance, loglik).

    The design spans the constant, unless the ends are zero, so add no intercept. Options that
    the user left out are None. A fitter raises if it does not converge, and returns None or NaN
    for a likelihood that it does not have.
    """

    def __call__(
        self,
        design: Floats,
        y: Floats,
        *,
        weights: Floats | None,
        offset: Floats | None,
        groups: Ints | None,
    ) -> tuple[Any, Any, float]: ...


def fit_with(fitter: Fitter, design: Design, family: Family, null_space: Floats) -> Estimate:
    """Run the user's fitter on the columns that the data determine."""
    rows, size = design.rows, len(null_space)
    within_limit(len(rows) * size, MAX_DENSE_CELLS, "design values", "use a built-in fitter")
    spare = qr(null_space.T, mode="r", pivoting=True)[1][: null_space.shape[1]]
    kept = np.setdiff1d(np.arange(size), spare)
    options: dict[str, Any] = {
        "weights": rows.weights,
        "offset": rows.offset,
        "groups": rows.groups,
    }
    copies: dict[str, Any] = {k: None if v is None else v.copy() for k, v in options.items()}
    with users_blas_threads():
        returned = fitter(design.matrix[:, kept].toarray(), rows.y.copy(), **copies)
    found, covariance, loglik = _checked(returned, len(kept))
    coef, root = np.zeros(size), np.zeros((size, len(kept)))
    coef[kept], root[kept] = found, _square_root(covariance)
    return _estimate(design, family, coef, root, null_space, loglik)


def quadratic_of(estimate: Estimate) -> Quadratic:
    """The deviance that a fitter's estimate and covariance imply, less its least value."""
    lengths = np.linalg.norm(estimate.root, axis=1)
    lengths[lengths == 0] = 1.0
    inverse = np.linalg.pinv(estimate.root / lengths[:, None]) / lengths
    return Quadratic(estimate.coef, 0.0, np.zeros(len(lengths)), inverse.T @ inverse)


def restrained(
    design: Design, family: Family, plain: Estimate, penalty: Penalty, constraints: Floats | None
) -> Estimate:
    """A fitter's estimate under penalties and constraints, by the normal approximation."""
    whole = quadratic_of(plain)
    coordinates = Coordinates.of(whole.gram, design.n_splines, penalty, constraints)
    quadratic = whole.about(0 * plain.coef).along(
        coordinates.directions, np.zeros(coordinates.size)
    )
    multipliers = reml.multipliers(coordinates, quadratic)
    best = coordinates.minimum(quadratic, multipliers)
    coef, root = coordinates.coef(best), coordinates.directions @ best.root
    loglik = plain.loglik - whole.about(coef).loss / 2
    estimate = _estimate(design, family, coef, root, coordinates.null_space, loglik)
    return replace(estimate, **coordinates.smoothness(best, multipliers))


def _estimate(
    design: Design, family: Family, coef: Floats, root: Floats, null_space: Floats, loglik: float
) -> Estimate:
    rows, eta = design.rows, design.linear_predictor(coef)
    return Estimate(
        coef,
        null_space,
        root=root,
        scale=1.0,
        rss=float(rows.weights_or_ones @ family.residuals(rows, eta) ** 2),
        deviance=family.deviance(rows, eta),
        loglik=loglik,
        n_variances=int(family.has_scale),
    )


def _checked(returned: Any, size: int) -> tuple[Floats, Floats, float]:
    if not isinstance(returned, tuple | list) or len(returned) != 3:
        raise TypeError("A fitter must return (coefficients, covariance, log-likelihood)")
    coef, covariance = (np.asarray(part, dtype=float) for part in returned[:2])
    if coef.shape != (size,) or covariance.shape != (size, size):
        raise ValueError(
            f"The fitter returned coefficients of shape {coef.shape} and a covariance of shape "
            f"{covariance.shape} for a design of {size} columns"
        )
    if not (np.isfinite(coef).all() and np.isfinite(covariance).all()):
        raise ConvergenceError("The fitter returned coefficients or variances that are not finite")
    return coef, covariance, math.nan if returned[2] is None else float(returned[2])


def _square_root(covariance: Floats) -> Floats:
    spreads = np.sqrt(np.abs(covariance.diagonal()))
    spreads[spreads == 0] = 1.0
    correlations = covariance / spreads / spreads[:, None]
    if np.linalg.eigvalsh(correlations)[0] < -1e-6:
        raise ConvergenceError(
            "The fitter returned a covariance that is not positive semi-definite"
        )
    return spreads[:, None] * square_root(correlations)

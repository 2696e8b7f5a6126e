"""Users' own fitters."""

import math
from typing import Any, Protocol

import numpy as np
from scipy.linalg import qr

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.regression.families import GAUSSIAN, Family
from splinewidgets.engine.regression.solvers.design import Design
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError, Estimate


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
    returned = fitter(design.matrix[:, kept].toarray(), rows.y.copy(), **copies)
    found, covariance, loglik = _checked(returned, len(kept))
    coef, root = np.zeros(size), np.zeros((size, len(kept)))
    coef[kept], root[kept] = found, _square_root(covariance)
    eta, weights = design.linear_predictor(coef), rows.weights_or_ones
    return Estimate(
        coef,
        root,
        null_space,
        scale=1.0,
        rss=float(weights @ (rows.y - family.inverse(eta)) ** 2),
        deviance=float(weights @ family.unit_deviance(rows.y, eta)),
        loglik=loglik,
        n_variances=int(family is GAUSSIAN),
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
    values, vectors = np.linalg.eigh(covariance / spreads / spreads[:, None])
    if values[0] < -1e-6:
        raise ConvergenceError(
            "The fitter returned a covariance that is not positive semi-definite"
        )
    return spreads[:, None] * vectors * np.sqrt(np.maximum(values, 0))

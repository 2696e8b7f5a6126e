"""The weights of penalties, by restricted maximum likelihood (Wood 2011, JRSS B 73, 3–36).

With D the least penalised deviance, H its curvature and S the penalty's on the directions it bends,

    −2 log REML = misfit(D) + log |H| − log |S|.

Each row of a penalty's root has a weight, whose logarithm is linear in some parameters. One
parameter for each penalty gives ordinary multipliers, and more give an adaptive penalty.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular, svd
from scipy.optimize import minimize

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.penalised.coordinates import Coordinates, Minimum, Weights
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.scan import DEVIANCE_ROUNDING, Scan, misfit

# Logarithms of a multiplier, over the one that balances the penalty and the data.
_LOG_MULTIPLIERS = np.arange(-25.0, 45.0, 0.5)
# With so few degrees of freedom left to bend, larger multipliers change nothing.
_STRAIGHT = 1e-5
# Fisher scoring ends after so many steps, or at this gain. No log weight moves further in a step.
_MOST_STEPS, _SETTLED_GAIN, _LONGEST_STEP = 25, 0.05, 4.0


@dataclass(frozen=True, eq=False)
class RemlFit:
    """The minimum of a quadratic under some `weights`, one or a row's worth for each penalty.

    `df` is the residual degrees of freedom if the scale is unknown. `dispersion` divides the
    evidence. `drift` is the slope of log |H| in the coefficients, which a true quadratic lacks.
    """

    coordinates: Coordinates
    quadratic: Quadratic
    weights: Weights
    df: float | None = None
    dispersion: float = 1.0
    drift: Floats | None = None

    @cached_property
    def minimum(self) -> Minimum:
        return self.coordinates.unconstrained(self.quadratic, self.weights)

    @cached_property
    def deviance(self) -> float:
        """D. That of an exact fit stays above rounding, so that it has a likelihood."""
        loss, best = self.quadratic.loss, self.minimum
        value = self.quadratic.about(best.place).loss + best.penalty(best.place)
        return value if self.df is None else max(value, DEVIANCE_ROUNDING * loss, 1e-200)

    @property
    def scale(self) -> float:
        """The variance of the scores, per unit of curvature."""
        return self.dispersion * (self.deviance / self.df if self.df else 1.0)

    @cached_property
    def criterion(self) -> float:
        """−2 log REML, up to a constant."""
        value = misfit(self.deviance, self.df) / self.dispersion + self.minimum.log_det
        value += 0.0 if self.drift is None else self.drift @ self.minimum.place
        if self._prior is None:
            weights = self.coordinates.by_row(self.weights)
            return float(value - np.log(weights).sum() - self.coordinates.log_volume)
        return float(value - 2 * np.log(np.abs(self._prior.diagonal())).sum())

    @cached_property
    def spreads(self) -> Floats:
        """A root of the covariance of the penalties' weighted rows."""
        return self.minimum.bending @ self.minimum.root

    @cached_property
    def deviations(self) -> Floats:
        """The values of those rows."""
        return self.minimum.bending @ self.minimum.place

    @cached_property
    def learned(self) -> Floats:
        """What the data take off those rows' prior covariance. Its diagonal is each row's edf."""
        prior = np.eye(len(self.deviations))
        if self._prior is not None:
            bending = self.minimum.bending[:, : self.coordinates.n_bent]
            shares = solve_triangular(self._prior, bending.T, trans="T", check_finite=False)
            prior = shares.T @ shares
        return prior - self.spreads @ self.spreads.T

    @property
    def slopes(self) -> Floats:
        """Of the `criterion`, in the log weight of each row."""
        slopes = self.deviations**2 / self.scale - self.learned.diagonal()
        if self.drift is None:
            return slopes
        return slopes - self.deviations * (self.spreads @ (self.drift @ self.minimum.root))

    def scan(self, rows: slice = slice(None), rank: int | None = None) -> tuple[Scan, Floats]:
        """The fits with the weights of some rows all multiplied alike, and their directions.

        The directions are orthonormal in the coordinates of the minimum's `root`.
        """
        try:
            left, sizes, right = np.linalg.svd(self.spreads[rows], full_matrices=False)
        except np.linalg.LinAlgError:  # LAPACK's quick driver can fail where many sizes are 1.
            left, sizes, right = svd(self.spreads[rows], False, lapack_driver="gesvd")
        kept = slice(self.coordinates.n_bent if rank is None else rank)
        penalty = np.minimum(sizes[kept] ** 2, 1.0)
        deviations = self.deviations[rows] @ left[:, kept] / self.dispersion**0.5
        df = None if self.df is None else self.df / self.dispersion
        scan = Scan(1 - penalty, penalty, deviations, self.deviance / self.dispersion, df)
        return scan, right[kept].T

    @cached_property
    def _prior(self) -> Floats | None:
        """A triangular root of S, unless the rows are independent and so make it diagonal."""
        bending = self.minimum.bending[:, : self.coordinates.n_bent]
        return None if len(bending) == bending.shape[1] else np.asarray(np.linalg.qr(bending, "r"))


def multipliers(
    coordinates: Coordinates,
    quadratic: Quadratic,
    n_rows: float | None = None,
    drift: Floats | None = None,
) -> tuple[float, ...]:
    """Those that the penalty gives, or else the best. With `n_rows` the scale is unknown."""
    if coordinates.penalty.multipliers is not None:
        return coordinates.penalty.multipliers
    if not coordinates.n_bent:
        return (0.0,) * len(coordinates.roots)
    information = quadratic.gram.diagonal()[: coordinates.n_bent].mean() or 1.0
    balance = np.array([information / _typical_bend(root) for root in coordinates.roots])
    df = None if n_rows is None else max(n_rows - coordinates.n_free, 1e-9)
    first = RemlFit(coordinates, quadratic, balance, df, coordinates.penalty.dispersion, drift)
    scan, directions = first.scan()
    edf = scan.edf(_LOG_MULTIPLIERS)
    tilt = (
        np.zeros(len(scan.deviations)) if drift is None else drift @ first.minimum.root @ directions
    )
    tilt *= first.dispersion**0.5
    grid = _LOG_MULTIPLIERS[: np.count_nonzero(edf > _STRAIGHT) + 1]
    logs = np.full(len(balance), scan.best(grid, lambda at: scan.shifts(at) @ tilt))
    if len(logs) > 1:
        # Where every term is straight, the criterion is too flat to show that one should bend.
        bendable = _LOG_MULTIPLIERS[max(int(np.sum(edf > 0.5)) - 1, 0)]
        start = np.minimum(logs, bendable)
        bounds = [(max(start[0] - 20, _LOG_MULTIPLIERS[0]), bendable + 15)] * len(logs)
        owners = coordinates.by_row(range(len(logs))).astype(int)
        level = replace(first, weights=balance * np.exp(start)).criterion

        def gain(logs: Floats) -> tuple[float, Floats]:
            fit = replace(first, weights=balance * np.exp(logs))
            return fit.criterion - level, np.bincount(owners, fit.slopes, len(logs)).astype(float)

        options = {"gtol": 1e-3, "ftol": 1e-8}
        logs = minimize(gain, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x  # type: ignore[call-overload]
    return tuple((balance * np.exp(logs)).tolist())


def _typical_bend(root: Floats) -> float:
    squares = np.sum(root**2, axis=1)
    return float(np.exp(np.log(squares[squares > 0]).mean())) if squares.any() else 1.0


def posterior_mode(
    fit: RemlFit, offsets: Floats, loadings: Floats, start: Floats
) -> tuple[RemlFit, Floats, Floats]:
    """The best log weights `offsets` + `loadings` @ a, where a is standard normal a priori.

    Gives the fit there, a, and a's posterior precision. It uses Fisher scoring.
    """
    edges = np.cumsum([len(root) for root in fit.coordinates.roots])[:-1]

    def at(amounts: Floats) -> RemlFit:
        return replace(fit, weights=np.split(np.exp(offsets + loadings @ amounts), edges))

    amounts, here = start, at(start)
    for _ in range(_MOST_STEPS):
        slope = -loadings.T @ here.slopes / 2 - amounts
        precision = loadings.T @ here.learned**2 @ loadings / 2 + np.eye(len(amounts))
        step = np.linalg.solve(precision, slope)
        if step @ slope < _SETTLED_GAIN:
            break
        step *= min(1, _LONGEST_STEP / np.abs(loadings @ step).max())
        for trial in amounts + step * 0.5 ** np.arange(5)[:, None]:
            if (there := at(trial)).criterion + trial @ trial < here.criterion + amounts @ amounts:
                amounts, here = trial, there
                break
        else:
            break
    return here, amounts, precision

"""The multipliers of penalties, by restricted maximum likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize, minimize_scalar

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.solvers.penalised import Coordinates
from splinewidgets.engine.regression.solvers.quadratic import Quadratic

# Logarithms of a multiplier, over the one that balances the penalty and the data.
_LOG_MULTIPLIERS = np.arange(-25.0, 45.0, 0.5)
# Where the curve has so little freedom left to bend, larger multipliers change nothing.
_STRAIGHT = 1e-5
_ROUNDING = 1e-14


@dataclass(frozen=True)
class _Criterion:
    """−2 log of the restricted likelihood. `spare` is None where the variance is known."""

    coordinates: Coordinates
    quadratic: Quadratic
    spare: float | None
    drift: Floats
    balance: Floats

    def misfit(self, loss: Floats) -> tuple[Floats, Floats]:
        """What a penalised deviance adds to the criterion, and the slope of that."""
        dispersion = self.coordinates.penalty.dispersion
        if self.spare is None:
            return loss / dispersion, np.asarray(1 / dispersion)
        loss = np.maximum(loss, _ROUNDING * self.quadratic.loss + 1e-300)
        return self.spare / dispersion * np.log(loss), self.spare / dispersion / loss

    def best_in_common(self) -> tuple[float, float]:
        """The best logarithm for all penalties together, and the largest that leaves a bend.

        One decomposition makes the data and the penalty diagonal, so that every value can be tried.
        """
        first = self.coordinates.unconstrained(self.quadratic, self.balance)
        bent = first.bending @ first.root
        _, sizes, turn = np.linalg.svd(bent, full_matrices=len(bent) < bent.shape[1])
        count, directions = self.coordinates.n_bent, first.root @ turn.T
        penalty = np.pad(sizes[:count] ** 2, (0, self.coordinates.n_free))
        data = np.sum((self.quadratic.triangle @ directions) ** 2, axis=0)
        pulls, drift = self.quadratic.score @ directions, self.drift @ directions

        def values(logs: Floats) -> Floats:
            curvature = data + np.exp(logs)[..., None] * penalty
            place = pulls / curvature
            misfit = self.misfit(self.quadratic.loss - place @ pulls)[0]
            return misfit + np.log(curvature).sum(axis=-1) - count * logs + place @ drift

        freedom = (data / (data + np.exp(_LOG_MULTIPLIERS)[:, None] * penalty))[:, :count].sum(1)
        logs = _LOG_MULTIPLIERS[: np.count_nonzero(freedom > _STRAIGHT) + 1]
        best = logs[np.argmin(values(logs))]
        bounds = max(best - 0.5, logs[0]), min(best + 0.5, logs[-1])
        found = minimize_scalar(
            lambda log: float(values(np.asarray(log))), bounds=bounds, options={"xatol": 1e-6}
        )
        return float(found.x), float(logs[max(int(np.sum(freedom > 0.5)) - 1, 0)])

    def value_and_slope(self, logs: Floats) -> tuple[float, Floats]:
        multipliers, count = self.balance * np.exp(logs), self.coordinates.n_bent
        best = self.coordinates.unconstrained(self.quadratic, multipliers)
        misfit, rate = self.misfit(
            np.asarray(self.quadratic.loss - self.quadratic.score @ best.place)
        )
        bending = best.bending[:, :count]
        prior = np.asarray(np.linalg.qr(bending, mode="r"))
        value = misfit + best.log_det - 2 * np.log(np.abs(prior.diagonal())).sum()
        bends, spreads = bending @ best.place[:count], bending @ best.root[:count]
        shares = solve_triangular(prior, bending.T, trans="T", check_finite=False).T
        by_row = rate * bends**2 + np.sum(spreads**2, axis=1) - np.sum(shares**2, axis=1)
        by_row -= bends * (spreads @ (self.drift @ best.root))
        owners = np.repeat(np.arange(len(logs)), list(map(len, self.coordinates.roots)))
        return float(value + self.drift @ best.place), np.bincount(
            owners, by_row, len(logs)
        ).astype(float)


def multipliers(
    coordinates: Coordinates,
    quadratic: Quadratic,
    n_rows: int | None = None,
    drift: Floats | None = None,
) -> tuple[float, ...]:
    """Those that the penalty gives, or else the best for a quadratic in these coordinates.

    With `n_rows`, the deviance is a sum of so many squares of unknown variance. `drift` is the
    slope of the curvature's log-determinant in the coordinates, which a true quadratic lacks.
    """
    if coordinates.penalty.multipliers is not None:
        return coordinates.penalty.multipliers
    if not coordinates.n_bent:
        return (0.0,) * len(coordinates.roots)
    information = quadratic.gram.diagonal()[: coordinates.n_bent].mean() or 1.0
    balance = np.array([information / _typical_bend(root) for root in coordinates.roots])
    origin = np.zeros(coordinates.size)
    spare = None if n_rows is None else max(n_rows - coordinates.n_free, 0)
    criterion = _Criterion(
        coordinates, quadratic.about(origin), spare, origin if drift is None else drift, balance
    )
    common, bendable = criterion.best_in_common()
    logs = np.full(len(balance), common)
    if len(logs) > 1:
        # Where every term is straight, the criterion is too flat to show that one should bend.
        start = np.minimum(logs, bendable)
        bounds = [(max(start[0] - 20, _LOG_MULTIPLIERS[0]), bendable + 15)] * len(logs)
        level = criterion.value_and_slope(start)[0]

        def gain(logs: Floats) -> tuple[float, Floats]:
            value, slope = criterion.value_and_slope(logs)
            return value - level, slope

        options = {"gtol": 1e-3, "ftol": 1e-8}
        logs = minimize(gain, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x  # type: ignore[call-overload]
    return tuple((balance * np.exp(logs)).tolist())


def _typical_bend(root: Floats) -> float:
    squares = np.sum(root**2, axis=1)
    return float(np.exp(np.log(squares[squares > 0]).mean())) if squares.any() else 1.0

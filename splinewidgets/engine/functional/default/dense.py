"""The default knots of curves that have enough samples to show their own shape."""

import numpy as np
from scipy import linalg

from splinewidgets.engine.arrays import Bools, Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.default.pilot import Pilot
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.default.thinning import FineBasis
from splinewidgets.engine.functional.default.tolerance import luck, tolerances
from splinewidgets.engine.functional.least_squares import BARELY_SEEN, Projector
from splinewidgets.engine.subjects import spread_rows

#: A few knots cost little, so up to so many are spent on following the mean ten times as closely.
_CHEAP_KNOTS = 8
_FIRST_KNOTS, MOST_KNOTS = 256, 512
_FOLDS = 4
_SHORTEST_LADDER = 20


def dense_sequence(
    pilot: Pilot, plain: BSplineBasis, fewest: int, progress: Progress | None = None
) -> KnotSequence:
    """The fewest knots, though at least `fewest`, that keep the curves and their mean.

    `plain` has the degree, the domain and the ends.
    """
    study = _Study(pilot, plain, fewest)
    knots, chosen, lost = study.knots(progress)
    # Knots that crowd beside a gap in the grid let a spline swing in it.
    while chosen > plain.min_knots and _visibility(plain, knots[:chosen], pilot) < 3 * BARELY_SEEN:
        chosen -= 1
    counts = range(plain.min_knots, min(max(3 * chosen // 2, _SHORTEST_LADDER), len(knots)) + 1)
    steps = {count: np.sort(knots[:count]) for count in counts}
    shares = lost[0][: len(counts)], lost[1][: len(counts)]
    return KnotSequence(steps, chosen, lost=shares, falls_short=study.falls_short)


class _Study:
    """The curves' deviations and their mean on a fine basis, and how much of each may be lost."""

    def __init__(self, pilot: Pilot, plain: BSplineBasis, fewest: int) -> None:
        self._pilot, self._weights = pilot, pilot.weights
        count = self._count = len(pilot.rows)
        level = float(pilot.mean @ self._weights) if plain.has_constants else 0.0
        self._mean = pilot.mean - level
        # In order of size, so that the folds are alike, and the same for any order of the rows.
        order = np.argsort(np.square(pilot.deviations) @ self._weights)
        self._deviations = pilot.deviations[order] * np.sqrt(count / max(count - 1, 1))
        spread = float(self._mean**2 @ self._weights)
        self._totals, self._tolerances = tolerances(pilot.variation, spread, level, count)
        #: The noise of one curve and of the mean, as multiples of the pilot's.
        self._noises = pilot.blur * np.array([1, 1 / count])
        self._fewest = fewest
        self._refine(plain)

    def knots(self, progress: Progress | None) -> tuple[Floats, int, Floats]:
        """The knots, the most needed first; how many to keep; and the shares lost at each step.

        The curves say how many they need when held out of the thinning. The mean has no others.
        The shares are those of all the curves, as is a projection's `lost`.
        """
        rows, basis = np.arange(self._count), self._fine.basis
        folds = _FOLDS if self._count > _FOLDS else 0
        judged = []
        for fold, held in enumerate([rows % _FOLDS == fold for fold in range(folds)] + [rows < 0]):
            knots, functions = self._fine.thin(self._columns(~held), basis.min_knots)
            products = self._products[:, held] if held.any() else self._products
            noises = np.vecdot(functions @ self._noise_gram, functions)
            judged.append([np.square(functions @ products).mean(axis=1), noises])
            if progress:
                progress(fold + 1, folds + 1)
        lost, real = self._losses(0, *np.mean(judged[: folds or 1], axis=0))
        own = self._losses(0, *judged[-1])[0]
        missed, real_in_mean = self._losses(1, np.square(functions @ self._mean_products), noises)
        for_curves = _steps_while(real & (lost > self._tolerances[0]))
        for_mean, closer = (
            _steps_while(real_in_mean & (missed > self._tolerances[1] / n)) for n in (1, 10)
        )
        needed = basis.min_knots + max(for_curves, for_mean, min(closer, _CHEAP_KNOTS))
        chosen = min(max(needed, self._fewest), len(knots))
        return knots, chosen, np.minimum.accumulate([own, missed], axis=1) / self._totals[:, None]

    def _columns(self, rows: Bools) -> Floats:
        """Some curves and the mean, each in units of what it may lose or noise would hide."""
        hidden = 20 * self._noises * (self._pilot.noise @ self._weights**2)
        curves, mean = np.sqrt(np.maximum(self._tolerances, hidden))
        some = self._products[:, rows] / (curves * np.sqrt(rows.sum()))
        return np.column_stack([some, self._mean_products / mean])

    def _losses(self, part: int, gains: Floats, noises: Floats) -> tuple[Floats, Bools]:
        """Before each step, what is lost, noise aside; and whether luck could not explain that."""
        gains = np.append(gains, self._beyond[part].sum())
        noises = self._noises[part] * np.append(noises, self._noise_beyond.sum())
        if part or self._count <= _FOLDS:
            return _most_to_come(gains - noises), _most_to_come(
                gains - self._luck(part) * noises
            ) > 0
        # Held-out curves had no say in the knots, so any run of steps can be tested as it stands.
        unit = max(gains.max(), noises.max()) or 1.0  # Squares of squares would overflow.
        gain, noise, square = _runs(gains / unit), _runs(noises / unit), _runs((noises / unit) ** 2)
        # The gains are means over the curves, and the noise is itself an estimate.
        error = np.sqrt(2 * square / self._count + 5 * noise**2 / (self._pilot.n_differences + 1))
        return _most_to_come(gains - noises), np.max(gain - noise - 3 * error, axis=1) > 0

    def _luck(self, part: int) -> float:
        """How many times its mean gain the best of all knots can reach on noise alone."""
        return luck(len(self._weights), 1 if part else max(self._count - 1, 1))

    def _refine(self, plain: BSplineBasis) -> None:
        """Spread knots over the samples, then halve the intervals that hide too much."""
        sites = knot_sites(plain, self._pilot.grid)
        chosen = spread_rows(len(sites), max(_FIRST_KNOTS, self._fewest))
        while len(chosen) > 1 and _visibility(plain, sites[chosen], self._pilot) < 1e-8:
            chosen = chosen[spread_rows(len(chosen), 3 * len(chosen) // 4)]
        while True:
            self._project(
                plain.with_knots(sites[chosen]) if len(chosen) >= plain.min_knots else plain
            )
            lucky = self._noises * [self._luck(0), self._luck(1)]
            excess = self._beyond - lucky[:, None] * self._noise_beyond
            intervals = np.searchsorted(sites[chosen], plain.wrap(self._pilot.grid))
            shares = [
                np.bincount(intervals, each, len(chosen) + 1).clip(0) / tolerance
                for each, tolerance in zip(excess, self._tolerances, strict=True)
            ]
            ends = np.concatenate([[-1], chosen, [len(sites)]])
            wanting = np.sum(shares, axis=0) * (np.diff(ends) > 1)
            worst = np.argsort(-wanting)[: min(MOST_KNOTS - len(chosen), _FIRST_KNOTS // 4)]
            worst = worst[wanting[worst] > wanting.mean() / 2]
            finer = np.union1d(chosen, (ends[worst] + ends[worst + 1]) // 2)
            self.falls_short = bool(len(chosen) >= MOST_KNOTS and wanting.sum() > 1)
            if wanting.sum() < 0.25 or len(finer) == len(chosen):
                return
            if _visibility(plain, sites[finer], self._pilot) < 1e-8:
                return
            chosen = finer

    def _project(self, basis: BSplineBasis) -> None:
        design, weights = basis.design(self._pilot.grid), self._weights
        weighted = design.multiply(weights[:, None]).tocsr()
        self._fine = FineBasis(basis, (design.T @ weighted).toarray())
        self._products, self._mean_products = (
            weighted.T @ self._deviations.T,
            weighted.T @ self._mean,
        )
        noise = self._pilot.noise
        self._noise_gram = (weighted.T @ weighted.multiply(noise[:, None])).toarray()
        inverse = linalg.pinvh(self._fine.gram)
        misses = self._deviations.T - design @ (inverse @ self._products)
        miss = self._mean - design @ (inverse @ self._mean_products)
        #: At each point, what the fine basis misses of the curves, of the mean and of the noise.
        self._beyond = weights * np.array([np.square(misses).mean(axis=1), miss**2])
        leverages = weighted.multiply(design @ inverse).sum(axis=1)
        self._noise_beyond = weights * noise * (1 - leverages).clip(0)


def knot_sites(plain: BSplineBasis, grid: Floats) -> Floats:
    """As many places for knots as the samples decide: on them, or between for an even degree."""
    low, high = plain.bounds
    points = np.unique(plain.wrap(grid))
    points = points[1:] if plain.periodic and points[-1] - points[0] == high - low else points
    sites = points if plain.degree % 2 else (points[1:] + points[:-1]) / 2
    sites = sites[(sites > low) & (sites < high)]
    spare = max(len(sites) - len(points) + plain.n_basis - len(plain.knot_values), 0)
    return sites[spare // 2 : len(sites) - (spare + 1) // 2]


def _visibility(plain: BSplineBasis, knots: Floats, pilot: Pilot) -> float:
    """As if the domain ended at the samples, since no choice of knots sees beyond them."""
    if len(knots) < plain.min_knots:
        return 1.0
    basis = plain.with_knots(knots)
    if plain.boundary == "free":
        basis = BSplineBasis(knots, degree=plain.degree, domain=pilot.grid[[0, -1]])
    return Projector(basis, pilot.grid).visibility


def _steps_while(wanted: Bools) -> int:
    return int(np.append(wanted, False).argmin())


def _runs(values: Floats) -> Floats:
    """The sum of `values` from each row's step to each column's, or 0 if that comes first."""
    return np.cumsum(np.triu(np.tile(values, (len(values), 1))), axis=1)


def _most_to_come(gains: Floats) -> Floats:
    """Before each step, the most that it and any number of those after it gain together."""
    return _runs(gains).max(axis=1).clip(0)

"""Whether a smooth's noise is correlated along some curve's variable, and how.

With L the restricted likelihood, κ and ρ as in `Series`, and a the level of the penalties,

    Bayes factor = ∫ L(κ, ρ, a) dπ(κ, ρ, a) / ∫ L(0, 0, a) dπ(a).

The reach ρ is at most the length of one of the `STRETCHES`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, logsumexp, softmax

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.penalised.coordinates import Coordinates
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.reml import RemlFit
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.noise.correlation import Series
from splinewidgets.engine.regression.noise.model import Whitened
from splinewidgets.engine.regression.smoothing.tuning import Tuned, log_posterior

# The prior is flat in the log reach, from this share of the usual gap between sites. It is flat too
# in the log of the shared variance over that of a site's mean white noise, between these limits.
# They rise with the root of the reach: what is too faint and slow for neighbours to show is trend.
_LEAST_REACH, _LOG_RATIOS = 0.25, (-2.5, 6.0)
# The grid closes in on a sharp posterior until that is known to within this logarithm.
_POINTS, _MOST_ZOOMS, _FINE = 5, 3, 0.35
# Tied rows that differ by less than this share of the variance of y are copies of one row.
_RESOLUTION = 1e-8
# Directions of which the data say less are left at 0, and so are all after so many.
_LEAST_INFORMATION, _FEWEST_DIRECTIONS, _MOST_DIRECTIONS = 2e-3, 40, 100


class Found(NamedTuple):
    """The posterior mean on the log scales, and the log Bayes factor against white noise."""

    series: Series
    log_odds: float


class Search:
    """On the few directions that a `tuned` fit uses. `residuals` are those at its coefficients."""

    def __init__(self, tuned: Tuned, near: Whitened, residuals: Floats) -> None:
        best, bent = tuned.fit.minimum, tuned.priors.bent
        spreads = np.vstack([tuned.fit.spreads[rows] for rows, _ in bent])
        shrinkage, eigenvectors = np.linalg.eigh(spreads.T @ spreads)
        self._near, self._residuals = near, residuals
        self._variation = float(near.weights.sum()) * tuned.priors.spread
        self._n_free = len(eigenvectors) - sum(rank for _, rank in bent)
        self._shrinkage, self._directions = shrinkage.clip(1e-14), tuned.root @ eigenvectors
        self._place = solve_triangular(best.root, best.place) @ eigenvectors
        self._count = max(
            int(np.sum(shrinkage < 1 - _LEAST_INFORMATION)), self._n_free + _FEWEST_DIRECTIONS
        )

    def best(self, candidates: Sequence[Sites]) -> Found:
        """The likeliest correlation along any of these."""
        kept = self._kept(self._count)
        total = self._products(None, kept)[0]
        total[-1, -1] += self._near.padded(None)
        white = self._evidence(self._coordinates(kept), kept, total, len(self._residuals))
        found = max(
            (self._along(sites, white) for sites in candidates), key=lambda each: each.log_odds
        )
        return Found(found.series, found.log_odds - np.log(len(candidates)))

    def _along(self, sites: Sites, white: float) -> Found:
        kept = self._kept(min(self._count, self._n_free + _MOST_DIRECTIONS))
        coordinates, (total, sums) = self._coordinates(kept), self._products(sites, kept)
        gap, longest = sites.spans
        ratios, within = list(_LOG_RATIOS), total[-1, -1] - sums[:, -1] ** 2 @ (1 / sites.counts)
        least, is_tied = _RESOLUTION * self._variation, sites.is_tied
        are_copies = is_tied and within < least
        if are_copies:
            white = -np.inf
        elif is_tied:  # Rows at one site show the white noise, however small it is.
            ratios[1] = max(ratios[1], np.log(self._variation / max(within, least)) + 2)
        limits = np.array([ratios, np.log([min(_LEAST_REACH * gap, longest / 2), longest])])

        def series(logs: Floats) -> Series:
            reach = float(np.exp(logs[1])) if len(logs) > 1 else 0.0
            ratio = logs[0] - np.log(sites.counts.mean()) + np.log1p(reach / gap) / 2
            return Series(sites, 1.0 if are_copies else float(expit(ratio)), reach)

        def summed(box: Floats) -> tuple[Floats, Floats, float]:
            """By the midpoint rule: the mean and SD in a box, and the evidence from it."""
            steps = np.diff(box) / _POINTS
            sides = box[:, :1] + steps * (np.arange(_POINTS) + 0.5)
            grid = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, len(box))
            values = [
                self._under(each, coordinates, kept, total, sums) for each in map(series, grid)
            ]
            weights = softmax(values)
            mean, share = weights @ grid, np.prod(steps / np.diff(limits[: len(box)]))
            spread = np.sqrt(weights @ (grid - mean) ** 2 + steps[:, 0] ** 2 / 8)
            return mean, spread, float(logsumexp(values) + np.log(share))

        def integrated(whole: Floats) -> Found:
            box, (mean, spread, evidence) = whole, summed(whole)
            for _ in range(_MOST_ZOOMS):
                is_sharp = np.any((8 * spread < np.diff(box)[:, 0]) & (spread > _FINE))
                if not (is_sharp and (evidence > white or np.ptp(box[0]) > np.ptp(_LOG_RATIOS))):
                    break
                box = (mean[:, None] + 2.5 * spread[:, None] * [-1, 1]).clip(
                    whole[:, :1], whole[:, 1:]
                )
                mean, spread, evidence = summed(box)
            return Found(series(mean), evidence)

        # Rows that share an x may share their noise with no others: a reach of 0.
        boxes = [limits, limits[:1]] if is_tied else [limits]
        found = max(map(integrated, boxes), key=lambda each: each.log_odds)
        return Found(found.series, found.log_odds - white)

    def _kept(self, count: int) -> Ints:
        """The places of the first so many directions, with the free ones last."""
        return np.roll(np.arange(min(count, len(self._place))), -self._n_free)

    def _coordinates(self, kept: Ints) -> Coordinates:
        return Coordinates.ridge(self._shrinkage[kept[: len(kept) - self._n_free]], self._n_free)

    def _products(self, sites: Sites | None, kept: Ints) -> tuple[Floats, Floats]:
        dropped = self._directions[:, len(kept) :] @ self._place[len(kept) :]
        residuals = self._residuals + self._near.design.times(dropped)
        directions = self._directions[:, kept]
        total = self._near.products(directions, residuals)
        return total, total if sites is None else self._near.sums(sites, directions, residuals)

    def _under(
        self, series: Series, coordinates: Coordinates, kept: Ints, total: Floats, sums: Floats
    ) -> float:
        products = series.products(total, sums)
        products[-1, -1] += self._near.padded(series)
        evidence = self._evidence(coordinates, kept, products, series.n_rows)
        return evidence - series.log_det / 2

    def _evidence(
        self, coordinates: Coordinates, kept: Ints, products: Floats, n_rows: int
    ) -> float:
        quadratic = Quadratic.of_products(self._place[kept], products)
        fit = RemlFit(coordinates, quadratic, (1.0,), max(n_rows - self._n_free, 1))
        levels = logsumexp(log_posterior(fit.scan()[0])) if coordinates.n_bent else 0.0
        return float(levels - fit.criterion / 2)

"""How far each curve lies within and from the components of the ordinary curves."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.inputs.arguments import real_number, whole_number

FEWEST_CURVES = 10
#: The search starts from this share of the curves, so it withstands the rest being outliers.
_CORE = 0.75
_VARIANCE_KEPT = 0.99
_MOST_COMPONENTS = 10
_CURVES_PER_COMPONENT = 5
_MOST_DIRECTIONS = 300
#: Curves beyond the limits for this rate of false alarms take no part in the components.
_SET_ASIDE = 0.005
_MOST_ROUNDS = 30
#: Distances below this share of the curves' spread are rounding.
_ROUNDING = 1e-7


class _Distances(NamedTuple):
    """Every curve's two distances, from `rank` components of the `kept` curves."""

    within: Floats
    away: Floats
    kept: Bools
    rank: int
    #: The kept curves' variances along the other components, and their squares outside the basis.
    others: Floats
    unfitted: Floats
    floor: float

    def limits(self, false_alarms: float) -> tuple[float, float]:
        """For normal curves, each limit takes half of the false alarms.

        The first is Hotelling's. The second takes the root of the distance as normal, unless a
        few large components are left over and give it the longer tail of their χ².
        """
        size, count, level = self.kept.sum(), self.rank, 1 - false_alarms / 2
        factor = count * (size**2 - 1) / (size * (size - count))
        roots = np.sqrt(self.away[self.kept])
        reach = special.stdtrit(size - 1, level) * roots.std(ddof=1) * np.sqrt(1 + 1 / size)
        within = np.sqrt(factor * special.fdtri(count, size - count, level))
        away = max((roots.mean() + reach) ** 2, self._pearson_limit(level))
        return float(within), float(away + self.floor)

    def _pearson_limit(self, level: float) -> float:
        """From a shifted χ² with the first three cumulants of the squared distance."""
        mean = np.mean(self.away[self.kept] ** 2) + self.floor**2
        shares, rest = self.others / mean, (self.unfitted - self.unfitted.mean()) / mean
        second = np.sum(shares**2) + np.mean(rest**2) / 2 + 1e-12
        third = np.sum(shares**3) + np.mean(rest**3) / 8
        # No sum of squares of normal variables is more skewed than these limits, or less.
        third = min(max(third, second**2), second**1.5)
        df = second**3 / third**2
        ratio = special.fdtri(df, df * (len(rest) - 1), level)
        return float(np.sqrt(mean * (1 + df * (ratio - 1) * third / second)))

    def beyond(self, false_alarms: float) -> Bools:
        within, away = self.limits(false_alarms)
        return (self.within > within) | (self.away > away)


def find_outliers(
    projection: Projection,
    new: Projection | None,
    most: int,
    n_components: int | None,
    false_alarms: float,
) -> pd.DataFrame:
    """The table of `FPCA.outliers`, for any `new` curves or else for the projection's own.

    Without `n_components`, at most `most` are used.
    """
    false_alarms = real_number(false_alarms, "false_alarms", above=0, below=0.5)
    coef, extent = projection.coef, projection.extent
    if len(coef) < FEWEST_CURVES:
        raise ValueError(
            f"Telling outliers from ordinary curves needs at least {FEWEST_CURVES} curves, "
            f"not {len(coef)}"
        )
    both = [projection] if new is None else [projection, new]
    every = np.vstack([each.coef for each in both]) - np.median(coef, axis=0)
    every = every @ projection.orthonormal[0]
    if every.shape[1] > len(every):  # The curves span no more directions than their number.
        every = np.asarray(np.linalg.qr(every.T, "r")).T
    # What the basis cannot follow, such as a spike, is also a distance from the components.
    errors = np.concatenate([each.errors for each in both]) * extent
    points, unfitted = every[: len(coef)], errors[: len(coef)]
    kept = _core(points, unfitted)
    if n_components is None:
        count = min(most, _enough_components(points[kept]))
    else:
        largest = min(points.shape[1], int(kept.sum()) - 3)
        count = whole_number(n_components, "n_components", least=1, most=largest)
    size = np.abs(coef).max() * np.sqrt(extent)
    floor = _ROUNDING * np.linalg.norm(points, axis=1).max() + 1e-13 * size + 1e-70
    for _ in range(_MOST_ROUNDS):
        distances = _distances(points, unfitted, kept, count, floor)
        # The set only grows, so that it cannot cycle or eat its way into a long tail.
        kept, before = kept | ~distances.beyond(_SET_ASIDE), kept
        if np.array_equal(kept, before):
            break
    if new is not None:
        kept = np.pad(distances.kept, (0, len(new.coef)))
        distances = _distances(every, errors, kept, count, floor)
    limits = np.broadcast_to(distances.limits(false_alarms), (len(every), 2))
    columns = [distances.within, distances.away, limits, distances.beyond(false_alarms)]
    table = both[-1].roster.frame(
        np.column_stack(columns)[-len(both[-1].coef) :],
        ["score_distance", "orthogonal_distance", "score_limit", "orthogonal_limit", "outlier"],
    )
    table["outlier"] = table["outlier"].astype(bool)
    table.attrs["n_components"] = count
    return table


def _core(points: Floats, unfitted: Floats) -> Bools:
    """The curves that stand out least in any direction from the middle towards a curve."""
    middle = points.mean(axis=0)
    for _ in range(30):  # Weiszfeld's steps towards the spatial median.
        lengths = np.linalg.norm(points - middle, axis=1)
        middle = np.average(points, axis=0, weights=1 / (lengths + (lengths.mean() or 1) * 1e-9))
    farthest = np.argsort(lengths)[::-1][:: -(-len(points) // _MOST_DIRECTIONS)]
    views = np.column_stack([points @ (points[farthest] - middle).T, unfitted**0.25])
    gaps = np.abs(views - np.median(views, axis=0))
    spreads = np.quantile(gaps, _CORE, axis=0)
    spreads[-1] = max(spreads[-1], np.sqrt(_ROUNDING * lengths.max()))
    outlyingness = (gaps / (spreads + 1e-100)).max(axis=1)
    return outlyingness <= np.quantile(outlyingness, _CORE, method="higher")


def _enough_components(points: Floats) -> int:
    variances = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) ** 2
    enough = 1 + int(np.sum(np.cumsum(variances) < _VARIANCE_KEPT * variances.sum()))
    return min(enough, _MOST_COMPONENTS, len(points) // _CURVES_PER_COMPONENT)


def _distances(
    points: Floats, unfitted: Floats, kept: Bools, count: int, floor: float
) -> _Distances:
    """A curve that helped to make the components is measured as if it had not."""
    size, centred = int(kept.sum()), points - points[kept].mean(axis=0)
    _, singular, directions = np.linalg.svd(np.linalg.qr(centred[kept], "r"), full_matrices=False)
    scores = centred @ directions[:count].T
    leverage = np.sum((scores / np.maximum(singular[:count], floor)) ** 2, axis=1)
    away = np.sum((centred - scores @ directions[:count]) ** 2, axis=1)
    left = np.where(kept, np.maximum(1 - 1 / size - leverage, 1e-12), 1.0)
    within = leverage * np.where(kept, (size - 2) * size / (size - 1) / left, size - 1)
    away, others = np.sqrt(away / left**2 + unfitted), singular[count:] ** 2 / (size - 1)
    return _Distances(np.sqrt(within), away, kept, count, others, unfitted[kept], floor)

"""How much each knot matters, as in the vignette of DeWitt's R package cpr.

With θ the control points, and H the projection on those that a basis without the knot can give,

    influence = ‖(I − H)θ‖² = (cᵀθ)²,

where c is the unit vector of the jump at the knot. A polygon is a net with no other margin.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc, chdtrc

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import along, spans_constants
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, MAX_PROBES, within_limit
from splinewidgets.engine.inputs.points import lists_per_margin
from splinewidgets.engine.regression.hypotheses.wald import wald
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED


def knot_influence(fit: Fit, *, probes: Any = 20) -> pd.DataFrame:
    """A row per knot, with its influence on the control polygon and a test that it is needed.

    Parameters
    ----------
    fit : Fit
    probes : int or list of array_like, default 20
        In a net, where the other margins are held: a count, or the points for each margin.

    Returns
    -------
    DataFrame
        `influence` is the squared distance that the control points move when the knot is taken out
        and put back; in a net, the largest over the probes; in a gap, 0. `chisq` is the Wald
        statistic for dropping the knot, on a degree of freedom per control polygon.
        `order_p_value` allows for the knot's rank among all.

    Examples
    --------
    >>> import numpy as np, splinewidgets as sw
    >>> x = np.linspace(0, 10, 101)
    >>> table = knot_influence(sw.fit(x, np.abs(x - 4), knots=[4, 7], degree=1))
    >>> (table.influence > 1e-9).tolist()
    [True, False]
    """
    check_fit(fit)
    sizes = influences(fit, probes)
    tests = np.vstack(
        [wald_tests(fit, place, fit._core.estimate.covariance_root) for place in range(len(sizes))]
    )
    statistic, df = tests.T
    if fit.loglik == math.inf:
        statistic = np.full(len(statistic), np.nan)
    p_values = chdtrc(np.maximum(df, 1), statistic)
    # The copies of a repeated knot tie but for rounding; the first then ranks lower.
    rising = np.lexsort((statistic.astype(np.float32), -p_values.astype(np.float32)))
    larger = np.argsort(rising[::-1])
    knots = [pd.Series(margin.knots) for margin in fit.margins if len(margin.knot_values)]
    return pd.DataFrame(
        {
            "margin": np.repeat(np.arange(len(sizes)), list(map(len, sizes))),
            "knot": pd.concat(knots, ignore_index=True) if knots else np.empty(0),
            "influence": np.concatenate(sizes),
            "chisq": statistic,
            "p_value": p_values,
            "order_p_value": bdtrc(larger, len(larger), p_values),
        }
    )


def check_fit(fit: object) -> None:
    """Refuse anything but a Fit."""
    if not isinstance(fit, Fit):
        raise TypeError(f"Expected a Fit from sw.fit, not {type(fit).__name__}")


def influences(fit: Fit, probes: Any = 20) -> list[Floats]:
    """The influence of each knot, an array per margin."""
    term = fit._core.term
    # Levels of `by` are a margin whose probes are the levels themselves.
    points = [np.arange(float(len(term.levels)))] * term.lead + probe_points(fit, probes)
    # The null space rides along as extra nets, to show which jumps the data decide.
    nets = np.column_stack([_level_coef(fit), fit._core.estimate.null_space[: term.size]])
    nets = nets.reshape(*term.sizes, -1)
    sizes = []
    for place, margin in enumerate(fit.margins, start=term.lead):
        others = [other for other in range(len(points)) if other != place]
        count = math.prod(len(points[other]) for other in others) * len(margin.knot_values)
        within_limit(count * nets.shape[-1], MAX_DENSE_CELLS, "probe values", "use fewer probes")
        jumps = (margin.jumps() @ nets.swapaxes(place, -2)).swapaxes(place, -2)
        for other in others:
            jumps = along(
                _at_probes(term.factors[other], tuple(points[other].tolist())), jumps, other
            )
        decided = np.abs(jumps[..., 1:]).max(axis=-1, initial=0.0) <= UNDETERMINED
        sizes.append((jumps[..., 0] ** 2 * decided).max(axis=tuple(others)))
    return sizes


@lru_cache(maxsize=8)
def _at_probes(margin: BSplineBasis, probes: tuple[float, ...]) -> sparse.csr_array:
    return margin.design(np.array(probes))


def probe_points(fit: Fit, probes: Any) -> list[Floats]:
    """The numbers at which each margin is held while another is examined."""
    if not isinstance(probes, list | tuple | np.ndarray):
        count = whole_number(probes, "probes", least=1, most=MAX_PROBES)
        shares = np.arange(1, count + 1) / (count + 1)
        return [low + shares * (high - low) for low, high in fit._core.description.ranges]
    points = []
    for margin, given in zip(
        fit.margins, lists_per_margin(probes, len(fit.margins), "probes"), strict=True
    ):
        numbers = margin.axis.to_numbers(given, "probes").ravel()
        if not numbers.size or np.isnan(numbers).any():
            raise ValueError("probes needs at least one point per margin, and none missing")
        margin.check_inside(numbers, "probe within it")
        points.append(numbers)
    return points


def wald_tests(fit: Fit, place: int, root: Floats) -> Floats:
    """For each knot of a margin, (statistic, degrees of freedom) under the covariance root·rootᵀ.

    For least squares and the unscaled root, the statistic equals what RSS gains if the knot goes.
    """
    term, jumps = fit._core.term, fit.margins[place].jumps()

    def per_knot(columns: Floats) -> Floats:
        moved = np.moveaxis(columns[: term.size].reshape(*term.sizes, -1), term.lead + place, 0)
        polygons = term.size // len(moved)
        return (jumps @ moved.reshape(len(moved), -1)).reshape(
            len(jumps), polygons, columns.shape[1]
        )

    values, spreads = per_knot(_level_coef(fit)[:, None])[..., 0], per_knot(root)
    if not np.isfinite(root).all():
        return np.full((len(jumps), 2), np.nan)
    loose = per_knot(fit._core.estimate.null_space)
    tests = [wald(*parts) for parts in zip(values, spreads, loose, strict=True)]
    return np.array(tests).reshape(-1, 2)


def _level_coef(fit: Fit) -> Floats:
    """The coefficients less a constant, which has no jumps but would round into them."""
    coef = fit._core.estimate.coef[: fit._core.term.size]
    return coef - coef[0] if spans_constants(fit.margins) else coef

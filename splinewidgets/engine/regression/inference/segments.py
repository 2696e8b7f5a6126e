"""A curve piece by piece: the joinpoint table."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.inference.combinations import Combinations, at_points
from splinewidgets.engine.regression.inference.intervals import answer, critical_value
from splinewidgets.engine.regression.smoothing.smoother import smoothing
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError

_POWERS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


def segments(core: FitCore, level: float, conditional: bool) -> pd.DataFrame:
    """A row per polynomial piece, and with `by` for each group."""
    if len(core.basis.margins) > 1:
        raise ValueError("segments() is for a curve; a net's pieces are patches")
    apart = _apart(core, conditional)
    if core.formula.by is None:
        return _pieces(core, apart, level, conditional)
    levels = core.formula.levels
    tables = [
        _pieces(core.of_level(place), apart and apart.of_level(place), level, conditional)
        for place in range(len(levels))
    ]
    return pd.concat(tables, keys=levels, names=[core.formula.by, "piece"])


def _apart(core: FitCore, conditional: bool) -> FitCore | None:
    """For a broken line, lines on the same pieces that need not meet.

    To first order that is the broken line with its breaks as parameters (Muggeo 2003, Stat. Med.
    22, 3055–3071). If the breaks were chosen, its noise is found as a smooth's is.
    """
    margin = core.basis.margins[0]
    knots = margin.breakpoints[1:-1]
    if core.model is None or margin.degree != 1 or not 0 < len(knots) == len(margin.knot_values):
        return None
    plain = core.with_formula(replace(core.formula, shape=())).described(penalty=None, chosen=False)
    try:
        apart = plain.refit(margin.with_knots(knots.repeat(2)))
    except ConvergenceError:
        return None
    if conditional or not core.description.chosen or not apart.estimate.rss:
        return apart
    return apart.from_smoothing(
        smoothing(apart.require_model(), apart.basis.margins, is_fixed=True)
    )


def _pieces(core: FitCore, apart: FitCore | None, level: float, conditional: bool) -> pd.DataFrame:
    margin = core.basis.margins[0]
    beyond = [
        end for end in core.description.ranges[0] if not margin.bounds[0] <= end <= margin.bounds[1]
    ]
    edges = np.union1d(margin.breakpoints, beyond)
    if margin.degree < 2 and beyond:  # A line goes on through a natural end unchanged.
        edges = np.union1d(edges[[0, -1]], margin.knot_values)
    starts, ends, last = edges[:-1], edges[1:], np.nextafter(edges[1:], -np.inf)

    def at(fit: FitCore, x: Floats, order: int = 0) -> Combinations:
        return at_points(fit, x[:, None], fit.formula.typical, "linear", order)

    powers = np.column_stack(
        [
            at(core, starts, n).values(core.estimate) / math.factorial(n)
            for n in range(margin.degree + 1)
        ]
    )
    powers[starts == margin.bounds[1], 2:] = 0.0  # The domain's end still belongs to the curve.
    support = apart if core.description.chosen and not conditional else None
    rises = answer(
        core,
        lambda fit: at(fit, last) - at(fit, starts),
        level,
        conditional=conditional,
        support=support,
    )
    slopes = rises[["estimate", "lower", "upper"]].to_numpy() / (ends - starts)[:, None]
    table = pd.DataFrame({"start": margin.axis.to_user(starts), "end": margin.axis.to_user(ends)})
    if margin.degree == 1:
        table["end_lower"], table["end_upper"] = map(
            margin.axis.to_user, _breaks(margin, apart, level).T
        )
    table[["slope", "slope_lower", "slope_upper"]] = slopes
    if core.family.link.forward is np.log:
        names = ["percent_change", "percent_change_lower", "percent_change_upper"]
        with np.errstate(over="ignore"):
            table[names] = 100 * np.expm1(slopes)
    table["polynomial"] = [tuple(row) for row in powers.tolist()]
    table["equation"] = [_equation(margin, *pair) for pair in zip(starts, powers, strict=True)]
    table.attrs = rises.attrs
    return table.rename_axis("piece")


def _breaks(margin: BSplineBasis, apart: FitCore | None, level: float) -> Floats:
    """For the end of each line, the places where it may cross the next; NaN for the last.

    The limits are where the gap between two lines that were fitted `apart` becomes significant
    (Fieller's theorem), or the domain's ends if it never does. They take in the knot itself.
    """
    knots = margin.breakpoints[1:-1]
    limits = np.full((len(knots) + 1, 2), np.nan)
    if apart is None:
        return limits
    sides, estimate = (knots, np.nextafter(knots, -np.inf)), apart.estimate
    gaps, turns = (
        at_points(apart, sides[0][:, None], apart.formula.typical, "raise", order)
        - at_points(apart, sides[1][:, None], apart.formula.typical, "raise", order)
        for order in (0, 1)
    )
    gap, turn = gaps.values(estimate), turns.values(estimate)
    root = critical_value(estimate, level) * estimate.covariance_root
    gap_root, turn_root = gaps.times(root), turns.times(root)
    square = turn**2 - np.vecdot(turn_root, turn_root)
    linear = gap * turn - np.vecdot(gap_root, turn_root)
    constant = gap**2 - np.vecdot(gap_root, gap_root)
    with np.errstate(divide="ignore", invalid="ignore"):
        half = np.sqrt(np.maximum(linear**2 - square * constant, 0)) / square
        found = (knots - linear / square)[:, None] + half[:, None] * [-1, 1]
    found = np.column_stack([np.minimum(found[:, 0], knots), np.maximum(found[:, 1], knots)])
    limits[:-1] = np.where((square <= 0)[:, None], [-np.inf, np.inf], found).clip(*margin.bounds)
    return limits


def _equation(margin: BSplineBasis, start: float, powers: Floats) -> str:
    """A polynomial in x − `start`, as text."""
    if np.isnan(powers).any():
        return "not determined"
    axis, x = margin.axis, margin.axis.name
    if axis.kind == "log":
        x = f"log({x} / {axis.format(start)})"
    elif axis.is_time:
        x = f"(days since {axis.format(start)})"
    elif start:
        x = f"({x} {'−' if start > 0 else '+'} {axis.format(abs(start))})"
    sizes = np.abs(powers) * np.ptp(margin.bounds) ** np.arange(len(powers))
    text = f"{powers[0]:.5g}".replace("-", "−", int(powers[0] < 0))
    for power in np.flatnonzero(sizes[1:] > 1e-10 * sizes.max()) + 1:
        raised = "".join(_POWERS[int(digit)] for digit in str(power)) * bool(power > 1)
        text += f" {'−' if powers[power] < 0 else '+'} {abs(powers[power]):.5g} {x}{raised}"
    return text

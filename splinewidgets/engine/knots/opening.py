"""Where a reduction starts when nobody has said where the knots go.

The knots are placed to follow the smooth and not the rows, so the search fits no noise.
"""

import math
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import TensorBasis, join_margins, tensor_design
from splinewidgets.engine.knots.optimize.optimize import optimize_knots
from splinewidgets.engine.knots.reduction.closeness import (
    Yardstick,
    best_value,
    spread_points,
    straying,
)
from splinewidgets.engine.knots.reduction.reduce import reduce_knots
from splinewidgets.engine.regression import fitting
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.rows import Rows, distinct_values
from splinewidgets.engine.regression.families import FAMILIES
from splinewidgets.engine.regression.gaps import GapWarning
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.options import read_smooths
from splinewidgets.engine.regression.partial import partial_residuals
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.engine.regression.terms.spline import Margins
from splinewidgets.engine.subjects import spread_rows

_MOST_ROWS = 4000
_MOST_CANDIDATES, _MOST_COEFFICIENTS = 140, 200
# A smooth with more freedom has detail that no row of knots could show, and gets this many.
_TOO_DETAILED, _FOR_OUTLINE = 200, 60
_MOST_OPTIMISED = 30
_SPARE_KNOTS = 8
# How far rounding may move a knot, as a share of the way to the next.
_LEEWAY = 0.003
_ROWS_PER_COEFFICIENT = 4
_MOST_STIFFENINGS = 12
# A curve may leave the range of the data by this share of it.
_OVERSHOOT = 0.05


def has_knots(options: Mapping[str, Any]) -> bool:
    """Whether the options of a basis say where its knots go. Harrell's have a usual count."""
    is_given = any(options.get(name) is not None for name in ("basis", "knots", "n_knots"))
    return is_given or options.get("placement") == "harrell"


def placed_by(fit: Fit, placement: str) -> Fit:
    """The fit, with this as the way in which a search places a count of knots."""
    return Fit(fit._core.described(placement=placement))


def opening_start(x: Any, y: Any, term: str | None = None, **options: Any) -> Fit:
    """The model that `fit`'s options describe, on the few knots that it needs and some to spare.

    Its `reduce_knots`, and that path's `choose`, give the opening model. Unless the options settle
    the penalty, it gets one where the rows cannot carry it otherwise. `term` is in focus, by
    default x. Any other term without knots of its own gets those that it needs.
    """
    is_settled = "penalty" in options or options.get("fitter") is not None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GapWarning)
        core = fitting.fit(
            x, y, **(options if is_settled else {**options, "penalty": "reml"})
        )._core
    given: dict[str, Mapping[str, Any]] = {core.term.names[0]: options}
    given |= {str(name): own for name, own in read_smooths(options.get("smooths")).items()}
    focus = core.term.names[0] if term is None else str(term)
    unplaced = [name for name, own in given.items() if not has_knots(own)]
    is_placed = "placement" in given[focus]
    return start_for(Fit(core.looking_at(focus)), unplaced, is_settled, is_placed)


def start_for(
    fit: Fit, unplaced: Collection[str], is_settled: bool = False, is_placed: bool = False
) -> Fit:
    """`opening_start` for the rows and ends of a fit, whose penalty and placement may be final.

    Its other terms keep their knots, unless they are among the `unplaced`.
    """
    core, focus = fit._core, fit.terms[0][0]
    for name in (name for name in unplaced if name != focus):
        turned = core.looking_at(name)
        with suppress(ValueError):  # Its usual knots stand if the rows cannot carry those.
            core = turned.refit(join_margins(_needed(turned)))
    core = core.looking_at(focus).described(chosen=True)
    return _spared(core, _needed(core), is_settled, is_placed)


def with_spare_knots(fit: Fit) -> Fit:
    """The same model on its own knots and some more, as the start of a reduction."""
    return _spared(fit._core, fit.margins, is_settled=True)


def _spared(core: FitCore, needed: Margins, is_settled: bool, is_placed: bool = False) -> Fit:
    rows = core.require_model().rows
    spare = max(_SPARE_KNOTS, len(needed[0].knot_values) // 4) if len(needed) == 1 else 2
    room = min((len(rows) - len(core.formula.labels)) / _ROWS_PER_COEFFICIENT, _decidable(core))
    for count in range(spare, -1, -1):
        margins = [_with_more(*pair, count) for pair in zip(needed, rows.ordered, strict=True)]
        if count and core.formula.spline(tuple(margins)).size > room:
            continue
        if is_placed:
            margins = [
                margin.with_knots(core.quantile_knots(place, len(margin.knot_values)))
                for place, margin in enumerate(margins)
            ]
        with suppress(ConvergenceError):  # Sparse counts and yes/no data may separate.
            return (
                Fit(core.refit(join_margins(margins)))
                if is_settled
                else carried(Fit(core), margins, is_start=True)
            )
    return Fit(core)


def carried(like: Fit, margins: Sequence[BSplineBasis], is_start: bool = False) -> Fit:
    """The model on these margins, with a penalty only if it would be wild or separate without.

    The start of a measured curve's reduction also gets one if that mends the path's suggestion.
    """
    core = like._core
    fits = _ever_stiffer(core, join_margins(margins))
    best = next(fits)
    # With no row to spare there is no band to leave.
    if is_start and core.family.is_squares and len(margins) == 1 and best.estimate.df:
        faults, least = _judged(best)
        while faults and (fit := next(fits, None)):
            faults, loss = _judged(fit)
            if loss >= least:
                break
            best, least = fit, loss
    return Fit(best)


def _ever_stiffer(core: FitCore, basis: BSplineBasis | TensorBasis) -> Iterator[FitCore]:
    """Those that the rows can carry, of the fits with no penalty, with REML's and with more."""
    with suppress(ConvergenceError):
        if _is_steady(plain := core.described(penalty=None).refit(basis)):
            yield plain
    fit, yardstick = core.described(penalty="reml").refit(basis), Yardstick.of(core.smooth)
    # REML asks only about the rows, and may let a curve run wild in a wide gap between them.
    for _ in range(_MOST_STIFFENINGS):
        if fit.estimate.null_space.size:
            break
        if math.isfinite(yardstick.distance(fit)):
            yield fit
        stiffer = tuple(10 * each for each in fit.estimate.multipliers)
        fit = fit.described(penalty=stiffer).refit(basis)
    yield fit


def _judged(start: FitCore) -> tuple[bool, tuple[float, float]]:
    """Whether the suggestion leaves the data or the band; and how badly, the first being worse."""
    path, smooth = reduce_knots(Fit(start)), start.smooth
    fit, yardstick = path[path.choose()]._core, Yardstick.of(smooth)
    own = yardstick.curve(fit) + fit.typical_shift
    seen = np.append(
        partial_residuals(Fit(fit), _some_rows(start)),
        yardstick.values + smooth.typical_shift,
    )
    beyond = np.abs(own - own.clip(seen.min(), seen.max())).max() / (np.ptp(seen) or 1.0)
    overshoot, strays = max(beyond - _OVERSHOOT, 0), straying([fit], smooth)[0]
    return bool(overshoot or strays), (overshoot, strays + yardstick.distance(fit))


def _is_steady(fit: FitCore) -> bool:
    """Whether the rows hold the curve in place all over their range."""
    design = tensor_design(fit.term.factors, spread_points(fit))
    loadings = design @ fit.estimate.root[: fit.term.size] * fit.estimate.scale
    errors = np.linalg.norm(loadings - np.median(loadings, axis=0), axis=1)
    limit = fit.family.unit(fit.require_model().rows)
    # With no row to spare there are no errors to judge by, and none for a penalty to go by.
    return not (fit.estimate.null_space.size or errors.max() > limit)


def _some_rows(core: FitCore) -> Rows:
    rows = core.require_model().rows
    return rows.take(spread_rows(len(rows), _MOST_ROWS))


def _decidable(core: FitCore) -> int:
    """The most coefficients that the rows could decide for the spline. Repeats decide none."""
    rows = _some_rows(core)
    return len(np.unique(np.hstack([rows.x, rows.covariates]), axis=0)) - len(core.formula.labels)


def _needed(core: FitCore) -> Margins:
    """The margins with the fewest knots that follow the smooth as closely as it is known."""
    rows, most = _some_rows(core), _decidable(core)
    yardstick = Yardstick(core.smooth, core.formula.points(rows.x, rows.covariates))
    margins = [
        _candidates(margin, x, core.smooth, yardstick.edf, most)
        for margin, x in zip(core.basis.margins, rows.ordered, strict=True)
    ]
    path = reduce_knots(_stand_in(core, rows, yardstick, margins), criterion="rss")
    best = path.fits[best_value(np.array([fit.rss for fit in path]))]
    n_values = len(_inside(rows.distinct[0], margins[0]))
    is_one_curve = len(core.term.factors) == 1
    if is_one_curve and 0 < len(best.knots) <= min(_MOST_OPTIMISED, n_values // 3 - 1):
        best = optimize_knots(best, min_samples=2, effort=0.05)
    pairs = zip(best.margins, core.require_model().rows.ordered, strict=True)
    return tuple(_tidied(margin, x, margin.knot_values) for margin, x in pairs)


def _stand_in(
    core: FitCore, rows: Rows, yardstick: Yardstick, margins: Sequence[BSplineBasis]
) -> Fit:
    """Least squares on the smooth's own values, whose RSS is the distance from the smooth."""
    by = core.formula.by
    formula = Formula(tuple(each for each in core.formula.covariates if each.name == by), by)
    levels = rows.covariates[:, core.formula.places[by] if by else slice(0)]
    model = Model(
        Rows(rows.x, yardstick.values, levels, yardstick.weights), FAMILIES["gaussian"], formula
    )
    plain: dict[str, Any] = {
        "n_groups": 0,
        "n_clusters": 0,
        "n_events": 0,
        "has_offset": False,
        "slopes": False,
    }
    plain |= {"correlation": None, "sampled": False, "home": (), "quantiles": (), "left_out": ()}
    about = core.described(
        family="gaussian", formula=formula, n_rows=len(rows), fitter=None, penalty=None, **plain
    )
    return Fit(replace(about, model=model).refit(join_margins(margins)))


def _candidates(
    margin: BSplineBasis, x: Floats, smooth: FitCore, edf: float, most: int
) -> BSplineBasis:
    """More knots than the smooth can need, closer where it has more of its own."""
    levels, n_margins = len(smooth.term.levels) or 1, len(smooth.basis.margins)
    # The lower the degree, the more pieces it takes to follow a curve.
    wanted = (2.5 * 4 / (min(margin.degree, 3) + 1) * edf / levels + 10) ** (1 / n_margins)
    if n_margins > 1:
        wanted = (
            min(wanted + 1, (_MOST_COEFFICIENTS / levels) ** (1 / n_margins)) - margin.degree - 1
        )
    elif edf > _TOO_DETAILED:
        wanted = _FOR_OUTLINE
    values = _inside(distinct_values(x), margin)
    count = int(min(wanted, _MOST_CANDIDATES, 2 * _MOST_COEFFICIENTS / levels))
    count = min(
        count, int(min(len(values), (max(most, 0) / levels) ** (1 / n_margins))) - margin.degree - 1
    )
    if count <= margin.min_knots:
        return margin
    shares = np.searchsorted(x, values) / len(x) + np.linspace(0, 0.3, len(values))
    if smooth.density is not None:
        places, chances, _ = smooth.density
        shares += (
            2 * np.interp(values, places, chances.cumsum() - chances / 2) / (chances.sum() + 1)
        )
    spots = np.interp(np.linspace(shares[0], shares[-1], count + 2), shares, np.arange(len(values)))
    # Between two values at degree 0 and on one otherwise, never twice in one place.
    picks = np.unique(np.round(spots[1:-1]).astype(int).clip(1, len(values) - 2))
    knots = values[picks] if margin.degree else (values[picks - 1] + values[picks]) / 2
    knots = margin.axis.on_whole_days(knots, x, margin.degree)
    return margin.with_knots(knots) if len(knots) >= margin.min_knots else margin


def _with_more(margin: BSplineBasis, x: Floats, count: int) -> BSplineBasis:
    """The margin with up to so many more knots, each halving the interval with most rows."""
    values, knots = _inside(distinct_values(x), margin), margin.knot_values
    fences = np.append(values, np.inf)
    for _ in range(min(count, (len(values) - margin.n_basis) // 2)):
        edges = np.r_[0, np.searchsorted(values, knots), len(values)]
        ranks = np.searchsorted(x, fences[edges])
        fullest = int(np.argmax(np.diff(ranks) * (np.diff(edges) >= 4)))
        if edges[fullest + 1] - edges[fullest] < 4:
            break
        middle = np.searchsorted(values, x[(ranks[fullest] + ranks[fullest + 1]) // 2])
        middle = np.clip(middle, edges[fullest] + 2, edges[fullest + 1] - 2)
        knot = values[middle] if margin.degree else values[middle - 1 : middle + 1].mean()
        knots = np.insert(knots, fullest, knot)
    # Only the new knots may move.
    tidy = _tidied(margin, x, knots).knot_values
    return margin.with_knots(np.where(np.isin(knots, margin.knot_values), knots, tidy))


def _tidied(margin: BSplineBasis, x: Floats, knots: Floats) -> BSplineBasis:
    """The margin on round numbers or whole days near these knots, for people to read and copy."""
    if not margin.axis.is_time:
        knots = _rounded(knots, x, margin)
    return margin.with_knots(margin.axis.on_whole_days(knots, x, margin.degree))


def _rounded(knots: Floats, values: Floats, margin: BSplineBasis) -> Floats:
    """The knots with no more digits than matter."""
    widths = np.diff(np.r_[margin.bounds[0], knots, margin.bounds[1]])
    leeway = _LEEWAY * np.minimum(widths[1:], widths[:-1])
    if not margin.degree:  # A step must leave every row on its side.
        after = np.searchsorted(values, knots).clip(1, len(values) - 1)
        leeway = np.minimum(knots - values[after - 1], values[after] - knots) / 2
    return np.array(
        [
            margin.axis.rounded(knot, 2 * room) if room > 0 else knot
            for knot, room in zip(knots.tolist(), leeway.tolist(), strict=True)
        ]
    )


def _inside(values: Floats, margin: BSplineBasis) -> Floats:
    """The sorted values in the domain, which natural ends may leave some out of."""
    low, high = margin.bounds
    return values[np.searchsorted(values, low) : np.searchsorted(values, high, side="right")]

"""What the regression explorer shows first."""

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.knots.opening import has_knots, opening_start, placed_by, start_for
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.regression import fitting
from splinewidgets.engine.regression.gaps import GapWarning
from splinewidgets.engine.regression.options import read_smooths
from splinewidgets.engine.regression.result import Fit, Smooth
from splinewidgets.engine.regression.selection import read_x_scale
from splinewidgets.widgets.explorers.regression.models.terms import names_in, opened_on, turned_to
from splinewidgets.widgets.explorers.regression.options import revised
from splinewidgets.widgets.explorers.regression.parameters import (
    Parameters,
    first_parameters,
)

_FIT_KEYWORDS = [name for name in inspect.signature(fitting.fit).parameters if name != "chosen"]


class Opening(NamedTuple):
    """The model that the path starts from, the path if one was given, and the first parameters."""

    fit: Fit
    path: ReductionPath | None
    parameters: Parameters


def read_opening(x: Any, y: Any, options: Mapping[str, Any]) -> Opening:
    """What the arguments of `sw.explore` ask for."""
    options = dict(options)
    term, path = options.pop("term", None), x if isinstance(x, ReductionPath) else None
    turned = None
    if isinstance(x, Fit | ReductionPath):
        if y is not None:
            raise TypeError(f"A {type(x).__name__} already has its y")
        fit, is_placed = x[-1] if isinstance(x, ReductionPath) else x, not isinstance(x, Smooth)
        scales = read_x_scale(options.pop("x_scale", list(fit.x_scale)), len(fit.x_scale))
        if scales != fit.x_scale:
            fit, path = fit.refit(x_scale=list(scales)), None
        if term is not None and term not in fit.terms[0]:
            if path:  # It waits as it is.
                turned = turned_to(first_parameters(fit, path.pruning), fit, term, ())
            fit, path = fit.term(term), None
        fit = fit.refit(chosen=True) if is_placed else start_for(fit, unplaced_terms(x, options))
    else:
        of_fit = {name: options.pop(name) for name in _FIT_KEYWORDS if name in options}
        fit, is_placed = _first_fit(x, y, None if term in names_in(x) else term, of_fit)
    scale = options.get("scale", None if options.get("versus") is None else "ratio")
    parameters = first_parameters(fit, path.pruning if path else None, scale)
    if turned:
        parameters = replace(parameters, waiting=turned.waiting, criterion=turned.criterion)
    parameters = revised(parameters, fit, options)
    if isinstance(x, Smooth) and "show" not in options:
        parameters = replace(parameters, show=(*parameters.show, "smooth"))
    if not is_placed and not {"start", "placement"} & options.keys():
        # These knots follow the smooth, and so are no start for the published method.
        parameters = replace(parameters, grid=((),) * len(fit.margins))
    is_suggested = isinstance(x, ReductionPath) or not is_placed
    if is_suggested and not {"knots", "step"} & options.keys():
        parameters = replace(parameters, knots=None)
    return Opening(fit, path, parameters)


def unplaced_terms(x: Any, options: Mapping[str, Any]) -> list[str]:
    """The terms of which the arguments of `sw.explore` do not say where the knots go."""
    if isinstance(x, Fit | ReductionPath):
        return [names[0] for names in x.terms] if isinstance(x, Smooth) else []
    if (term := options.get("term")) is not None and term not in names_in(x):
        options = opened_on(term, x, options)
    given = dict.fromkeys(names_in(x)[:1], options) | read_smooths(options.get("smooths"))
    return [str(name) for name, own in given.items() if not has_knots(own)]


def _first_fit(x: Any, y: Any, term: Any, options: Mapping[str, Any]) -> tuple[Fit, bool]:
    """The fit that `options` describe, and whether they say where the knots of `term` go."""
    options = options if term is None else opened_on(term, x, options)
    if not has_knots(options if term is None else options["smooths"][term]):
        return opening_start(x, y, term, **options), False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GapWarning)  # The explorer itself shows it.
        fit = fitting.fit(x, y, chosen=True, **options)
    if term is None:
        return fit, True
    placement = options["smooths"][term].get("placement", "rows")
    return placed_by(fit.term(term), placement), True


def described(fit: Fit) -> dict[str, str]:
    """The options of `sw.fit` that an explorer cannot change, in words."""
    fit = fit.term()  # They are the same whichever term is tuned.
    about, rows = fit.description, fit.rows
    smooths = [each.axis.name for each in about.formula.smooths]
    tuned = [fit.margins[0].axis.name] * bool(smooths)  # Any smooth may take the place of x.
    # Natural ends are tuned on screen, and start from free ones over the rows.
    is_open = [bool(smooths) or margin.ends.straight for margin in fit.margins]
    boundaries = [
        "free" if free else m.boundary for m, free in zip(fit.margins, is_open, strict=True)
    ]
    domains = [
        "the range of x" if free or not (m.periodic or m.bounds != observed) else m.domain_text
        for m, observed, free in zip(fit.margins, about.ranges, is_open, strict=True)
    ]
    parts: dict[str, object] = {"weights": rows.weights, "offset": rows.offset}
    parts |= {"groups": rows.groups, "cluster": rows.clusters}
    ranges = [
        axis.stretch(*(axis.rounded(end, (high - low) / 10 or 1) for end in (low, high)))
        for axis, (low, high) in map(_as_given, fit.spline.axes, about.ranges)
    ]
    return {
        "x": ", ".join(sorted(tuned + smooths) if smooths else (m.axis.name for m in fit.margins)),
        **({} if smooths else {"rows": ", ".join(ranges)}),
        "boundary": ", ".join(boundaries),
        "domain": ", ".join(domains),
        "covariates": ", ".join(sorted([*tuned, *(each.name for each in about.covariates)]))
        or "none",
        **{name: "none" if part is None else "given" for name, part in parts.items()},
        "by": fit.by or "none",
        "smooths": ", ".join(sorted([*tuned, *smooths])) or "none",
        "slopes": str(about.slopes),
        "fitter": "given" if about.fitter else "none",
    }


def _as_given(axis: Axis, ends: tuple[float, float]) -> tuple[Axis, tuple[float, float]]:
    return (Axis(axis.name), axis.domain(ends)) if axis.kind == "log" else (axis, ends)

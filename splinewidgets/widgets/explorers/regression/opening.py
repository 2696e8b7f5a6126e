"""What the regression explorer shows first."""

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.knots.opening import has_knots, opening_start, start_for
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.reduction.pruning import Pruning, read_pruning
from splinewidgets.engine.regression import fitting
from splinewidgets.engine.regression.gaps import GapWarning
from splinewidgets.engine.regression.result import Fit, Smooth
from splinewidgets.engine.regression.selection import read_x_scale
from splinewidgets.views.regression.models.reading import read_scale
from splinewidgets.views.regression.pictures import usual_parts
from splinewidgets.views.regression.reduction import metrics
from splinewidgets.widgets.explorers.regression.models.terms import opened_on
from splinewidgets.widgets.explorers.regression.options import revised
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    layers,
    middles,
)

_FIT_KEYWORDS = [name for name in inspect.signature(fitting.fit).parameters if name != "chosen"]

_MOST_DOTS = 1000


class Opening(NamedTuple):
    """The model that the path starts from, the path if one was given, and the first parameters."""

    fit: Fit
    path: ReductionPath | None
    parameters: Parameters


def read_opening(x: Any, y: Any, options: Mapping[str, Any]) -> Opening:
    """What the arguments of `sw.explore` ask for."""
    options = dict(options)
    term, path = options.pop("term", None), x if isinstance(x, ReductionPath) else None
    if isinstance(x, Fit | ReductionPath):
        if y is not None:
            raise TypeError(f"A {type(x).__name__} already has its y")
        fit, is_placed = x[-1] if isinstance(x, ReductionPath) else x, not isinstance(x, Smooth)
        fit._core.require_model()
        fit = Fit(fit._core.described(chosen=True))
        core = fit._core
        scales = read_x_scale(options.pop("x_scale", list(core.x_scale)), len(core.x_scale))
        if scales != core.x_scale:
            fit, path = Fit((core := core.on_scale(scales)).refit(core.basis)), None
        if term is not None and term != fit.margins[0].axis.name:
            fit, path = fit.term(term), None
        fit = fit if is_placed else start_for(fit)
    else:
        of_fit = {name: options.pop(name) for name in _FIT_KEYWORDS if name in options}
        fit, is_placed = _first_fit(
            x, y, None if isinstance(x, str) and term == x else term, of_fit
        )
    pruning = path.pruning if path else read_pruning(fit, None, (), 20, "influence")
    parameters = _first_parameters(fit, pruning, options)
    if isinstance(x, Smooth) and "show" not in options:
        parameters = replace(parameters, show=(*parameters.show, "smooth"))
    if not is_placed and not {"start", "placement"} & options.keys():
        # These knots follow the smooth, and so are no start for the published method.
        parameters = replace(parameters, grid=((),) * len(fit.margins))
    is_suggested = isinstance(x, ReductionPath) or not is_placed
    if is_suggested and not {"knots", "step"} & options.keys():
        parameters = replace(parameters, knots=None)
    return Opening(fit, path, parameters)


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
    return Fit(fit.term(term)._core.described(placement=placement)), True


def _first_parameters(fit: Fit, pruning: Pruning, options: Mapping[str, Any]) -> Parameters:
    """A path from `fit`, showing its start, with `update`'s keywords applied."""
    layout = Layout.of(fit)
    degree, knots = layout.degree, layout.knots
    has_reference = options.get("versus") is not None
    scale = read_scale(fit, options.get("scale", "ratio" if has_reference else None))
    hides_surface = len(degree) > 1 and fit.n_rows > _MOST_DOTS
    shown = set(usual_parts(fit, scale)) - ({"data"} if hides_surface else set())
    if fit.shape or (scale != "ratio" and fit.by is None and len(fit.quantiles) < 2):
        shown.add("polygon")  # A figure leaves it out, but here it shows what the knots do.
    parameters = Parameters(
        **layout._asdict(),
        step=None,
        keep=pruning.keep,
        start=knots,
        start_keep=pruning.keep,
        grid=knots,
        placement=fit._core.description.placement,
        margins=pruning.margins,
        probes=pruning.probes,
        criterion=pruning.criterion,
        metric=next(iter(metrics(fit))),
        show=tuple(name for name in layers(fit) if name in shown),
        scale=scale,
        axes=(0, 1)[: len(degree)],
        at=middles(fit),
    )
    return revised(parameters, fit, options)


def described(fit: Fit) -> dict[str, str]:
    """The options of `sw.fit` that an explorer cannot change, in words."""
    about, rows = fit._core.description, fit._core.require_model().rows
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
        "by": fit._core.at_home.formula.by or "none",
        "smooths": ", ".join(sorted([*tuned, *smooths])) or "none",
        "slopes": str(about.slopes),
        "fitter": "given" if about.fitter else "none",
    }


def _as_given(axis: Axis, ends: tuple[float, float]) -> tuple[Axis, tuple[float, float]]:
    return (Axis(axis.name), axis.domain(ends)) if axis.kind == "log" else (axis, ends)

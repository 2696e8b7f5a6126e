"""The keywords of `RegressionExplorer.update`, read in the user's units."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.limits import MAX_DEGREE
from splinewidgets.engine.inputs.points import lists_per_margin, margin_index, per_margin
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots, as_knots
from splinewidgets.engine.knots.reduction.pruning import protected_knots, read_pruning
from splinewidgets.engine.regression.options import read_penalty
from splinewidgets.engine.regression.placement import PLACEMENTS
from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.core.settings import in_units, per_margin_option
from splinewidgets.widgets.explorers.regression.edits import (
    at_step,
    by_hand,
    placed,
    placing,
    protecting,
    restarted,
    started,
    suggesting,
)
from splinewidgets.widgets.explorers.regression.models import keywords as of_models
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    path_start,
    refitted,
)

_PLAIN = ("criterion", "metric", "rule", "scale", "view")
_VIEW = ("show", "axes", "at")
_MODEL = ("degree", "penalty", "placement", "n_knots", "start", "knots", "keep", "step")
KEYWORDS = (
    *_MODEL,
    *of_models.OF_FORM,
    "margins",
    "probes",
    *_PLAIN,
    *_VIEW,
    *of_models.OF_READING,
)


def revised(parameters: Parameters, fit: Fit, changes: Mapping[str, Any]) -> Parameters:
    """The parameters after `changes`, where `fit` is the model on screen."""
    if unknown := [name for name in changes if name not in KEYWORDS]:
        raise TypeError(
            f"The regression explorer has no setting {unknown[0]!r}; it has {', '.join(KEYWORDS)}"
        )
    if "knots" in changes and "step" in changes:
        raise ValueError("Give knots or a step of the path, not both")
    if "rule" in changes:
        parameters = suggesting(parameters, fit, changes["rule"])
    plain = {name: changes[name] for name in _PLAIN if name in changes}
    parameters = replace(parameters, **plain, **_view(parameters, fit, changes))
    if "margins" in changes or "probes" in changes:
        pruning = read_pruning(
            fit, changes.get("margins"), (), changes.get("probes", 1), "influence"
        )
        read = {name: getattr(pruning, name) for name in ("margins", "probes") if name in changes}
        parameters = replace(by_hand(parameters, knotted(fit).knots), **read)
    return _model(of_models.reread(parameters, fit, changes), fit, changes)


def as_keywords(parameters: Parameters, fit: Fit, options: Mapping[str, Any]) -> dict[str, Any]:
    """The way back from `revised`. `options` are the parameters with knots in users' units."""
    counts = dict(enumerate(map(len, parameters.start)))
    held = zip(fit.margins, parameters.at, strict=True)
    given = of_models.as_keywords(parameters, fit) | {
        "degree": per_margin_option(parameters.degree),
        "keep": in_units(fit, parameters.keep),
        "at": per_margin_option([margin.axis.to_user(number) for margin, number in held]),
    }
    if isinstance(parameters.penalty, tuple):
        given["penalty"] = per_margin_option(parameters.penalty)
    if not isinstance(parameters.probes, int):
        given["probes"] = in_units(fit, parameters.probes)
    with suppress(ValueError):  # There may be more knots than quantiles to put them at.
        if restarted(parameters, fit, counts).start == parameters.start:
            given["start"] = per_margin_option(list(counts.values()))
    names = [name for name in (*KEYWORDS, "pins") if name in options and name != "step"]
    return {name: given.get(name, options[name]) for name in names}


def _model(parameters: Parameters, fit: Fit, changes: Mapping[str, Any]) -> Parameters:
    knots = knotted(fit).knots
    if "degree" in changes:
        given = _by_margin(fit, changes, "degree", per_margin)
        degrees = [given.get(place, old) for place, old in enumerate(parameters.degree)]
        degree = tuple(whole_number(each, "degree", most=MAX_DEGREE) for each in degrees)
        parameters = replace(by_hand(parameters, knots), degree=degree)
    if "penalty" in changes:
        penalty = read_penalty(changes["penalty"], len(knots) + len(fit._core.formula.smooths))
        parameters = replace(by_hand(parameters, knots), penalty=penalty)
    before, parameters = parameters, of_models.reformed(parameters, fit, changes)
    if parameters.domain != before.domain and changes.keys() & {"n_knots", "start", "placement"}:
        # New knots are placed between the new ends.
        inside = path_start(replace(parameters, start=knots))
        fit = refitted(fit, Layout.under(parameters, inside))
    if "placement" in changes:
        placement = one_of(changes["placement"], "placement", PLACEMENTS)
        if "n_knots" in changes or "start" in changes:
            parameters = replace(parameters, placement=placement)
        else:
            parameters = placing(by_hand(parameters, knots), fit, placement)
    if "n_knots" in changes:
        counts = _by_margin(fit, changes, "n_knots", per_margin)
        parameters = restarted(parameters, fit, counts)
        knots = parameters.knots or knots
    if "start" in changes:
        start = _start(fit, parameters, changes)
        parameters = started(by_hand(parameters, knots), start)
    if "knots" in changes:
        knots = _knots(fit, knots, _by_margin(fit, changes, "knots", lists_per_margin))
        parameters = by_hand(parameters, knots)
    if "keep" in changes:
        margins = [margin.with_knots(each) for margin, each in zip(fit.margins, knots, strict=True)]
        parameters = protecting(parameters, knots, protected_knots(margins, changes["keep"]))
    return at_step(parameters, changes["step"]) if "step" in changes else parameters


def _knots(fit: Fit, old: Knots, given: Mapping[int, Any]) -> Knots:
    new = {
        place: fit.margins[place].axis.to_numbers(each, "knots") for place, each in given.items()
    }
    if any(numbers.ndim > 1 for numbers in new.values()):
        raise ValueError("knots must be one list of values for each margin")
    return as_knots(new.get(place, each) for place, each in enumerate(old))


def _start(fit: Fit, parameters: Parameters, changes: Mapping[str, Any]) -> Knots:
    """The keyword `start`: knots, or in place of a margin's list the count that `n_knots` takes."""
    value, old = changes["start"], parameters.start
    is_flat = isinstance(value, list | tuple) and all(isinstance(each, Integral) for each in value)
    has_counts = isinstance(value, Integral) or (is_flat and len(value) == len(old) > 1)
    given = _by_margin(fit, changes, "start", per_margin if has_counts else lists_per_margin)
    counted = (
        placed(fit, place, given.pop(place), parameters.placement)
        if isinstance(given.get(place), Integral)
        else each
        for place, each in enumerate(old)
    )
    return _knots(fit, tuple(counted), given)


def _view(parameters: Parameters, fit: Fit, changes: Mapping[str, Any]) -> dict[str, Any]:
    view: dict[str, Any] = {}
    if "show" in changes:
        view["show"] = _names(changes["show"])
    if "axes" in changes:
        view["axes"] = tuple(
            margin_index(name, fit.spline.axes) for name in _names(changes["axes"])
        )
    if "at" in changes:
        given = _by_margin(fit, changes, "at", per_margin)
        view["at"] = tuple(
            float(margin.axis.to_numbers([given[place]], "at").item()) if place in given else old
            for place, (margin, old) in enumerate(zip(fit.margins, parameters.at, strict=True))
        )
    return view


def _names(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | int) else tuple(value)


def _by_margin(
    fit: Fit, changes: Mapping[str, Any], name: str, spread: Callable[[Any, int, str], list[Any]]
) -> dict[int, Any]:
    """A keyword's value for each margin that it sets. A dict names some; all else sets all."""
    value = changes[name]
    if isinstance(value, Mapping):
        return {margin_index(margin, fit.spline.axes): each for margin, each in value.items()}
    return dict(enumerate(spread(value, len(fit.margins), name)))

"""The options of `RegressionExplorer.update`: how each is read and written, and what it changes."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, NamedTuple

from splinewidgets.engine.inputs.arguments import one_of, read_flag, whole_number
from splinewidgets.engine.inputs.limits import MAX_DEGREE
from splinewidgets.engine.inputs.points import lists_per_margin, margin_index, per_margin
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots, as_knots
from splinewidgets.engine.knots.reduction.pruning import protected_knots, read_pruning
from splinewidgets.engine.regression.options import changed_family, read_correlation, read_penalty
from splinewidgets.engine.regression.partial import adjustable
from splinewidgets.engine.regression.placement import PLACEMENTS
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.selection import read_left_out
from splinewidgets.engine.regression.terms.shapes import read_shapes
from splinewidgets.views.regression.models import reading
from splinewidgets.widgets.explorers.core.settings import in_units, per_margin_option
from splinewidgets.widgets.explorers.regression import edits
from splinewidgets.widgets.explorers.regression.edits import by_hand
from splinewidgets.widgets.explorers.regression.models import ends, terms
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    on_its_scale,
    path_start,
    refitted,
)


class Edit(NamedTuple):
    """An option's `value`, among all the `changes` of one call. `fit` is the model on screen."""

    old: Parameters
    fit: Fit
    value: Any
    changes: Mapping[str, Any]

    @property
    def knots(self) -> Knots:
        """Those on screen, or those that this call has put there so far."""
        return self.old.knots or knotted(self.fit).knots

    @property
    def held(self) -> Parameters:
        """The parameters with those knots held, so that a change in the path leaves them."""
        return by_hand(self.old, self.knots)

    @property
    def within_ends(self) -> Fit:
        """The fit between the ends that this call has set, where new knots are placed."""
        if self.old.domain == Layout.of(self.fit).domain:
            return self.fit
        inside = path_start(replace(self.old, start=self.knots))
        return refitted(self.fit, Layout.under(self.old, inside))

    def by_margin(self, name: str, spread: Callable[..., list[Any]] = per_margin) -> dict[int, Any]:
        """The value for each margin that it sets. A dict names some; all else sets all."""
        if isinstance(self.value, Mapping):
            return {margin_index(key, self.fit.spline.axes): v for key, v in self.value.items()}
        return dict(enumerate(spread(self.value, len(self.fit.margins), name)))


class Option(NamedTuple):
    """`read` gives the parameter of the same name, or all the parameters. By default it is as is.

    A "model" option is part of a pin, a "search" option may change the path, and a "view" option
    only redraws. `write` gives it back in the user's form, if that is not the parameter's.
    """

    changes: Literal["model", "search", "view"]
    read: Callable[[Edit], Any] = lambda edit: edit.value
    write: Callable[[Parameters, Fit], Any] | None = None


def _degree(edit: Edit) -> tuple[int, ...]:
    given = dict(enumerate(edit.old.degree)) | edit.by_margin("degree")
    return tuple(whole_number(each, "degree", most=MAX_DEGREE) for each in given.values())


def _placement(edit: Edit) -> Any:
    placement = one_of(edit.value, "placement", PLACEMENTS)
    if edit.changes.keys() & {"n_knots", "start"}:
        return placement
    return edits.placing(edit.held, edit.within_ends, placement)


def _n_knots(edit: Edit) -> Parameters:
    counts = edit.by_margin("n_knots")
    if "domain" not in edit.changes:
        edit = edit._replace(old=ends.at_percentiles(edit.old, edit.fit, counts))
    return edits.restarted(edit.old, edit.within_ends, counts)


def _start(edit: Edit) -> Parameters:
    """Knots, or in place of a margin's list the count that `n_knots` takes."""
    value, old, fit = edit.value, edit.old.start, edit.within_ends
    is_flat = isinstance(value, list | tuple) and all(isinstance(each, Integral) for each in value)
    has_counts = isinstance(value, Integral) or (is_flat and len(value) == len(old) > 1)
    given = edit.by_margin("start", per_margin if has_counts else lists_per_margin)
    counted = (
        edits.placed(fit, place, given.pop(place), edit.old.placement)
        if isinstance(given.get(place), Integral)
        else each
        for place, each in enumerate(old)
    )
    return edits.started(edit.held, _numbers(fit, tuple(counted), given))


def _start_option(parameters: Parameters, fit: Fit) -> Any:
    counts = dict(enumerate(map(len, parameters.start)))
    with suppress(ValueError):  # There may be more knots than quantiles to put them at.
        if edits.restarted(parameters, fit, counts).start == parameters.start:
            return per_margin_option(list(counts.values()))
    return in_units(fit, parameters.start)


def _knots(edit: Edit) -> Parameters:
    given = edit.by_margin("knots", lists_per_margin)
    return by_hand(edit.old, _numbers(edit.fit, edit.knots, given))


def _numbers(fit: Fit, old: Knots, given: Mapping[int, Any]) -> Knots:
    new = {at: fit.margins[at].axis.to_numbers(each, "knots") for at, each in given.items()}
    if any(numbers.ndim > 1 for numbers in new.values()):
        raise ValueError("knots must be one list of values for each margin")
    return as_knots(new.get(place, each) for place, each in enumerate(old))


def _keep(edit: Edit) -> Parameters:
    pairs = zip(edit.within_ends.margins, edit.knots, strict=True)
    margins = [margin.with_knots(each) for margin, each in pairs]
    return edits.protecting(edit.old, edit.knots, protected_knots(margins, edit.value))


def _family(edit: Edit) -> Parameters:
    """Reads `family` and `quantile` together."""
    old, changes = edit.held, edit.changes
    family, levels = changed_family(old.family, old.quantile, changes)
    if family != old.family and isinstance(old.penalty, tuple) and "penalty" not in changes:
        old = replace(old, penalty="reml")  # A multiplier is in the units of one family's deviance.
    return on_its_scale(replace(old, family=family, quantile=levels))


def _at(edit: Edit) -> tuple[float, ...]:
    given = () if edit.value is None else edit.by_margin("at").items()
    new = {at: edit.fit.margins[at].axis.to_numbers([each], "at").item() for at, each in given}
    return tuple(new.get(place, old) for place, old in enumerate(edit.old.at))


def _versus(edit: Edit) -> Parameters | None:
    if edit.value is None:
        return None
    scale = edit.changes.get("scale", "ratio")  # It is checked against the model that results.
    return replace(edit.old, scale=scale, versus=reading.read_versus(edit.fit, edit.value))


def _held_option(parameters: Parameters, fit: Fit) -> dict[str, Any]:
    return {
        name: each.levels[int(value)] if each.levels else each.axis.to_user(value)
        for name, value in parameters.held
        if (each := adjustable(fit).get(name))
    }


def _names(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | int) else tuple(value)


#: In the order in which they are read, and written.
OPTIONS = {
    "degree": Option("model", _degree, lambda p, _: per_margin_option(p.degree)),
    "penalty": Option(
        "model",
        lambda e: read_penalty(e.value, len(e.fit.margins) + len(e.fit.smooths)),
        lambda p, _: per_margin_option(p.penalty) if isinstance(p.penalty, tuple) else p.penalty,
    ),
    "boundary": Option(
        "model",
        lambda e: ends.with_boundaries(e.old, e.fit, e.value),
        lambda p, _: per_margin_option(p.boundary),
    ),
    "domain": Option("model", lambda e: ends.with_domains(e.held, e.fit, e.value), ends.as_domains),
    "shape": Option(
        "model",
        lambda e: read_shapes(e.value, e.fit.margins),
        lambda p, _: per_margin_option(p.shape) if p.shape else None,
    ),
    "correlation": Option("model", lambda e: read_correlation(e.value)),
    "family": Option("model", _family),
    "quantile": Option(
        "model", _family, lambda p, _: per_margin_option(p.quantile) if p.quantile else None
    ),
    "left_out": Option(
        "model",
        lambda e: read_left_out(e.value, e.fit.all_rows, e.fit.index),
        lambda p, _: list(p.left_out),
    ),
    # The explorer has turned to these two already.
    "x_scale": Option("model", lambda e: e.old, lambda p, _: per_margin_option(p.x_scale)),
    "term": Option("model", lambda e: e.old),
    "smooths": Option(
        "model", lambda e: terms.with_smooths(e.old, e.fit, e.value), terms.as_smooths
    ),
    "margins": Option(
        "search",
        lambda e: replace(e.held, margins=read_pruning(e.fit, e.value, (), 1, "influence").margins),
    ),
    "probes": Option(
        "search",
        lambda e: replace(
            e.held, probes=read_pruning(e.fit, None, (), e.value, "influence").probes
        ),
        lambda p, fit: p.probes if isinstance(p.probes, int) else in_units(fit, p.probes),
    ),
    "placement": Option("search", _placement),
    "n_knots": Option("search", _n_knots),
    "start": Option("search", _start, _start_option),
    "knots": Option("model", _knots, lambda p, fit: p.knots and in_units(fit, p.knots)),
    "keep": Option("model", _keep, lambda p, fit: in_units(fit, p.keep)),
    "step": Option("search", lambda e: edits.at_step(e.old, e.value)),
    "criterion": Option("search"),
    "rule": Option("search", lambda e: edits.suggesting(e.old, e.fit, e.value)),
    "metric": Option("search"),
    "chosen": Option("search", lambda e: read_flag(e.value, "chosen")),
    "scale": Option("view"),
    "view": Option("view"),
    "show": Option("view", lambda e: _names(e.value)),
    "axes": Option(
        "view", lambda e: tuple(margin_index(n, e.fit.spline.axes) for n in _names(e.value))
    ),
    "at": Option(
        "view",
        _at,
        lambda p, fit: (  # A curve has no other margin to hold.
            [m.axis.to_user(at) for m, at in zip(fit.margins, p.at, strict=True)]
            if p.at[1:]
            else None
        ),
    ),
    "versus": Option(
        "view",
        _versus,
        lambda p, fit: None if p.versus is None else fit.margins[0].axis.to_user(p.versus),
    ),
    "held": Option("view", lambda e: reading.read_held(e.fit, e.value), _held_option),
    "contrast": Option(
        "view",
        lambda e: reading.read_contrast(e.fit, e.value),
        lambda p, fit: tuple(fit.levels[place] for place in p.contrast) if fit.levels else None,
    ),
}


def changing(what: str) -> tuple[str, ...]:
    """The names of the options that change this."""
    return tuple(name for name, option in OPTIONS.items() if option.changes == what)


def revised(parameters: Parameters, fit: Fit, changes: Mapping[str, Any]) -> Parameters:
    """The parameters after `changes`, where `fit` is the model on screen."""
    if unknown := [name for name in changes if name not in OPTIONS]:
        raise TypeError(
            f"The regression explorer has no setting {unknown[0]!r}; it has {', '.join(OPTIONS)}"
        )
    if "knots" in changes and "step" in changes:
        raise ValueError("Give knots or a step of the path, not both")
    for name in filter(changes.__contains__, OPTIONS):
        edit = Edit(parameters, fit, changes[name], changes)
        found = OPTIONS[name].read(edit)
        kept = edit.held if OPTIONS[name].changes == "model" else parameters
        parameters = found if isinstance(found, Parameters) else replace(kept, **{name: found})
    return parameters


def as_keywords(
    parameters: Parameters, fit: Fit, names: Collection[str] = OPTIONS
) -> dict[str, Any]:
    """The way back from `revised`. `fit` tunes the same term as the parameters."""
    return {
        name: option.write(parameters, fit) if option.write else getattr(parameters, name)
        for name, option in OPTIONS.items()
        if name in names and name not in ("n_knots", "step")  # The knots say what these did.
    }

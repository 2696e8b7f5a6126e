"""An additive model in the explorer: one term is tuned, and the others wait as they were left."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.options import SMOOTH_OPTIONS, read_smooths, smooth_term
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError
from splinewidgets.views.regression.models.reading import adjustable
from splinewidgets.widgets.explorers.regression.edits import by_hand
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    Term,
    as_terms,
    middles,
)

#: The parameters that each term has to itself, beside those of its basis.
_OWN = ("keep", "start", "start_keep", "grid", "placement", "versus")


class Terms:
    """The fits from which refits start. Each is kept, and with it the compression of its rows."""

    def __init__(self, first: Fit) -> None:
        self._first, self._turned = first, lru_cache(maxsize=16)(self._on_rows)
        self._base = lru_cache(maxsize=16)(self._find)

    def base(self, parameters: Parameters) -> Fit:
        """A fit with these parameters' term in focus, and all that they say but for its basis."""
        model = parameters.smooths, parameters.shape, parameters.correlation
        rows = self._turned(parameters.term, parameters.x_scale, parameters.left_out)
        return self._base(rows, *model, (parameters.family, parameters.quantile))

    def _on_rows(
        self, name: str | None, x_scale: tuple[str, ...], left_out: tuple[int, ...]
    ) -> Fit:
        first = self._first._core
        core = (first if x_scale == first.x_scale else first.at_home.on_scale(x_scale)).leaving_out(
            left_out
        )
        fit = self._first if core is first else _fitted(core)
        return fit.term(name) if name else fit

    def _find(
        self,
        rows: Fit,
        smooths: tuple[Term, ...],
        shape: tuple[Any, ...],
        correlation: str | None,
        family: tuple[str, tuple[float, ...]],
    ) -> Fit:
        core, given = rows._core, {each[0]: each[1:] for each in smooths}
        if list(given) != (names := [basis.axis.name for basis in core.formula.smooths]):
            raise ValueError(f"The model's other smooths are {', '.join(names) or 'none'}")
        splines = []
        for term in core.formula.splines:
            own = [given[each] for each in term.names]
            margins = tuple(
                BSplineBasis(knots, degree=degree, domain=bounds, boundary=ends, axis=old.axis)
                for old, (degree, ends, bounds, knots, _) in zip(term.margins, own, strict=True)
            )
            shapes = tuple(each[-1] for each in own)
            splines.append(replace(term, margins=margins, shape=shapes if any(shapes) else ()))
        formula = replace(core.formula, shape=shape).with_splines(core.basis.margins, splines)
        changed = core.with_formula(formula).with_correlation(
            None if family[0] != core.description.family else correlation
        )
        changed = changed.with_family(*family).with_correlation(correlation)
        return rows if changed is core else _fitted(changed)


def _fitted(core: FitCore) -> Fit:
    """Its knots are only a start, and may be too many for other rows or another family."""
    with suppress(ConvergenceError):
        return Fit(core.refit(core.basis))
    return Fit(core.described(penalty="reml").refit(core.basis))


def turned_to(parameters: Parameters, shown: Fit, name: Any) -> Parameters:
    """The same model with another term tuned, as it was left. At first its path starts as it is."""
    if not parameters.smooths:
        raise ValueError("term is for a model with smooths=")
    fit = shown.term(
        one_of(name, "term", [each.axis.name for each in (*shown.margins, *shown.smooths)])
    )
    if fit.margins[0].axis == shown.margins[0].axis:
        return parameters
    if len(fit.margins) + len(shown.margins) > 2:
        raise ValueError(
            f"A surface and a curve need an explorer each: sw.explore(fit.term({name!r}))"
        )
    layout, waiting = Layout.of(fit), dict(parameters.waiting)
    left = by_hand(parameters, Layout.of(shown).knots)
    waiting[str(parameters.term)] = tuple(getattr(left, each) for each in _OWN)
    first = ((),), layout.knots, ((),), layout.knots, parameters.placement, None
    own = dict(zip(_OWN, waiting.pop(name, first), strict=True))
    held = tuple(pair for pair in parameters.held if pair[0] in adjustable(fit))
    turned = replace(left, **layout._asdict(), **own, at=middles(fit), held=held)
    return by_hand(replace(turned, waiting=tuple(sorted(waiting.items()))), layout.knots)


def with_smooths(parameters: Parameters, shown: Fit, smooths: Any) -> tuple[Term, ...]:
    """The keyword `smooths`: new bases for some of the terms that are not being tuned."""
    core, terms = shown._core, {each[0]: each for each in parameters.smooths}
    variables = core.require_model().variables(shown.margins)
    for key, options in read_smooths(smooths).items():
        name = one_of(str(key), "Each name in smooths", terms)
        terms[name] = as_terms(
            smooth_term(core.formula.named[name], variables[name][:, 0], options)
        )[0]
    return tuple(terms.values())


def as_smooths(parameters: Parameters, shown: Fit) -> dict[str, dict[str, Any]] | None:
    """The way back from `with_smooths`."""
    axes = {basis.axis.name: basis.axis for basis in (*shown.margins, *shown.smooths)}
    return {
        name: {
            "degree": degree,
            "boundary": ends,
            "domain": axes[name].domain(bounds),
            "knots": axes[name].to_user(knots),
        }
        | ({"shape": shape} if shape else {})
        for name, degree, ends, bounds, knots, shape in parameters.smooths
    } or None


def opened_on(term: Any, x: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `fit`, where those of the basis were `term`'s, and x's among the `smooths`."""
    if not isinstance(x, str) or not options.get("smooths"):
        raise ValueError("term is for a model of named columns with smooths=")
    smooths = read_smooths(options["smooths"])
    if x not in smooths:
        one_of(term, "term", [x, *smooths])
    own = {name: options[name] for name in SMOOTH_OPTIONS if options.get(name) is not None}
    others = {term if name == x else name: given for name, given in smooths.items()}
    others[term] = own or smooths.get(term, {})
    rest = {name: value for name, value in options.items() if name not in SMOOTH_OPTIONS}
    if isinstance(penalty := rest.get("penalty"), list | tuple) and len(penalty) > len(others):
        swapped, place = list(penalty), 1 + list(others).index(term)
        swapped[0], swapped[place] = swapped[place], swapped[0]
        rest["penalty"] = swapped
    return rest | dict(smooths.get(x, {})) | {"smooths": others}

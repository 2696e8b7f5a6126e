"""An additive model in the explorer: one term is tuned, and the others wait as they were left."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.knots.opening import with_spare_knots
from splinewidgets.engine.regression.options import SMOOTH_OPTIONS, read_smooths
from splinewidgets.engine.regression.refitting import new_smooths
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError
from splinewidgets.views.regression.models.reading import scales
from splinewidgets.widgets.explorers.core.settings import per_margin_option
from splinewidgets.widgets.explorers.regression.edits import by_hand
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    Term,
    as_terms,
    first_parameters,
    layers,
)

#: The parameters that each term has to itself, beside those of its basis.
_OWN = (
    *("keep", "start", "start_keep", "grid", "placement", "versus"),
    *("margins", "probes", "axes", "at", "show", "scale"),
)
_USUAL = {"degree": 3, "boundary": "free"}
_NO_BASIS: dict[str, Any] = {"degree": (), "penalty": None, "boundary": (), "domain": ()}


class Terms:
    """The fits from which refits start. Each is kept, and with it the compression of its rows."""

    def __init__(self, first: Fit) -> None:
        self._first, self._turned = first, lru_cache(maxsize=16)(self._on_rows)
        self._base = lru_cache(maxsize=16)(self._find)

    def base(self, parameters: Parameters) -> Fit:
        """A fit with these parameters' term in focus, and all that they say but for its basis."""
        rows = self._turned(parameters.term, parameters.x_scale, parameters.left_out)
        return self._base(rows, Layout.under(parameters, ())._replace(**_NO_BASIS))

    def _on_rows(
        self, name: str | None, x_scale: tuple[str, ...], left_out: tuple[int, ...]
    ) -> Fit:
        fit = _refitted(self._first, x_scale=list(x_scale), left_out=left_out)
        return fit.term(name) if name else fit

    def _find(self, rows: Fit, layout: Layout) -> Fit:
        names, known = [basis.axis.name for basis in rows.smooths], Layout.of(rows).smooths
        if [each[0] for each in layout.smooths] != names:
            raise ValueError(f"The model's other smooths are {', '.join(names) or 'none'}")
        smooths = {}
        for old, was, now in zip(rows.smooths, known, layout.smooths, strict=True):
            if now != was:
                name, degree, ends, bounds, knots, shape = now
                new = BSplineBasis(
                    knots, degree=degree, domain=bounds, boundary=ends, axis=old.axis
                )
                smooths[name] = {"basis": new, "shape": shape}
        return _refitted(
            rows,
            smooths=smooths,
            shape=list(layout.shape) or None,
            correlation=layout.correlation,
            family=layout.family,
            quantile=layout.quantile or None,
        )


def _refitted(fit: Fit, **changes: Any) -> Fit:
    """Its knots are only a start, and may be too many for other rows or another family."""
    with suppress(ConvergenceError):
        return fit.refit(**changes)
    return fit.refit(**changes, penalty="reml")


def turned_to(
    parameters: Parameters, shown: Fit, name: Any, unplaced: Collection[str]
) -> Parameters:
    """The same model with another term tuned, as it was left.

    At first its path starts from its knots, with some to spare if it is one of the `unplaced`.
    """
    if not parameters.smooths:
        raise ValueError("term is for a model with smooths=")
    fit = shown.term(
        one_of(name, "term", [each.axis.name for each in (*shown.margins, *shown.smooths)])
    )
    if fit.margins[0].axis == shown.margins[0].axis:
        return parameters
    layout, waiting = Layout.of(fit), dict(parameters.waiting)
    left = by_hand(parameters, Layout.of(shown).knots)
    waiting[str(parameters.term)] = tuple(getattr(left, each) for each in _OWN)
    first = replace(first_parameters(fit), placement=parameters.placement)
    if layout.term in unplaced and layout.term not in waiting:
        start = Layout.of(with_spare_knots(fit)).knots
        first = replace(first, start=start, grid=((),) * len(start))
    own = {each: getattr(first, each) for each in _OWN}
    own |= zip(_OWN, waiting.pop(str(layout.term), ()), strict=False)
    # A curve and a surface share the layers and the scales that both have.
    own["show"] = tuple(
        each
        for each in layers(fit)
        if each in (left.show if each in layers(shown) else own["show"])
    )
    wanted = [own["scale"]] * (own["scale"] not in scales(shown)) + [left.scale, "response"]
    own["scale"] = next(each for each in wanted if each in scales(fit))
    turned = replace(left, **layout._asdict(), **own)
    return by_hand(replace(turned, waiting=tuple(sorted(waiting.items()))), layout.knots)


def with_smooths(parameters: Parameters, shown: Fit, smooths: Any) -> tuple[Term, ...]:
    """The keyword `smooths`: new options for some of the terms that are not being tuned."""
    terms, formula = {each[0]: each for each in parameters.smooths}, shown.description.formula
    named = set(map(str, read_smooths(smooths)))
    for spline in new_smooths(formula, shown.all_rows, smooths):
        terms |= {each[0]: each for each in as_terms(spline) if each[0] in named}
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
            "shape": shape,
        }
        for name, degree, ends, bounds, knots, shape in parameters.smooths
    } or None


def opened_on(term: Any, x: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `fit`, where those of the basis were `term`'s, and x's among the `smooths`."""
    if not (names := names_in(x)) or not options.get("smooths"):
        raise ValueError("term is for a model of named columns with smooths=")
    smooths = read_smooths(options["smooths"])
    of_x = [smooths.get(name, {}) for name in names]
    others = {term if name in names else name: given for name, given in smooths.items()}
    one_of(term, "term", [*names, *others])
    own = {name: options[name] for name in SMOOTH_OPTIONS if options.get(name) is not None}
    others[term] = own or smooths.get(term, {})
    rest = {name: value for name, value in options.items() if name not in SMOOTH_OPTIONS}
    penalty, count = rest.get("penalty"), len(names)
    if isinstance(penalty, list | tuple) and len(penalty) == count + len(others):
        first, *after = penalty  # The term's comes first, and x's stand in its place.
        at = list(others).index(term)
        rest["penalty"] = [*after[at : at + count], *after[:at], first, *after[at + count :]]
    for name in dict.fromkeys(name for given in of_x for name in given):
        rest[name] = per_margin_option([given.get(name, _USUAL.get(name)) for given in of_x])
    return rest | {"smooths": others}


def names_in(x: Any) -> list[str]:
    """The columns that the argument x names. There are none if it holds values."""
    names = [x] if isinstance(x, str) else x
    is_named = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    return list(names) if is_named else []

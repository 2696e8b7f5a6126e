"""An additive model in the explorer: one term is tuned, and the others wait as they were left."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.regression.options import read_smooths, smooth_basis
from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.regression.edits import by_hand
from splinewidgets.widgets.explorers.regression.parameters import (
    Layout,
    Parameters,
    Term,
    as_term,
    middles,
)

_OF_BASIS = ("basis", "n_knots", "knots", "degree", "domain", "boundary", "placement")


class Terms:
    """The fits from which refits start. Each is kept, and with it the smooth of its rows."""

    def __init__(self, first: Fit) -> None:
        self._first = first
        self._base = lru_cache(maxsize=16)(self._find)

    def base(self, parameters: Parameters) -> Fit:
        """A fit with these parameters' term as its spline, and their other terms and shape."""
        return self._base(parameters.term, parameters.smooths, parameters.shape)

    def _find(self, name: str | None, smooths: tuple[Term, ...], shape: tuple[Any, ...]) -> Fit:
        core = self._tuning(name)._core
        axes = {basis.axis.name: basis.axis for basis in core.formula.smooths}
        if [each[0] for each in smooths] != list(axes):
            raise ValueError(f"The model's other smooths are {', '.join(axes) or 'none'}")
        bases = tuple(
            BSplineBasis(knots, degree=degree, domain=bounds, boundary=ends, axis=axes[other])
            for other, degree, ends, bounds, knots in smooths
        )
        formula = replace(core.formula, smooths=bases, shape=shape)
        changed = core.with_formula(formula)
        return Fit(core if changed is core else changed.refit(core.basis))

    def _tuning(self, name: str | None) -> Fit:
        first = self._first
        if name in (None, first.margins[0].axis.name):
            return first
        return (first.refit(shape=None) if first._core.formula.shape else first).term(str(name))

    def turned_to(self, parameters: Parameters, shown: Fit, name: Any) -> Parameters:
        """The same model with another term tuned. Its path starts at the knots that it has."""
        curves = [shown.margins[0], *shown._core.formula.smooths]
        names = [basis.axis.name for basis in curves]
        if not parameters.smooths:
            raise ValueError("term is for a model with smooths=")
        if one_of(name, "term", names) == names[0]:
            return parameters
        fit = shown.term(name)
        order = [basis.axis.name for basis in self._tuning(name)._core.formula.smooths]
        penalty = parameters.penalty
        if isinstance(penalty, tuple):
            penalty = tuple(penalty[names.index(each)] for each in (name, *order))
        layout = Layout.of(fit)
        return replace(
            parameters,
            **layout._replace(
                penalty=penalty, smooths=tuple(as_term(curves[names.index(each)]) for each in order)
            )._asdict(),
            step=None,
            keep=((),),
            start=layout.knots,
            start_keep=((),),
            grid=layout.knots,
            at=middles(fit),
            versus=None,
            held=tuple(pair for pair in parameters.held if pair[0] != name),
        )


def with_smooths(parameters: Parameters, shown: Fit, smooths: Any) -> Parameters:
    """The keyword `smooths`: new bases for some of the terms that are not being tuned."""
    core, terms = shown._core, {each[0]: each for each in parameters.smooths}
    covariates = {each.name: each for each in core.formula.covariates}
    for name, options in read_smooths(smooths).items():
        one_of(str(name), "Each name in smooths", terms)
        values = core.require_model().rows.covariates[:, core.formula.places[str(name)].start]
        terms[str(name)] = as_term(smooth_basis(covariates[str(name)], values, options))
    return replace(by_hand(parameters, Layout.of(shown).knots), smooths=tuple(terms.values()))


def smooths_option(parameters: Parameters, shown: Fit) -> dict[str, dict[str, Any]]:
    """The way back from `with_smooths`."""
    curves = (*shown.margins, *shown._core.formula.smooths)
    axes = {basis.axis.name: basis.axis for basis in curves}
    return {
        name: {
            "degree": degree,
            "boundary": ends,
            "domain": axes[name].domain(bounds),
            "knots": axes[name].to_user(knots),
        }
        for name, degree, ends, bounds, knots in parameters.smooths
    }


def opened_on(term: Any, x: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The arguments of `fit` with `term` as x. The options of the basis are then that term's."""
    if term is None or (isinstance(x, str) and term == x):
        return x, dict(options)
    if not isinstance(x, str) or not options.get("smooths"):
        raise ValueError("term is for a model of named columns with smooths=")
    smooths = read_smooths(options["smooths"])
    if x not in smooths:
        one_of(term, "term", [x, *smooths])
    own = {} if any(name in options for name in _OF_BASIS) else smooths.get(term, {})
    others = {
        x if name == term else name: smooths.get(x, {}) if name == term else given
        for name, given in smooths.items()
    }
    return term, {**options, **own, "smooths": others}

"""The same rows under other options: those of `Fit.refit`, and which of them would be accepted."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.inputs.arguments import one_of, read_flag
from splinewidgets.engine.regression import options, selection
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import FAMILIES, Family
from splinewidgets.engine.regression.placement import on_axes
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.engine.regression.terms.shapes import read_shapes
from splinewidgets.engine.regression.terms.spline import SplineTerm

if TYPE_CHECKING:
    from splinewidgets.engine.regression.result import Fit


def refitted(first: FitCore, basis: Any, changes: Mapping[str, Any]) -> FitCore:
    """With a basis or None, and options as users give them. A fit that they leave alone stays."""
    core, model = first, first.require_model()
    is_smooth = first.is_smooth and basis is None and not changes.keys() & {"penalty", "chosen"}
    if is_smooth:
        options.check_left_to_smooth(changes)
    if "x_scale" in changes:
        core = _on_scale(core, selection.read_x_scale(changes["x_scale"], len(core.x_scale)))
    if "left_out" in changes:
        positions = selection.read_left_out(changes["left_out"], model.all_rows, model.index)
        core = _leaving_out(core, positions)
    wanted = core.basis if basis is None else _covering(core, basis)
    formula = core.formula
    if "smooths" in changes:
        rows = core.require_model().all_rows
        splines = new_smooths(formula, rows, changes["smooths"], not is_smooth)
        formula = formula.with_splines(wanted.margins, splines)
    if "shape" in changes:
        formula = replace(formula, shape=read_shapes(changes["shape"], wanted.margins))
    core = core.with_formula(formula)
    if "penalty" in changes:
        count = len(wanted.margins) + len(formula.smooths)
        core = core.described(penalty=options.read_penalty(changes["penalty"], count))
    about = core.description
    correlation = options.read_correlation(changes.get("correlation", about.correlation))
    family = options.changed_family(about.family, about.quantiles, changes)
    if family[0] != about.family:  # The old correlation may not suit the new family.
        core = _with_correlation(core, None)
    core = _with_correlation(core.with_family(*family), correlation)
    if is_smooth:
        return core if core is first else core.smooth
    if basis is not None or core is not first or core.is_smooth:
        core = core.refit(wanted)
    return core.described(chosen=read_flag(changes.get("chosen", about.chosen), "chosen"))


def new_smooths(
    formula: Formula, rows: Rows, smooths: Any, has_knots: bool = True
) -> list[SplineTerm]:
    """The formula's other splines, after the option `smooths` has changed some of them.

    Unless the model `has_knots` of its own, the old ones are only those of a fine basis.
    """
    old = {
        margin.axis.name: (margin, shape)
        for term in formula.splines
        for margin, shape in zip_longest(term.margins, term.shape)
    }
    given = {}
    for key, own in options.read_smooths(smooths).items():
        name = one_of(str(key), "Each name in smooths", old)
        values = rows.covariates[:, formula.places[name].start]
        margin, shape = old[name]
        kept = {"shape": shape} | _kept(margin, own, has_knots)
        given[name] = options.smooth_term(formula.named[name], values, kept | dict(own))

    def changed(term: SplineTerm) -> SplineTerm:
        margins, shapes = list(term.margins), list(term.shape or [None] * len(term.margins))
        for place, name in enumerate(term.names):
            if new := given.get(name):
                margins[place], shapes[place] = new.margins[0], next(iter(new.shape), None)
        return replace(term, margins=tuple(margins), shape=tuple(shapes) if any(shapes) else ())

    return list(map(changed, formula.splines))


def _kept(margin: BSplineBasis, given: Mapping[str, Any], has_knots: bool) -> dict[str, Any]:
    """The options of a smooth's basis that new ones leave alone."""
    if "basis" in given:
        return {}
    old: dict[str, Any] = {"boundary": margin.boundary}
    ends, placement = given.get("boundary", margin.boundary), given.get("placement")
    # Natural ends are knots, and a period means more than the ends of a domain.
    is_lost = ends != margin.boundary and (margin.ends.straight or ends == "periodic")
    if not is_lost and placement != "harrell":
        old["domain"] = margin.domain
    if has_knots:
        old["degree"] = margin.degree
        if not given.keys() & {"n_knots", "knots"}:
            old |= {"n_knots": len(margin.knot_values)} if placement else {"knots": margin.knots}
    return old


def suitable_families(fit: "Fit") -> list[Family]:
    """Those that a menu should offer for the rows of a fit, its own among them."""
    old, model, found = fit.description, fit._core.require_model(), []
    for family in FAMILIES.values():
        with suppress(ValueError):
            options.check_change(old, replace(model, family=family, correlation=None))
            found += [family] * (family.name == old.family or family.suits(model.rows.y))
    return found


def suitable_correlations(fit: "Fit") -> list[str | None]:
    """The same for the option `correlation`. There are none if the rows are no series."""
    if options.series_obstacles(fit._core.require_model()):
        return []
    return ["auto", None, *["ar1"] * (not fit.family.is_robust)]


def _covering(core: FitCore, basis: Any) -> Any:
    basis, ranges = on_axes(basis, core.spline.axes), core.require_model().all_rows.ranges
    for margin, (low, high) in zip(basis.margins, ranges, strict=True):
        goes_on = margin.endless and not margin.periodic
        if not goes_on and (low < margin.bounds[0] or high > margin.bounds[1]):
            raise ValueError(f"The domain {margin.domain_text} does not cover the data")
    return basis


def _with_correlation(core: FitCore, correlation: str | None) -> FitCore:
    if correlation == core.description.correlation:
        return core
    model = replace(core.require_model(), correlation=correlation)
    options.check_model(model)
    return replace(core.described(correlation=correlation), model=model)


def _leaving_out(core: FitCore, positions: tuple[int, ...]) -> FitCore:
    if positions == core.description.left_out:
        return core
    model, about = selection.leaving_out(core.require_model(), core.description, positions)
    return replace(core, description=about, model=model)


def _on_scale(core: FitCore, scales: tuple[str, ...]) -> FitCore:
    """The knots keep their places in x's own units."""
    if scales == core.x_scale:
        return core
    if core.description.home:
        return _on_scale(core.at_home, scales).looking_at(core.term.names[0])
    model, about, margins = core.require_model(), core.description, []
    # Slopes and correlation follow x itself again, and so its new scale.
    rows, axes = selection.rescaled(replace(model.all_rows, along=None), core.spline.axes, scales)
    for old, axis, *ranges in zip(core.basis.margins, axes, about.ranges, rows.ranges, strict=True):
        if old.periodic and axis != old.axis:
            raise ValueError('Periodic ends cannot be combined with x_scale="log"')
        ends = ranges[1] if old.bounds == ranges[0] else axis.to_numbers(old.domain, "domain")
        knots = axis.to_numbers(old.knots, "knots")
        margins.append(
            BSplineBasis(knots, degree=old.degree, domain=ends, boundary=old.boundary, axis=axis)
        )
    model = replace(model, rows=rows, everyone=None)
    model, about = selection.leaving_out(model, about, about.left_out)
    about = replace(about, ranges=rows.ranges)
    return replace(core, basis=join_margins(margins), description=about, model=model)

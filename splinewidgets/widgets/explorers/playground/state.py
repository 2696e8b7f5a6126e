"""The playground's parameters, and what each edit does to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.editing import (
    bspline_margins,
    knots_beyond,
    with_margin,
    without_knots,
)
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.limits import within_limit
from splinewidgets.engine.inputs.points import margin_index, per_margin
from splinewidgets.views.bases.lines import check_drawable
from splinewidgets.views.lessons.curve import LESSONS, Focus
from splinewidgets.views.lessons.recursion import recursion_steps
from splinewidgets.widgets.explorers.bases.controls import rebuilt, revised

SHOWN = {"spline": "Spline", "polygon": "Control points", "terms": "Terms"}
_OF_A_MARGIN = ("knots", "n_knots", "degree", "boundary")
MAX_CONTROL_POINTS = 20_000


@dataclass(frozen=True, kw_only=True)
class Parameters(Focus):
    """A spline, with an entry per margin and flat `coef`, and the lesson on it.

    Lessons run along `margin`, with each of the others held at its number in `at`.
    """

    knots: tuple[tuple[float, ...], ...]
    degree: tuple[int, ...]
    boundary: tuple[str, ...]
    coef: tuple[float, ...]
    at: tuple[float, ...]
    margin: int = 0
    lesson: str = "sum"

    @classmethod
    def of(cls, spline: Spline, lesson: str) -> Self:
        """The opening parameters, focused on the middle of the first margin."""
        margins, coef = bspline_margins(spline), spline.coef
        # Terms start from zero, which would flatten a curve that is far from it.
        near_zero = np.abs(coef).min() <= 2 * np.ptp(coef)
        return cls(
            **_describing(spline),
            at=tuple(float(np.mean(margin.bounds)) for margin in margins),
            lesson=lesson,
            function=margins[0].n_basis // 2,
            knot=len(margins[0].knot_values) // 2,
            show=tuple(name for name in SHOWN if name != "terms" or near_zero),
        )

    @property
    def held(self) -> dict[int, float]:
        """Where each margin but the lesson's is held."""
        return {place: at for place, at in enumerate(self.at) if place != self.margin}

    def spline(self, like: Sequence[BSplineBasis]) -> Spline:
        """The spline, on the domains of the margins `like`."""
        if {len(each) for each in (self.knots, self.degree, self.boundary, self.at)} != {len(like)}:
            raise ValueError(f"These settings are not for a spline with {len(like)} margins")
        basis = join_margins(list(map(rebuilt, like, self.knots, self.degree, self.boundary)))
        _check_size(basis.margins)
        return Spline(basis, np.reshape(self.coef, basis.shape))

    def with_spline(self, spline: Spline, inserted: tuple[float, ...] = ()) -> Self:
        """The same lesson on another spline."""
        return replace(self, **_describing(spline), inserted=inserted)

    def checked(self, spline: Spline) -> Self:
        """These parameters in plain types, or an error if the focus is not on the spline."""
        margins = bspline_margins(spline)
        basis = margins[whole_number(self.margin, "margin", most=len(margins) - 1)]
        for margin, at in zip(margins, self.at, strict=True):
            if not margin.bounds[0] <= at <= margin.bounds[1]:
                raise ValueError(f"at must hold {margin.axis.name} within {margin.domain_text}")
        show = [self.show] if isinstance(self.show, str) else self.show
        counts: dict[str, Any] = {
            name: whole_number(getattr(self, name), name, most=most)
            for name, most in _greatest(basis).items()
        }
        lesson = one_of(self.lesson, "lesson", LESSONS)
        return replace(
            self, **counts, lesson=lesson, show=tuple(one_of(s, "show", SHOWN) for s in show)
        )


def revise(old: Parameters, like: Sequence[BSplineBasis], changes: dict[str, Any]) -> Parameters:
    """The parameters after `update(**changes)`, in the user's units."""
    known = [field.name for field in fields(old) if field.name != "inserted"] + ["n_knots"]
    if unknown := [name for name in changes if name not in known]:
        raise TypeError(f"The playground has no setting {unknown[0]!r}; it has {', '.join(known)}")
    axes = [margin.axis for margin in like]
    margin = margin_index(changes.pop("margin", old.margin), axes)
    new = replace(old, margin=margin, lesson=changes.pop("lesson", old.lesson))
    if (new.margin, new.lesson) != (old.margin, old.lesson):
        new = replace(new, inserted=())
    edits = {name: changes.pop(name) for name in _OF_A_MARGIN if name in changes}
    edits = {name: _for_each_margin(value, len(like), name) for name, value in edits.items()}
    for place in range(len(like)) if edits else ():
        new = edit_margin(new, like, place, {name: each[place] for name, each in edits.items()})
    spline = new.spline(like)
    if "coef" in changes:
        new = new.with_spline(Spline(spline.basis, changes.pop("coef")))
    if "at" in changes:
        values = zip(axes, per_margin(changes.pop("at"), len(axes), "at"), strict=True)
        changes["at"] = tuple(axis.to_numbers(value, "at").item() for axis, value in values)
    return replace(_within(new, bspline_margins(spline)[margin]), **changes).checked(spline)


def edit_margin(
    old: Parameters, like: Sequence[BSplineBasis], place: int, changes: dict[str, Any]
) -> Parameters:
    """Change one margin's knots, degree or ends. The focus follows a moved or added knot."""
    spline = old.spline(like)
    margins = list(bspline_margins(spline))
    before, after = margins[place], revised(margins[place], changes)
    if after == before:
        return old
    _check_size([*margins[:place], after, *margins[place + 1 :]])
    if place != old.margin:
        return old.with_spline(with_margin(spline, place, after))
    knots = after.knot_values.tolist()
    inserted: tuple[float, ...] = ()
    needed = knots_beyond(old.knots[place], old.inserted)
    same_kind = (after.degree, after.boundary) == (before.degree, before.boundary)
    if old.lesson == "insertion" and same_kind and not knots_beyond(needed, knots):
        # Going back first lets an inserted knot slide while the curve stays.
        spline, inserted = without_knots(spline, place, old.inserted), knots_beyond(knots, needed)
    new = old.with_spline(with_margin(spline, place, after), inserted)
    if fresh := knots_beyond(knots, old.knots[place]):
        new = replace(new, knot=knots.index(fresh[0]))
    return _within(new, after)


def starting_spline(margins: Sequence[BSplineBasis]) -> Spline:
    """A spline with enough ups and downs to show what its basis can do."""
    _check_size(margins)
    places = np.indices([margin.n_basis for margin in margins])
    if len(margins) == 1:
        coef = 2.2 + 1.3 * np.sin(1.75 * places[0] - 0.9) + 0.6 * np.sin(0.7 * places[0])
    else:
        coef = 2 + 1.5 * np.sin(1.05 * places + 0.5).prod(axis=0)
    return Spline(join_margins(margins), coef.round(1))


def _for_each_margin(value: Any, count: int, name: str) -> Sequence[Any]:
    if name != "knots":
        return per_margin(value, count, name)
    if count == 1:
        return [value]
    lists = list(value) if np.iterable(value) else []
    if len(lists) != count or not all(map(np.iterable, lists)):
        raise ValueError(f"knots needs a list for each of the {count} margins")
    return lists


def _describing(spline: Spline) -> dict[str, Any]:
    margins = bspline_margins(spline)
    return {
        "knots": tuple(tuple(margin.knot_values.tolist()) for margin in margins),
        "degree": tuple(margin.degree for margin in margins),
        "boundary": tuple(margin.boundary for margin in margins),
        "coef": tuple(spline.coef.ravel().tolist()),
    }


def _greatest(basis: BSplineBasis) -> dict[str, Any]:
    return {
        "function": basis.n_basis - 1,
        "knot": max(len(basis.knot_values) - 1, 0),
        "derivative": basis.degree,
        "step": len(recursion_steps(basis.degree)) - 1,
    }


def _within(parameters: Parameters, basis: BSplineBasis) -> Parameters:
    """Bring the focus back on to a basis that may have shrunk."""
    limits = _greatest(basis).items()
    return replace(
        parameters, **{name: min(getattr(parameters, name), most) for name, most in limits}
    )


def _check_size(margins: Sequence[BSplineBasis]) -> None:
    for margin in margins:
        check_drawable(margin)
    count = math.prod(margin.n_basis for margin in margins)
    within_limit(count, MAX_CONTROL_POINTS, "control points in the playground", "use fewer knots")

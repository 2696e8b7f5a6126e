"""A model's list of terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import join_margins, spans_constants
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.labels import level_place
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.terms.base import Term, Variables
from splinewidgets.engine.regression.terms.linear import LinearTerm
from splinewidgets.engine.regression.terms.spline import Margins, SplineTerm


@dataclass(frozen=True)
class Formula:
    """The terms of a model: one spline in focus, then linear ones, then the other `splines`.

    The focus is what pictures show and searches move. Its `by` and `shape` are here, but its
    margins are passed apart, so that all that is known of the rest outlasts a drag. `covariates`
    are all the variables but those margins, and `values` their coded columns, as in `Rows`.
    """

    covariates: tuple[Covariate, ...] = ()
    by: str | None = None
    splines: tuple[SplineTerm, ...] = ()
    shape: tuple[str | None, ...] = ()
    #: For pictures: covariates held at other values, each with a number or a level's place.
    held: tuple[tuple[str, float], ...] = ()

    @cached_property
    def named(self) -> dict[str, Covariate]:
        return {each.name: each for each in self.covariates}

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each covariate stands among the coded values."""
        return dict(zip(self.named, slices([len(c.terms) for c in self.covariates]), strict=True))

    @property
    def levels(self) -> tuple[Any, ...]:
        """The levels of `by`, the reference first."""
        return self.spline(()).levels

    def level_place(self, group: Any) -> int:
        """Where a user's label stands among the `levels`."""
        if not self.levels:
            raise ValueError("The fit has one curve for all rows; for one per group, pass by=")
        return level_place(group, self.levels, "the groups")

    @cached_property
    def smooths(self) -> Margins:
        """The margins of all the other `splines`."""
        return tuple(margin for term in self.splines for margin in term.margins)

    @cached_property
    def linear(self) -> tuple[LinearTerm, ...]:
        taken = {self.by, *(term.by.name for term in self.splines if term.by)}
        taken |= {margin.axis.name for margin in self.smooths}
        return tuple(LinearTerm(each) for each in self.covariates if each.name not in taken)

    @property
    def others(self) -> tuple[Term, ...]:
        """The terms beside the focus."""
        return (*self.linear, *self.splines)

    @cached_property
    def labels(self) -> list[str]:
        """A name for each coefficient of `others`."""
        return [label for term in self.others for label in term.labels]

    @property
    def n_linear(self) -> int:
        """How many of the coefficients of `others` are linear. They come first."""
        return sum(term.size for term in self.linear)

    @property
    def is_shaped(self) -> bool:
        return bool(self.shape) or any(term.shape for term in self.splines)

    @cached_property
    def typical(self) -> Floats:
        """The coded values at their means and reference levels, unless they are `held`."""
        held, coded = dict(self.held), [np.empty(0)]
        for each in self.covariates:
            value = np.array([held.get(each.name, each.mean)])
            coded.append(value if each.levels is None else value == np.arange(1, len(each.levels)))
        return np.concatenate(coded)

    def spline(self, margins: Margins) -> SplineTerm:
        """The term in focus."""
        return SplineTerm(margins, None if self.by is None else self.named[self.by], self.shape)

    def terms(self, margins: Margins) -> dict[Term, slice]:
        """Every term, with the place of its coefficients."""
        terms = [self.spline(margins), *self.others]
        return dict(zip(terms, slices([term.size for term in terms]), strict=True))

    def outlines(self, margins: Margins) -> frozenset[Any]:
        """What the splines' smooth depends on. Natural ends are knots like any other."""
        return frozenset(
            (
                term.names,
                term.shape,
                *((m.boundary, m.boundary == "natural" or m.bounds) for m in term.margins),
            )
            for term in (self.spline(margins), *self.splines)
        )

    def with_splines(self, focus: Margins, splines: Sequence[SplineTerm]) -> "Formula":
        """With these other splines. The first term that can hold the constant does."""
        is_held, placed = spans_constants(focus), []
        for term in splines:
            means = tuple(self.named[name].mean for name in term.names)
            has_constant = spans_constants(term.margins)
            placed.append(replace(term, origin=means if is_held and has_constant else None))
            is_held |= has_constant
        return replace(self, splines=tuple(placed))

    def variables(self, values: Floats, margins: Margins = (), x: Any = None) -> Variables:
        """Coded values by name, with the focus's `x` if its margins are given."""
        of_focus = {margin.axis.name: x[:, at : at + 1] for at, margin in enumerate(margins)}
        return {name: values[:, place] for name, place in self.places.items()} | of_focus

    def points(self, x: Floats, values: Floats) -> Floats:
        """Coordinates on the `factors` of the focus."""
        if self.by is None:
            return x
        return np.hstack([self.spline(()).points(self.variables(values)), x])

    def columns(self, values: Floats, extrapolate: str = "raise") -> Floats:
        """The columns of `others`."""
        if self.by is None and not self.splines:
            return values
        variables = self.variables(values)
        blocks = [term.columns(variables, extrapolate) for term in self.others]
        return np.hstack([values[:, :0], *blocks])

    def linear_predictor(self, margins: Margins, coef: Floats, rows: Rows) -> Floats:
        """The link-scale mean of some rows, offset included."""
        parts, variables = (
            self.by_term(margins, coef),
            self.variables(rows.covariates, margins, rows.x),
        )
        linear = [rows.covariates[:, self.places[term.covariate.name]] for term in self.linear]
        eta = np.hstack([rows.covariates[:, :0], *linear]) @ parts[()]
        for term in (self.spline(margins), *self.splines):
            spline = Spline(join_margins(term.factors), parts[term.names].reshape(term.sizes))
            eta += spline.at(term.points(variables))
        return eta if rows.offset is None else eta + rows.offset

    def penalties(self, margins: Margins) -> list[Floats]:
        """Every term's `penalties`, on all the coefficients."""
        placed = self._placed(margins)
        return [np.pad(root, padding) for term, padding in placed for root in term.penalties()]

    def constraints(self, margins: Margins) -> Floats:
        """Every term's `constraints`, on all the coefficients."""
        return np.vstack([np.pad(term.constraints(), pad) for term, pad in self._placed(margins)])

    def by_term(self, margins: Margins, coef: Floats) -> dict[tuple[str, ...], Floats]:
        """Rows of coefficients in a form that has no focus.

        Each spline's are on all its functions, under its `names`. The linear ones are under ().
        """
        size = self.spline(margins).size
        return {(): coef[size : size + self.n_linear]} | {
            term.names: term.on_functions(coef[place])
            for term, place in self.terms(margins).items()
            if isinstance(term, SplineTerm)
        }

    def assembled(self, margins: Margins, parts: Mapping[tuple[str, ...], Floats]) -> Floats:
        """The reverse of `by_term`, wherever the parts have put the constant."""
        terms = [self.spline(margins), *self.splines]
        blocks, left = zip(*(term.from_functions(parts[term.names]) for term in terms), strict=True)
        first, *rest = (
            block + sum(left) if term.origin is None and spans_constants(term.margins) else block
            for term, block in zip(terms, blocks, strict=True)
        )
        return np.concatenate([first, parts[()], *rest])

    def looking_at(
        self, margins: Margins, name: str, means: Sequence[float]
    ) -> tuple["Formula", Margins]:
        """With the spline in this variable in focus, and in its place the one that had `means`."""
        wanted, left = next(t for t in self.splines if name in t.names), self.spline(margins)
        former = [Covariate(m.axis, mean=mean) for m, mean in zip(margins, means, strict=True)]
        swaps = dict.fromkeys(wanted.names, former[:0]) | {wanted.names[0]: former}
        turned = Formula(
            tuple(new for old in self.covariates for new in swaps.get(old.name, [old])),
            wanted.by.name if wanted.by else None,
            shape=wanted.shape,
            held=tuple(pair for pair in self.held if pair[0] not in swaps),
        )
        splines = [left if term is wanted else term for term in self.splines]
        return turned.with_splines(wanted.margins, splines), wanted.margins

    def _placed(self, margins: Margins) -> list[tuple[Term, Any]]:
        terms = self.terms(margins)
        size = sum(term.size for term in terms)
        return [(term, ((0, 0), (at.start, size - at.stop))) for term, at in terms.items()]


def slices(sizes: Sequence[int]) -> list[slice]:
    """Consecutive runs of these lengths."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]

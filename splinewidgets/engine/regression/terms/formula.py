"""All the terms of a model, apart from the knots of its main spline."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.terms.additive import AdditiveTerm
from splinewidgets.engine.regression.terms.base import CovariateTerm, Term
from splinewidgets.engine.regression.terms.linear import LinearTerm
from splinewidgets.engine.regression.terms.spline import SplineTerm

Margins = tuple[BSplineBasis, ...]


@dataclass(frozen=True)
class Formula:
    """What becomes of each covariate. Coefficients are the spline's, then those of `others`.

    The one named `by` picks a level's curve, one that shares its name with a basis in `smooths`
    gets a curve of its own, and the rest are linear. `values` are coded covariates, as in `Rows`.
    """

    covariates: tuple[Covariate, ...] = ()
    by: str | None = None
    smooths: Margins = ()
    shape: tuple[str | None, ...] = ()
    #: For pictures: covariates held at other values, each with a number or a level's place.
    held: tuple[tuple[str, float], ...] = ()

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each covariate stands among the coded values."""
        edges = pairwise(accumulate((len(each.terms) for each in self.covariates), initial=0))
        return {each.name: slice(*ends) for each, ends in zip(self.covariates, edges, strict=True)}

    @cached_property
    def levels(self) -> tuple[Any, ...]:
        """The levels of `by`, the reference first."""
        return next((each.levels or () for each in self.covariates if each.name == self.by), ())

    @cached_property
    def others(self) -> tuple[CovariateTerm, ...]:
        """The terms beside the main spline."""
        bases = {basis.axis.name: basis for basis in self.smooths}
        return tuple(
            AdditiveTerm(each, bases[each.name]) if each.name in bases else LinearTerm(each)
            for each in self.covariates
            if each.name != self.by
        )

    @cached_property
    def labels(self) -> list[str]:
        """A name for each coefficient of `others`."""
        return [label for term in self.others for label in term.labels]

    @property
    def n_linear(self) -> int:
        """How many of the coefficients of `others` are linear. They come first."""
        return sum(term.size for term in self.others if isinstance(term, LinearTerm))

    @cached_property
    def typical(self) -> Floats:
        """The coded values at their means and reference levels, unless they are `held`."""
        held, coded = dict(self.held), [np.empty(0)]
        for each in self.covariates:
            value = np.array([held.get(each.name, each.mean)])
            coded.append(value if each.levels is None else value == np.arange(1, len(each.levels)))
        return np.concatenate(coded)

    def spline(self, margins: Margins) -> SplineTerm:
        return SplineTerm(margins, self.levels, self.shape)

    def points(self, x: Floats, values: Floats) -> Floats:
        """Coordinates on the `factors` of the spline."""
        if self.by is None:
            return x
        return np.column_stack(
            [values[:, self.places[self.by]] @ np.arange(1, len(self.levels)), x]
        )

    def columns(self, values: Floats, extrapolate: str = "raise") -> Floats:
        """The columns of `others`."""
        if self.by is None and not self.smooths:
            return values
        blocks = [
            term.columns(values[:, self.places[term.covariate.name]], extrapolate)
            for term in self.others
        ]
        return np.hstack([values[:, :0], *blocks])

    def penalties(self, margins: Margins) -> list[Floats]:
        """Every term's `penalties`, on all the coefficients."""
        placed = self._placed(margins)
        return [np.pad(root, padding) for term, padding in placed for root in term.penalties()]

    def constraints(self, margins: Margins) -> Floats:
        """Every term's `constraints`, on all the coefficients."""
        return np.vstack([np.pad(term.constraints(), pad) for term, pad in self._placed(margins)])

    def _placed(self, margins: Margins) -> list[tuple[Term, Any]]:
        terms: list[Term] = [self.spline(margins), *self.others]
        edges = list(accumulate((term.size for term in terms), initial=0))
        return [
            (term, ((0, 0), (start, edges[-1] - stop)))
            for term, (start, stop) in zip(terms, pairwise(edges), strict=True)
        ]

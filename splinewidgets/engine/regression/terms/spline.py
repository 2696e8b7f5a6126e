"""A spline term: a curve or a net, once or for each level of `by`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.extrapolation import extended_design
from splinewidgets.engine.bases.tensor import tensor_design
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.terms.base import Term, Variables
from splinewidgets.engine.regression.terms.roughness import mass_root, roughness_root
from splinewidgets.engine.regression.terms.shapes import shape_rows

Margins = tuple[BSplineBasis, ...]
# So many sites along each margin serve, whatever the rows.
_CURVE_SITES, _NET_SITES = 4000, 250


@dataclass(frozen=True)
class SplineTerm(Term):
    """Levels are one more margin, of degree 0, so that all that serves nets serves them too.

    Only one term of a model can hold its constant. Any other is 0 at its `origin`, on the first
    level, and so has one coefficient fewer than it has functions.
    """

    margins: Margins
    by: Covariate | None = None
    shape: tuple[str | None, ...] = ()
    origin: tuple[float, ...] | None = None

    undetermined = (
        "The data do not decide the curve in {name}: it has too many knots for its values, or it "
        'follows from the spline{others}. Give it fewer knots, or pass penalty="reml"'
    )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(margin.axis.name for margin in self.margins)

    @property
    def label(self) -> str:
        return " × ".join(self.names)

    @property
    def levels(self) -> tuple[Any, ...]:
        """Those of `by`, the reference first."""
        return (self.by.levels or ()) if self.by else ()

    @cached_property
    def factors(self) -> tuple[BSplineBasis, ...]:
        """The margin of the levels, if there are any, and then `margins`."""
        return (_steps(len(self.levels)), *self.margins) if self.levels else self.margins

    @property
    def lead(self) -> int:
        """Where `margins` start among the `factors`."""
        return len(self.factors) - len(self.margins)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of functions of each factor."""
        return tuple(factor.n_basis for factor in self.factors)

    @property
    def n_functions(self) -> int:
        return math.prod(self.sizes)

    @property
    def size(self) -> int:
        return self.n_functions - (self.origin is not None)

    @property
    def labels(self) -> list[str]:
        return self.labelled(self.label)

    def labelled(self, stem: str) -> list[str]:
        """`labels`, with this word for the spline."""
        names = [f"{stem}{list(place)}" for place in np.ndindex(self.sizes[self.lead :])]
        return ([f"{level}: {name}" for level in self.levels for name in names] or names)[self._own]

    @property
    def _own(self) -> slice:
        return slice(self.n_functions - self.size, None)

    @cached_property
    def at_origin(self) -> Floats:
        """The functions' values at the `origin`; zeros without one."""
        if self.origin is None:
            return np.zeros(self.n_functions)
        return tensor_design(self.factors, np.array([(0.0,) * self.lead + self.origin])).toarray()[
            0
        ]

    def points(self, variables: Variables) -> Floats:
        """Some rows' coordinates on the `factors`."""
        columns = [variables[name] for name in self.names]
        if self.by is not None:
            columns.insert(0, variables[self.by.name] @ np.arange(1, len(self.levels))[:, None])
        return columns[0] if len(columns) == 1 else np.hstack(columns)

    def sites(self, variables: Variables) -> Sites:
        """Some rows' sites."""
        x = np.hstack([each.wrap(variables[each.axis.name]) for each in self.margins])
        levels = None if self.by is None else self.by.decode(variables[self.by.name])
        return Sites.of(x, levels, _CURVE_SITES if x.shape[1] == 1 else _NET_SITES)

    def columns(self, variables: Variables, extrapolate: str) -> Floats:
        design, defined = extended_design(self.factors, self.points(variables), 0, extrapolate)
        return np.where(defined[:, None], (design.toarray() - self.at_origin)[:, self._own], np.nan)

    def on_functions(self, coef: Floats) -> Floats:
        """Rows of coefficients as the coefficients of all its functions."""
        if self.origin is None:
            return coef
        coef = np.insert(coef, 0, 0.0, axis=0)
        return coef - self.at_origin @ coef

    def from_functions(self, coef: Floats) -> tuple[Floats, Floats]:
        """The reverse of `on_functions`, and the constant that is left over."""
        return coef if self.origin is None else coef[1:] - coef[0], self.at_origin @ coef

    def penalties(self) -> list[Floats]:
        return [
            self.product(
                [
                    roughness_root(m) if i == place else mass_root(m)
                    for i, m in enumerate(self.margins)
                ]
            )[:, self._own]
            for place in range(len(self.margins))
        ]

    def constraints(self) -> Floats:
        blocks = [
            self.product(
                [
                    shape_rows(margin, shape) if i == place else np.eye(margin.n_basis)
                    for i, margin in enumerate(self.margins)
                ]
            )[:, self._own]
            for place, shape in enumerate(self.shape)
            if shape
        ]
        return np.vstack([super().constraints(), *blocks])

    def product(self, matrices: Sequence[Floats]) -> Floats:
        """The map that applies a matrix along each margin, at every level."""
        product: np.ndarray = np.eye(len(self.levels) or 1)
        for matrix in matrices:
            product = np.kron(product, matrix)
        return product


@lru_cache(maxsize=8)
def _steps(count: int) -> BSplineBasis:
    return BSplineBasis(np.arange(1, count) - 0.5, degree=0, domain=(-0.5, count - 0.5))

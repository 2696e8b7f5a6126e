"""Orthonormal bases of splines that stay about as local as the B-splines they come from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints, frozen
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import Boundary, BSplineBasis
from splinewidgets.engine.bases.splinet.methods import orthonormalise
from splinewidgets.engine.bases.splinet.order import METHODS, Method, finishing_order
from splinewidgets.engine.bases.splinet.supports import as_numbers, reaches
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import (
    MAX_DENSE_CELLS,
    MAX_DENSE_METHOD_FUNCTIONS,
    within_limit,
)

Step = Literal["start", "orthonormalise", "subtract"]


@dataclass(frozen=True, eq=False)
class Stage:
    """The functions part of the way through the orthogonalisation, each scaled to norm one.

    The `step` at `level` has just been taken. `transform` and `supports` are as on a `Splinet`.
    """

    step: Step
    level: int
    finished: Bools
    transform: sparse.csc_array
    supports: Floats


@dataclass(frozen=True, init=False, repr=False)
class Splinet(Basis):
    """An orthonormal basis with the span of the B-splines that the same arguments give.

    `method="dyadic"` keeps most functions short. "gram_schmidt" works from left to right, and
    "two_sided" from both ends inwards. Function j comes from B-spline j of `bsplines`: it is
    their sum weighted by column j of the sparse `transform`, and is finished at `levels[j]`.

    >>> splinet = Splinet(range(1, 8), degree=1, domain=(0, 8), boundary="zero")
    >>> splinet.levels, splinet.total_support
    (array([1, 2, 1, 3, 1, 2, 1]), 24.0)
    >>> np.allclose(splinet.gram(), np.eye(7))
    True
    """

    bsplines: BSplineBasis
    method: Method
    transform: sparse.csc_array = field(compare=False)
    levels: Ints = field(compare=False)
    _ranks: Ints = field(compare=False)

    def __init__(
        self,
        knots: Any = (),
        *,
        degree: int = 3,
        domain: Any,
        boundary: str = "free",
        method: str = "dyadic",
        axis: Axis | None = None,
    ) -> None:
        bsplines = BSplineBasis(knots, degree=degree, domain=domain, boundary=boundary, axis=axis)
        self._define(bsplines, method)

    @classmethod
    def from_bsplines(cls, bsplines: BSplineBasis, method: str = "dyadic") -> "Splinet":
        """Orthonormalise a B-spline basis, such as that of a fit."""
        if not isinstance(bsplines, BSplineBasis):
            raise TypeError(f"bsplines must be a BSplineBasis, not {type(bsplines).__name__}")
        splinet = object.__new__(cls)
        splinet._define(bsplines, method)
        return splinet

    def _define(self, bsplines: BSplineBasis, method: str) -> None:
        method = one_of(method, "method", METHODS)
        if method != "dyadic" and bsplines.degree > 0:
            what = f"functions for method={method!r}"
            within_limit(bsplines.n_basis, MAX_DENSE_METHOD_FUNCTIONS, what, "use method='dyadic'")
        levels, ranks = finishing_order(bsplines, method)
        transform = orthonormalise(bsplines, method, ranks)
        transform.sum_duplicates()  # Otherwise scipy may try to sort the frozen arrays later.
        for array in (transform.data, transform.indices, transform.indptr, levels):
            frozen(array)
        vars(self).update(bsplines=bsplines, method=method, transform=transform, levels=levels)
        vars(self).update(
            _ranks=ranks, axis=bsplines.axis, bounds=bsplines.bounds, n_basis=bsplines.n_basis
        )

    def facts(self) -> Mapping[str, str]:
        return {"method": self.method, **self.bsplines.facts(), "levels": f"{self.n_levels:,}"}

    @property
    def degree(self) -> int:
        """The degree of the polynomial pieces."""
        return self.bsplines.degree

    @property
    def boundary(self) -> Boundary:
        """The kind of ends: "free", "zero" or "periodic"."""
        return self.bsplines.boundary

    @property
    def periodic(self) -> bool:
        return self.bsplines.periodic

    @property
    def knots(self) -> Any:
        """The sorted interior knots, in the user's units."""
        return self.bsplines.knots

    @property
    def knot_values(self) -> Floats:
        """The sorted interior knots, as numbers."""
        return self.bsplines.knot_values

    def with_knots(self, numbers: Any) -> "Splinet":
        """The same kind of splinet on other knots, given as numbers."""
        moved = self.from_bsplines(self.bsplines.with_knots(numbers), self.method)
        # While knots only slide, as in a drag, each support keeps to the same breakpoints.
        if "_reaches" in vars(self) and np.array_equal(_stacking(self), _stacking(moved)):
            vars(moved)["_reaches"] = self._reaches
        return moved

    def with_degree(self, degree: int) -> "Splinet":
        """The same knots at another degree."""
        return self.from_bsplines(self.bsplines.with_degree(degree), self.method)

    def design(self, numbers: Floats, derivative: int = 0) -> sparse.csr_array:
        return sparse.csr_array(self.bsplines.design(numbers, derivative) @ self.transform)

    def gram(self) -> Floats:
        within_limit(self.n_basis**2, MAX_DENSE_CELLS, "values", "use sparse_gram()")
        return self.sparse_gram().toarray()

    def sparse_gram(self, derivative: int = 0) -> sparse.csr_array:
        """The exact inner products of the functions, or of their derivatives between knots."""
        gram = self.bsplines.sparse_gram(derivative)
        return sparse.csr_array(self.transform.T @ (gram @ self.transform))

    def integrals(self, start: float, stop: float) -> Floats:
        return self.transform.T @ self.bsplines.integrals(start, stop)

    def to_bsplines(self, coef: Floats) -> tuple[BSplineBasis, Floats]:
        return self.bsplines, self.transform @ coef

    def from_bspline_coef(self, coef: Floats) -> Floats:
        """The coefficients here of the spline that has `coef` on `bsplines`."""
        return self.transform.T @ (self.bsplines.sparse_gram() @ coef)

    @property
    def n_levels(self) -> int:
        """The number of levels. The finest is 1."""
        return int(self.levels.max())

    def supports(self) -> Floats:
        """Each function's start and end, as numbers. A periodic one may end past the domain."""
        return frozen(as_numbers(self.bsplines, self._reaches))

    @cached_property
    def _reaches(self) -> Ints:
        return reaches(self.bsplines, self._ranks, self._ranks)

    @property
    def total_support(self) -> float:
        """The sum of the supports' lengths, in units of x. Times are in days."""
        return float(np.diff(self.supports()).sum())

    @property
    def n_stages(self) -> int:
        """The number of stages: the start, then two a level, less the last subtraction."""
        return 2 * self.n_levels

    def stage(self, index: int) -> Stage:
        """The functions after `index` steps, from the B-splines at 0 to the splinet.

        Odd steps orthonormalise a level. Even steps subtract it from the unfinished functions.
        """
        index = whole_number(index, "stage", most=self.n_stages - 1)
        level, last_removed = (index + 1) // 2, index // 2
        finished = self.levels <= level
        step: Step = "start" if index == 0 else "orthonormalise" if index % 2 else "subtract"
        if finished.all():
            return Stage(step, level, finished, self.transform, self.supports())
        gram = self.bsplines.sparse_gram()
        removed = self.transform[:, self.levels <= last_removed]
        waiting = sparse.eye_array(self.n_basis, format="csc")[:, ~finished]
        waiting = waiting - removed @ (removed.T @ (gram @ waiting))
        waiting = waiting @ sparse.diags_array((waiting * (gram @ waiting)).sum(axis=0) ** -0.5)
        places = np.argsort(np.argsort(~finished, kind="stable"))
        transform = sparse.csc_array(sparse.hstack([self.transform[:, finished], waiting]))
        merged = np.where(
            finished, self._ranks, self._ranks[self.levels <= last_removed].max(initial=0)
        )
        supports = as_numbers(self.bsplines, reaches(self.bsplines, self._ranks, merged))
        return Stage(step, level, finished, transform[:, places], supports)


def _stacking(splinet: Splinet) -> Ints:
    """The breakpoint that each knot lies on."""
    return splinet.bsplines.breakpoints.searchsorted(splinet.knot_values)

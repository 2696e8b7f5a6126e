"""Orthonormal bases of splines that stay about as local as the B-splines they come from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints, frozen
from splinewidgets.engine.bases.basis import Basis, set_fields
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.ends import Boundary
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

    Parameters
    ----------
    knots : array_like
        The interior knots: numbers, dates or durations. One may repeat up to degree + 1 times.
    degree : int
        The degree of the polynomial pieces; 3 is cubic.
    domain : pair
        The lower and the upper end.
    boundary : str
        "free" leaves the ends alone. "natural" has no curvature there and goes on straight: the
        restricted cubic spline, whose outer knots are the domain. "zero" makes the value and the
        first degree − 1 derivatives vanish. "periodic" joins the ends smoothly.
    method : str
        "dyadic" keeps most functions short. "gram_schmidt" works from left to right, and
        "two_sided" from both ends inwards.
    axis : Axis, optional
        The name and kind of x. Plain numbers are then taken as lying on that axis.

    Attributes
    ----------
    bsplines : BSplineBasis
        The B-splines. Function j comes from B-spline j.
    transform : scipy.sparse.csc_array
        Column j holds function j's coefficients on `bsplines`.
    levels : ndarray
        The level at which each function is finished.

    Examples
    --------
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
        method = one_of(method, "method", METHODS)
        if method != "dyadic" and bsplines.degree > 0:
            what = f"functions for method={method!r}"
            within_limit(bsplines.n_basis, MAX_DENSE_METHOD_FUNCTIONS, what, "use method='dyadic'")
        levels, ranks = finishing_order(bsplines, method)
        transform = orthonormalise(bsplines, method, ranks)
        transform.sum_duplicates()  # Otherwise scipy may try to sort the frozen arrays later.
        for array in (transform.data, transform.indices, transform.indptr, levels):
            frozen(array)
        set_fields(self, bsplines=bsplines, method=method, transform=transform, levels=levels)
        set_fields(self, axis=bsplines.axis, bounds=bsplines.bounds, n_basis=bsplines.n_basis)
        set_fields(self, _ranks=ranks)

    @classmethod
    def from_bsplines(cls, bsplines: BSplineBasis, method: str = "dyadic") -> "Splinet":
        """Orthonormalise a B-spline basis, such as that of a fit.

        Parameters
        ----------
        bsplines : BSplineBasis
            The basis whose span is kept.
        method : str
            As for `Splinet`.

        Returns
        -------
        Splinet

        Examples
        --------
        >>> Splinet.from_bsplines(BSplineBasis([4, 7], domain=(2, 9))).n_basis
        6
        """
        if not isinstance(bsplines, BSplineBasis):
            raise TypeError(f"bsplines must be a BSplineBasis, not {type(bsplines).__name__}")
        return cls(
            bsplines.knot_values,
            degree=bsplines.degree,
            domain=bsplines.bounds,
            boundary=bsplines.boundary,
            method=method,
            axis=bsplines.axis,
        )

    def facts(self) -> Mapping[str, str]:
        return {"method": self.method, **self.bsplines.facts(), "levels": f"{self.n_levels:,}"}

    @property
    def degree(self) -> int:
        """The degree of the polynomial pieces."""
        return self.bsplines.degree

    @property
    def boundary(self) -> Boundary:
        """The kind of ends: "free", "natural", "zero" or "periodic"."""
        return self.bsplines.boundary

    @property
    def periodic(self) -> bool:
        return self.bsplines.periodic

    @property
    def endless(self) -> bool:
        return self.bsplines.endless

    @property
    def knots(self) -> Any:
        """The sorted interior knots, in the user's units."""
        return self.bsplines.knots

    @property
    def knot_values(self) -> Floats:
        """The sorted interior knots, as numbers."""
        return self.bsplines.knot_values

    def with_knots(self, numbers: Any) -> "Splinet":
        """The same kind of splinet on other knots, given as numbers.

        Parameters
        ----------
        numbers : array_like
            The interior knots. Times are in days.

        Returns
        -------
        Splinet

        Examples
        --------
        >>> Splinet([4], domain=(0, 9)).with_knots([3, 6]).knots
        array([3., 6.])
        """
        return self.from_bsplines(self.bsplines.with_knots(numbers), self.method)

    def with_degree(self, degree: int) -> "Splinet":
        """The same knots at another degree.

        Parameters
        ----------
        degree : int
            The new degree.

        Returns
        -------
        Splinet

        Examples
        --------
        >>> Splinet([4], domain=(0, 9)).with_degree(1).n_basis
        3
        """
        return self.from_bsplines(self.bsplines.with_degree(degree), self.method)

    def design(self, numbers: Floats, derivative: int = 0) -> sparse.csr_array:
        return sparse.csr_array(self.bsplines.design(numbers, derivative) @ self.transform)

    def gram(self) -> Floats:
        """The exact inner products of the functions over the domain.

        Returns
        -------
        ndarray
            The (functions, functions) Gram matrix.

        Examples
        --------
        >>> Splinet(degree=0, domain=(0, 4)).gram()
        array([[1.]])
        """
        within_limit(self.n_basis**2, MAX_DENSE_CELLS, "values", "use sparse_gram()")
        return self.sparse_gram().toarray()

    def sparse_gram(self, derivative: int = 0) -> sparse.csr_array:
        """The exact inner products of the functions, or of their derivatives between knots.

        Parameters
        ----------
        derivative : int
            With 2, this is the roughness matrix S: `coef @ S @ coef` is ∫ f″².

        Returns
        -------
        scipy.sparse.csr_array
            A (functions, functions) matrix.

        Examples
        --------
        >>> Splinet(degree=1, domain=(0, 1)).sparse_gram(1).diagonal().round(6)
        array([3., 9.])
        """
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
        """Each function's start and end, as numbers. A periodic one may end past the domain.

        Returns
        -------
        ndarray
            (functions, 2).

        Examples
        --------
        >>> Splinet([4], degree=0, domain=(0, 9)).supports().tolist()
        [[0.0, 4.0], [4.0, 9.0]]
        """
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

        Parameters
        ----------
        index : int
            From 0 to `n_stages` − 1.

        Returns
        -------
        Stage
            With `step`, `level`, `finished`, `transform` and `supports`.

        Examples
        --------
        >>> Splinet([1], degree=1, domain=(0, 2)).stage(1).finished
        array([ True, False,  True])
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

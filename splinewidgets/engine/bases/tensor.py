"""Tensor products of bases, one per margin."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, runs
from splinewidgets.engine.bases.basis import dense_rows, set_fields
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_COEFFICIENTS, MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.points import per_margin, read_points
from splinewidgets.engine.summary import Summarised


@dataclass(frozen=True, init=False, repr=False)
class TensorBasis(Summarised):
    """Every product of one function from each margin. It is orthonormal if they are splinets.

    Columns follow the C order of a spline's coefficients: the last margin varies fastest.
    Margins that share a name are numbered x1, x2, ...

    Parameters
    ----------
    *margins : BSplineBasis or Splinet
        One basis per variable.

    Examples
    --------
    >>> line = BSplineBasis(degree=1, domain=(0, 1))
    >>> TensorBasis(line, line)([[0.0, 0.25]])
    array([[0.75, 0.25, 0.  , 0.  ]])
    """

    #: B-splines or splinets. A regression's are all B-splines.
    margins: tuple[Any, ...]

    def __init__(self, *margins: BSplineBasis | Splinet) -> None:
        if not margins or not all(isinstance(each, BSplineBasis | Splinet) for each in margins):
            raise TypeError("TensorBasis takes one BSplineBasis or Splinet per margin, as (a, b)")
        if len({margin.axis.name for margin in margins}) < len(margins):
            margins = tuple(
                on_axis(margin, replace(margin.axis, name=f"{margin.axis.name}{place}"))
                for place, margin in enumerate(margins, start=1)
            )
        set_fields(self, margins=margins)
        within_limit(self.n_basis, MAX_COEFFICIENTS, "coefficients", "use fewer knots or margins")

    def facts(self) -> Mapping[str, str]:
        return {
            "margins": ", ".join(margin.axis.name for margin in self.margins),
            "degree": " × ".join(map(str, self.degree)),
            "knots": knot_counts_text(self.margins),
            "functions": " × ".join(map(str, self.shape)),
        }

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a spline's coefficients."""
        return tuple(margin.n_basis for margin in self.margins)

    @property
    def n_basis(self) -> int:
        """The number of functions."""
        return math.prod(self.shape)

    @property
    def knots(self) -> tuple[Any, ...]:
        """Each margin's interior knots."""
        return tuple(margin.knots for margin in self.margins)

    @property
    def degree(self) -> tuple[int, ...]:
        """Each margin's degree."""
        return tuple(margin.degree for margin in self.margins)

    @property
    def domain(self) -> tuple[tuple[Any, Any], ...]:
        """Each margin's two ends."""
        return tuple(margin.domain for margin in self.margins)

    @property
    def greville(self) -> tuple[Any, ...]:
        """Each margin's Greville sites."""
        return tuple(margin.greville for margin in self.bsplines.margins)

    @property
    def bsplines(self) -> "TensorBasis":
        """The B-splines with the same span."""
        if all(isinstance(margin, BSplineBasis) for margin in self.margins):
            return self
        return TensorBasis(*(getattr(margin, "bsplines", margin) for margin in self.margins))

    def to_bsplines(self, coef: Floats) -> tuple["TensorBasis", Floats]:
        """`bsplines`, and `coef` on them."""
        for place, margin in enumerate(self.margins):
            coef = along(margin.transform, coef, place) if isinstance(margin, Splinet) else coef
        return self.bsplines, coef

    def with_knots(self, numbers: Sequence[Any]) -> "TensorBasis":
        """The same kind of basis on other knots, given as numbers for each margin."""
        pairs = zip(self.margins, numbers, strict=True)
        return TensorBasis(*(margin.with_knots(each) for margin, each in pairs))

    def __call__(self, x: Any, derivative: int | Sequence[int] = 0) -> Floats:
        """The functions' values or partial derivatives.

        Parameters
        ----------
        x : array_like or DataFrame
            A row per point and a column per margin.
        derivative : int or sequence of int
            An order per margin.

        Returns
        -------
        ndarray
            (points, functions).
        """
        points = read_points(x, [margin.axis for margin in self.margins])[0]
        for margin, numbers in zip(self.margins, points.T, strict=True):
            margin.check_inside(numbers)
        present = ~np.isnan(points.sum(axis=1))
        return dense_rows(self.design(points[present], derivative), present)

    def design(self, points: Floats, derivative: int | Sequence[int] = 0) -> sparse.csr_array:
        """The sparse (points, functions) matrix at unchecked numbers inside the domain."""
        return tensor_design(self.margins, points, derivative)

    def gram(self) -> Floats:
        """The exact inner products of the functions over the domain.

        Returns
        -------
        ndarray
            The (functions, functions) Gram matrix.

        Examples
        --------
        >>> side = BSplineBasis(degree=0, domain=(0, 2))
        >>> TensorBasis(side, side).gram()
        array([[4.]])
        """
        within_limit(self.n_basis**2, MAX_DENSE_CELLS, "values", "use each margin's gram()")
        gram: np.ndarray = np.ones((1, 1))
        for margin in self.margins:
            gram = np.kron(gram, margin.gram())
        return gram


def join_margins(margins: Sequence[BSplineBasis]) -> BSplineBasis | TensorBasis:
    """The lone margin, or the tensor product of several."""
    return margins[0] if len(margins) == 1 else TensorBasis(*margins)


def replace_margin(
    basis: BSplineBasis | TensorBasis, place: int, margin: BSplineBasis
) -> BSplineBasis | TensorBasis:
    """`basis` with one margin exchanged."""
    return join_margins([*basis.margins[:place], margin, *basis.margins[place + 1 :]])


def spans_constants(margins: Sequence[BSplineBasis]) -> bool:
    """Whether the margins' products sum to one, so that a constant can be moved in or out."""
    return all(getattr(margin, "bsplines", margin).has_constants for margin in margins)


def knot_counts_text(margins: Sequence[BSplineBasis]) -> str:
    """Each margin's number of knots, as in "8 + 6"."""
    return " + ".join(str(len(margin.knot_values)) for margin in margins)


def on_axis(margin: Any, axis: Axis) -> Any:
    """With the same knots on an axis of another name, time zone or scale."""
    if axis == margin.axis:
        return margin
    if isinstance(margin, Splinet):
        return Splinet.from_bsplines(on_axis(margin.bsplines, axis), margin.method)
    knots, domain = margin.knots, margin.domain
    if axis.kind == "log":
        knots, domain = axis.to_numbers(knots, "knots"), tuple(axis.to_numbers(domain, "domain"))
    return BSplineBasis(
        knots,
        degree=margin.degree,
        domain=domain,
        boundary=margin.boundary,
        axis=axis,
    )


def derivative_orders(derivative: Any, count: int) -> list[int]:
    """An order per margin. For a net, one number other than 0 would be ambiguous."""
    orders = [
        whole_number(one, "derivative") for one in per_margin(derivative, count, "derivative")
    ]
    if count > 1 and np.ndim(derivative) == 0 and any(orders):
        raise ValueError(f"derivative needs an order for each of the {count} margins, as (1, 0)")
    return orders


def tensor_design(margins: Sequence[Any], points: Floats, derivative: Any = 0) -> sparse.csr_array:
    """The design matrix of any margins at (points, margins) numbers."""
    orders = derivative_orders(derivative, len(margins))
    designs = [
        margin.design(numbers, order)
        for margin, numbers, order in zip(margins, points.T, orders, strict=True)
    ]
    return row_products(designs)


def row_products(designs: Sequence[sparse.csr_array]) -> sparse.csr_array:
    """The Kronecker product of the matrices' first rows, of their second rows, and so on."""
    return reduce(_pair_rows, designs)


def _pair_rows(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    left_counts, right_counts = np.diff(left.indptr), np.diff(right.indptr)
    # Each entry of a left row meets every entry of the right row.
    entries, within = runs(np.repeat(right_counts, left_counts))
    partners = np.repeat(right.indptr[:-1], left_counts)[entries] + within
    values = left.data[entries] * right.data[partners]
    columns: Ints = (left.indices.astype(np.intp) * right.shape[1])[entries]
    starts = np.concatenate([[0], np.cumsum(left_counts.astype(np.intp) * right_counts)])
    shape = (left.shape[0], left.shape[1] * right.shape[1])
    return sparse.csr_array((values, columns + right.indices[partners], starts), shape=shape)


def along(matrix: Any, array: Floats, axis: int) -> Floats:
    """Multiply one axis of `array` by a dense or sparse matrix."""
    moved = array.swapaxes(axis, 0)
    product = matrix @ moved.reshape(len(moved), math.prod(moved.shape[1:]))
    return product.reshape(matrix.shape[0], *moved.shape[1:]).swapaxes(0, axis)

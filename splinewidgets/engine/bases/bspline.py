"""B-splines of one variable, with free, natural, zero or periodic ends."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

from splinewidgets.engine.arrays import Floats, Ints, frozen
from splinewidgets.engine.bases import insertion, recurrence
from splinewidgets.engine.bases.basis import Basis, numbers_on, read_domain, set_fields
from splinewidgets.engine.bases.ends import BOUNDARIES, ENDS, Boundary, Ends, Ties
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DEGREE, MAX_DENSE_CELLS, MAX_KNOTS, within_limit
from splinewidgets.engine.summary import counted


def even_knots(bounds: tuple[float, float], count: int) -> Floats:
    """`count` equally spaced interior knots."""
    return np.linspace(bounds[0], bounds[1], count + 2, dtype=np.float64)[1:-1]


def _design(numbers: Floats, knot_vector: Floats, degree: int) -> sparse.csr_array:
    # scipy's own test of the bounds loops in Python, and takes longer than all its other work.
    inside = knot_vector[degree] <= numbers.min() and numbers.max() <= knot_vector[-degree - 1]
    return BSpline.design_matrix(numbers, knot_vector, degree, extrapolate=bool(inside))


@dataclass(frozen=True, init=False, repr=False, eq=False)
class BSplineBasis(Basis):
    """The B-splines of a degree on some knots. Call it for the (points, functions) array.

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
    axis : Axis, optional
        The name and kind of x. Plain numbers are then taken as lying on that axis.

    Attributes
    ----------
    n_basis : int
        The number of functions.

    Examples
    --------
    >>> basis = BSplineBasis([4, 7], domain=(2, 9))
    >>> basis(9, derivative=1)
    array([[ 0. ,  0. ,  0. ,  0. , -1.5,  1.5]])
    """

    degree: int
    boundary: Boundary
    knot_values: Floats

    def __init__(
        self,
        knots: Any = (),
        *,
        degree: int = 3,
        domain: Any,
        boundary: str = "free",
        axis: Axis | None = None,
    ) -> None:
        bounds, found = read_domain(domain, axis)
        values = numbers_on(axis, knots, "knots") if axis else found.to_numbers(knots, "knots")
        self._define(values, degree, bounds, one_of(boundary, "boundary", BOUNDARIES), found)

    def _define(
        self, values: Floats, degree: int, bounds: tuple[float, float], boundary: str, axis: Axis
    ) -> None:
        if values.ndim > 1:
            raise ValueError(f"knots must be one list of values, not of shape {values.shape}")
        within_limit(values.size, MAX_KNOTS, "knots", "use fewer")
        degree = whole_number(degree, "degree", most=MAX_DEGREE)
        values = frozen(np.sort(axis.snap(values.ravel())))
        set_fields(self, axis=axis, bounds=bounds, degree=degree, boundary=boundary)
        n_basis = len(values) + degree + 1 - sum(self.ends.lost(degree))
        set_fields(self, knot_values=values, n_basis=n_basis)
        self._check_knots()

    def _check_knots(self) -> None:
        knots, order = self.knot_values, self.degree + 1
        if np.isnan(knots).any():
            raise ValueError("knots has a missing value")
        outside = knots[(knots <= self.bounds[0]) | (knots >= self.bounds[1])]
        if outside.size:
            raise ValueError(
                f"Knot {self.axis.format(outside[0])} is not strictly inside the domain "
                f"{self.domain_text}; knots are interior, and domain holds the ends"
            )
        stacked = knots[order:][knots[order:] == knots[:-order]]
        if stacked.size:
            raise ValueError(
                f"Knot {self.axis.format(stacked[0])} appears more than {counted(order, 'time')}, "
                f"the most that degree {self.degree} allows"
            )
        if len(knots) < self.min_knots:
            raise ValueError(
                f"{self.boundary.capitalize()} ends at degree {self.degree} need at least "
                f"{counted(self.min_knots, 'knot')}"
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BSplineBasis) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        return self.degree, self.boundary, self.bounds, self.axis, *self.knot_values.tolist()

    def facts(self) -> Mapping[str, str]:
        return {
            "degree": str(self.degree),
            "knots": f"{len(self.knot_values):,}",
            "domain": self.domain_text,
            "ends": self.boundary,
            "functions": f"{self.n_basis:,}",
        }

    def with_knots(self, numbers: Any) -> "BSplineBasis":
        """The same kind of basis on other knots, given as numbers.

        Parameters
        ----------
        numbers : array_like
            The interior knots. Times are in days, and those of a log scale are logarithms.

        Returns
        -------
        BSplineBasis

        Examples
        --------
        >>> BSplineBasis([4], domain=(0, 9)).with_knots([3, 6]).knots
        array([3., 6.])
        """
        knots = np.asarray(numbers, dtype=float)
        # The margins of a net that an edit leaves alone keep what they have worked out.
        return self if np.array_equal(knots, self.knot_values) else self._derive(knots, self.degree)

    def with_degree(self, degree: int) -> "BSplineBasis":
        """The same knots at another degree.

        Parameters
        ----------
        degree : int
            The new degree.

        Returns
        -------
        BSplineBasis

        Examples
        --------
        >>> BSplineBasis([4], domain=(0, 9)).with_degree(1).n_basis
        3
        """
        return self._derive(self.knot_values, degree)

    def _derive(self, knots: Floats, degree: int) -> "BSplineBasis":
        # Reading the numbers as if a user gave them would take a fifth of a reduction's time.
        basis = BSplineBasis.__new__(BSplineBasis)
        basis._define(knots, degree, self.bounds, self.boundary, self.axis)
        return basis

    @property
    def ends(self) -> Ends:
        """The conditions that `boundary` names."""
        return ENDS[self.boundary]

    @property
    def periodic(self) -> bool:
        return self.ends.periodic

    @property
    def endless(self) -> bool:
        return self.ends.periodic or self.ends.straight

    @property
    def knots(self) -> Any:
        """The sorted interior knots, in the user's units."""
        return self.axis.to_user(self.knot_values)

    @property
    def min_knots(self) -> int:
        """The fewest knots that leave a function."""
        return self.ends.min_knots(self.degree)

    @property
    def has_constants(self) -> bool:
        """Whether the functions sum to one."""
        return self.ends.has_constants(self.degree)

    @cached_property
    def breakpoints(self) -> Floats:
        """The distinct knots and both ends."""
        return frozen(np.unique(self._knots_with_ends))

    @property
    def seams(self) -> Floats:
        """Where one polynomial gives way to the next: the distinct knots, and natural ends."""
        return self.breakpoints if self.ends.straight else self.breakpoints[1:-1]

    @property
    def _knots_with_ends(self) -> Floats:
        return np.concatenate([self.bounds[:1], self.knot_values, self.bounds[1:]])

    @cached_property
    def knot_vector(self) -> Floats:
        """The full knot sequence, as scipy takes it. `ties` maps its B-splines to ours."""
        return frozen(recurrence.extended_knots(self._knots_with_ends, self.degree, self.periodic))

    @cached_property
    def _local_knot_vector(self) -> Floats:
        # Adding a period to knots far from zero would round their spacing.
        shift = self.bounds[0] if self.periodic else 0.0
        return recurrence.extended_knots(self._knots_with_ends - shift, self.degree, self.periodic)

    @cached_property
    def ties(self) -> Ties:
        """The map from this basis's coefficients to those on `knot_vector`."""
        return self.ends.ties(self._local_knot_vector, self.degree)

    @cached_property
    def greville_values(self) -> Floats:
        """The Greville sites as numbers. Periodic ones are wrapped, so may not be sorted."""
        inner = np.arange(1, self.degree + 1) if self.degree else np.arange(2)
        knots = self.knot_vector[self.ties.own[:, None] + inner]
        sites = knots[:, 0] + (knots - knots[:, :1]).mean(axis=1)
        return frozen(np.where(sites == self.bounds[1], sites, self.wrap(sites)))

    @property
    def greville(self) -> Any:
        """Where the control points sit, in the user's units."""
        return self.axis.to_user(self.greville_values)

    def supports(self) -> Floats:
        """Each function's start and end, as numbers. A periodic one may end past the domain.

        Returns
        -------
        ndarray
            (functions, 2).

        Examples
        --------
        >>> BSplineBasis([4], degree=0, domain=(0, 9)).supports().tolist()
        [[0.0, 4.0], [4.0, 9.0]]
        """
        firsts = np.arange(self.n_basis) + self.ends.lost(self.degree)[0]
        return self.knot_vector[firsts[:, None] + np.array([0, self.degree + 1])]

    def design(self, numbers: Floats, derivative: int = 0) -> sparse.csr_array:
        """The sparse form of calling the basis, for more points than a dense array could hold.

        Parameters
        ----------
        numbers : ndarray
            Points as plain numbers, none missing. Times are in days.
        derivative : int
            The order of the derivative.

        Returns
        -------
        scipy.sparse.csr_array
            (points, functions).

        Examples
        --------
        >>> BSplineBasis([4, 7], domain=(2, 9)).design(np.linspace(2, 9, 1000)).shape
        (1000, 6)
        """
        numbers, beyond = self._nearest(np.asarray(numbers, dtype=float))
        if numbers.size == 0:
            return sparse.csr_array((0, self.n_basis))
        if derivative == 0:
            design = _design(numbers, self.knot_vector, self.degree)
        else:
            vector, degree, slopes = recurrence.differentiate(
                self.knot_vector, self.degree, derivative
            )
            design = _design(numbers, vector, degree) @ slopes
        if beyond is not None and derivative == 0:
            design = design + recurrence.tangent_design(self.knot_vector, self.degree, beyond)
        elif beyond is not None and derivative > 1:
            design = sparse.diags_array((beyond == 0).astype(float)).tocsr() @ design
        return self.ties.fold_sparse(design)

    def _nearest(self, numbers: Floats) -> tuple[Floats, Floats | None]:
        """Points brought into the domain, and how far any lie beyond natural ends."""
        if not self.ends.straight:
            numbers, (low, high) = self.wrap(numbers), self.bounds
            if numbers.min(initial=low) < low or numbers.max(initial=high) > high:
                self.check_inside(numbers)
                numbers = np.clip(numbers, low, high)
            return numbers, None
        nearest = numbers.clip(*self.bounds)
        return nearest, None if np.array_equal(nearest, numbers) else numbers - nearest

    def combine(self, coef: Floats, numbers: Floats, axis: int) -> Floats:
        """Turn one axis of `coef` into values at unchecked numbers, with no design matrix."""
        unfolded = self.ties.unfold(coef.swapaxes(axis, -1)).T
        nearest, beyond = self._nearest(numbers)
        values = BSpline.construct_fast(self.knot_vector, unfolded, self.degree)(nearest)
        if beyond is not None:
            rises = recurrence.tangent_design(self.knot_vector, self.degree, beyond)
            values += (rises @ unfolded.reshape(len(unfolded), -1)).reshape(values.shape)
        return values.T.swapaxes(axis, -1)

    def pieces(self, origins: Floats, offsets: Floats) -> tuple[Floats, Ints]:
        """The functions that live on the piece of each origin, at `offsets` from it.

        Returns values (origins, offsets, degree + 1) and their functions (origins, degree + 1).
        """
        spans = self.degree + np.searchsorted(self.knot_values, origins, side="right")
        local = origins - self.bounds[0] if self.periodic else origins
        values = recurrence.piece_values(
            self._local_knot_vector, self.degree, spans, local, offsets
        )
        if self.ends.straight:
            low, high = self.bounds
            for side, end, own in ((origins < low, low, 0), (origins >= high, high, -1)):
                beyond = (origins[side] - end)[:, None] + offsets[side]
                values[side] = recurrence.tangents(self.knot_vector, self.degree, beyond)
                values[side, :, own] += 1
        return self.ties.fold_pieces(values, spans[:, None] + np.arange(-self.degree, 1))

    def gram(self) -> Floats:
        """The exact inner products of the functions over the domain.

        Returns
        -------
        ndarray
            The (functions, functions) Gram matrix.

        Examples
        --------
        >>> BSplineBasis([4], degree=0, domain=(0, 9)).gram()
        array([[4., 0.],
               [0., 5.]])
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
        >>> BSplineBasis(degree=1, domain=(0, 1)).sparse_gram(1).diagonal().round(6)
        array([1., 1.])
        """
        nodes = self.quadrature(derivative)
        count = len(self.knot_values) + self.degree + 1 - len(nodes.factors)
        gram = recurrence.banded_gram(nodes.values, nodes.places[:, 0], count)
        if derivative:
            slopes = recurrence.differentiate(self._local_knot_vector, self.degree, derivative)[2]
            gram = slopes.T @ gram @ slopes
        # The matrix is symmetric, so its columns can be folded in place of its rows.
        half = self.ties.fold_sparse(sparse.csr_array(gram))
        return half if half.shape[0] == self.n_basis else self.ties.fold_sparse(half.T.tocsr())

    def quadrature(self, derivative: int) -> recurrence.Quadrature:
        """The rule that integrates the square of a derivative, on `knot_vector`."""
        return recurrence.Quadrature.of(self._local_knot_vector, self.degree, derivative)

    def integrals(self, start: float, stop: float) -> Floats:
        turns = np.zeros(2)
        ends = np.array([start, stop])
        if self.periodic:
            turns = np.rint((ends - self.wrap(ends)) / (self.bounds[1] - self.bounds[0]))
        below = [self._integrals_below(end) for end in (*self.wrap(ends), self.bounds[1])]
        return below[1] - below[0] + (turns[1] - turns[0]) * below[2]

    def _integrals_below(self, end: float) -> Floats:
        origins = self.breakpoints[:-1]
        half_widths = np.clip(end - origins, 0, np.diff(self.breakpoints))[:, None] / 2
        nodes, weights = recurrence.gauss_legendre(self.degree + 1)
        values, columns = self.pieces(origins, half_widths * (nodes + 1))
        areas = half_widths * (weights @ values)
        inside = np.bincount(columns.ravel(), areas.ravel(), self.n_basis).astype(float)
        # Beyond natural ends, a line's mean is its value in the middle.
        beyond = end - np.clip(end, *self.bounds)
        return inside + beyond * self.design(np.array([end - beyond / 2])).toarray()[0]

    def find_knot(self, number: float) -> int:
        """The position of the knot at `number`, allowing for the rounding of a printed value."""
        distances = np.abs(self.knot_values - number)
        if distances.size and distances.min() <= 1e-6 * (self.bounds[1] - self.bounds[0]):
            return int(distances.argmin())
        nearest = self.axis.format(self.knot_values[distances.argmin()]) if distances.size else None
        hint = f"the nearest is {nearest}" if nearest else "there are none"
        raise ValueError(f"{self.axis.format(number)} is not a knot of {self.axis.name}; {hint}")

    def jumps(self) -> Floats:
        """A unit row c per knot, with c @ coef = 0 exactly when the spline does not need it.

        It is the one direction orthogonal to what inserting the knot can produce.

        Returns
        -------
        ndarray
            (knots, functions). A knot's influence is the square of its entry in `jumps() @ coef`.

        Examples
        --------
        >>> (BSplineBasis([1], degree=1, domain=(0, 2)).jumps() * 6**0.5).round(6)
        array([[ 1., -2.,  1.]])
        """
        weights, places = insertion.jump_weights(self._local_knot_vector, self.degree)
        jumps = np.zeros((len(places), len(places) + self.degree + 1))
        np.put_along_axis(jumps, places, weights, axis=1)
        jumps = self.ties.fold(jumps)
        if self.ends.straight and self.degree and self.n_basis == 2:
            return np.zeros_like(jumps)  # The one knot of an even degree leaves a line.
        return jumps / np.linalg.norm(jumps, axis=1, keepdims=True)

    def sparse_jumps(self) -> sparse.csr_array:
        """`jumps`, with rows of any length, for more knots than a dense array could hold."""
        weights, places = insertion.jump_weights(self._local_knot_vector, self.degree)
        count = len(places) + self.degree + 1
        return self.ties.fold_sparse(recurrence.banded_rows(weights, places, count))

    def refinement(self, finer: "BSplineBasis") -> sparse.csr_array:
        """The map from coefficients here to the same spline's on `finer`, which has more knots."""
        vectors = self._local_knot_vector, finer._local_knot_vector
        return self.ties.fold_sparse(insertion.refinement(*vectors, self.degree, finer.ties.own))

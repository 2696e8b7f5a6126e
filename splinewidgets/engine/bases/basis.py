"""What every basis of functions of one variable offers."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.axis import Axis, read_coordinate
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.summary import Summarised

if TYPE_CHECKING:
    from splinewidgets.engine.bases.bspline import BSplineBasis


class Basis(Summarised, ABC):
    """Functions of one variable on a closed domain."""

    axis: Axis
    bounds: tuple[float, float]
    n_basis: int

    @abstractmethod
    def design(self, numbers: Floats, derivative: int = 0) -> sparse.csr_array:
        """The sparse (points, functions) matrix at unchecked numbers inside the domain."""

    @abstractmethod
    def gram(self) -> Floats:
        """The exact inner products of the functions over the domain."""

    @abstractmethod
    def integrals(self, start: float, stop: float) -> Floats:
        """Each function's integral between two numbers."""

    def to_bsplines(self, coef: Floats) -> tuple["BSplineBasis", Floats]:
        """A B-spline basis with the same span, and `coef` on it."""
        raise TypeError(f"A function on a {type(self).__name__} has no knots or control points")

    @property
    def periodic(self) -> bool:
        """Whether the functions repeat outside the domain."""
        return False

    @property
    def endless(self) -> bool:
        """Whether the functions go on outside the domain: round and round, or straight."""
        return self.periodic

    @property
    def domain(self) -> tuple[Any, Any]:
        """The two ends, in the user's units."""
        return self.axis.domain(self.bounds)

    @property
    def margins(self) -> tuple[Self]:
        """This basis alone: a curve is a net with one margin."""
        return (self,)

    @property
    def shape(self) -> tuple[int]:
        """The shape of a spline's coefficients."""
        return (self.n_basis,)

    def __call__(self, x: Any, derivative: int = 0) -> Floats:
        """The functions' values or derivatives.

        Parameters
        ----------
        x : array_like
            Points in the domain, or anywhere for natural or periodic ends. A missing one gives NaN.
        derivative : int
            The order of the derivative. Along dates or durations it is per day.

        Returns
        -------
        ndarray
            (points, functions).
        """
        numbers = read_points(x, [self.axis])[0][:, 0]
        derivative = whole_number(derivative, "derivative")
        self.check_inside(numbers)
        present = ~np.isnan(numbers)
        return dense_rows(self.design(numbers[present], derivative), present)

    def check_inside(self, numbers: Floats, advice: str = "give the basis a wider domain") -> None:
        """Refuse points outside the domain, unless the functions go on there."""
        if (outside := self.outside(numbers)).any():
            value, low, high = self.axis.format_apart(numbers[outside][0], *self.bounds)
            raise ValueError(
                f"{self.axis.name} = {value} is outside the domain [{low}, {high}]; {advice}"
            )

    def outside(self, numbers: Floats) -> Bools:
        """Where the functions are not defined. An end's copy in or from float32 counts as it."""
        low, high = self.bounds
        outside = ((numbers < low) | (numbers > high)) & (not self.endless)
        if self.axis.kind == "number" and outside.any():
            ends = np.clip(numbers, low, high)
            with np.errstate(over="ignore"):
                is_copy = (ends.astype("f4") == numbers) | (numbers.astype("f4") == ends)
            is_copy &= np.abs(numbers - ends) <= 1e-4 * (high - low)
            outside &= ~is_copy
        return outside

    def wrap(self, numbers: Floats) -> Floats:
        """Bring points into the domain by whole periods, if periodic. The end is the start."""
        if not self.periodic:
            return numbers
        low, high = self.bounds
        wrapped = np.minimum(low + np.mod(numbers - low, high - low), np.nextafter(high, low))
        return np.where((numbers < low) | (numbers >= high), wrapped, numbers)

    @property
    def domain_text(self) -> str:
        """The domain as it appears in messages."""
        return f"[{self.axis.format(self.bounds[0])}, {self.axis.format(self.bounds[1])}]"


def set_fields(value: object, **fields: object) -> None:
    """Fill a frozen dataclass from its own `__init__`, in the way that a generated one does."""
    for name, content in fields.items():
        object.__setattr__(value, name, content)


def read_domain(domain: Any, axis: Axis | None = None) -> tuple[tuple[float, float], Axis]:
    """The two ends as numbers, and their axis. On a given axis, plain numbers stand as they are."""
    if axis is None:
        ends, found = read_coordinate(domain, "domain")
        axis = Axis("x", found.kind, found.timezone)
    else:
        ends = numbers_on(axis, domain, "domain")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError("domain must be two values, the lower end first")
    if ends[1] - ends[0] < 1e-140:
        raise ValueError("The domain is shorter than 1e-140; rescale x")
    return (float(ends[0]), float(ends[1])), axis


def numbers_on(axis: Axis, values: Any, what: str) -> Floats:
    """Values in the user's units, or numbers that already lie on `axis`."""
    numbers, found = read_coordinate(values, what)
    return numbers if found.kind == "number" else axis.to_numbers(values, what)


def dense_rows(design: sparse.csr_array, present: Bools) -> Floats:
    """`design` as an array, with a row of NaN wherever a point is not `present`."""
    cells = len(present) * design.shape[1]
    within_limit(cells, MAX_DENSE_CELLS, "values", "use the sparse basis.design(x)")
    if present.all():
        return design.toarray()
    values = np.full((len(present), design.shape[1]), np.nan)
    values[present] = design.toarray()
    return values

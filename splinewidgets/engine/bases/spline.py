"""A function given by coefficients on a basis."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline, NdBSpline

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.bases.basis import Basis, set_fields
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.extrapolation import extended_design
from splinewidgets.engine.bases.for_scipy import to_scipy
from splinewidgets.engine.bases.tensor import (
    TensorBasis,
    along,
    join_margins,
    replace_margin,
    spans_constants,
    tensor_design,
)
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.points import margin_index, read_points
from splinewidgets.engine.summary import Summarised

_POINTS_PER_CHUNK = 65_536
# Along a net's reduction, all margins but one carry over from step to step.
_quadrature = lru_cache(maxsize=16)(BSplineBasis.quadrature)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Spline(Summarised):
    """A function: the sum of a basis's functions, each weighted by a coefficient.

    Parameters
    ----------
    basis : BSplineBasis, TensorBasis, Splinet or FourierBasis
        The functions.
    coef : array_like
        The weights, with an axis per margin.

    Examples
    --------
    >>> tent = Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])
    >>> tent([0.5, 1.0]), tent.integral()
    (array([0.5, 1. ]), 1.0)
    """

    basis: Basis | TensorBasis
    coef: Floats

    def __init__(self, basis: Basis | TensorBasis, coef: Any) -> None:
        if not isinstance(basis, Basis | TensorBasis):
            raise TypeError(
                f"basis must be a basis such as BSplineBasis, not {type(basis).__name__}"
            )
        values = read_numbers(coef, "coef")
        if values.shape != basis.shape:
            raise ValueError(f"coef has shape {values.shape}, but the basis needs {basis.shape}")
        if np.isnan(values).any():
            raise ValueError("coef has a missing value")
        set_fields(self, basis=basis, coef=frozen(values))

    def facts(self) -> Mapping[str, str]:
        return {"basis": type(self.basis).__name__, **self.basis.facts()}

    @property
    def axes(self) -> tuple[Axis, ...]:
        """Each margin's name and kind."""
        return tuple(margin.axis for margin in self.basis.margins)

    @property
    def knots(self) -> Any:
        """The interior knots: an array, or a tuple of them for a net."""
        return self._on_bsplines[0].knots

    def __call__(self, x: Any, derivative: Any = 0, *, extrapolate: str = "raise") -> Any:
        """Values or derivatives.

        Parameters
        ----------
        x : array_like
            The points; for a net, a column per margin. A missing one gives NaN.
        derivative : int or sequence of int
            The order, for a net one per margin. Along dates or durations it is per day.
        extrapolate : str
            Outside the domain: "raise", "constant", "linear" or "nan". Natural and periodic ends
            go on by themselves, and ignore it.

        Returns
        -------
        float or ndarray
            A value per point.

        Examples
        --------
        >>> tent = Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])
        >>> tent([0.5, 3], extrapolate="linear")
        array([ 0.5, -1. ])
        """
        points, shape = read_points(x, self.axes)
        chunks = []
        for chunk in _in_chunks(points):
            design, defined = extended_design(self.basis.margins, chunk, derivative, extrapolate)
            chunks.append(np.where(defined, design @ self.coef.ravel(), np.nan))
        return np.concatenate(chunks).reshape(shape)[()]

    def at(self, numbers: Floats, derivative: Any = 0) -> Floats:
        """Values at unchecked numbers inside the domain, (points,) or (points, margins)."""
        points = np.reshape(numbers, (-1, self.coef.ndim))
        designs = (
            tensor_design(self.basis.margins, part, derivative) for part in _in_chunks(points)
        )
        return np.concatenate([design @ self.coef.ravel() for design in designs])

    def on_grid(self, *numbers: Floats) -> Floats:
        """Values at every combination of unchecked numbers, an array per margin."""
        values = self.coef
        for place, (margin, grid) in enumerate(zip(self.basis.margins, numbers, strict=True)):
            values = along(margin.design(np.asarray(grid, dtype=float)), values, place)
        return values

    def slice(self, at: Mapping[int | str, Any]) -> "Spline":
        """The spline in the other margins when some, by position or name, are held at values.

        Parameters
        ----------
        at : dict
            A value for each margin that is held.

        Returns
        -------
        Spline

        Examples
        --------
        >>> line = BSplineBasis(degree=1, domain=(0, 1))
        >>> Spline(TensorBasis(line, line), [[0, 2], [4, 8]]).slice({1: 0.5}).coef
        array([1., 6.])
        """
        basis, coef = self._on_bsplines
        if not isinstance(at, Mapping):
            raise TypeError("slice takes a dict from margin to value, such as {1: 0.5}")
        held = {margin_index(margin, self.axes): value for margin, value in at.items()}
        free = [margin for place, margin in enumerate(basis.margins) if place not in held]
        if not free:
            raise ValueError("A slice must leave a margin free; call the spline for one value")
        for place, value in held.items():
            margin = basis.margins[place]
            coef = along(margin(margin.axis.to_user(self._one_number(value, place))), coef, place)
        return Spline(join_margins(free), coef.squeeze(tuple(held)))

    def integral(self, limits: Any = None) -> float:
        """The exact integral. Along dates or durations, x counts in days.

        Parameters
        ----------
        limits : pair, optional
            From and to; for a net, a pair per margin. The domain by default.

        Returns
        -------
        float

        Examples
        --------
        >>> tent = Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])
        >>> round(tent.integral((0, 1)), 9)
        0.5
        """
        margins = self.basis.margins
        if limits is None:
            limits = [margin.domain for margin in margins]
        elif len(margins) == 1:
            limits = [limits]
        if not np.iterable(limits) or len(limits := list(limits)) != len(margins):
            raise ValueError(f"limits needs a pair of values for each of {len(margins)} margins")
        total = self.coef
        for margin, pair in zip(margins, limits, strict=True):
            ends = margin.axis.to_numbers(pair, "limits")
            if ends.shape != (2,) or np.isnan(ends).any():
                raise ValueError("limits must be a pair of values, from and to")
            margin.check_inside(ends, "integrate within it")
            total = np.tensordot(margin.integrals(*ends), total, axes=1)
        return float(total)

    @cached_property
    def wiggle(self) -> float:
        """∫ f″² between the knots, exactly. For a net, the sum over all second derivatives."""
        basis, coef = self._on_bsplines
        if spans_constants(basis.margins):
            coef = coef - coef.mean()
        total = 0.0
        for pair in combinations_with_replacement(range(coef.ndim), 2):
            values = coef
            for place, margin in enumerate(basis.margins):
                unfolded = margin.ties.unfold(values.swapaxes(place, -1))
                values = _quadrature(margin, pair.count(place))(unfolded).swapaxes(place, -1)
            total += len(set(pair)) * float(np.sum(values**2))
        return total

    @property
    def control_net(self) -> pd.DataFrame:
        """A row per control point: its Greville site on each margin, then its coefficient."""
        basis, coef = self._on_bsplines
        places = np.indices(coef.shape).reshape(coef.ndim, -1)
        columns = [
            pd.Series(margin.greville[place], name=margin.axis.name)
            for margin, place in zip(basis.margins, places, strict=True)
        ]
        return pd.concat([*columns, pd.Series(coef.ravel(), name="coef")], axis=1)

    def insert_knot(self, x: Any, margin: int | str = 0) -> "Spline":
        """The same function with one more knot.

        Parameters
        ----------
        x : number, date or duration
            Where the knot goes.
        margin : int or str
            For a net, the margin's position or name.

        Returns
        -------
        Spline

        Examples
        --------
        >>> tent = Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])
        >>> tent.insert_knot(0.5).coef
        array([0. , 0.5, 1. , 0. ])
        """
        basis, coef = self._on_bsplines
        place = margin_index(margin, self.axes)
        coarse = basis.margins[place]
        fine = coarse.with_knots(np.append(coarse.knot_values, self._one_number(x, place)))
        return Spline(
            replace_margin(basis, place, fine), along(coarse.refinement(fine), coef, place)
        )

    def remove_knot(self, x: Any, margin: int | str = 0) -> "Spline":
        """The spline without a knot whose control points, once it is put back, are the nearest.

        Parameters
        ----------
        x : number, date or duration
            The knot.
        margin : int or str
            For a net, the margin's position or name.

        Returns
        -------
        Spline

        Examples
        --------
        >>> tent = Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])
        >>> tent.remove_knot(1).coef.round(3)
        array([0.333, 0.333])
        """
        basis, coef = self._on_bsplines
        place = margin_index(margin, self.axes)
        fine = basis.margins[place]
        coarse = fine.with_knots(
            np.delete(fine.knot_values, fine.find_knot(self._one_number(x, place)))
        )
        inverse = np.linalg.pinv(coarse.refinement(fine).toarray())
        return Spline(replace_margin(basis, place, coarse), along(inverse, coef, place))

    def to_scipy(self) -> BSpline | NdBSpline:
        """The same function for scipy. Dates become days since 1970.

        Returns
        -------
        scipy.interpolate.BSpline or NdBSpline

        Examples
        --------
        >>> tent = Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])
        >>> tent.to_scipy().t
        array([0., 0., 1., 2., 2.])
        """
        return to_scipy(*self._on_bsplines)

    @cached_property
    def _on_bsplines(self) -> tuple[BSplineBasis | TensorBasis, Floats]:
        if isinstance(self.basis, BSplineBasis):
            return self.basis, self.coef
        return self.basis.to_bsplines(self.coef)

    def _one_number(self, value: Any, place: int) -> float:
        number = self.axes[place].to_numbers(value)
        if number.size != 1 or np.isnan(number).any():
            raise ValueError(f"Give one value of {self.axes[place].name}")
        return float(number.item())


def _in_chunks(points: Floats) -> list[Floats]:
    """Rows in runs short enough that their design matrix stays small."""
    return np.split(points, range(_POINTS_PER_CHUNK, len(points), _POINTS_PER_CHUNK))

"""Curves as coefficients on a basis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from splinewidgets.engine.arrays import Bools, Floats, Progress, frozen
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional import coverage
from splinewidgets.engine.functional.banded import BandedProjector, projector_for
from splinewidgets.engine.functional.bands import own_covariances
from splinewidgets.engine.functional.borrowing import blup
from splinewidgets.engine.functional.borrowing.learning import Known, learn
from splinewidgets.engine.functional.borrowing.population import Population
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.curves import Curves, as_curves, new_curves
from splinewidgets.engine.functional.default.choice import chosen_basis
from splinewidgets.engine.functional.default.loss import lost_share
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.functional.least_squares import Coefficients, Projector
from splinewidgets.engine.functional.penalty import Shrinkage, read_penalty
from splinewidgets.engine.functional.preparation import Step, steps_text
from splinewidgets.engine.functional.quadrature import (
    bsplines_of,
    check_dense,
    is_large,
    orthonormal,
    values_at,
)
from splinewidgets.engine.inputs.arguments import real_number, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.summary import Summarised, counted, share_text

_MOST_PROBES = 4096


class Bands(NamedTuple):
    """The (curves, points) limits of pointwise bands."""

    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Borrowing:
    """Which curves borrowed, from what, and the sum of their conditional covariances."""

    rows: tuple[int, ...]
    population: Population
    conditional_covariance: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Projection(Summarised):
    """The best approximation of each curve on a basis. Made by `project`.

    Attributes
    ----------
    basis : BSplineBasis, Splinet or FourierBasis
    coef : ndarray
        A row of coefficients per curve.
    errors : ndarray
        Each curve's weighted squared error.
    penalty : float
        What multiplies ∫ f″²; 0 for none.
    curves : Curves or None
        The data, which a projection loaded from a file does not have.
    steps : tuple
        How the curves were prepared. `transform` prepares new ones in the same way.

    Examples
    --------
    >>> t = np.linspace(0, 1, 21)
    >>> projection = project(Curves(t, [t**2, 3 * t**2]))
    >>> projection([0.5], derivative=1).round(9)
    array([[1.],
           [3.]])
    """

    basis: Basis
    coef: Floats
    errors: Floats
    #: The curves' axis, their grid as numbers in the user's order, and their ids and labels.
    axis: Axis
    t_values: Floats
    roster: CurveIndex
    #: The mean number of samples of the curves that decide their coefficients, or of the grid.
    usual_samples: float
    name: str = "value"
    notes: tuple[str, ...] = ()
    curves: Curves | None = None
    penalty: float = 0.0
    borrowing: Borrowing | None = None
    #: `lost`, kept for when the curves are gone.
    kept_lost: float = np.nan
    steps: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        for array in (self.coef, self.errors, self.t_values):
            frozen(array)

    def facts(self) -> Mapping[str, str]:
        facts = {
            "curves": f"{len(self.coef):,}",
            "basis": f"{type(self.basis).__name__} of {counted(self.basis.n_basis, 'function')}",
            "AMSE": f"{self.amse:.4g}",
        }
        if self.steps:
            facts["prepared"] = steps_text(self.steps, self.axis)
        if self.penalty:
            facts["penalty"] = f"{self.penalty:.3g} ({self.edf:.1f} effective functions)"
        if self.borrowing:
            facts["borrowing"] = counted(len(self.borrowing.rows), "curve")
        if len(self.coef) > 1 and not np.isnan(self.lost):
            facts["lost by the basis"] = share_text(self.lost)
        return facts | ({"notes": " ".join(self.notes)} if self.notes else {})

    @property
    def knots(self) -> Any:
        """The basis's interior knots. A Fourier basis has none."""
        return self.axis.to_user(getattr(self.basis, "knot_values", ()))

    @property
    def amse(self) -> float:
        """The weighted squared error, averaged over the curves."""
        return float(self.errors.mean())

    @property
    def t(self) -> Any:
        """The curves' grid, in the user's units and order."""
        return self.axis.to_user(self.t_values)

    @cached_property
    def fitted(self) -> Floats:
        """The (curves, points) approximations at `t`."""
        return frozen(self.on_grid(self.coef))

    @property
    def residuals(self) -> Floats:
        """The samples less `fitted`, with NaN where there is no sample."""
        return self.require_curves().values - self.fitted

    @cached_property
    def borrowed(self) -> Bools:
        """For each curve, whether it borrowed from the others what its samples left open."""
        rows = self.borrowing.rows if self.borrowing else ()
        return frozen(np.isin(np.arange(len(self.coef)), rows))

    @property
    def edf(self) -> float:
        """The effective number of functions, which a penalty lowers."""
        return self.shrinkage.edf(self.penalty) if self.penalty else float(self.basis.n_basis)

    @property
    def noise_variance(self) -> float:
        """The variance of the samples about their own curve's path."""
        if self.borrowing:
            return self.borrowing.population.noise
        return self.amse * self.usual_samples / max(self.usual_samples - self.edf, 1)

    @cached_property
    def lost(self) -> float:
        """The share of the variation between curves that the basis lost, white noise aside."""
        if self.curves is None:
            return self.kept_lost
        into, length = self.orthonormal[0], self.extent
        squares = np.sum(((self.coef - self.coef.mean(axis=0)) @ into) ** 2) / length
        left = self.noise_variance
        if self.borrowing:  # Its noise was measured before the penalty took its share.
            gram = self.basis.gram() / length
            removed = self._population.root.T @ (np.eye(len(gram)) - self._smoother)
            left += np.sum(removed @ gram * removed)
            squares += np.sum(self.borrowing.conditional_covariance * gram)
        kept = squares / max(len(self.coef) - 1, 1)
        return lost_share(self.curves, self.basis, self.coef, self.edf, self.amse, left, kept)

    @cached_property
    def shrinkage(self) -> Shrinkage:
        return Shrinkage.of(self.basis, np.sort(self.t_values), self.usual_samples)

    def require_curves(self) -> Curves:
        """`curves`, or an error that says why there are none."""
        if self.curves is None:
            raise ValueError("A loaded projection has no curves; project them again on its basis")
        return self.curves

    def without_curves(self) -> "Projection":
        """The same projection, without the samples."""
        return replace(self, curves=None, kept_lost=self.lost)

    def __call__(self, t: Any, derivative: int = 0) -> Floats:
        """The (curves, points) approximations, or their derivatives, at any points."""
        numbers = read_points(t, [self.basis.axis])[0][:, 0]
        derivative, present = whole_number(derivative, "derivative"), ~np.isnan(numbers)
        self.basis.check_inside(numbers)
        within_limit(len(self.coef) * len(numbers), MAX_DENSE_CELLS, "values", "use fewer points")
        values = np.full((len(self.coef), len(numbers)), np.nan)
        values[:, present] = values_at(self.basis, self.coef, numbers[present], derivative)
        return values

    def transform(self, curves: Curves) -> "Projection":
        """Project other curves in the same way. They borrow from these, and not from each other.

        Parameters
        ----------
        curves : Curves
            On any grid inside the domain. They are taken through `steps`, unless they have been.

        Returns
        -------
        Projection

        Examples
        --------
        >>> t = np.linspace(0, 1, 21)
        >>> lines = project(Curves(t, np.outer(range(50), t)))
        >>> lines.transform(Curves([0.5, 1], [[10, None]])).fitted.round()
        array([[10., 20.]])
        """
        curves = new_curves(curves, self.steps, (self.t_values.min(), self.t_values.max()))
        check_match(curves, self.basis)
        projector = projector_for(curves, self.basis, self.penalty, np.sort(self.t_values))
        if isinstance(projector, BandedProjector):
            coverage.check_determined(curves, self.basis, projector)
        own = projector.solve(curves)
        new = _from_own(curves, self.basis, own, self.penalty)
        if own.decided.all():
            return new
        return _completed(new, own, self._population, self._smoother, None)

    def covariance(self, rows: Any = None) -> Floats:
        """The covariance of each curve's coefficients, given its samples.

        Parameters
        ----------
        rows : positions, slice or mask, optional
            Some of the curves.

        Returns
        -------
        ndarray
            (curves, functions, functions).

        Examples
        --------
        >>> t = np.linspace(0, 1, 21)
        >>> project(Curves(t, [t, t**2])).covariance([0]).shape
        (1, 4, 4)
        """
        check_dense(self.basis)
        curves, size = self.require_curves(), self.basis.n_basis
        chosen = curves.positions(slice(None) if rows is None else rows)
        within_limit(len(chosen) * size**2, MAX_DENSE_CELLS, "values", "ask for fewer rows")
        covariances, borrowed = np.empty((len(chosen), size, size)), self.borrowed[chosen]
        if borrowed.any():
            statistics = SufficientStatistics.of(curves.take(chosen[borrowed]), self.basis)
            plain = self._population.condition(statistics)[1]
            covariances[borrowed] = self._smoother.T @ plain @ self._smoother
        if not borrowed.all():
            own = own_covariances(curves.take(chosen[~borrowed]), self.basis, self.penalty)
            covariances[~borrowed] = self.noise_variance * own
        return covariances

    def bands(
        self, t: Any = None, derivative: int = 0, *, level: float = 0.95, rows: Any = None
    ) -> Bands:
        """Pointwise bands for each curve's own path, without the noise.

        Parameters
        ----------
        t : array-like, optional
            Where; by default the curves' grid.
        derivative : int
        level : float
        rows : positions, slice or mask, optional
            Some of the curves.

        Returns
        -------
        lower, upper : ndarray
            Each is (curves, points).

        Examples
        --------
        >>> import splinewidgets as sw
        >>> years = Curves.from_long(sw.datasets.sea_temperature(), "year", "month", "temperature")
        >>> lower, upper = project(years).bands([3, 9], rows=[0])
        >>> bool((lower < upper).all())
        True
        """
        reach = ndtri((1 + real_number(level, "level", above=0, below=1)) / 2)
        check_dense(self.basis)
        design = self.basis(self.t if t is None else t, derivative)
        chosen = self.require_curves().positions(slice(None) if rows is None else rows)
        within_limit(len(chosen) * len(design), MAX_DENSE_CELLS, "values", "use fewer points")
        variances = [np.vecdot(design @ each, design) for each in self.covariance(chosen)]
        paths, widths = self.coef[chosen] @ design.T, reach * np.sqrt(np.maximum(variances, 0))
        return Bands(paths - widths, paths + widths)

    def spline(self, row: int) -> Spline:
        """The approximation of one curve, as a function.

        Parameters
        ----------
        row : int

        Returns
        -------
        Spline

        Examples
        --------
        >>> t = np.linspace(0, 1, 21)
        >>> round(project(Curves(t, [t, 3 * t**2])).spline(1).integral(), 9)
        1.0
        """
        return self.function(self.coef[whole_number(row, "row", most=len(self.coef) - 1)])

    def to_frame(self) -> pd.DataFrame:
        """The coefficients as a table.

        Returns
        -------
        DataFrame
            A row per curve, indexed by id: its labels, then c1, c2 …

        Examples
        --------
        >>> list(project(Curves([0, 1], [[1, 2], [3, 5]])).to_frame())
        ['c1', 'c2']
        """
        return self.roster.frame(self.coef, coefficient_names(self.basis))

    def summary(self) -> pd.DataFrame:
        """How well each curve is approximated.

        Returns
        -------
        DataFrame
            A row per curve, indexed by id: its labels and its weighted squared error.

        Examples
        --------
        >>> list(project(Curves([0, 1], [[1, 2], [3, 5]])).summary())
        ['mse']
        """
        return self.roster.frame(self.errors[:, None], ["mse"])

    # What FPCA needs, and images have in another form.

    def function(self, coef: Floats) -> Spline:
        return Spline(self.basis, coef)

    def on_grid(self, coef: Floats) -> Floats:
        return evaluate(self.basis, coef, self.t_values)

    def probed(self, coef: Floats) -> Floats:
        """Values at enough points to find a function's peaks, from the last to the first."""
        backwards = np.sort(self.t_values)[::-1]
        probes = backwards[:: -(-len(backwards) // _MOST_PROBES)]
        if is_large(self.basis) and (bsplines := bsplines_of(self.basis)):
            probes = bsplines.breakpoints[::-1]  # Even steps would miss narrow peaks.
        return evaluate(self.basis, coef, probes)

    def like(self, values: Floats) -> Curves:
        """Other values on the same grid."""
        return Curves(self.t, values, t_name=self.axis.name, name=self.name)._with(steps=self.steps)

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.t, name=self.axis.name)

    @property
    def extent(self) -> float:
        return float(np.ptp(self.basis.bounds))

    @property
    def orthonormal(self) -> tuple[Any, Any]:
        return orthonormal(self.basis)

    @cached_property
    def _population(self) -> Population:
        if self.borrowing:
            return self.borrowing.population
        blup.check_size(self.basis)
        return learn(self.basis, None, Known(self.coef, self.amse, self.usual_samples))

    @cached_property
    def _smoother(self) -> Floats:
        """A curve that borrows is penalised as it would be if it were complete."""
        return self.shrinkage.smoother(self.penalty) if self.penalty else np.eye(self.basis.n_basis)


def project(
    curves: Curves | Images,
    basis: Basis | TensorBasis | None = None,
    penalty: float | str | None = None,
    *,
    progress: Progress | None = None,
) -> Projection:
    """Approximate each curve, or each image, on a basis.

    A curve whose own samples decide its coefficients gets their weighted least squares, in which a
    sample counts in proportion to its local spacing. Any other, from one with a gap down to one
    with a single sample, borrows: it gets the coefficients that are expected, given its samples,
    under the mean and the covariance of all the curves.

    Parameters
    ----------
    curves : Curves or Images
    basis : BSplineBasis, Splinet or FourierBasis, or for images a TensorBasis, optional
        By default `default_basis(curves)`; with a penalty, of at most 512 knots.
    penalty : float or "reml", optional
        What multiplies ∫ f″², beside each curve's sum of squares. "reml" chooses one from the data.
    progress : callable, optional
        Called with (done, total).

    Returns
    -------
    Projection

    Examples
    --------
    >>> from splinewidgets import BSplineBasis
    >>> curves = Curves([0, 1, 2], [[2, 4, 6], [4, None, 8]])
    >>> project(curves, BSplineBasis(degree=1, domain=curves.domain)).fitted.round(9)
    array([[2., 4., 6.],
           [4., 6., 8.]])
    """
    if basis is None:
        basis = chosen_basis(curves, bool(penalty), progress=progress)
    if isinstance(curves, Images):
        # That module extends `Projection`, so it cannot be imported above.
        from splinewidgets.engine.functional.images.projection import project_images

        return project_images(curves, basis, penalty, progress)
    curves = as_curves(curves)
    basis = check_match(curves, basis)
    weight, plain = read_penalty(penalty, basis), None
    if weight is None:
        plain = Projector(basis, curves.grid).solve(curves, progress)
        weight = _likeliest_penalty(curves, basis, plain, progress)
    projector = projector_for(curves, basis, weight)
    coverage.check_determined(curves, basis, projector)
    own = projector.solve(curves, progress)
    return _approximate(curves, basis, weight, own, plain if weight else own, progress)


def least_amse(
    curves: Curves, basis: Basis, progress: Progress | None = None, penalty: float = 0.0
) -> float:
    """The AMSE on a basis, which is defined even where the coefficients are not."""
    check_match(curves, basis)
    own = projector_for(curves, basis, penalty).solve(curves, progress)
    if not np.isnan(own.errors).any():
        return float(own.errors.mean())
    return _approximate(curves, basis, penalty, own, None if penalty else own, progress).amse


def _approximate(
    curves: Curves,
    basis: Basis,
    penalty: float,
    own: Coefficients,
    plain: Coefficients | None,
    progress: Progress | None,
) -> Projection:
    """Complete `own`. The population is that of the unpenalised curves: `plain`, if at hand."""
    projection = _from_own(curves, basis, own, penalty)
    if own.decided.all():
        return projection
    plain = plain or Projector(basis, curves.grid).solve(curves, progress)
    population = blup.population_of(curves, basis, plain, progress)
    return _completed(projection, own, population, projection._smoother, progress)


def _from_own(curves: Curves, basis: Basis, own: Coefficients, penalty: float) -> Projection:
    coverage.check_sampled(curves.roster, own.n_samples)
    return Projection(
        basis,
        own.coef,
        own.errors,
        curves.axis,
        curves.t_values,
        curves.roster,
        float(own.n_samples[own.decided].mean() if own.decided.any() else len(curves.grid)),
        curves.name,
        notes=curves.notes + coverage.domain_notes(curves, basis),
        curves=curves,
        penalty=penalty,
        steps=curves.steps,
    )


def _completed(
    projection: Projection,
    own: Coefficients,
    population: Population,
    smoother: Floats,
    progress: Progress | None,
) -> Projection:
    rows, coef, errors = np.flatnonzero(~own.decided), own.coef.copy(), own.errors.copy()
    borrowers = projection.require_curves().take(rows)
    coef[rows], errors[rows], conditional_covariance = blup.predict(
        population, borrowers, projection.basis, smoother, progress
    )
    borrowing = Borrowing(tuple(rows.tolist()), population, frozen(conditional_covariance))
    return replace(projection, coef=coef, errors=errors, borrowing=borrowing)


def _likeliest_penalty(
    curves: Curves, basis: Basis, plain: Coefficients, progress: Progress | None
) -> float:
    """From the curves that have least squares of their own, or else as if all were complete."""
    if (rows := ~np.isnan(plain.errors)).any():
        shrinkage = Shrinkage.of(basis, curves.grid, plain.n_samples[rows].mean())
        return shrinkage.reml(plain.coef[rows], plain.errors[rows].mean())
    borrowed = _approximate(curves, basis, 0.0, plain, plain, progress)
    conditional_covariance = (
        borrowed.borrowing.conditional_covariance / len(curves) if borrowed.borrowing else None
    )
    return borrowed.shrinkage.reml(borrowed.coef, borrowed.noise_variance, conditional_covariance)


def coefficient_names(basis: Basis) -> list[str]:
    """c1, c2 …"""
    return [f"c{i + 1}" for i in range(basis.n_basis)]


def evaluate(basis: Basis, coef: Floats, numbers: Floats) -> Floats:
    """Values at unchecked numbers, for one row of coefficients or several."""
    cells = coef.size // basis.n_basis * len(numbers)
    within_limit(cells, MAX_DENSE_CELLS, "values", "work with the coefficients instead")
    return np.ascontiguousarray(values_at(basis, coef, numbers))


def check_match(curves: Curves, basis: object) -> Basis:
    """Refuse what is no basis, or none for these curves."""
    if not isinstance(basis, Basis):
        raise TypeError(
            "basis must be a BSplineBasis, Splinet or FourierBasis, not "
            f"{type(basis).__name__}; for knots, try Splinet(knots, domain=curves.domain)"
        )
    if (basis.axis.kind, not basis.axis.timezone) != (curves.axis.kind, not curves.axis.timezone):
        raise TypeError(
            f"The basis's domain {basis.domain_text} is not of the same kind as "
            f"{curves.axis.name}; build it with domain=curves.domain"
        )
    cells = len(curves) * basis.n_basis
    within_limit(cells, MAX_DENSE_CELLS, "coefficients", "use fewer knots or fewer curves")
    basis.check_inside(curves.grid, "build the basis with domain=curves.domain")
    return basis

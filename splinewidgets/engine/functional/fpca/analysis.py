"""Functional principal component analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints, Progress, frozen
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.choice import chosen_basis
from splinewidgets.engine.functional.fpca.outliers import find_outliers
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.functional.projection import Bands, Projection, project
from splinewidgets.engine.inputs.arguments import read_rng, real_number, whole_number
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.summary import Summarised, share_text

#: An eigenfunction is positive at the last point where it reaches this share of its peak. The
#: peak itself, or the integral, would leave the sign of a symmetric function to rounding.
_SIGN_LEVEL = 0.6


@dataclass(frozen=True, repr=False, eq=False)
class FPCA(Summarised):
    """The mean of some curves and their main modes of variation. Made by `fpca`.

    Attributes
    ----------
    projection : Projection
        The curves on the basis.
    eigenvalues : ndarray
        The variance along each component, largest first.
    total_variance : float
        The sum of all eigenvalues, those not kept included.
    scores : ndarray
        A row per curve: its inner products with the eigenfunctions, after removing the mean.
        For a curve that borrows, they are the values expected given its samples.

    Examples
    --------
    >>> t = np.linspace(0, 4, 41)
    >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
    >>> result.explained.round(9), result.lost
    (array([1.]), 0.0)
    """

    projection: Projection
    mean_coef: Floats
    #: A row of coefficients per eigenfunction.
    component_coef: Floats
    eigenvalues: Floats
    total_variance: float
    scores: Floats

    def __post_init__(self) -> None:
        for array in (self.mean_coef, self.component_coef, self.eigenvalues, self.scores):
            frozen(array)

    def facts(self) -> Mapping[str, str]:
        shares = ", ".join(map(share_text, self.explained[:4]))
        return {
            **self.projection.facts(),
            "components": str(self.n_components),
            "variance explained": shares + " …" * (self.n_components > 4),
        }

    @property
    def basis(self) -> Basis:
        """The basis of the mean and the components."""
        return self.projection.basis

    @property
    def knots(self) -> Any:
        """The basis's interior knots."""
        return self.projection.knots

    @property
    def t(self) -> Any:
        """The curves' grid, in the user's units and order."""
        return self.projection.t

    @property
    def n_components(self) -> int:
        """How many components are kept."""
        return len(self.eigenvalues)

    @property
    def explained(self) -> Floats:
        """Each component's share of the projected curves' variance."""
        return self.eigenvalues / (self.total_variance or 1.0)

    @property
    def lost(self) -> float:
        """The share of the variation between curves that the basis lost, white noise aside."""
        return self.projection.lost

    @property
    def noise_variance(self) -> float:
        """The variance of the samples about their own curve's path."""
        return self.projection.noise_variance

    @cached_property
    def mean(self) -> Floats:
        """The mean function at `t`."""
        return frozen(self._on_grid(self.mean_coef))

    @cached_property
    def components(self) -> Floats:
        """The (components, points) eigenfunctions at `t`. Each one's square integrates to 1."""
        return frozen(self._on_grid(self.component_coef))

    @property
    def mean_function(self) -> Spline:
        """The mean, to evaluate anywhere."""
        return self.projection.function(self.mean_coef)

    @property
    def eigenfunctions(self) -> tuple[Spline, ...]:
        """The components, to evaluate anywhere."""
        return tuple(map(self.projection.function, self.component_coef))

    def transform(self, curves: Curves) -> Floats:
        """The scores of other curves. Incomplete ones borrow from the curves of this analysis.

        Parameters
        ----------
        curves : Curves
            On any grid inside the domain. They are prepared as those of the analysis were.

        Returns
        -------
        ndarray
            (curves, components).

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> result.transform(Curves(t, [5 + t])).round(4)
        array([[4.6188]])
        """
        centred = self.projection.transform(curves).coef - self.mean_coef
        into = self.projection.orthonormal[0]
        return centred @ into @ (self.component_coef @ into).T

    def bands(
        self, t: Any = None, derivative: int = 0, *, level: float = 0.95, rows: Any = None
    ) -> Bands:
        """Pointwise bands for each curve's own path, which is `reconstruct()` or `projection(t)`.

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
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> result.bands([1, 2, 3]).lower.shape
        (4, 3)
        """
        return self.projection.bands(t, derivative, level=level, rows=rows)

    def outliers(
        self,
        curves: Curves | None = None,
        n_components: int | None = None,
        *,
        false_alarms: float = 0.01,
    ) -> pd.DataFrame:
        """How far each curve lies within and from the components of the ordinary curves.

        The components are found afresh without the outliers, which may be a quarter of all curves.

        Parameters
        ----------
        curves : Curves, optional
            New curves, to screen against the ordinary ones of this analysis. They have no say in
            the components or the limits. By default the analysis's own curves are judged.
        n_components : int, optional
            By default enough for 99 % of the ordinary curves' variance, but at most 10, and at
            most those of this analysis.
        false_alarms : float
            The share of normally distributed curves that the limits flag.

        Returns
        -------
        DataFrame
            A row per curve, indexed by id: its labels; `score_distance`, Mahalanobis's within the
            components; `orthogonal_distance`, the norm of what they leave; `score_limit` and
            `orthogonal_limit`; and `outlier`, if either is passed.

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> values = np.outer(np.linspace(1, 2, 20), t)
        >>> values[7, 20] += 1
        >>> fpca(Curves(t, values)).outliers().query("outlier").index.tolist()
        [7]
        """
        if isinstance(curves, Integral) and n_components is None:  # The count may come first.
            curves, n_components = None, int(curves)
        new = None if curves is None else self.projection.transform(curves)
        return find_outliers(self.projection, new, self.n_components, n_components, false_alarms)

    def reconstruct(self, n_components: int | None = None) -> Floats:
        """The curves rebuilt at `t` from the mean and the first few components.

        Parameters
        ----------
        n_components : int, optional
            By default all that were kept.

        Returns
        -------
        ndarray
            (curves, points).

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> result.reconstruct(1)[:, -1].round(9)
        array([-7.,  1.,  9., 17.])
        """
        return self._on_grid(self.coef_of(self.scores[:, : self._count(n_components)]))

    def synthesize(self, scores: Any) -> Spline:
        """The curve with the given first few scores, and zero for the rest.

        Parameters
        ----------
        scores : array-like

        Returns
        -------
        Spline

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> result.synthesize([4.6188])([0, 4]).round(3)
        array([5., 9.])
        """
        values = np.atleast_1d(read_numbers(scores, "scores"))
        if values.ndim > 1 or len(values) > self.n_components or np.isnan(values).any():
            raise ValueError(f"scores must be one list of at most {self.n_components} numbers")
        return self.projection.function(self.coef_of(values))

    def sample(self, n_curves: int, *, n_components: int | None = None, rng: Any = 0) -> Curves:
        """New curves at `t`, with independent normal scores.

        Parameters
        ----------
        n_curves : int
        n_components : int, optional
            How many components vary; by default all that were kept.
        rng : int or Generator

        Returns
        -------
        Curves

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> len(result.sample(10))
        10
        """
        count = whole_number(n_curves, "n_curves", least=1)
        projection = self.projection
        within_limit(count * len(projection.index), MAX_DENSE_CELLS, "values", "draw fewer")
        spread = np.sqrt(self.eigenvalues[: self._count(n_components)])
        scores = read_rng(rng).standard_normal((count, len(spread))) * spread
        return projection.like(self._on_grid(self.coef_of(scores)))

    def flip(self, *components: int) -> "FPCA":
        """The same analysis with the signs of some components reversed.

        Parameters
        ----------
        *components : int
            Counted from 0.

        Returns
        -------
        FPCA

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> result.flip(0).scores[0].round(4)
        array([13.8564])
        """
        signs = np.ones(self.n_components)
        signs[[whole_number(i, "component", most=len(signs) - 1) for i in components]] = -1
        return replace(
            self, component_coef=self.component_coef * signs[:, None], scores=self.scores * signs
        )

    def opposed_to(self, other: "FPCA") -> Ints:
        """The components that point away from those of another analysis on the same grid."""
        count = min(self.n_components, other.n_components)
        if self.projection.roster.ids.equals(other.projection.roster.ids):
            products = self.scores[:, :count] * other.scores[:, :count]
        else:
            products = (self.components[:count] * other.components[:count]).T
        return np.flatnonzero(products.sum(axis=0) < 0)

    def coef_of(self, scores: Floats) -> Floats:
        """The coefficients of the curves with the given first few scores."""
        return self.mean_coef + scores @ self.component_coef[: scores.shape[-1]]

    def summary(self) -> pd.DataFrame:
        """The variance of each component.

        Returns
        -------
        DataFrame
            A row per component: its eigenvalue, its share of the projected curves' variance, the
            running total, and on every row the share that the basis `lost`.

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> list(result.summary())
        ['eigenvalue', 'explained', 'cumulative', 'lost']
        """
        columns = {"eigenvalue": self.eigenvalues, "explained": self.explained}
        columns["cumulative"] = np.cumsum(self.explained)
        columns["lost"] = np.full(self.n_components, self.lost)
        return pd.DataFrame(columns, index=pd.Index(self.names, name="component"))

    def to_frame(self) -> pd.DataFrame:
        """The scores as a table.

        Returns
        -------
        DataFrame
            A row per curve, indexed by id: its labels, then PC1, PC2 …

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> result.to_frame().shape
        (4, 1)
        """
        return self.projection.roster.frame(self.scores, self.names)

    def components_frame(self) -> pd.DataFrame:
        """The mean and the eigenfunctions as a table.

        Returns
        -------
        DataFrame
            A row per point of `t`.

        Examples
        --------
        >>> t = np.linspace(0, 4, 41)
        >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
        >>> list(result.components_frame())
        ['mean', 'PC1']
        """
        values = np.vstack([self.mean[None], self.components]).reshape(self.n_components + 1, -1)
        return pd.DataFrame(values.T, index=self.projection.index, columns=["mean", *self.names])

    @property
    def names(self) -> list[str]:
        """PC1, PC2 …"""
        return [f"PC{i + 1}" for i in range(self.n_components)]

    def _count(self, n_components: int | None) -> int:
        if n_components is None:
            return self.n_components
        return whole_number(n_components, "n_components", most=self.n_components)

    def _on_grid(self, coef: Floats) -> Floats:
        return self.projection.on_grid(coef)


def fpca(
    curves: Curves | Images | Projection,
    basis: Basis | TensorBasis | None = None,
    *,
    n_components: float | None = None,
    penalty: float | str | None = None,
    progress: Progress | None = None,
) -> FPCA:
    """Functional principal components: the main ways in which curves differ from their mean.

    The result depends only on the span of the basis. Curves with gaps or few samples borrow from
    the others, as in `project`, and what stays unknown of them counts in the covariance. An
    eigenfunction is positive at the last point where it reaches 60 % of its largest absolute value.

    Parameters
    ----------
    curves : Curves, Images or Projection
        A projection has its basis and penalty already.
    basis : BSplineBasis, Splinet or FourierBasis, or for images a TensorBasis, optional
        By default `default_basis(curves)`, with enough functions for `n_components`.
    n_components : int or float, optional
        How many to keep, or the share of the variance, between 0 and 1, that they must reach. By
        default, every one whose variance is more than rounding.
    penalty : float or "reml", optional
        As for `project`.
    progress : callable, optional
        Called with (done, total).

    Returns
    -------
    FPCA

    Examples
    --------
    >>> t = np.linspace(0, 4, 41)
    >>> result = fpca(Curves(t, 5 + np.outer([-3, -1, 1, 3], t)))
    >>> result.eigenvalues.round(4), result.scores[:, 0].round(4)
    (array([142.2222]), array([-13.8564,  -4.6188,   4.6188,  13.8564]))
    """
    wanted = read_components(n_components)
    if isinstance(curves, Projection):
        if basis is not None or penalty is not None:
            raise TypeError("A projection has its basis and penalty; pass curves to choose others")
        return _decompose(curves, wanted)
    if basis is None:
        least = wanted if isinstance(wanted, int) else 1
        basis = chosen_basis(curves, bool(penalty), least=least, progress=progress)
    return _decompose(project(curves, basis, penalty, progress=progress), wanted)


def read_components(n_components: Any) -> int | float | None:
    """A count as an int, or a share as a float."""
    if isinstance(n_components, Real) and not isinstance(n_components, Integral):
        return real_number(n_components, "n_components, as a share,", above=0, below=1)
    return None if n_components is None else whole_number(n_components, "n_components", least=1)


def _decompose(projection: Projection, n_components: int | float | None) -> FPCA:
    coef, (into, back) = projection.coef, projection.orthonormal
    most = min(len(coef) - 1, coef.shape[1])
    if most < 1:
        raise ValueError("FPCA needs at least two curves")
    if isinstance(n_components, int) and n_components > most:
        raise ValueError(
            f"n_components is {n_components}, but {len(coef):,} curves on {coef.shape[1]:,} "
            f"functions have at most {most}"
        )
    # Differences from one curve are exact, where a sum of large coefficients would round.
    differences = coef - coef[0]
    offset = differences.mean(axis=0)
    coordinates = (differences - offset) @ into
    is_tall = len(coef) > coef.shape[1]
    spread = np.asarray(np.linalg.qr(coordinates, "r")) if is_tall else coordinates
    if projection.borrowing:
        variances, turns = np.linalg.eigh(
            into.T @ projection.borrowing.conditional_covariance @ into
        )
        spread = np.vstack([spread, (turns * np.sqrt(variances.clip(0))).T])
    # LAPACK is quicker on a tall matrix than on a wide one.
    directions, singular, _ = np.linalg.svd(spread.T, full_matrices=False)
    directions = directions.T
    eigenvalues = singular**2 / (len(coef) - 1)
    if not isinstance(n_components, int):
        rounding = 16 * np.finfo(float).eps * np.linalg.norm(coef[0] @ into) * np.sqrt(len(coef))
        real = max(1, int((singular[:most] > max(rounding, 1e-12 * singular[0])).sum()))
        short = np.cumsum(eigenvalues) < (n_components or np.inf) * (eigenvalues.sum() or 1.0)
        n_components = min(int(short.sum()) + 1, real)
    components = directions[:n_components] @ back
    signs = _signs(projection, components)
    return FPCA(
        projection,
        mean_coef=coef[0] + offset,
        component_coef=components * signs[:, None],
        eigenvalues=eigenvalues[:n_components],
        total_variance=float(eigenvalues.sum()),
        scores=coordinates @ directions[:n_components].T * signs,
    )


def _signs(projection: Projection, components: Floats) -> Floats:
    values = projection.probed(components)
    reaches = np.abs(values) >= _SIGN_LEVEL * np.abs(values).max(axis=1, keepdims=True)
    return np.where(values[np.arange(len(values)), reaches.argmax(axis=1)] < 0, -1.0, 1.0)

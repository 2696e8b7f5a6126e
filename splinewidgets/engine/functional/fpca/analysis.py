"""Functional principal component analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from splinewidgets.engine.arrays import Floats, Ints, Progress, frozen
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import gram_root
from splinewidgets.engine.functional.projection import Projection, evaluate, project
from splinewidgets.engine.inputs.arguments import read_rng, whole_number
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.summary import Summarised

#: An eigenfunction is positive at the last point where it reaches this share of its peak. The
#: peak itself, or the integral, would leave the sign of a symmetric function to rounding.
_SIGN_LEVEL = 0.6
_SIGN_PROBES = 4096


@dataclass(frozen=True, repr=False, eq=False)
class FPCA(Summarised):
    """The mean of some curves and their main modes of variation. Made by `fpca`."""

    projection: Projection
    mean_coef: Floats
    #: A row of coefficients per eigenfunction.
    component_coef: Floats
    #: The variance of each component's scores, largest first.
    eigenvalues: Floats
    #: The sum of all eigenvalues, those not kept included.
    total_variance: float
    #: A row per curve: its inner products with the eigenfunctions, after removing the mean.
    scores: Floats

    def __post_init__(self) -> None:
        for array in (self.mean_coef, self.component_coef, self.eigenvalues, self.scores):
            frozen(array)

    def facts(self) -> Mapping[str, str]:
        shares = ", ".join(f"{share:.1%}" for share in self.explained[:4])
        return {
            **self.projection.facts(),
            "components": str(self.n_components),
            "variance explained": shares + " …" * (self.n_components > 4),
        }

    @property
    def basis(self) -> Basis:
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
        return len(self.eigenvalues)

    @property
    def explained(self) -> Floats:
        """Each component's share of the projected curves' variance."""
        return self.eigenvalues / (self.total_variance or 1.0)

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
        return Spline(self.basis, self.mean_coef)

    @property
    def eigenfunctions(self) -> tuple[Spline, ...]:
        """The components, to evaluate anywhere."""
        return tuple(Spline(self.basis, coef) for coef in self.component_coef)

    def transform(self, curves: Curves) -> Floats:
        """The scores of other curves, on any grid inside the domain."""
        centred = project(curves, self.basis).coef - self.mean_coef
        return centred @ (self.basis.gram() @ self.component_coef.T)

    def reconstruct(self, n_components: int | None = None) -> Floats:
        """The (curves, points) array rebuilt at `t` from the mean and the first few components."""
        return self._on_grid(self.coef_of(self.scores[:, : self._count(n_components)]))

    def synthesize(self, scores: Any) -> Spline:
        """The curve with the given first few scores, and zero for the rest."""
        values = np.atleast_1d(read_numbers(scores, "scores"))
        if values.ndim > 1 or len(values) > self.n_components or np.isnan(values).any():
            raise ValueError(f"scores must be one list of at most {self.n_components} numbers")
        return Spline(self.basis, self.coef_of(values))

    def sample(self, n_curves: int, *, n_components: int | None = None, rng: Any = 0) -> Curves:
        """New curves at `t`, with independent normal scores on the first few components."""
        count = whole_number(n_curves, "n_curves", least=1)
        projection = self.projection
        within_limit(count * len(projection.t_values), MAX_DENSE_CELLS, "values", "draw fewer")
        spread = np.sqrt(self.eigenvalues[: self._count(n_components)])
        scores = read_rng(rng).standard_normal((count, len(spread))) * spread
        values = self._on_grid(self.coef_of(scores))
        return Curves(self.t, values, t_name=projection.axis.name, name=projection.name)

    def flip(self, *components: int) -> "FPCA":
        """The same analysis with the signs of some components, counted from 0, reversed."""
        signs = np.ones(self.n_components)
        signs[[whole_number(i, "component", most=len(signs) - 1) for i in components]] = -1
        return replace(
            self, component_coef=self.component_coef * signs[:, None], scores=self.scores * signs
        )

    def opposed_to(self, other: "FPCA") -> Ints:
        """The components that point away from those of another analysis of the same curves."""
        count = min(self.n_components, other.n_components)
        return np.flatnonzero((self.scores[:, :count] * other.scores[:, :count]).sum(axis=0) < 0)

    def coef_of(self, scores: Floats) -> Floats:
        """The coefficients of the curves with the given first few scores."""
        return self.mean_coef + scores @ self.component_coef[: scores.shape[-1]]

    def summary(self) -> pd.DataFrame:
        """A row per component: its eigenvalue, and its share of the variance."""
        columns = {"eigenvalue": self.eigenvalues, "explained": self.explained}
        columns["cumulative"] = np.cumsum(self.explained)
        return pd.DataFrame(columns, index=pd.Index(self.names, name="component"))

    def to_frame(self) -> pd.DataFrame:
        """A row per curve, indexed by id: its labels, then scores PC1, PC2 …"""
        return self.projection.roster.frame(self.scores, self.names)

    def components_frame(self) -> pd.DataFrame:
        """A row per point of `t`: the mean, then the eigenfunctions."""
        index = pd.Index(self.t, name=self.projection.axis.name)
        values = np.column_stack([self.mean, self.components.T])
        return pd.DataFrame(values, index=index, columns=["mean", *self.names])

    @property
    def names(self) -> list[str]:
        """PC1, PC2 …"""
        return [f"PC{i + 1}" for i in range(self.n_components)]

    def _count(self, n_components: int | None) -> int:
        if n_components is None:
            return self.n_components
        return whole_number(n_components, "n_components", most=self.n_components)

    def _on_grid(self, coef: Floats) -> Floats:
        return evaluate(self.basis, coef, self.projection.t_values)


def fpca(
    curves: Curves | Projection,
    basis: Basis | None = None,
    *,
    n_components: int | None = None,
    progress: Progress | None = None,
) -> FPCA:
    """The principal components of `curves` projected on `basis`, or of a finished projection.

    The result depends only on the span of the basis. By default it keeps every component whose
    variance is more than rounding. An eigenfunction is signed so that it is positive at the last
    point where it reaches 60 % of its largest absolute value. A curve whose approximation runs far
    beyond the data, where it lacks samples, is refused: it would be the first component.

    >>> from splinewidgets import BSplineBasis
    >>> t = np.linspace(0, 4, 41)
    >>> curves = Curves(t, 5 + np.outer([-3, -1, 1, 3], t))
    >>> result = fpca(curves, BSplineBasis([2], domain=curves.domain))
    >>> result.eigenvalues.round(4), result.scores[:, 0].round(4)
    (array([142.2222]), array([-13.8564,  -4.6188,   4.6188,  13.8564]))
    """
    if n_components is not None:
        n_components = whole_number(n_components, "n_components", least=1)
    if isinstance(curves, Projection) and basis is None:
        return _decompose(curves, n_components)
    if basis is None or isinstance(curves, Projection):
        raise TypeError("fpca takes curves and a basis, or a projection alone")
    return _decompose(project(curves, basis, progress=progress), n_components)


def _decompose(projection: Projection, n_components: int | None) -> FPCA:
    projection.check_tame()
    coef, root = projection.coef, gram_root(projection.basis)
    most = min(len(coef) - 1, len(root))
    if most < 1:
        raise ValueError("FPCA needs at least two curves")
    if n_components is not None and n_components > most:
        raise ValueError(
            f"n_components is {n_components}, but {len(coef):,} curves on {len(root):,} "
            f"functions have at most {most}"
        )
    # Differences from one curve are exact, where a sum of large coefficients would round.
    differences = coef - coef[0]
    offset = differences.mean(axis=0)
    coordinates = (differences - offset) @ root.T
    _, singular, directions = np.linalg.svd(np.linalg.qr(coordinates, "r"), full_matrices=False)
    if n_components is None:
        rounding = 16 * np.finfo(float).eps * np.linalg.norm(root @ coef[0]) * np.sqrt(len(coef))
        n_components = max(1, int((singular[:most] > max(rounding, 1e-12 * singular[0])).sum()))
    components = linalg.solve_triangular(root, directions[:n_components].T).T
    signs = _signs(projection, components)
    eigenvalues = singular**2 / (len(coef) - 1)
    return FPCA(
        projection,
        mean_coef=coef[0] + offset,
        component_coef=components * signs[:, None],
        eigenvalues=eigenvalues[:n_components],
        total_variance=float(eigenvalues.sum()),
        scores=coordinates @ directions[:n_components].T * signs,
    )


def _signs(projection: Projection, components: Floats) -> Floats:
    backwards = np.sort(projection.t_values)[::-1]
    probes = backwards[:: -(-len(backwards) // _SIGN_PROBES)]
    values = evaluate(projection.basis, components, probes)
    reaches = np.abs(values) >= _SIGN_LEVEL * np.abs(values).max(axis=1, keepdims=True)
    return np.where(values[np.arange(len(values)), reaches.argmax(axis=1)] < 0, -1.0, 1.0)

"""One curve or surface of a smooth, with its own knots and its own adaptive penalty.

A curve pays ∫ λ(x) (f″² + α f‴²), and a surface ∫ λ(x) times its squared second derivatives. log λ
is a level, plus a multiple of the logarithm of the rows' spacing, plus a Brownian motion along the
rows, kept to a few cosines (after Ruppert and Carroll 2000, Aust. N. Z. J. Stat. 42, 205–223). A
curve may also have features.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.recurrence import gauss_legendre
from splinewidgets.engine.bases.tensor import spans_constants, tensor_design
from splinewidgets.engine.regression.hypotheses.wald import polynomials
from splinewidgets.engine.regression.smoothing.features import Feature
from splinewidgets.engine.regression.smoothing.grid import Grid
from splinewidgets.engine.regression.terms.spline import Margins

# Prior SDs in log λ: of its level, of a margin's own scale, and at first of the first cosine.
_LEVEL_SD, _SCALE_SD, _COSINE_SD = 5.0, 2.0, 3.5
# At a power of 3 each knot would pay alike, and at 0 each unit of x.
_SPACING_POWER, _SPACING_SD, _FIRST_POWER = 2.0, 0.8, 3.0
_COSINES = 10
# The first λ bends a curve over about this share of its domain.
_FIRST_WIDTH = 0.05
# That last SD has a Cauchy-like prior of this scale, since most curves need none and some much.
_WANDER, _WANDER_DF = 1.5, 1.0


class Roughness(NamedTuple):
    """Rows whose log weights are a level + `offsets` + `loadings` @ standard normal amounts."""

    rows: Floats
    offsets: Floats
    loadings: Floats
    #: Where each row lies on the first margin.
    points: Floats
    #: Which amounts are those of the Brownian motion, and of the spacing.
    is_cosine: Bools
    is_spacing: Bools


@dataclass(frozen=True, eq=False)
class Component:
    """Coefficients are its B-splines', then its features'. Without `grids` it has no penalty.

    The rest is its last penalty, where the next search starts: log λ's `level` and `amounts`, the
    `edf` that they left, and the SD by which the Brownian motion's first cosine may `wander`.
    """

    margins: Margins
    grids: tuple[Grid, ...] = ()
    features: tuple[Feature, ...] = ()
    level: float = 4 * math.log(_FIRST_WIDTH)
    amounts: Floats | None = None
    edf: float = math.inf
    wander: float = _COSINE_SD

    @classmethod
    def on(cls, grids: tuple[Grid, ...], features: tuple[Feature, ...] = ()) -> "Component":
        return cls(tuple(grid.basis for grid in grids), grids, features)

    def tuned(self, level: float, amounts: Floats, variances: Floats, edf: float) -> "Component":
        """With this as its last penalty, and MacKay's update of the Brownian motion's size."""
        if not len(amounts):
            return self
        cosines = self.roughness.is_cosine
        squares = self.wander**2 * np.sum(amounts[cosines] ** 2)
        learned = np.sum(1 - variances[cosines])
        wander = (
            math.sqrt((_WANDER_DF * _WANDER**2 + squares) / (_WANDER_DF + learned))
            if learned
            else self.wander
        )
        level += _LEVEL_SD * amounts[0]  # The first amount is part of the level.
        amounts = np.append(0, np.where(cosines, amounts * self.wander / wander, amounts)[1:])
        return replace(self, level=level, amounts=amounts, edf=edf, wander=wander)

    @property
    def last_amounts(self) -> Floats:
        """At first each knot pays alike, so that a thin tail does not follow its noise."""
        if self.amounts is not None:
            return self.amounts
        return self.roughness.is_spacing * (_FIRST_POWER - _SPACING_POWER) / _SPACING_SD

    @property
    def n_splines(self) -> int:
        return int(np.prod([margin.n_basis for margin in self.margins]))

    @property
    def n_featured(self) -> int:
        return sum(feature.size for feature in self.features)

    @property
    def size(self) -> int:
        return self.n_splines + self.n_featured

    @property
    def is_curve(self) -> bool:
        """Whether it is a penalised function of one variable."""
        return len(self.grids) == 1 and self.margins[0].degree > 1

    def design(self, points: Floats) -> sparse.csr_array:
        splines = tensor_design(self.margins, points)
        if not self.features:
            return splines
        extra = np.hstack([each.columns(self.margins[0], points[:, 0]) for each in self.features])
        return sparse.csr_array(sparse.hstack([splines, sparse.csr_array(extra)], format="csr"))

    def carried(self, coef: Floats, other: "Component") -> Floats:
        """Coefficients as those of another component's B-splines, which span these or nearly."""
        if other.margins == self.margins and not self.features:
            return coef
        sides = []
        for margin in other.margins:
            breaks, nodes = margin.breakpoints, (gauss_legendre(margin.degree + 1)[0] + 1) / 2
            sides.append((breaks[:-1, None] + np.diff(breaks)[:, None] * nodes).ravel())
        points = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1).reshape(-1, len(sides))
        design = tensor_design(other.margins, points)
        products = (design.T @ self.design(points)) @ coef
        return np.asarray(splu((design.T @ design).tocsc()).solve(products))

    @property
    def free(self) -> Floats:
        """The coefficients of the functions that cost nothing: planes, where the ends allow."""
        if not self.grids:
            return np.eye(self.size)
        if not spans_constants(self.margins):
            return np.empty((self.size, 0))
        sides = [polynomials(margin, 1) for margin in self.margins]
        picks = [-1, *(place for place, side in enumerate(sides) if side.shape[1] > 1)]
        kron: Any = np.kron
        planes = [
            reduce(kron, [side[:, 0 if at == pick else -1] for at, side in enumerate(sides)])
            for pick in picks
        ]
        return np.pad(np.transpose(planes), ((0, self.n_featured), (0, 0)))

    @cached_property
    def roughness(self) -> Roughness:
        count, parts = len(self.grids), []
        derivatives = [*combinations_with_replacement(range(count), 2), *[(0, 0, 0)] * (count == 1)]
        for derivative in derivatives:
            orders = np.bincount(derivative, minlength=count)
            # At degree 1 a margin has knots only if its ends allow no line, so its slope may pay.
            most = [1 if m.degree == 1 and len(m.knot_values) else 3 for m in self.margins]
            orders = np.minimum(orders, most)
            if np.all(orders <= [margin.degree for margin in self.margins]):
                parts.append(self._of_derivative(orders.tolist()))
        if not parts:
            none = np.empty(0)
            return Roughness(
                np.empty((0, self.n_splines)), none, np.empty((0, 0)), none, none > 0, none > 0
            )
        rows, offsets, loadings, points, *_ = map(np.concatenate, zip(*parts, strict=True))
        return Roughness(rows, offsets, loadings, points, *parts[0][-2:])

    def _of_derivative(self, orders: list[int]) -> Roughness:
        sides, factors = zip(*map(Grid.derivative, self.grids, orders), strict=True)
        points = [side.ravel() for side in np.meshgrid(*sides, indexing="ij")]
        count, ones = len(orders), np.ones(len(points[0]))
        paces = np.arange(1, max(_COSINES // count**2, 1) + 1)[:, None]
        offsets, plain, cosines = 0 * ones, [_LEVEL_SD * ones], []
        for grid, along, order in zip(self.grids, points, orders, strict=True):
            shares, spacing = grid.crowding(along)
            offsets += _SPACING_POWER * order / 2 * spacing
            # A margin's scale trades its derivatives against the others', or against its next.
            plain += [
                _SCALE_SD * (order - sum(orders) / count + (count == 1) * (order - 2.5)) * ones
            ]
            plain += [_SPACING_SD * order / 2 * spacing]
            cosines += list(self.wander * sum(orders) / 2 * np.cos(np.pi * paces * shares) / paces)
        if orders == [3]:  # A priori both penalties pay alike for the finest wave that is followed.
            offsets -= 2 * np.log(np.pi * min(self.edf + 2, self.n_splines))
        rows = reduce(np.kron, factors) * np.sqrt(np.count_nonzero(orders))
        places = np.arange(len(plain) + len(cosines))
        is_cosine = places >= len(plain)
        is_spacing = (places > 0) & (places % 2 == 0) & ~is_cosine
        return Roughness(
            rows, offsets, np.transpose(plain + cosines), points[0], is_cosine, is_spacing
        )

    def departures(self, x: Floats) -> Floats:
        """How far a curve lies, at each knot, from its chord between the nearest of sorted x."""
        basis = self.margins[0]
        knots = basis.knot_values[(basis.knot_values > x[0]) & (basis.knot_values < x[-1])]
        after = np.searchsorted(x, knots)
        ends = x[after - 1], x[after]
        shares = ((knots - ends[0]) / (ends[1] - ends[0]))[:, None]
        left, middle, right = np.split(basis.design(np.r_[ends[0], knots, ends[1]]).toarray(), 3)
        return middle - (1 - shares) * left - shares * right

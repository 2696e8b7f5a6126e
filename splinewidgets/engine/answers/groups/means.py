"""The mean of some units' curves, fitted to their samples, and each unit's influence on it.

A unit is one subject's curves in one group. No curve is filled in: filling would draw every
incomplete curve towards the mean of all groups, and so shrink the difference that is sought.
If any is incomplete, the fit is by generalised least squares under the covariance of all curves,
as in a mixed model. It then holds when dropout depends on the samples that were seen.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.borrowing import blup
from splinewidgets.engine.functional.borrowing.sufficient import SufficientStatistics
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import Projector
from splinewidgets.engine.functional.quadrature import unit_functions
from splinewidgets.engine.functional.storage.blocks import Block, batches
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit

#: Keeps the equations solvable where no unit has samples, in units of one whole curve.
_RIDGE = 1e-10
#: A mean is given where it rests on more subjects than this, and more whole curves' worth of data.
_FEWEST = 2.5
#: Less than this share of a mean is rounding.
ROUNDING = 1e-13


class Mean(NamedTuple):
    """At each point: the mean, the units' jackknife deviations, and whether it is well founded."""

    values: Floats
    #: A row per unit. For whole curves it is the unit's own curve less the mean.
    deviations: Floats
    seen: Bools
    #: The effective number of units.
    support: Floats


class _Equations(NamedTuple):
    """Each unit's normal equations, on functions that make a whole curve's Gram matrix about I."""

    #: The (points, functions) values where the means are wanted, which are added to `offset`.
    design: Floats
    offset: Floats | float
    #: The distinct Gram matrices, and which of them each unit has.
    grams: Floats
    kinds: Ints
    products: Floats

    def gram(self, chosen: Bools) -> Floats:
        counts = np.bincount(self.kinds[chosen], minlength=len(self.grams))
        return np.tensordot(counts, self.grams, 1) + _RIDGE * np.eye(self.products.shape[1])

    def solve(self, chosen: Bools) -> tuple[Floats, Floats]:
        """The mean of some units, and their jackknife deviations."""
        kinds, products, gram = self.kinds[chosen], self.products[chosen], self.gram(chosen)
        coef = np.linalg.solve(gram, products.sum(axis=0))
        coef += np.linalg.solve(gram, _RIDGE * coef)  # Or the ridge would shrink a large level.
        influences = np.empty(products.shape)
        for kind in np.unique(kinds):
            misses = products[kinds == kind] - self.grams[kind] @ coef
            influences[kinds == kind] = np.linalg.solve(gram - self.grams[kind], misses.T).T
        deviations = (len(influences) - 1) * (influences - influences.mean(axis=0)) @ self.design.T
        return self.offset + self.design @ coef, deviations


@dataclass(frozen=True, eq=False)
class Units:
    """The equations of plain least squares, which say where there are data, and those in use."""

    plain: _Equations
    fitted: _Equations
    #: The plain products for curves that are 1 wherever they have a sample.
    masses: Floats

    @classmethod
    def of(cls, curves: Curves, units: Ints, basis: Basis, points: Floats) -> "Units":
        """Each unit counts once, however many curves it has."""
        whitening, sampled = unit_functions(basis), basis.design(curves.grid)

        def moments(block: Block) -> list[tuple[Ints, Floats, Floats, Floats]]:
            found = []
            for panel in block.panels():
                design = sampled[panel.positions] @ whitening
                weighted = design * panel.weights[:, None]
                mass = weighted.sum(axis=0)
                products = panel.deviations @ weighted + np.outer(panel.levels, mass)
                found.append((panel.rows, design.T @ weighted, products, mass))
            return found

        incomplete = int(np.sum(curves.n_samples < len(curves.grid)))
        cells = (4 * incomplete + 2 * len(curves) * bool(incomplete)) * basis.n_basis**2
        within_limit(cells, MAX_DENSE_CELLS, "values", "use fewer knots")
        panels = [panel for part in curves.blocks().collect(moments) for panel in part]
        sizes = np.bincount(units)
        products, masses = np.zeros((2, len(sizes), basis.n_basis))
        patterns: list[list[int]] = [[] for _ in sizes]
        for place, (rows, _, own, mass) in enumerate(panels):
            np.add.at(products, units[rows], own / sizes[units[rows], None])
            np.add.at(masses, units[rows], mass / sizes[units[rows], None])
            for unit in units[rows]:
                patterns[unit].append(place)
        kinds, mixtures = pd.factorize(pd.Series(map(tuple, patterns)))
        grams = [np.mean([panels[place][1] for place in mixture], axis=0) for mixture in mixtures]
        plain = _Equations(basis.design(points) @ whitening, 0.0, np.array(grams), kinds, products)
        fitted = _generalised(curves, units, kinds, basis, points) if incomplete else plain
        return cls(plain, fitted, masses)

    def mean(self, chosen: Bools) -> Mean:
        """The mean of some of the units."""
        (values, deviations), design = self.fitted.solve(chosen), self.plain.design
        reach = np.linalg.solve(self.plain.gram(chosen), design.T)
        enough_data = np.sum(design.T * (design.T - _FEWEST * reach), axis=0) >= 0
        shares = self.masses[chosen] @ reach
        support = 1 / np.maximum(np.sum(shares**2, axis=0), 1 / len(deviations))
        deviations[np.abs(deviations) < ROUNDING * np.abs(values).max()] = 0
        seen = enough_data & (support > _FEWEST)
        return Mean(values, deviations, seen, np.maximum(support, _FEWEST))


def _generalised(
    curves: Curves, units: Ints, kinds: Ints, basis: Basis, points: Floats
) -> _Equations:
    """The equations of generalised least squares. Units of one kind share their Gram matrix."""
    own, size = Projector(basis, curves.grid).solve(curves), basis.n_basis
    # Slack would weaken the correlations that make up for dropout.
    population = blup.population_of(curves, basis, own, with_slack=False)
    noise = unit_functions(basis) * np.sqrt(population.noise / curves.n_samples.max())
    functions = np.asarray(np.linalg.qr(np.hstack([population.root, noise]).T, "r")).T
    sizes, alike = np.bincount(units), np.bincount(kinds)
    grams, products = np.zeros((len(alike), size, size)), np.zeros((len(sizes), size))
    for rows in batches(np.arange(len(curves)), size**2):
        factors, values, *_ = SufficientStatistics.of(curves.take(rows), basis)
        loadings, design, owners = factors @ population.root, factors @ functions, units[rows]
        variances = loadings @ loadings.mT + population.noise * np.eye(size)
        weighted = np.linalg.solve(variances, design).mT / sizes[owners, None, None]
        misses = values - factors @ population.mean
        np.add.at(products, owners, np.vecdot(weighted, misses[:, None]))
        np.add.at(grams, kinds[owners], weighted @ design / alike[kinds[owners], None, None])
    at_points = basis.design(points)
    return _Equations(at_points @ functions, at_points @ population.mean, grams, kinds, products)

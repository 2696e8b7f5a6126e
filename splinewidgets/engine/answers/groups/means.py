"""The mean of some units' curves, fitted to their samples, and each unit's pull on it.

A unit is one subject's curves in one group. No curve is filled in: filling would draw every
incomplete curve towards the mean of all groups, and so shrink the difference that is sought.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.quadrature import unit_functions
from splinewidgets.engine.functional.storage.blocks import Block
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


@dataclass(frozen=True, eq=False)
class Units:
    """Each unit's normal equations, on functions that are orthonormal over the domain."""

    #: The (points, functions) values where the means are wanted.
    design: Floats
    #: The distinct Gram matrices, and which of them each unit has.
    grams: Floats
    kinds: Ints
    products: Floats
    #: The same products for curves that are 1 wherever they have a sample.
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
        within_limit(
            4 * incomplete * basis.n_basis**2, MAX_DENSE_CELLS, "values", "use fewer knots"
        )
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
        return cls(basis.design(points) @ whitening, np.array(grams), kinds, products, masses)

    def mean(self, chosen: Bools) -> Mean:
        """The mean of some of the units."""
        kinds, products, masses = self.kinds[chosen], self.products[chosen], self.masses[chosen]
        counts = np.bincount(kinds, minlength=len(self.grams))
        gram = np.tensordot(counts, self.grams, 1) + _RIDGE * np.eye(products.shape[1])
        coef = np.linalg.solve(gram, products.sum(axis=0))
        coef += np.linalg.solve(gram, _RIDGE * coef)  # Or the ridge would shrink a large level.
        influences = np.empty(products.shape)
        for kind in np.flatnonzero(counts):
            misses = products[kinds == kind] - self.grams[kind] @ coef
            influences[kinds == kind] = np.linalg.solve(gram - self.grams[kind], misses.T).T
        reach = np.linalg.solve(gram, self.design.T)
        enough_data = np.sum(self.design.T * (self.design.T - _FEWEST * reach), axis=0) >= 0
        support = 1 / np.maximum(np.sum((masses @ reach) ** 2, axis=0), 1 / len(influences))
        deviations = (len(influences) - 1) * (influences - influences.mean(axis=0)) @ self.design.T
        values = self.design @ coef
        deviations[np.abs(deviations) < ROUNDING * np.abs(values).max()] = 0
        seen = enough_data & (support > _FEWEST)
        return Mean(values, deviations, seen, np.maximum(support, _FEWEST))

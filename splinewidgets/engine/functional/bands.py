"""How sure each curve's coefficients are."""

from functools import partial

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import scaled_functions
from splinewidgets.engine.functional.storage.blocks import Block


def own_covariances(curves: Curves, basis: Basis, penalty: float) -> Floats:
    """Of curves that decide their coefficients, per unit of the noise's variance.

    With a penalty, they allow for its bias as well.
    """
    functions, stiffness = scaled_functions(basis, penalty, len(curves.grid))
    covariances = np.empty((len(curves), basis.n_basis, basis.n_basis))
    work = partial(_sandwiches, basis.design(curves.grid), functions, np.diag(stiffness))
    for panels in curves.blocks().collect(work):
        for rows, covariance in panels:
            covariances[rows] = covariance
    return covariances


def _sandwiches(
    design: sparse.csr_array, functions: Floats, stiffness: Floats, block: Block
) -> list[tuple[Ints, Floats]]:
    found = []
    for panel in block.panels():
        values = design[panel.positions] @ functions
        weighted = values * (len(values) * panel.weights[:, None])
        bread = functions @ np.linalg.inv(values.T @ weighted + stiffness)
        found.append((panel.rows, bread @ (weighted.T @ weighted + stiffness) @ bread.T))
    return found

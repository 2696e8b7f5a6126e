"""A design of B-splines as small dense blocks, which many rows multiply far faster than sparse."""

import math
from collections.abc import Sequence

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.regression.solvers.cells import Cells, occupied_cells
from splinewidgets.engine.regression.solvers.triangles import block_rows, local_polynomials


class Blocks:
    """Rows of one cell share a few B-splines, which are polynomials there."""

    def __init__(self, x: Floats, margins: Sequence[BSplineBasis]) -> None:
        degrees = tuple(margin.degree for margin in margins)
        width = math.prod(degree + 1 for degree in degrees)
        self._shape = len(x), math.prod(margin.n_basis for margin in margins)
        step = 2 * block_rows(width)
        self._rows = [part for _, rows in occupied_cells(x, margins) for part in _parts(rows, step)]
        found = (local_polynomials(x[rows], degrees) for rows in self._rows)
        origins, extents, self._values = zip(*found, strict=True)
        identities = np.broadcast_to(np.eye(width), (len(origins), width, width))
        cells = Cells(np.array(origins), np.array(extents), identities)
        self._to_splines, self._columns = cells.on_basis(margins)

    def times(self, coef: Floats) -> Floats:
        product = np.empty(self._shape[0])
        local = (self._to_splines @ coef[self._columns][..., None])[..., 0]
        for rows, values, polynomial in zip(self._rows, self._values, local, strict=True):
            product[rows] = polynomial @ values
        return product

    def correlate(self, columns: Floats) -> Floats:
        """The transpose times (rows, any) values."""
        pairs = zip(self._rows, self._values, strict=True)
        local = np.array([values @ columns[rows] for rows, values in pairs])
        sums = np.zeros((self._shape[1], columns.shape[1]))
        np.add.at(sums, self._columns, self._to_splines.swapaxes(1, 2) @ local)
        return sums

    def gram(self, weights: Floats) -> Floats:
        pairs = zip(self._rows, self._values, strict=True)
        local = np.array([(values * weights[rows]) @ values.T for rows, values in pairs])
        sums = np.zeros((self._shape[1],) * 2)
        where = self._columns[:, :, None], self._columns[:, None, :]
        np.add.at(sums, where, self._to_splines.swapaxes(1, 2) @ local @ self._to_splines)
        return sums


def _parts(rows: slice | Ints, step: int) -> list[slice] | list[Ints]:
    """Pieces that stay in the processor's cache."""
    if isinstance(rows, slice):
        starts = range(rows.start, rows.stop, step)
        return [slice(start, min(start + step, rows.stop)) for start in starts]
    return np.split(rows, range(step, len(rows), step))

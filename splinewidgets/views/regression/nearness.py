"""Which places of a net have data near them. Elsewhere its height is not worth drawing."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
from scipy.ndimage import distance_transform_edt

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.regression.result import Fit
from splinewidgets.views.regression.reach import scale_of

_CELLS = 128
#: The least distance that counts as far, as a share of the domain's sides.
_LEAST_REACH = 0.07


class Nearness:
    """Maps of where the rows of a fit lie, for each pair of its margins."""

    def __init__(self, fit: Fit) -> None:
        self._scales = [scale_of(fit, place) for place in range(len(fit.margins))]
        self._rows = fit.rows if fit.has_rows else None
        self._maps: dict[tuple[int, int], Bools] = {}

    def __call__(self, at: Mapping[int, Floats | float]) -> Bools:
        """Whether rows are near these values by margin, which broadcast against each other."""
        near = np.ones(np.broadcast_shapes(*map(np.shape, at.values())), dtype=bool)
        for one, two in combinations(sorted(at), 2) if self._rows is not None else ():
            near &= self._map(one, two)[self._cells(one, at[one]), self._cells(two, at[two])]
        return near

    def _cells(self, place: int, numbers: Floats | float) -> Ints:
        cells = self._scales[place].to_shares(numbers) * _CELLS
        return cells.clip(0, _CELLS - 1).astype(np.intp)

    def _map(self, *places: int) -> Bools:
        assert self._rows is not None
        if (pair := (places[0], places[1])) not in self._maps:
            empty = np.ones((_CELLS, _CELLS), dtype=bool)
            empty[tuple(self._cells(place, self._rows.x[:, place]) for place in pair)] = False
            # The usual spaces between a few scattered rows, or the lines of a grid, are not gaps.
            steps = [np.diff(np.flatnonzero(~empty.all(axis=axis))) for axis in (0, 1)]
            mesh = float(np.linalg.norm([each.mean() if each.size else _CELLS for each in steps]))
            reach = max(_LEAST_REACH * _CELLS, 1.3 * _CELLS / np.sqrt(np.sum(~empty)), 0.7 * mesh)
            self._maps[pair] = distance_transform_edt(empty) <= reach
        return self._maps[pair]

"""Bootstrap samples in which what belongs together stays together."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.subjects import renumbered


def resampled_rows(rows: Rows, generator: np.random.Generator) -> Rows:
    """A bootstrap sample of the subjects if there are any, else of the rows."""
    if rows.subjects is None:
        order = np.lexsort((rows.y, *rows.x.T[::-1]))
        return rows.take(order[np.sort(generator.integers(len(rows), size=len(rows)))])
    indices, copies = draw_units(rows.subjects, generator)
    order = np.argsort(rows.x[indices, 0], kind="stable")
    taken, copies = rows.take(indices[order]), copies[order]

    def apart(codes: Ints | None) -> Ints | None:
        """A subject drawn twice counts as two."""
        if codes is None:
            return None
        return renumbered(codes * len(codes) + copies)

    return replace(taken, groups=apart(taken.groups), clusters=apart(taken.clusters))


def draw_units(codes: Ints, generator: np.random.Generator) -> tuple[Ints, Ints]:
    """The members of units drawn with replacement, and for each member the draw it came in."""
    sizes = np.bincount(codes)
    members = np.split(np.argsort(codes, kind="stable"), sizes.cumsum())
    drawn = generator.integers(len(sizes), size=len(sizes))
    draws = np.repeat(np.arange(len(drawn)), sizes[drawn])
    return np.concatenate([members[unit] for unit in drawn]), draws

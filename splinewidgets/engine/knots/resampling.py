"""Bootstrap samples in which what belongs together stays together."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Ints
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.subjects import renumbered

# A stretch of correlated noise spans so many reaches, as long as that leaves so many stretches.
_REACHES, _FEWEST_STRETCHES = 3, 20


def independent_units(core: FitCore) -> tuple[str, Ints | None]:
    """What is independent in a fit's rows, and a code for each row's unit unless rows are.

    Under correlated noise that is a stretch of x, as in the block bootstrap (Carlstein 1986).
    """
    model, about = core.require_model(), core.description
    if about.n_groups or about.n_clusters:
        return "subjects", model.rows.subjects
    if (found := core.correlation or core.smooth.correlation) is None:
        return "rows", None
    x = model.variables(core.basis.margins)[found.axis.name][:, 0]
    length = min(_REACHES * found.reach, np.ptp(x) / _FEWEST_STRETCHES)
    return "stretches", renumbered((x - x.min()) // length if length else x)


def resampled_rows(rows: Rows, units: Ints | None, generator: np.random.Generator) -> Rows:
    """A bootstrap sample of the units if there are any, else of the rows."""
    if units is None:
        order = np.lexsort((rows.y, *rows.x.T[::-1]))
        taken = rows.take(order[np.sort(generator.integers(len(rows), size=len(rows)))])
        return taken if rows.clusters is None else replace(taken, clusters=np.arange(len(rows)))
    indices, copies = draw_units(units, generator)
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

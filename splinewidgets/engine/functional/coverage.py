"""Whether each curve's samples cover enough of the domain for a basis, and what to say if not."""

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.least_squares import Coefficients, Projector
from splinewidgets.engine.functional.roster import Roster
from splinewidgets.engine.functional.storage.blocks import Block
from splinewidgets.engine.summary import counted

#: Above this visibility, a curve is at most about three times larger off its samples than on them.
_WELL_SEEN = 0.1
#: Below this, it may be a hundred times larger.
_BARELY_SEEN = 1e-4
_PROBES_PER_INTERVAL = 16
_CURVES_AT_ONCE = 1024


class UndeterminedError(ValueError):
    """Some curve has too few samples, overall or in one stretch, for the basis."""


def check_determined(curves: Curves, basis: Basis, visibility: Floats) -> None:
    """Refuse curves whose samples leave a coefficient free."""
    rows = np.flatnonzero(visibility == 0)
    if not len(rows):
        return
    count = int(curves.take(rows[0]).n_samples[0])
    if count < basis.n_basis:
        cause = f"only {counted(count, 'sample')} for {counted(basis.n_basis, 'function')}"
    else:
        cause = f"too few samples {_stretch(curves, basis, rows[0])} for the functions there"
    if count == len(curves.grid):
        raise UndeterminedError(f"The curves have {cause}. Use fewer knots or a lower degree")
    raise UndeterminedError(refusal(curves.roster, rows, f"has {cause}"))


def refusal(roster: Roster, rows: Ints, fault: str) -> str:
    """A message that names curves with a fault, and the ways out."""
    others = ", ".join(map(roster.name, rows[1:6]))
    also = f" ({len(rows) - 1:,} more: {others}{' …' * (len(rows) > 6)})" if others else ""
    return (
        f"Curve {roster.name(rows[0])} {fault}{also}. Use fewer knots or a lower degree, "
        "or leave such curves out with curves.take"
    )


def runaways(curves: Curves, basis: Basis, solution: Coefficients) -> Ints:
    """The curves whose approximation, where they lack samples, goes far beyond all the data.

    Far means by half the data's range, as a root mean square over the whole domain.
    """
    doubtful = np.flatnonzero(solution.visibility < _WELL_SEEN)
    if not len(doubtful):
        return doubtful
    extremes = np.concatenate(curves.blocks().collect(_extremes))
    low, high = extremes.min(), extremes.max()
    probes, shares = _probes(basis)
    design, excess = basis.design(probes), []
    for rows in np.split(doubtful, range(_CURVES_AT_ONCE, len(doubtful), _CURVES_AT_ONCE)):
        values = design @ solution.coef[rows].T
        excess.append(shares @ (values - values.clip(low, high)) ** 2)
    return doubtful[np.sqrt(np.concatenate(excess)) > (high - low) / 2 + 1e-12 * abs(high)]


def notes(curves: Curves, basis: Basis, visibility: Floats, strays: Ints) -> tuple[str, ...]:
    """A warning about the curve that is least well covered, if it deserves one."""
    row = int(strays[visibility[strays].argmin()] if len(strays) else visibility.argmin())
    if not len(strays) and visibility[row] >= _BARELY_SEEN:
        return _domain_notes(curves, basis)
    effect = "runs far beyond the data" if len(strays) else "may swing widely"
    return (
        f"Curve {curves.roster.name(row)} has few samples {_stretch(curves, basis, row)}, "
        f"and its approximation {effect} there.",
    )


def _domain_notes(curves: Curves, basis: Basis) -> tuple[str, ...]:
    """A warning if the domain goes on for more than one step beyond the grid."""
    grid, (low, high) = curves.grid, basis.bounds
    beyond = low < 2 * grid[0] - grid[1] or high > 2 * grid[-1] - grid[-2]
    if basis.periodic or not beyond:
        return ()
    return (
        f"The basis's domain {basis.domain_text} reaches beyond the samples. The curves are "
        "extrapolated there, and integrals and FPCA include that part.",
    )


def _extremes(block: Block) -> Floats:
    samples = block.ragged()
    values = samples.levels[samples.owners] + samples.deviations
    return np.array([values.min(), values.max()])


def _probes(basis: Basis) -> tuple[Floats, Floats]:
    """Points inside every interval between knots, and the share of the domain of each."""
    low, high = basis.bounds
    knots = getattr(basis, "knot_values", np.linspace(low, high, basis.n_basis + 1))
    ends = np.union1d(knots, [low, high])
    cuts = np.linspace(ends[:-1], ends[1:], _PROBES_PER_INTERVAL + 1)
    return ((cuts[1:] + cuts[:-1]) / 2).ravel(), np.diff(cuts, axis=0).ravel() / (high - low)


def _stretch(curves: Curves, basis: Basis, row: int) -> str:
    """Where one curve's samples say least."""
    (panel,) = curves.take(row).blocks().collect(lambda block: next(block.panels()))
    weakest = Projector(basis, curves.grid).least_seen(panel)
    probes, _ = _probes(basis)
    peak = probes[np.abs(basis.design(probes) @ weakest).argmax()]
    sampled = np.array([*basis.bounds, *basis.wrap(curves.grid[panel.positions])])
    low, high = sampled[sampled <= peak].max(), sampled[sampled >= peak].min()
    return f"around {curves.axis.name} = {curves.axis.format(low)} to {curves.axis.format(high)}"

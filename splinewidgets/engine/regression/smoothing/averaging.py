"""The average of regression splines over sets of knots, by Gibbs sampling.

A model is a straight line plus some atoms: smooth knots, kinks and steps at the grid's breaks. Its
weight is exp(−BIC / 2), times a prior that is flat in the count and learns the mix of kinds.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import qr_delete, solve_triangular

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.smoothing.grid import Grid
from splinewidgets.engine.regression.smoothing.posterior import Evidence, Posterior

# The Dirichlet prior of smooth knots, kinks and steps.
_KINDS = np.array([1.0, 0.3, 0.05])
# The prior of a bend at a free end, where that of all smooth knots inside is 1.
_END = 0.15
_LEAST_COST = 2.0
# The share of steps that offer one more atom. The others offer to move or drop one.
_OFFERS = 0.3
_THINNING = 4
# A jump that fewer of the models have is left out, since it would roughen every derivative.
_LEAST_JUMPING = 0.3
_ROWS_PER_ATOM = 4


@dataclass(frozen=True, eq=False)
class Atoms:
    """Functions on a grid's pieces, with the kind, the break and the prior of each."""

    base: Floats
    functions: Floats
    kinds: Ints
    breaks: Ints
    priors: Floats

    @classmethod
    def on(cls, grid: Grid) -> "Atoms":
        """Those that suit the grid's ends, which may not be zero."""
        x, sites = grid.nodes[:, None], grid.unit[1:-1]
        beyond, inner = np.maximum(x - sites, 0), np.arange(1, len(grid))
        if grid.outline.periodic:
            # Less the cubic that undoes the value, slope and curvature gained over one period.
            left, base = 1 - sites, x**0
            undo = x, (x**2 - x) / 2, x**3 / 6 - x**2 / 4 + x / 12
            smooth = beyond**3 - left**3 * undo[0] - 3 * left**2 * undo[1] - 6 * left * undo[2]
            values = [smooth, beyond - left * undo[0] - undo[1], (beyond > 0) - undo[0]]
        else:
            # The second derivative of a smooth knot is a tent, which is 0 at both ends.
            base = np.hstack([x**0, x])
            values = [beyond**3 / (1 - sites) - x**3, beyond, beyond > 0]
        kinds, breaks = np.arange(3).repeat(len(sites)), np.tile(inner, 3)
        priors = np.tile((grid.shares[2:] - grid.shares[:-2]) / 2, 3)
        if grid.outline.boundary == "free":
            values += [(1 - x) ** 3, x**3]
            kinds, breaks = np.append(kinds, [0, 0]), np.append(breaks, [0, len(grid)])
            priors = np.append(priors, [_END, _END])
        return cls(grid.through(base), grid.through(np.hstack(values)), kinds, breaks, priors)


@dataclass(frozen=True, eq=False)
class _State:
    """A model, as the QR factors of its atoms, and what is left of every atom and the target."""

    chosen: tuple[int, ...]
    turn: Floats
    triangle: Floats
    squares: Floats
    pulls: Floats
    rss: float


def average_over_knots(grid: Grid, evidence: Evidence, steps: int) -> Posterior:
    """The posterior from so many steps of a chain whose random numbers never change."""
    atoms = Atoms.on(grid)
    turn, triangle = np.linalg.qr(evidence.design @ atoms.base)
    base = atoms.base @ np.linalg.inv(triangle)
    columns = evidence.design @ atoms.functions
    overlaps, line = turn.T @ columns, evidence.target @ turn
    columns -= turn @ overlaps
    lengths = np.linalg.norm(columns, axis=0)
    functions = (atoms.functions - base @ overlaps) / lengths
    rest = replace(evidence, target=evidence.target - turn @ line, dof=evidence.dof - len(line))
    chain = _Chain(np.ascontiguousarray((columns / lengths).T), atoms, rest)
    models = list(chain.run(steps))[steps // 5 :: _THINNING]
    unbroken = [each for each in models if 2 not in atoms.kinds[list(each.chosen)]]
    if len(unbroken) > (1 - _LEAST_JUMPING) * len(models):
        models = unbroken

    knots, means, roots = np.zeros((3, len(grid) + 1)), [], []
    variances = [each.rss / (rest.dof - len(each.chosen)) for each in models]
    for each, variance in zip(models, variances, strict=True):
        chosen = list(each.chosen)
        root = solve_triangular(each.triangle, functions.T[chosen], trans="T", check_finite=False)
        means.append(rest.target @ each.turn @ root)
        roots.append(root * math.sqrt(variance))
        knots[atoms.kinds[chosen], atoms.breaks[chosen]] += 1 / len(models)
    mean, variance = np.mean(means, axis=0), float(np.mean(variances))
    spreads = np.vstack([*roots, means - mean]).T / math.sqrt(len(models))
    root = np.hstack([spreads, base * math.sqrt(variance)])
    edf = np.sum((evidence.design.T @ evidence.design) * (root @ root.T)) / variance
    return Posterior(base @ line + mean, root, knots, variance, float(edf))


class _Chain:
    """Each step may drop an atom, and then draws among all that could be added, and none."""

    def __init__(self, columns: Floats, atoms: Atoms, evidence: Evidence) -> None:
        self._columns, self._atoms, self._evidence = columns, atoms, evidence
        self._floor, self._least = evidence.floor, np.zeros(len(columns))

    def run(self, steps: int) -> Iterator[_State]:
        none = np.zeros((self._columns.shape[1], 0))
        state = self._afresh((), none, none[:0])
        draws = np.random.default_rng(0).random((steps, 3)).tolist()
        for step, (offer, which, pick) in enumerate(draws):
            # Updates lose digits, above all while the first atoms go in.
            if step % (8 if step < 64 else 32) == 0:
                state = self._afresh(state.chosen, state.turn, state.triangle)
            if offer < _OFFERS:
                if (atom := self._draw(state, pick)) is not None:
                    state = self._with(state, atom)
            elif state.chosen:
                place = int(which * len(state.chosen))
                fewer = self._without(state, place)
                if (atom := self._draw(fewer, pick)) != state.chosen[place]:
                    state = fewer if atom is None else self._with(fewer, atom)
            yield state

    def _draw(self, state: _State, pick: float) -> int | None:
        n_rows, count = self._evidence.n_rows, len(state.chosen)
        if (count + 1) * _ROWS_PER_ATOM > n_rows:
            return None
        is_open = state.squares > self._least
        is_open[list(state.chosen)] = False
        gains = state.pulls**2 / np.where(is_open, state.squares, np.inf)
        left = np.maximum(state.rss - gains, self._floor)
        logliks = self._evidence.dof / 2 * np.log(state.rss / left)
        kinds = _KINDS + np.bincount(self._atoms.kinds[list(state.chosen)], minlength=3)
        priors = self._atoms.priors * is_open * (kinds / kinds.sum())[self._atoms.kinds]
        best = logliks.max()
        totals = np.cumsum(np.exp(logliks - best) * priors)
        # As in the corrected AIC, an atom costs more when few rows are spare.
        cost = max(math.log(n_rows) / 2, _LEAST_COST) * n_rows / (n_rows - 2 * count - 2)
        mark = pick * (totals[-1] + math.exp(cost - best) * _OFFERS / (1 - _OFFERS))
        return int(totals.searchsorted(mark, "right")) if mark < totals[-1] else None

    def _with(self, state: _State, atom: int) -> _State:
        direction, column = self._beyond(state.turn, atom)
        triangle = np.zeros((len(column), len(column)))
        triangle[:-1, :-1], triangle[:, -1] = state.triangle, column
        turn = np.vstack([state.turn.T, direction]).T
        return _State((*state.chosen, atom), turn, triangle, *self._moved(state, direction, -1))

    def _without(self, state: _State, place: int) -> _State:
        turn, triangle = state.turn[:, :0], state.triangle[:0, :0]
        if len(state.chosen) > 1:
            fewer = qr_delete(state.turn, state.triangle, place, which="col", check_finite=False)
            turn, triangle = (np.asarray(each, dtype=float) for each in fewer)
        direction = self._beyond(turn, state.chosen[place])[0]
        chosen = state.chosen[:place] + state.chosen[place + 1 :]
        return _State(chosen, turn, triangle, *self._moved(state, direction, 1))

    def _beyond(self, turn: Floats, atom: int) -> tuple[Floats, Floats]:
        """The direction that an atom adds to orthonormal columns, and its column of R."""
        column = self._columns[atom] @ turn
        rest = self._columns[atom] - turn @ column
        rest -= turn @ (rest @ turn)  # The second pass removes the rounding of the first.
        length = math.sqrt(rest @ rest)
        return rest / length, np.append(column, length)

    def _moved(self, state: _State, direction: Floats, sign: int) -> tuple[Floats, Floats, float]:
        along, share = self._columns @ direction, float(direction @ self._evidence.target)
        rss = max(state.rss + sign * share**2, self._floor)
        return state.squares + sign * along**2, state.pulls + sign * share * along, rss

    def _afresh(self, chosen: tuple[int, ...], turn: Floats, triangle: Floats) -> _State:
        columns = self._columns - (self._columns @ turn) @ turn.T
        target = self._evidence.target - turn @ (self._evidence.target @ turn)
        squares = np.einsum("ij,ij->i", columns, columns)
        self._least = np.maximum(1e-9 * squares, 1e-22)
        rss = self._floor + float(target @ target)
        return _State(chosen, turn, triangle, squares, columns @ target, rss)

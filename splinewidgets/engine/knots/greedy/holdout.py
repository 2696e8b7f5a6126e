"""Ways to hold data out of a knot search: whole curves, or points of every curve."""

from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.storage.blocks import Block, RaggedBlock
from splinewidgets.engine.functional.storage.sparse import CompactBlock
from splinewidgets.engine.functional.storage.streams import Stream
from splinewidgets.engine.inputs.labels import read_labels
from splinewidgets.engine.inputs.tables import column
from splinewidgets.engine.knots.greedy import noise
from splinewidgets.engine.knots.greedy.scoring import Steps
from splinewidgets.engine.subjects import count_subjects, renumbered, shuffle_subjects


@dataclass(frozen=True, eq=False)
class CurveHoldout:
    """Separate training and validation curves. Each is scored about its own interval means."""

    train: Curves
    validation: Curves | None

    def training(self) -> Stream[CompactBlock]:
        return self.train.store.search_blocks()

    def training_amse(self, knots: Floats) -> Floats:
        return Steps.of(knots, self.train.grid).amse(self.train.store.compact_blocks())

    def validation_amse(self, knots: Floats) -> Floats | None:
        if self.validation is None:
            return None
        return Steps.of(knots, self.validation.grid).amse(self.validation.store.compact_blocks())

    def p_values(self, knots: Floats) -> Floats | None:
        if self.validation is None:
            return None
        return noise.p_values(
            Steps.of(knots, self.validation.grid), self.validation.store.compact_blocks()
        )


@dataclass(frozen=True, eq=False)
class PointHoldout:
    """Points of every curve, scored against the means of that curve's other points.

    Grid positions have random `ranks`, and those in the range `held` are held out. Each curve reads
    the ranks from its own random place in `shifts`, so curves lose different points, and the split
    is the same however the data is cut into blocks.
    """

    train: Curves
    ranks: Ints
    shifts: Ints
    held: range

    @classmethod
    def draw(
        cls, curves: Curves, groups: Ints, held: range, rng: np.random.Generator
    ) -> "PointHoldout":
        size = len(curves.grid)
        return cls(
            curves, rng.permutation(size), rng.integers(size, size=len(groups))[groups], held
        )

    def training(self) -> Stream[CompactBlock]:
        return self._pairs().then(itemgetter(0))

    def training_amse(self, knots: Floats) -> Floats:
        return Steps.of(knots, self.train.grid).amse(self.training())

    def validation_amse(self, knots: Floats) -> Floats:
        return Steps.of(knots, self.train.grid).prediction_amse(self._pairs())

    def p_values(self, knots: Floats) -> Floats:
        pairs, grid = self._pairs().kept(), self.train.grid
        searched = np.flatnonzero(pairs.total(partial(_training_counts, len(grid))))
        return noise.p_values(Steps.of(knots, grid), pairs.then(itemgetter(1)), searched)

    def _pairs(self) -> Stream[tuple[RaggedBlock, RaggedBlock]]:
        return self.train.blocks().then(partial(_split_points, self.ranks, self.shifts, self.held))


Holdout = CurveHoldout | PointHoldout


def split_curves(
    curves: Curves, groups: Ints, share: float, rng: np.random.Generator
) -> CurveHoldout:
    """Hold out a share of the groups, with all their curves."""
    count = count_subjects(groups)
    if count < 2:
        raise ValueError('All curves are in one group, so none can be held out; use split="points"')
    held = shuffle_subjects(groups, rng) < held_count(share, count)
    return CurveHoldout(curves.take(~held), curves.take(held))


def held_count(share: float, count: int) -> int:
    """A share of `count` things that leaves at least one on each side."""
    return min(max(round(share * count), 1), count - 1)


def read_groups(curves: Curves, groups: Any) -> Ints:
    """A code from 0 for each curve. Without groups, curves with the same id go together."""
    if groups is None:
        return curves.roster.ids.factorize(use_na_sentinel=False)[0]
    if isinstance(groups, str):
        groups = column(curves.roster.labels, groups)
    curves.roster.check_order(groups, "groups")
    codes, _ = read_labels(groups, "groups")
    if len(codes) != len(curves):
        raise ValueError(f"groups has length {len(codes):,}, but there are {len(curves):,} curves")
    if (codes < 0).any():
        raise ValueError(f"groups is missing for curve {curves.roster.name(int(codes.argmin()))}")
    return renumbered(codes)


def _training_counts(n_points: int, pair: tuple[RaggedBlock, RaggedBlock]) -> Floats:
    return np.bincount(pair[0].positions, minlength=n_points).astype(float)


def _split_points(
    ranks: Ints, shifts: Ints, held: range, block: Block
) -> tuple[RaggedBlock, RaggedBlock]:
    samples = block.ragged()
    drawn = ranks[(samples.positions + shifts[samples.rows][samples.owners]) % len(ranks)]
    out = (drawn >= held.start) & (drawn < held.stop)
    # A curve with nothing left to predict from stays whole.
    out &= np.isin(samples.owners, samples.owners[~out])
    return samples.only(~out), samples.only(out)

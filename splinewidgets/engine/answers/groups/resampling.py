"""The largest t statistic between groups, and what chance makes of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints

_DRAWS_AT_ONCE = 50
#: A standard error below this share of the largest deviation is rounding.
_ROUNDING = 1e-7


class Contrasts(NamedTuple):
    """Differences of means, with their standard errors and Welch's degrees of freedom."""

    differences: Floats
    errors: Floats
    df: Floats

    @property
    def scores(self) -> Floats:
        """|t| as a normal score, by Wallace's formula, so that a small group's t is no louder."""
        squares = self.df * np.log1p((self.differences / self.errors) ** 2 / self.df)
        return np.sqrt(squares) * self._correction

    def reach(self, score: float) -> Floats:
        """The differences that would have one score."""
        squares = self.df * np.expm1((score / self._correction) ** 2 / self.df)
        return self.errors * np.sqrt(squares)

    @property
    def _correction(self) -> Floats:
        return (8 * self.df + 1) / (8 * self.df + 3)


@dataclass(frozen=True, eq=False)
class Layout:
    """Each unit's subject and group. Bands compare every group with group 0."""

    subjects: Ints
    levels: Ints

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.levels)

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """Every ordered pair of units that share a subject."""
        members = np.full((self.subjects.max() + 1, len(self.sizes)), -1)
        members[self.subjects, self.levels] = np.arange(len(self.levels))
        first, second = np.broadcast_arrays(members[:, :, None], members[:, None, :])
        paired = (first >= 0) & (second >= 0) & (first != second)
        return first[paired], second[paired]

    def contrasts(
        self,
        values: Floats,
        levels: Ints,
        signs: Floats,
        support: Floats | None = None,
        every_pair: bool = False,
    ) -> Contrasts:
        """The (pairs, draws, points) contrasts of the units' values, with group 0 or every pair.

        Each row of `levels` deals the units to groups, and that of `signs` turns some over. The
        errors are Welch's, less the covariance of subjects that are in both groups. `support`
        holds each group's effective size at each point, where that is not its size.
        """
        scales = 1 / np.sqrt(self.sizes * (self.sizes - 1))
        means, variances = [], []
        for level, (size, scale) in enumerate(zip(self.sizes, scales, strict=True)):
            member = (levels == level).astype(float)
            means.append((member * signs) @ values / size)
            variances.append((member @ values**2 - size * means[-1] ** 2) * scale**2)
        floor = (_ROUNDING * np.abs(values).max()) ** 2 + 1e-280
        own = np.maximum(variances, floor)
        spare = (self.sizes[:, None] if support is None else support)[:, None] - 1
        lows, highs = np.triu_indices(len(means), 1)
        lows, highs = (each[(lows == 0) | every_pair] for each in (lows, highs))
        share = own[lows] / (own[lows] + own[highs])
        df = 1 / (share**2 / spare[lows] + (1 - share) ** 2 / spare[highs])
        squares, (first, second) = own[lows] + own[highs], self._pairs
        for square, low, high in zip(squares, lows, highs, strict=True) if len(first) else ():
            both = ((levels[:, first] == high) & (levels[:, second] == low)).astype(float)
            cross = both @ (values[first] * values[second])
            cross -= means[low] * ((both * signs[:, first]) @ values[first])
            cross -= means[high] * ((both * signs[:, first]) @ values[second])
            cross += both.sum(axis=1, keepdims=True) * means[low] * means[high]
            square -= 2 * cross * scales[low] * scales[high]
        stacked = np.array(means)
        return Contrasts(stacked[highs] - stacked[lows], np.sqrt(np.maximum(squares, floor)), df)

    def observed(
        self, values: Floats, support: Floats | None = None, every_pair: bool = False
    ) -> Contrasts:
        """The (pairs, points) contrasts, as the units are."""
        signs = np.ones((1, len(values)))
        once = self.contrasts(values, self.levels[None], signs, support, every_pair)
        return Contrasts(*(part[:, 0] for part in once))

    def relabelled(self, values: Floats, count: int, rng: np.random.Generator) -> Floats:
        """The largest score between any two groups, under each of `count` random relabellings.

        Subjects in one group trade labels with each other. One in several keeps its own labels,
        in a new order.
        """
        repeated = np.bincount(self.subjects)[self.subjects] > 1
        blocks = np.where(repeated, self.subjects, -1)
        order = np.argsort(blocks, kind="stable")

        largest = []
        for draws in _batches(count):
            levels = np.empty((draws, len(blocks)), dtype=np.intp)
            levels[:, order] = self.levels[np.argsort(blocks + rng.random(levels.shape), axis=1)]
            scores = self.contrasts(values, levels, np.ones(levels.shape), every_pair=True).scores
            largest.append(scores.max(axis=(0, 2)))
        return np.concatenate(largest)

    def turned(
        self, deviations: Floats, seen: Bools, count: int, rng: np.random.Generator
    ) -> Floats:
        """The largest score where `seen`, as subjects' deviations take random signs.

        Unlike relabelling, this leaves each group its own spread.
        """
        found = []
        for draws in _batches(count):
            signs = rng.choice([-1.0, 1.0], (draws, self.subjects.max() + 1))[:, self.subjects]
            levels = np.broadcast_to(self.levels, signs.shape)
            scores = self.contrasts(deviations, levels, signs).scores
            found.append((scores * seen[:, None]).max(axis=(0, 2)))
        return np.concatenate(found)


def _batches(count: int) -> list[int]:
    return [min(_DRAWS_AT_ONCE, count - done) for done in range(0, count, _DRAWS_AT_ONCE)]

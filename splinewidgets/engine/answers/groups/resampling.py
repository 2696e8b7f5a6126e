"""The largest t statistic between groups, and what chance makes of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints

_DRAWS_AT_ONCE = 200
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
    """Each unit's subject and group. Every group is compared with group 0."""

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
        self, values: Floats, levels: Ints, signs: Floats, support: Floats | None = None
    ) -> Contrasts:
        """The (groups − 1, draws, points) contrasts of the units' values.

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
        share = own[0] / (own[0] + own[1:])
        df = 1 / (share**2 / spare[0] + (1 - share) ** 2 / spare[1:])
        first, second = self._pairs
        for level in range(1, len(means)):
            variances[level] += variances[0]
            if len(first):
                both = ((levels[:, first] == level) & (levels[:, second] == 0)).astype(float)
                cross = both @ (values[first] * values[second])
                cross -= means[0] * ((both * signs[:, first]) @ values[first])
                cross -= means[level] * ((both * signs[:, first]) @ values[second])
                cross += both.sum(axis=1, keepdims=True) * means[0] * means[level]
                variances[level] -= 2 * cross * scales[0] * scales[level]
        errors = np.sqrt(np.maximum(variances[1:], floor))
        return Contrasts(np.array(means[1:]) - means[0], errors, df)

    def observed(self, values: Floats, support: Floats | None = None) -> Contrasts:
        """The (groups − 1, points) contrasts, as the units are."""
        once = self.contrasts(values, self.levels[None], np.ones((1, len(values))), support)
        return Contrasts(*(part[:, 0] for part in once))

    def relabelled(self, values: Floats, count: int, rng: np.random.Generator) -> Floats:
        """The largest score under each of `count` random relabellings.

        Subjects in one group trade labels with each other. One in several keeps its own labels,
        in a new order.
        """
        repeated = np.bincount(self.subjects)[self.subjects] > 1
        blocks = np.where(repeated, self.subjects, -1)
        order = np.argsort(blocks, kind="stable")

        def relabel(draws: int) -> tuple[Ints, Floats]:
            levels = np.empty((draws, len(blocks)), dtype=np.intp)
            levels[:, order] = self.levels[np.argsort(blocks + rng.random(levels.shape), axis=1)]
            return levels, np.ones(levels.shape)

        return self._largest(values, np.ones((1, 1), dtype=bool), relabel, count)

    def turned(
        self, deviations: Floats, seen: Bools, count: int, rng: np.random.Generator
    ) -> Floats:
        """The largest score where `seen`, as subjects' deviations take random signs.

        Unlike relabelling, this leaves each group its own spread.
        """

        def turn(draws: int) -> tuple[Ints, Floats]:
            signs = rng.choice([-1.0, 1.0], (draws, self.subjects.max() + 1))[:, self.subjects]
            return np.broadcast_to(self.levels, signs.shape), signs

        return self._largest(deviations, seen, turn, count)

    def _largest(
        self, values: Floats, seen: Bools, draw: Callable[[int], tuple[Ints, Floats]], count: int
    ) -> Floats:
        found = []
        for done in range(0, count, _DRAWS_AT_ONCE):
            scores = self.contrasts(values, *draw(min(_DRAWS_AT_ONCE, count - done))).scores
            found.append((scores * seen[:, None]).max(axis=(0, 2)))
        return np.concatenate(found)

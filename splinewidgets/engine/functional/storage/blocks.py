"""Blocks of curves: the pieces in which every computation reads the data.

A `FullBlock` has every sample of the shared grid. A `GappedBlock` has most of them, and weighs the
others zero. A `RaggedBlock` lists samples one by one, for sparse curves and for a grid per curve.
All hold each curve as its level and its deviations from that level, so that a large offset costs
no digits.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints, entry_rows

#: An error below this share of the total is summed from its residuals. Taken as the total less the
#: fitted part, which saves a pass, it would have lost too many digits.
CANCELLATION = 1e-3

#: This many values stay in the processor's cache between operations.
CACHE_CELLS = 2**17


class Panel(NamedTuple):
    """Curves sampled at the same grid positions. Curve i is `levels[i] + deviations[i]`."""

    rows: Ints
    positions: Ints
    weights: Floats
    levels: Floats
    deviations: Floats


class Moments(NamedTuple):
    """Each curve's weight and mean deviation on each interval, and each interval's error."""

    weights: Floats
    means: Floats
    errors: Floats


def spacing_weights(grid: Floats) -> Floats:
    """Weights in proportion to the local spacing of an ascending grid, summing to one.

    >>> spacing_weights(np.array([0.0, 1.0, 7.0, 8.0])).round(3)
    array([0.111, 0.389, 0.389, 0.111])
    """
    if len(grid) == 1:
        return np.ones(1)
    gaps = grid[1:] - grid[:-1]
    spacing = np.concatenate([gaps[:1], (gaps[1:] + gaps[:-1]) / 2, gaps[-1:]])
    # An even grid far from zero is uneven by rounding alone, which must not break ties.
    if spacing.max() - spacing.min() <= 4 * np.spacing(max(-grid[0], grid[-1])):
        return np.full(len(grid), 1 / len(grid))
    return spacing / spacing.sum()


def batches(rows: Ints, cells: int) -> list[Ints]:
    """Runs of rows that take little memory, if each row takes so many numbers."""
    return [rows[part] for part in _cache_sized(len(rows), cells // 8 + 1)]


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """A quotient that is zero wherever the denominator is."""
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


@dataclass(frozen=True, eq=False)
class FullBlock:
    """Curves with no missing sample. `rows` are their places in the whole collection."""

    rows: Ints
    weights: Floats
    levels: Floats
    values: Floats

    @property
    def deviations(self) -> Floats:
        """Made when asked for, so that a block which is kept holds no copy of its values."""
        return self.values - self.levels[:, None]

    @property
    def n_samples(self) -> Ints:
        return np.full(len(self.rows), len(self.weights))

    @property
    def squares(self) -> Floats:
        """The weighted squared deviations, summed over the curves at each position."""
        return self._totals[0]

    def mixed(self, amounts: Floats) -> Floats:
        """The (points, mixtures) sums of the curves, in these (curves, mixtures) amounts."""
        return self.values.T @ amounts

    @cached_property
    def _totals(self) -> tuple[Floats, Floats]:
        """`squares`, and running sums. Their rows are positions, so an interval lies together."""
        n_curves, n_points = self.values.shape
        squares, sums = np.empty(n_points), np.empty((n_points + 1, n_curves))
        sums[0] = 0
        for part in _cache_sized(n_points, n_curves):
            deviations = sums[1:][part]
            deviations[:] = self.values.T[part]
            deviations -= self.levels
            np.vecdot(deviations, deviations, out=squares[part])
            deviations *= self.weights[part, None]
            running = sums[part.start : part.stop + 1]
            running.cumsum(axis=0, out=running)
        return squares * self.weights, sums

    def gains(self, start: int, stop: int) -> Floats:
        """The drop in squared error from a split before each of positions start+1 … stop−1."""
        weight = self.weights[start:stop].cumsum()
        before, left = weight[:-1], weight[:-1] / weight[-1]
        sums = self._totals[1]
        # How far the running sums stray from the straight line that a constant would give.
        shares, ends = np.column_stack([1 - left, left]), sums[[start, stop]]
        return _squared_distances(shares, ends, sums[start + 1 : stop]) / (before * (1 - left))

    def moments(self, edges: Ints) -> Moments:
        """Moments on the intervals of grid positions between consecutive edges."""
        intervals = np.arange(len(edges) - 1).repeat(edges[1:] - edges[:-1])
        weights = _sums(intervals, self.weights, len(edges) - 1)
        at_edges = self._totals[1][edges]
        sums = (at_edges[1:] - at_edges[:-1]).T
        means = ratio(sums, weights)
        errors = _sums(intervals, self.squares, len(weights)) - (sums * means).sum(axis=0)
        if errors.sum() < CANCELLATION * self.squares.sum():
            squares = np.zeros(len(self.weights))
            for part in _cache_sized(*self.values.shape):
                misses = self.values[part] - self.levels[part, None] - means[part, intervals]
                squares += (misses**2).sum(axis=0)
            errors = _sums(intervals, self.weights * squares, len(weights))
        return Moments(weights[None].repeat(len(means), axis=0), means, errors)

    def panels(self) -> Iterator[Panel]:
        positions = np.arange(len(self.weights))
        yield Panel(self.rows, positions, self.weights, self.levels, self.deviations)

    def unweighted(self) -> "FullBlock":
        """The same samples, each counting one."""
        return replace(self, weights=np.ones(len(self.weights)))

    def ragged(self) -> "RaggedBlock":
        n_curves, n_points = self.values.shape
        return RaggedBlock(
            self.rows,
            self.levels,
            owners=np.repeat(np.arange(n_curves), n_points),
            positions=np.tile(np.arange(n_points), n_curves),
            weights=np.tile(self.weights, n_curves),
            deviations=self.deviations.ravel(),
        )


@dataclass(frozen=True, eq=False)
class RaggedBlock:
    """Samples sorted by curve, then by grid position. `owners` index `rows` and `levels`."""

    rows: Ints
    levels: Floats
    owners: Ints
    positions: Ints
    weights: Floats
    deviations: Floats

    @classmethod
    def of(
        cls, rows: Ints, owners: Ints, positions: Ints, values: Floats, grid: Floats
    ) -> "RaggedBlock":
        """Weight each sample by the local spacing within its own curve."""
        same_curve = np.diff(owners) == 0
        gaps = np.diff(grid[positions]) * same_curve
        spacing, neighbours = np.zeros((2, len(owners)))
        for side in (slice(1, None), slice(None, -1)):
            spacing[side] += gaps
            neighbours[side] += same_curve
        weights = _normalised(np.where(neighbours, ratio(spacing, neighbours), 1.0), owners)
        levels = _sums(owners, weights * values, len(rows))
        return cls(rows, levels, owners, positions, weights, values - levels[owners])

    @property
    def squares(self) -> Floats:
        """The weighted squared deviation of each sample."""
        return self.deviations**2 * self.weights

    @property
    def values(self) -> Floats:
        return self.levels[self.owners] + self.deviations

    @cached_property
    def n_samples(self) -> Ints:
        return np.bincount(self.owners, minlength=len(self.rows))

    def matrices(self, n_points: int, levels: Floats) -> tuple[Any, Any]:
        """The (curves, points) weights, and their products with the deviations plus `levels`."""
        weighted = self.weights * (self.deviations + levels[self.owners])
        starts, shape = np.append(0, self.n_samples.cumsum()), (len(self.rows), n_points)
        return (
            sparse.csr_array((self.weights, self.positions, starts), shape),
            sparse.csr_array((weighted, self.positions, starts), shape),
        )

    def errors(self, design: Any, coef: Floats, levels: Floats) -> Floats:
        """Each curve's weighted squared error, if `coef` fits its deviations plus `levels`."""
        values = sparse.csr_array(design)[self.positions]
        samples = entry_rows(values)
        terms = values.data * coef[self.owners[samples], values.indices]
        misses = self.deviations + levels[self.owners] - _sums(samples, terms, len(self.owners))
        return _sums(self.owners, self.weights * misses**2, len(self.rows))

    def patterns(self, curves: Ints) -> tuple[Ints, Ints]:
        """One of `curves` for each distinct set of sampled positions, and each curve's set."""
        stops = self.n_samples.cumsum()
        spans = zip((stops - self.n_samples)[curves], stops[curves], strict=True)
        return _distinct(curves, (self.positions[start:stop] for start, stop in spans))

    def gains(self, start: int, stop: int) -> Floats:
        """The drop in squared error from a split before each of positions start+1 … stop−1."""
        inside = np.flatnonzero((self.positions >= start) & (self.positions < stop))
        owners, weights, values = self.owners[inside], self.weights[inside], self.deviations[inside]
        total = _sums(owners, weights)[owners]
        residuals = values - _sums(owners, weights * values)[owners] / total
        first = np.diff(owners, prepend=-1) > 0
        left = restarting_cumsum(weights, first)
        excess = restarting_cumsum(weights * residuals, first)
        gain = ratio(excess**2 * total, left * (total - left))
        gain[np.roll(first, -1)] = 0
        # A curve's gain holds from one of its samples to the next, so its changes add up.
        changes = _sums(self.positions[inside] - start, np.diff(gain, prepend=0), stop - start)
        return np.cumsum(changes[:-1])

    def moments(self, edges: Ints) -> Moments:
        """Moments on the intervals of grid positions between consecutive edges."""
        shape = (len(self.rows), len(edges) - 1)
        cells = self.owners * shape[1] + np.searchsorted(edges, self.positions, "right") - 1
        weights = _sums(cells, self.weights, shape[0] * shape[1])
        means = ratio(_sums(cells, self.weights * self.deviations, len(weights)), weights)
        squares = self.weights * (self.deviations - means[cells]) ** 2
        errors = _sums(cells % shape[1], squares, shape[1])
        return Moments(weights.reshape(shape), means.reshape(shape), errors)

    def panels(self) -> Iterator[Panel]:
        """One panel for each distinct set of sampled positions."""
        starts = np.searchsorted(self.owners, np.arange(len(self.rows) + 1))
        firsts, kinds = self.patterns(np.arange(len(self.rows)))
        cuts = np.bincount(kinds, minlength=len(firsts)).cumsum()[:-1]
        for curves in np.split(np.argsort(kinds, kind="stable"), cuts):
            samples = starts[curves, None] + np.arange(starts[curves[0] + 1] - starts[curves[0]])
            yield Panel(
                self.rows[curves],
                self.positions[samples[0]],
                self.weights[samples[0]],
                self.levels[curves],
                self.deviations[samples],
            )

    def unweighted(self) -> "RaggedBlock":
        """The same samples, each counting one."""
        return replace(self, weights=np.ones(len(self.weights)))

    def ragged(self) -> "RaggedBlock":
        return self

    def only(self, kept: Bools) -> "RaggedBlock":
        """Some of the samples, with each curve's weights again summing to one."""
        owners = self.owners[kept]
        weights = _normalised(self.weights[kept], owners)
        return RaggedBlock(
            self.rows, self.levels, owners, self.positions[kept], weights, self.deviations[kept]
        )


@dataclass(frozen=True, eq=False)
class GappedBlock:
    """Curves that lack some samples. `weights` and `deviations` are (curves, points)."""

    rows: Ints
    levels: Floats
    weights: Floats
    deviations: Floats

    @classmethod
    def of(cls, rows: Ints, values: Floats, missing: Bools, grid: Floats) -> "GappedBlock":
        """Weigh each sample as `RaggedBlock` does. Every curve must have two or more."""
        halves = np.diff(grid, prepend=grid[0], append=grid[-1]) / 2
        weights = np.where(missing, 0.0, halves[1:] + halves[:-1])
        owners, edges = np.divmod(
            np.flatnonzero(np.diff(missing, prepend=False, append=False)), len(grid) + 1
        )
        owners, before, after = owners[::2], edges[::2] - 1, edges[1::2]
        # The samples on either side of a gap share it. One at the end of its curve has one side.
        inner = (before >= 0) & (after < len(grid))
        share = inner * (grid[after.clip(max=len(grid) - 1)] - grid[before]) / 2
        for side, half in ((before, halves[before + 1]), (after, halves[after])):
            real = (side >= 0) & (side < len(grid))
            weights[owners[real], side[real]] += (share - half)[real]
        for end in (missing.argmin(axis=1), -1 - missing[:, ::-1].argmin(axis=1)):
            weights[np.arange(len(rows)), end] *= 2
        weights /= weights.sum(axis=1, keepdims=True)
        deviations = np.where(missing, 0.0, values)
        levels = np.vecdot(weights, deviations)
        deviations -= levels[:, None]
        return cls(rows, levels, weights, deviations)

    @cached_property
    def n_samples(self) -> Ints:
        return np.count_nonzero(self.weights, axis=1)

    @cached_property
    def squares(self) -> Floats:
        """The weighted squared deviations, summed over the curves at each position."""
        return np.einsum("ij,ij,ij->j", self.weights, self.deviations, self.deviations)

    @cached_property
    def _running(self) -> Floats:
        """Running sums of the weights and of the weighted deviations: (2, positions, curves)."""
        sums = np.zeros((2, self.weights.shape[1] + 1, len(self.rows)))
        np.cumsum(self.weights, axis=1, out=sums[0, 1:].T)
        np.cumsum(self.weights * self.deviations, axis=1, out=sums[1, 1:].T)
        return sums

    def gains(self, start: int, stop: int) -> Floats:
        """The drop in squared error from a split before each of positions start+1 … stop−1."""
        sums = self._running
        first, inner, last = sums[:, [start]], sums[:, start + 1 : stop], sums[:, [stop]]
        scales = ratio(np.ones(len(self.rows)), (last - first)[0, 0])
        gains = np.empty(stop - start - 1)
        for part in _cache_sized(len(gains), 16 * len(self.rows)):
            (left, below), (right, above) = inner[:, part] - first, last - inner[:, part]
            # This is exactly zero for a curve that has no sample on one side.
            contrasts = below * right - above * left
            gains[part] = contrasts**2 / (left * right + np.finfo(float).tiny) @ scales
        return gains

    def moments(self, edges: Ints) -> Moments:
        """Moments on the intervals of grid positions between consecutive edges."""
        intervals = np.arange(len(edges) - 1).repeat(np.diff(edges))
        weights, sums = np.diff(self._running[:, edges], axis=1).mT
        means = ratio(sums, weights)
        errors = _sums(intervals, self.squares, len(edges) - 1) - (sums * means).sum(axis=0)
        if errors.sum() < CANCELLATION * self.squares.sum():
            return self.ragged().moments(edges)
        return Moments(weights, means, errors)

    def matrices(self, n_points: int, levels: Floats) -> tuple[Floats, Floats]:
        """The weights, and their products with the deviations plus `levels`."""
        return self.weights, self.weights * (self.deviations + levels[:, None])

    def errors(self, design: Any, coef: Floats, levels: Floats) -> Floats:
        """Each curve's weighted squared error, if `coef` fits its deviations plus `levels`."""
        return np.vecdot(self.weights, (self.deviations + levels[:, None] - coef @ design.T) ** 2)

    def patterns(self, curves: Ints) -> tuple[Ints, Ints]:
        """One of `curves` for each distinct set of sampled positions, and each curve's set."""
        return _distinct(curves, np.packbits(self.weights[curves] > 0, axis=1))

    def panels(self) -> Iterator[Panel]:
        return self.ragged().panels()

    def unweighted(self) -> "GappedBlock":
        """The same samples, each counting one."""
        return replace(self, weights=np.sign(self.weights))

    def ragged(self) -> RaggedBlock:
        present = self.weights > 0
        weights, deviations = self.weights[present], self.deviations[present]
        owners, positions = np.nonzero(present)
        return RaggedBlock(self.rows, self.levels, owners, positions, weights, deviations)


Block = FullBlock | GappedBlock | RaggedBlock


def _distinct(curves: Ints, patterns: Iterable[np.ndarray]) -> tuple[Ints, Ints]:
    keys = np.array([pattern.tobytes() for pattern in patterns], dtype=object)
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return curves[firsts], kinds


def _cache_sized(n_rows: int, n_columns: int) -> list[slice]:
    """Runs of rows that fit the processor's cache."""
    step = max(CACHE_CELLS // n_columns, 1)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def _squared_distances(shares: Floats, ends: Floats, points: Floats) -> Floats:
    """From each row of `points` to that of `shares @ ends`, in pieces that fit the cache."""
    distances, parts = np.empty(len(points)), _cache_sized(len(points), 4 * points.shape[1])
    # Dask's workers pay for every page of a new array, so the pieces share one.
    space = np.empty_like(points[parts[0]])
    for part in parts:
        misses = np.matmul(shares[part], ends, out=space[: len(distances[part])])
        misses -= points[part]
        distances[part] = np.vecdot(misses, misses)
    return distances


def _sums(bins: Ints, values: Floats, length: int = 0) -> Floats:
    return np.asarray(np.bincount(bins, values, length), dtype=float)


def _normalised(weights: Floats, owners: Ints) -> Floats:
    return weights / _sums(owners, weights)[owners]


def restarting_cumsum(values: Floats, first: Bools) -> Floats:
    """Running sums that start afresh at each value that is `first`."""
    sums = np.cumsum(values)
    return sums - (sums - values)[first][np.cumsum(first) - 1]

"""A smooth's model matrix: each term's components at its sites, and then the linear columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.data.sites import Sites
from splinewidgets.engine.regression.smoothing.component import Component
from splinewidgets.engine.regression.solvers.design import summing
from splinewidgets.engine.regression.terms.formula import slices
from splinewidgets.engine.regression.terms.spline import SplineTerm


@dataclass(frozen=True, eq=False)
class Block:
    """A spline term, with a component for each of its levels."""

    term: SplineTerm
    sites: Sites
    components: tuple[Component, ...]

    @cached_property
    def spans(self) -> list[slice]:
        """The sites of each level."""
        return slices(np.bincount(self.sites.levels, minlength=len(self.components)).tolist())

    @cached_property
    def values(self) -> sparse.csr_array:
        """All the components' functions at the sites."""
        pairs = zip(self.components, self.spans, strict=True)
        designs = [component.design(self.sites.points[span]) for component, span in pairs]
        return designs[0] if len(designs) == 1 else sparse.block_diag(designs, format="csr")


@dataclass(frozen=True, eq=False)
class SiteMatrix:
    """It is a `Matrix`. Each pass over the rows only sums them by site."""

    rows: Rows
    blocks: tuple[Block, ...]
    linear: Floats

    @cached_property
    def components(self) -> list[Component]:
        return [component for block in self.blocks for component in block.components]

    @cached_property
    def places(self) -> list[slice]:
        """The coefficients of each of the `components`."""
        return slices([component.size for component in self.components])

    @property
    def n_splines(self) -> int:
        return self.places[-1].stop

    @property
    def size(self) -> int:
        return self.n_splines + self.linear.shape[1]

    def located(self) -> Iterator[tuple[Block, slice]]:
        """For each of the `components`, its block and its sites there."""
        return ((block, span) for block in self.blocks for span in block.spans)

    def with_components(self, components: Sequence[Component]) -> "SiteMatrix":
        """With these in place of `components`."""
        given, blocks = iter(components), []
        for block in self.blocks:
            own = tuple(islice(given, len(block.components)))
            blocks.append(block if own == block.components else replace(block, components=own))
        return replace(self, blocks=tuple(blocks))

    def at_rows(self, rows: Ints | slice) -> sparse.csr_array:
        """Some rows of the matrix."""
        parts = [block.values[block.sites.codes[rows]] for block in self.blocks]
        return self._joined(parts, self.linear[rows])

    def times(self, coef: Floats) -> Floats:
        *parts, of_linear = np.split(coef, self._edges)
        pairs = zip(self.blocks, parts, strict=True)
        products = [(block.values @ part)[block.sites.codes] for block, part in pairs]
        return sum(
            products[1:], products[0] + self.linear @ of_linear if len(of_linear) else products[0]
        )

    def correlate(self, values: Floats) -> Floats:
        sums = [np.bincount(block.sites.codes, values) @ block.values for block in self.blocks]
        return np.concatenate([*sums, values @ self.linear])

    def sums_by(self, codes: Ints, multipliers: Floats) -> sparse.csr_array:
        parts = [
            _table(codes, block.sites.codes, multipliers) @ block.values for block in self.blocks
        ]
        linear = summing(codes, multipliers) @ self.linear if self.linear.size else self.linear
        return self._joined(parts, linear)

    def gram(self, weights: Floats) -> Floats:
        gram, places = np.zeros((self.size, self.size)), slices(np.diff([0, *self._edges]).tolist())
        rest, weighted = slice(self.n_splines, None), weights[:, None] * self.linear
        gram[rest, rest] = self.linear.T @ weighted
        for block, place in zip(self.blocks, places, strict=True):
            codes, values = block.sites.codes, block.values
            totals = sparse.diags_array(np.bincount(codes, weights))
            gram[place, place] = (values.T @ (totals @ values)).toarray()
            if weighted.size:
                gram[place, rest] = values.T @ (summing(codes, weights) @ self.linear)
        for (one, first), (two, second) in combinations(zip(self.blocks, places, strict=True), 2):
            table = _table(one.sites.codes, two.sites.codes, weights)
            gram[first, second] = (one.values.T @ (table @ two.values)).toarray()
        return np.triu(gram) + np.triu(gram, 1).T

    @cached_property
    def _edges(self) -> list[int]:
        return np.cumsum([block.values.shape[1] for block in self.blocks]).tolist()

    def _joined(self, parts: list[sparse.csr_array], linear: Floats) -> sparse.csr_array:
        parts = parts + [sparse.csr_array(linear)] * bool(self.linear.size)
        return sparse.csr_array(sparse.hstack(parts, format="csr") if len(parts) > 1 else parts[0])


def _table(first: Ints, second: Ints, values: Floats) -> sparse.csr_array:
    """The values' sums for each pair of codes."""
    if first is second:
        return sparse.csr_array(sparse.diags_array(np.bincount(first, values)))
    return sparse.coo_array((values, (first, second))).tocsr()

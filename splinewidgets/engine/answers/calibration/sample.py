"""The numbers that a calibration learns from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.subjects import renumbered


@dataclass(frozen=True, eq=False)
class Sample:
    """Whole curves on one ascending grid, with each one's outcome, covariates and subject."""

    grid: Floats
    values: Floats
    y: Floats
    terms: Floats
    subjects: Ints
    binary: bool

    def take(self, rows: Bools) -> "Sample":
        parts = self.values[rows], self.y[rows], self.terms[rows], renumbered(self.subjects[rows])
        return Sample(self.grid, *parts, self.binary)

    @cached_property
    def weights(self) -> Floats:
        """How much of an independent observation each curve is.

        Three scans of a sample whose outcome was measured once count a third each. Curves that
        share only a batch, and no more of their outcome than any others, count in full.
        """
        sizes = np.bincount(self.subjects)
        means = np.bincount(self.subjects, self.y) / sizes
        within = np.sum((self.y - means[self.subjects]) ** 2) / max(len(self.y) - len(sizes), 1)
        total = self.y.var(ddof=1)
        shared = max(1 - within / total, 0) if total else 1.0
        return 1 / (1 + (sizes[self.subjects] - 1) * shared)

    @cached_property
    def adjusted(self) -> tuple[Floats, Floats]:
        """The weighted curves and outcome, less what a constant and the covariates explain.

        Their rows are no longer curves: there are only as many as least squares needs.
        """
        columns = np.column_stack([self.terms, self.values, self.y])
        columns -= np.average(columns, axis=0, weights=self.weights)
        columns *= np.sqrt(self.weights)[:, None]
        terms, rest = np.hsplit(columns, [self.terms.shape[1]])
        terms = terms / np.where(np.ptp(terms, axis=0), np.ptp(terms, axis=0), np.inf)
        rest = rest - terms @ np.linalg.lstsq(terms, rest)[0]
        if len(rest) > rest.shape[1]:
            rest = np.asarray(np.linalg.qr(rest, "r"))
        return rest[:, :-1], rest[:, -1]

    @property
    def df_resid(self) -> float:
        """The independent observations left after the constant and the covariates."""
        return max(float(self.weights.sum()) - 1 - self.terms.shape[1], 1.0)

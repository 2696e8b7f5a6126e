"""The numbers that a calibration learns from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.functional.storage.blocks import ratio
from splinewidgets.engine.subjects import renumbered


@dataclass(frozen=True, eq=False)
class Sample:
    """Whole curves on one ascending grid, with each one's outcome, covariates and subject."""

    grid: Floats
    values: Floats
    y: Floats
    terms: Floats
    subjects: Ints
    family: str
    #: For a "multinomial" family, `y` holds codes from 0 for so many classes.
    n_classes: int = 0

    def take(self, rows: Bools) -> "Sample":
        parts = self.values[rows], self.y[rows], self.terms[rows], renumbered(self.subjects[rows])
        return Sample(self.grid, *parts, self.family, self.n_classes)

    def against_rest(self, code: int) -> "Sample":
        """The same curves, with the yes or no of being in one class."""
        return replace(self, y=(self.y == code).astype(float), family="binomial")

    @property
    def outcomes(self) -> Floats:
        """`y` as a column, or a column of 0 and 1 for each class."""
        is_multinomial = self.family == "multinomial"
        return np.eye(self.n_classes)[self.y.astype(int)] if is_multinomial else self.y[:, None]

    @property
    def shares(self) -> Floats:
        """Each class's share of the observations."""
        return self.weights @ self.outcomes / self.weights.sum()

    @property
    def class_scores(self) -> Floats:
        """A row of scores per class. Over the curves, they have mean 0 and equal spread."""
        shares = self.shares
        return ratio(np.eye(len(shares)) - shares, np.sqrt(shares))

    @property
    def targets(self) -> Floats:
        """The columns that least squares predicts."""
        return self.outcomes @ self.class_scores if self.family == "multinomial" else self.outcomes

    @cached_property
    def weights(self) -> Floats:
        """How much of an independent observation each curve is.

        Three scans of a sample whose outcome was measured once count a third each. Curves that
        share only a batch, and no more of their outcome than any others, count in full.
        """
        sizes, y = np.bincount(self.subjects), self.outcomes
        means = np.column_stack([np.bincount(self.subjects, each) / sizes for each in y.T])
        within = np.sum((y - means[self.subjects]) ** 2) / max(len(y) - len(sizes), 1)
        total = y.var(axis=0, ddof=1).sum()
        shared = max(1 - within / total, 0) if total else 1.0
        return 1 / (1 + (sizes[self.subjects] - 1) * shared)

    @cached_property
    def adjusted(self) -> tuple[Floats, Floats]:
        """The weighted curves and targets, less what a constant and the covariates explain.

        Their rows are no longer curves: there are only as many as least squares needs.
        """
        columns = np.column_stack([self.terms, self.values, self.targets])
        columns -= np.average(columns, axis=0, weights=self.weights)
        columns *= np.sqrt(self.weights)[:, None]
        terms, rest = np.hsplit(columns, [self.terms.shape[1]])
        terms = terms / np.where(np.ptp(terms, axis=0), np.ptp(terms, axis=0), np.inf)
        rest = rest - terms @ np.linalg.lstsq(terms, rest)[0]
        if len(rest) > rest.shape[1]:
            rest = np.asarray(np.linalg.qr(rest, "r"))
        return rest[:, : len(self.grid)], rest[:, len(self.grid) :]

    @property
    def df_resid(self) -> float:
        """The independent observations left after the constant and the covariates."""
        return max(float(self.weights.sum()) - 1 - self.terms.shape[1], 1.0)

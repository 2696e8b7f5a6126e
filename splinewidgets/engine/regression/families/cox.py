"""Times to an event under proportional hazards, with Efron's rule for ties."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.base import (
    LEAST_VARIANCE,
    Family,
    RCall,
    Working,
    is_whole,
)
from splinewidgets.engine.regression.families.links import LOG
from splinewidgets.engine.regression.solvers.design import Matrix, summing

# Beside a runaway row, all other risks underflow. This floor can only raise the deviance.
_LEAST_TOTAL = 1e-280


class Cox(Family):
    name = "cox"
    ratio_name = "hazard ratio"
    allowed = "times of 0 or more"
    separated = "who has no event"
    link = replace(LOG, name="log hazard")
    r_call = RCall("coxph", library="survival")
    is_canonical = is_relative = True
    outcome = "event"

    def allows(self, y: Floats) -> Bools:
        return (y >= 0) & np.isfinite(y)

    def suits(self, y: Floats) -> bool:
        return False  # It needs the events too.

    def deviance(self, rows: Rows, eta: Floats) -> float:
        sets, hazards = rows.risk_sets, Hazards(rows, eta)
        gain = rows.weights_or_ones[sets.events] @ (eta[sets.events] - eta.max())
        return 2 * float(sets.weights @ np.log(hazards.totals) - gain)

    def loglik(self, rows: Rows, deviance: float) -> float:
        return -deviance / 2

    def held_out_loss(self, rows: Rows, trained: Rows, predict: Callable[[Rows], Floats]) -> float:
        """What they add to the deviance of all rows (Verweij and van Houwelingen 1993).

        Among themselves their risk sets would be smaller, and the loss on another scale.
        """
        both = trained.joined(rows)
        whole, part = (self.deviance(each, predict(each)) for each in (both, trained))
        # Each trained event meets more rivals too, by the ratio of the two samples' weights.
        gained = np.log(both.weights_or_ones.sum() / trained.weights_or_ones.sum())
        return (
            whole - part - 2 * gained * float(trained.weights_or_ones @ trained.risk_sets.happened)
        )

    def is_sampled(self, rows: Rows) -> bool:
        return not is_whole(rows.weights_or_ones)

    def start(self, rows: Rows) -> Floats:
        return np.zeros(len(rows)) if rows.offset is None else rows.offset

    def n_events(self, rows: Rows) -> float:
        return len(rows.risk_sets.events)

    def residuals(self, rows: Rows, eta: Floats) -> Floats:
        """Martingale residuals."""
        return self.working(rows, eta).scores / rows.weights_or_ones

    def working(self, rows: Rows, eta: Floats) -> Working:
        expected = Hazards(rows, eta).expected(np.ones((len(rows.risk_sets.events), 1)))[:, 0]
        observed = rows.weights_or_ones * rows.risk_sets.happened
        return Working(observed - expected, np.maximum(expected, LEAST_VARIANCE))

    def tail_areas(self, rows: Rows, eta: Floats, scales: Floats) -> tuple[Floats, Floats]:
        """By Cox and Snell's residuals. A censored row's event lies at some later time."""
        below = -np.expm1(-self.working(rows, eta).weights / rows.weights_or_ones)
        return below, np.where(rows.risk_sets.happened > 0, below, 1.0)

    def dispersion(self, rows: Rows, eta: Floats, df_resid: float) -> None:
        return None

    def information(self, design: Matrix, eta: Floats, working: Working) -> Floats:
        means = Hazards(design.rows, eta).means(design)
        return design.gram(working.weights) - (means.T * design.rows.risk_sets.weights) @ means

    def curvature_times(self, rows: Rows, eta: Floats, working: Working, change: Floats) -> Floats:
        hazards = Hazards(rows, eta)
        means = hazards.sums(change) / hazards.totals
        return working.weights * change - hazards.expected(means[:, None])[:, 0]

    def subject_scores(
        self, design: Matrix, eta: Floats, scores: Floats, subjects: Ints
    ) -> sparse.csr_array:
        rows, hazards = design.rows, Hazards(design.rows, eta)
        shifts = hazards.shifts(hazards.means(design))
        # The scores may have been divided by a design effect.
        plain = self.working(rows, eta).scores
        share = np.full(len(rows), scores @ plain / (plain @ plain or 1.0))
        return sparse.csr_array(
            design.sums_by(subjects, scores) + summing(subjects, share) @ shifts
        )


class Hazards:
    """Each row's weighted risk, and the total risk that each event is compared with."""

    def __init__(self, rows: Rows, eta: Floats) -> None:
        self._sets, self._weights = rows.risk_sets, rows.weights_or_ones
        self._risks = rows.weights_or_ones * np.exp(eta - eta.max())
        self.totals = np.maximum(self.sums(1.0), _LEAST_TOTAL)

    def sums(self, values: Floats | float) -> Floats:
        """For each event, the sum of risk times value among those at risk."""

        def by_time(times: Ints, risks: Floats) -> Floats:
            return np.bincount(times, risks * values, self._sets.n_times)[:, None].astype(float)

        return self._sets.netted(by_time, self._risks)[:, 0]

    def means(self, design: Matrix) -> Floats:
        """For each event, the mean row of the design among those at risk."""
        within_limit(
            len(self._risks) * design.size, MAX_DENSE_CELLS // 5, "values", "use fewer knots"
        )

        def by_time(times: Ints, risks: Floats) -> Floats:
            sums = design.sums_by(times, risks).toarray()
            missing = self._sets.n_times - len(sums)
            return np.pad(sums, ((0, missing), (0, 0))) if missing else sums

        return self._sets.netted(by_time, self._risks) / self.totals[:, None]

    def expected(self, values: Floats) -> Floats:
        """For each row, the events' values summed by the row's chance of being that event."""
        steps = values * (self._sets.weights / self.totals)[:, None]
        return self._risks[:, None] * self._sets.lived_through(steps)

    def shifts(self, means: Floats) -> Floats:
        """What each row's score gains by counting from the `means` of those at risk with it."""
        sets, shifts = self._sets, self.expected(means)
        tie_means = sets.by_time(means)[sets.times[sets.events]] / sets.sizes[:, None]
        shifts[sets.events] -= self._weights[sets.events, None] * tie_means
        return shifts

    def score_residuals(self, columns: Floats, means: Floats, factors: Floats) -> Floats:
        """Each row's share of the scores of some columns, times a factor at each event."""
        return self.shifts(means * factors) - columns * self.shifts(factors)

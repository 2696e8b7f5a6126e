"""Who is at risk at each event, within strata."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, runs


class RiskSets:
    """Distinct times are numbered stratum by stratum, the latest first.

    By Efron's rule, tied events leave the risk set together, by an equal share at each of them.
    A row with a time of entry is at risk only after it.
    """

    def __init__(
        self,
        times: Floats,
        events: Floats,
        strata: Ints | None,
        weights: Floats,
        entry: Floats | None,
    ) -> None:
        stamps = np.array([times] if entry is None else [times, entry])
        ranks = np.unique(-stamps.ravel(), return_inverse=True)[1].reshape(stamps.shape)
        keys = ranks if strata is None else strata * stamps.size + ranks
        distinct, numbers = np.unique(keys.ravel(), return_inverse=True)
        #: Each row's time by its number, and that of its entry, if it has one.
        self.times, *self._entries = numbers.reshape(stamps.shape)
        self.n_times = len(distinct)
        self._strata = distinct // stamps.size
        self.happened = events
        failing = np.flatnonzero(events)
        #: The rows that have an event, in the order of `times`.
        self.events = failing[np.argsort(self.times[failing], kind="stable")]
        counts = np.bincount(self.times[failing], minlength=len(distinct))
        self._event_times, place = runs(counts)
        #: For each event, the size of its tie, and the mean weight in it.
        self.sizes = counts[self._event_times]
        entries = np.ones(len(failing)), (self._event_times, np.arange(len(failing)))
        self._ties = sparse.csr_array(entries, shape=(len(distinct), len(failing)))
        self.weights = self.by_time(weights[self.events])[self._event_times] / self.sizes
        self._gone = (place / self.sizes)[:, None]

    def by_time(self, values: Floats) -> Floats:
        """The events' values, summed at each time."""
        return np.asarray(self._ties @ values)

    def netted(self, by_time: Callable[[Ints, Floats], Floats], risks: Floats) -> Floats:
        """For each event, a sum over those at risk. `by_time` sums rows with given multipliers."""
        sums = by_time(self.times, risks)
        for entries in self._entries:
            sums -= by_time(entries, risks)
        totals = _running(sums, self._strata)[self._event_times]
        if self._gone.any():
            totals -= self._gone * by_time(self.times, risks * self.happened)[self._event_times]
        return totals

    def lived_through(self, values: Floats) -> Floats:
        """For each row, the sum of the values of the events at which it was at risk."""
        running = _running(self.by_time(values)[::-1], self._strata[::-1])[::-1]
        sums = running[self.times] - sum(running[entries] for entries in self._entries)
        sums[self.events] -= self.by_time(self._gone * values)[self._event_times]
        return sums


def _running(values: Floats, strata: Ints) -> Floats:
    if strata[0] == strata[-1]:
        return values.cumsum(axis=0)
    return pd.DataFrame(values).groupby(strata).cumsum().to_numpy()

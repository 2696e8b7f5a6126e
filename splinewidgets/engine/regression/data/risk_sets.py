"""Who is at risk at each event, within strata."""

import numpy as np
import pandas as pd
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints, runs


class RiskSets:
    """Distinct times are numbered stratum by stratum, the latest first.

    By Efron's rule, tied events leave the risk set together, by an equal share at each of them.
    """

    def __init__(self, times: Floats, events: Floats, strata: Ints | None, weights: Floats) -> None:
        ranks = np.unique(-times, return_inverse=True)[1]
        keys = ranks if strata is None else strata * len(times) + ranks
        #: Each row's time, by its number.
        distinct, self.times = np.unique(keys, return_inverse=True)
        self._strata = distinct // len(times)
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

    def at_risk(self, of_all: Floats, of_events: Floats) -> Floats:
        """For each event, a sum over those at risk, from the sums at each time."""
        times = self._event_times
        return _running(of_all, self._strata)[times] - self._gone * of_events[times]

    def lived_through(self, values: Floats) -> Floats:
        """For each row, the sum of the values of the events at which it was at risk."""
        sums = _running(self.by_time(values)[::-1], self._strata[::-1])[::-1][self.times]
        sums[self.events] -= self.by_time(self._gone * values)[self._event_times]
        return sums


def _running(values: Floats, strata: Ints) -> Floats:
    if strata[0] == strata[-1]:
        return values.cumsum(axis=0)
    return pd.DataFrame(values).groupby(strata).cumsum().to_numpy()

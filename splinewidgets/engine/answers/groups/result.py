"""The outcome of comparing groups of curves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, frozen
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.summary import Summarised, counted

_MOST_NAMED = 5


@dataclass(frozen=True, repr=False, eq=False)
class GroupComparison(Summarised):
    """Each group's mean curve, and how it differs from the first group's. Made by `compare_groups`.

    Attributes
    ----------
    p_value : float
        Of the hypothesis that the groups do not differ anywhere.
    levels : tuple
        The groups. The first is the reference.
    level : float
        The chance that the bands hold every true difference at every point at once.
    basis : Basis
        The basis of the means.
    notes : tuple of str
        What was left out.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> t = np.linspace(0, 1, 30)
    >>> values = np.random.default_rng(0).normal(size=(20, 1)) + np.repeat([0 * t, 4 * t], 10, 0)
    >>> comparison = sw.compare_groups(sw.Curves(t, values), ["a"] * 10 + ["b"] * 10)
    >>> comparison.difference()["differs"].iloc[[0, -1]].tolist()
    [False, True]
    """

    basis: Basis
    axis: Axis
    #: The names of the curves' values, of the groups, and of the label that gave the subjects.
    name: str
    by: str
    subject_label: str | None
    levels: tuple[Any, ...]
    n_curves: tuple[int, ...]
    n_subjects: tuple[int, ...]
    #: The ascending numbers at which the groups are compared.
    points: Floats
    #: A row per group, with NaN where too few of its subjects have samples.
    mean_values: Floats
    #: A row per group after the first: how far its band reaches on each side.
    half_widths: Floats
    #: Whether the user's grid runs downwards, as tables and pictures then do.
    descending: bool
    level: float
    p_value: float
    permutations: int
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for array in (self.points, self.mean_values, self.half_widths):
            frozen(array)

    def facts(self) -> Mapping[str, str]:
        unit = f" by {self.subject_label}" if self.subject_label else ""
        sizes = zip(self.levels, self.n_subjects, strict=True)
        facts = {
            self.by: ", ".join(f"{level} ({counted(size, 'subject')})" for level, size in sizes),
            "curves": f"{sum(self.n_curves):,}{' kept together' * bool(unit)}{unit}",
            "p-value": f"{self.p_value:.3g}",
            "differ": self._where(),
        }
        return facts | ({"notes": " ".join(self.notes)} if self.notes else {})

    def _where(self) -> str:
        """The stretches in words: the first few, and how many more there are."""
        runs, spans = self._runs(), []
        for group, first, last in runs[:_MOST_NAMED]:
            ends = dict.fromkeys(map(self.axis.format, self.points[[first, last]].tolist()))
            spans.append(" to ".join(ends) + f" ({self.levels[group]})" * (len(self.levels) > 2))
        if len(runs) > _MOST_NAMED:
            spans.append(f"{len(runs) - _MOST_NAMED} more")
        listed = " and ".join(filter(None, [", ".join(spans[:-1]), *spans[-1:]]))
        return f"at {self.axis.name} {listed}" if spans else "in no stretch"

    @property
    def t(self) -> Any:
        """Where the groups are compared: the curves' grid, or 500 points of it."""
        return self.axis.to_user(self.points[self._order])

    @property
    def means(self) -> pd.DataFrame:
        """A row per point of `t`, and a column per group."""
        columns = pd.Index(self.levels, name=self.by, tupleize_cols=False)
        return pd.DataFrame(self.mean_values.T[self._order], self._index, columns, copy=True)

    def difference(self, group: Any = None) -> pd.DataFrame:
        """One group's mean less the first group's, with the simultaneous band.

        Parameters
        ----------
        group : optional
            One of `levels` after the first. With two groups it can be left out.

        Returns
        -------
        pandas.DataFrame
            A row per point of `t`: `estimate`, `lower` and `upper`, and `differs` where the band
            excludes 0.
        """
        others = self.levels[1:]
        if group not in others and (group is not None or len(others) > 1):
            raise ValueError(
                f"Name the group to compare with {self.levels[0]!r}: "
                f"one of {', '.join(map(repr, others))}"
            )
        place = 0 if group is None else others.index(group)
        estimate, reach = self.mean_values[place + 1] - self.mean_values[0], self.half_widths[place]
        estimate, reach = estimate[self._order], reach[self._order]
        band = {"estimate": estimate, "lower": estimate - reach, "upper": estimate + reach}
        return pd.DataFrame(band | {"differs": np.abs(estimate) > reach}, self._index)

    def stretches(self) -> pd.DataFrame:
        """Where a band excludes 0.

        Returns
        -------
        pandas.DataFrame
            A row per stretch: its `group`, `start` and `end`, and the `largest` difference in it.
        """
        runs = self._runs()
        differences = self.mean_values - self.mean_values[0]
        return pd.DataFrame(
            {
                "group": [self.levels[group] for group, _, _ in runs],
                "start": self.axis.to_user([self.points[first] for _, first, _ in runs]),
                "end": self.axis.to_user([self.points[last] for _, _, last in runs]),
                "largest": [max(differences[group, a : b + 1], key=abs) for group, a, b in runs],
            }
        )

    def summary(self) -> pd.DataFrame:
        """The size of each group.

        Returns
        -------
        pandas.DataFrame
            A row per group: its `curves` and `subjects`.
        """
        sizes = {"curves": self.n_curves, "subjects": self.n_subjects}
        return pd.DataFrame(sizes, self.means.columns)

    def to_frame(self) -> pd.DataFrame:
        """Every group's `difference` in one table.

        Returns
        -------
        pandas.DataFrame
            A row per group after the first and point of `t`.
        """
        tables = [self.difference(group) for group in self.levels[1:]]
        return pd.concat(tables, keys=self.means.columns[1:], names=[self.by])

    @property
    def _order(self) -> slice:
        return slice(None, None, -1 if self.descending else 1)

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self.t, name=self.axis.name)

    def _runs(self) -> list[tuple[int, int, int]]:
        """Each stretch's group, and the positions of its first and last points."""
        differences = self.mean_values[1:] - self.mean_values[0]
        runs = []
        for group, (values, reach) in enumerate(zip(differences, self.half_widths, strict=True), 1):
            for beyond in (values > reach, values < -reach):
                edges = np.flatnonzero(np.diff(beyond, prepend=False, append=False))
                runs += [(group, int(start), int(stop) - 1) for start, stop in edges.reshape(-1, 2)]
        return sorted(runs)

"""The knots of a greedy search in the order they were added, and the rules for stopping."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints, Progress, frozen
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import one_of, read_rng, real_number, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.knots.elbow import elbow
from splinewidgets.engine.knots.greedy.cross_validation import fold_errors
from splinewidgets.engine.knots.greedy.holdout import Holdout, PointHoldout
from splinewidgets.engine.knots.greedy.scoring import Steps
from splinewidgets.engine.knots.greedy.search import Search
from splinewidgets.engine.summary import Summarised

RULES = ("elbow", "noise", "relative", "absolute", "cv")
DEFAULT_THRESHOLDS = {"noise": 0.01, "relative": 0.01}


@dataclass(frozen=True, eq=False)
class PathData:
    """The curves behind a path, a group code for each, and how they were split."""

    curves: Curves
    groups: Ints
    holdout: Holdout


@dataclass(frozen=True, repr=False, eq=False)
class KnotPath(Summarised):
    """Nested sets of knots: `path[k]` is the first k, sorted. Made by `select_knots`.

    Attributes
    ----------
    train_amse, validation_amse : ndarray
        The error of piecewise-constant curves by number of knots, from 0. The second is None if
        nothing was held out.
    p_values : ndarray or None
        The chance that white noise lowers the held-out error as much as the k-th knot does.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> steps = np.repeat([0, 9, 3], 10) + np.random.default_rng(0).normal(size=(10, 30))
    >>> path = sw.select_knots(sw.Curves(np.arange(30), steps), max_knots=6)
    >>> path[2]
    array([ 9.5, 19.5])
    """

    axis: Axis
    bounds: tuple[float, float]
    search: Search
    #: The knots as numbers, in the order they were added.
    added_values: Floats
    train_amse: Floats
    validation_amse: Floats | None
    p_values: Floats | None
    #: A path loaded from a file has no data.
    data: PathData | None = None

    def __post_init__(self) -> None:
        for array in (self.added_values, self.train_amse, self.validation_amse, self.p_values):
            if array is not None:
                frozen(array)

    @classmethod
    def grow(cls, data: PathData, search: Search, progress: Progress | None = None) -> "KnotPath":
        """Run a search on the training data, and score each of its steps."""
        curves, holdout = data.curves, data.holdout
        training = holdout.training().kept()
        added = curves.axis.snap(search.run(training, curves.grid, progress))
        p_values = holdout.p_values(added)
        return cls(
            curves.axis,
            curves.bounds,
            search,
            added,
            train_amse=Steps.of(added, curves.grid).amse(training),
            validation_amse=holdout.validation_amse(added),
            p_values=None if p_values is None else np.append(np.nan, p_values),
            data=data,
        )

    def facts(self) -> Mapping[str, str]:
        facts = {"knots": f"0 to {len(self) - 1:,}"}
        for name, amse in [("training", self.train_amse), ("validation", self.validation_amse)]:
            if amse is not None:
                facts[f"{name} AMSE"] = f"{amse[0]:.4g} to {amse[-1]:.4g}"
        return facts | {"elbow": str(self.choose("elbow"))}

    def __len__(self) -> int:
        return len(self.added_values) + 1

    def __getitem__(self, count: int) -> Any:
        """The first `count` knots, sorted, in the user's units. -1 gives them all."""
        return self.axis.to_user(self.knot_values(self._count(count)))

    def __iter__(self) -> Iterator[Any]:
        return (self[count] for count in range(len(self)))

    def knot_values(self, count: int) -> Floats:
        """The first `count` knots as sorted numbers."""
        return np.sort(self.added_values[:count])

    @property
    def counts(self) -> Ints:
        """The numbers of knots on the path."""
        return np.arange(len(self))

    @property
    def added(self) -> Any:
        """The knots in the order they were added, in the user's units."""
        return self.axis.to_user(self.added_values)

    @property
    def domain(self) -> tuple[Any, Any]:
        """The ends of the curves' grid, in the user's units."""
        return self.axis.domain(self.bounds)

    @property
    def curves(self) -> Curves | None:
        """The curves that were searched, held-out ones included."""
        return self.data.curves if self.data else None

    def summary(self) -> pd.DataFrame:
        """The path as a table.

        Returns
        -------
        DataFrame
            A row per number of knots: the knot added, the errors and the noise test's p-value.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> steps = np.repeat([0, 9, 3], 10) + np.random.default_rng(0).normal(size=(10, 30))
        >>> path = sw.select_knots(sw.Curves(np.arange(30), steps), max_knots=6)
        >>> list(path.summary())
        ['knot', 'train_amse', 'validation_amse', 'p_value']
        """
        columns = {
            **self._knot_columns(),
            "train_amse": self.train_amse,
            "validation_amse": self.validation_amse,
            "p_value": self.p_values,
        }
        present = {name: values for name, values in columns.items() if values is not None}
        return pd.DataFrame(present, index=pd.Index(self.counts, name="n_knots"))

    def choose(
        self,
        rule: str = "elbow",
        threshold: float | None = None,
        *,
        progress: Progress | None = None,
    ) -> int:
        """How many knots to keep, never fewer than the starting ones.

        Parameters
        ----------
        rule : {"elbow", "noise", "relative", "absolute", "cv"}
            A is the validation AMSE, or the training AMSE if nothing was held out.

            - "elbow": the bend of the best two-piece line through A.
            - "noise": the last knot that does more for the held-out data than white noise would.
            - "relative": stop before the first knot that changes A by less than `threshold` × A.
            - "absolute": the same for less than `threshold`.
            - "cv": the least error of `cross_validate()`.
        threshold : float, optional
            Required for "absolute", and 0.01 by default for "relative" and "noise". For "noise" it
            bounds the chance of keeping any knot that fits only noise.
        progress : callable, optional
            Called with (done, total).

        Returns
        -------
        int

        Examples
        --------
        >>> import splinewidgets as sw
        >>> steps = np.repeat([0, 9, 3], 10) + np.random.default_rng(0).normal(size=(10, 30))
        >>> path = sw.select_knots(sw.Curves(np.arange(30), steps), max_knots=6)
        >>> path.choose("noise")
        2
        """
        rule, first = one_of(rule, "rule", RULES), len(self.search.start)
        errors = (self.train_amse if self.validation_amse is None else self.validation_amse)[first:]
        if rule in ("elbow", "cv"):
            if threshold is not None:
                raise ValueError(f"The rule {rule!r} takes no threshold")
            if rule == "elbow":
                return elbow(self.counts[first:], errors)
            errors = self.cross_validate(progress=progress)["amse"].to_numpy()[first:]
            return first + int((errors <= errors.min() + 1e-12 * errors.max()).argmax())
        if threshold is None and rule == "absolute":
            raise ValueError("The rule 'absolute' needs a threshold, in the units of the AMSE")
        level = DEFAULT_THRESHOLDS[rule] if threshold is None else threshold
        if rule == "noise":
            return self._last_signal(real_number(level, "threshold", above=0, below=1))
        scale = errors[1:] if rule == "relative" else 1.0
        small = np.abs(np.diff(errors)) < real_number(level, "threshold", above=0) * scale
        return first + int(np.append(small, True).argmax())

    def cross_validate(
        self, folds: int = 5, *, rng: Any = 0, progress: Progress | None = None
    ) -> pd.DataFrame:
        """The error of predicting unseen samples, with the search repeated in each fold.

        Parameters
        ----------
        folds : int
            Folds are groups of curves, or points if the path was split by points or there is
            only one group.
        rng : int or Generator
            Seeds the folds.
        progress : callable, optional
            Called with (done, total).

        Returns
        -------
        DataFrame
            `amse` and its `standard_error`, by number of knots.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> steps = np.repeat([0, 9, 3], 10) + np.random.default_rng(0).normal(size=(10, 30))
        >>> path = sw.select_knots(sw.Curves(np.arange(30), steps), max_knots=6)
        >>> int(path.cross_validate()["amse"].idxmin())
        2
        """
        data = self.require_data()
        errors = fold_errors(
            data.curves,
            data.groups,
            replace(self.search, max_knots=len(self) - 1),
            by_points=isinstance(data.holdout, PointHoldout) or not data.groups.any(),
            folds=whole_number(folds, "folds", least=2),
            rng=read_rng(rng),
            progress=progress,
        )
        spread = errors.std(axis=0, ddof=1) / np.sqrt(len(errors))
        columns = {"amse": errors.mean(axis=0), "standard_error": spread}
        return pd.DataFrame(columns, index=pd.Index(self.counts, name="n_knots"))

    def errors_at(self, numbers: Floats) -> tuple[float, float | None]:
        """The training and validation AMSE that any knots, as numbers, would have on this path."""
        holdout = self.require_data().holdout
        training, validation = holdout.training_amse(numbers), holdout.validation_amse(numbers)
        return float(training[-1]), None if validation is None else float(validation[-1])

    def require_data(self) -> PathData:
        """`data`, or an error that says why there is none."""
        if self.data is None:
            raise ValueError("A loaded path has no curves; run select_knots on them again")
        return self.data

    def _count(self, count: int) -> int:
        most = len(self) - 1
        return whole_number(count, "The number of knots", least=-len(self), most=most) % len(self)

    def _knot_columns(self) -> dict[str, Any]:
        return {"knot": self.axis.to_user(np.append(np.nan, self.added_values))}

    def _last_signal(self, level: float) -> int:
        if self.p_values is None:
            raise ValueError("The noise test needs held-out data; select knots with validation=0.4")
        first = len(self.search.start)
        tested = self.p_values[first + 1 :]
        # Every step is tested, since a weak knot can precede a strong one; so share the level.
        significant = np.flatnonzero(tested * len(tested) < level)
        return first + (int(significant[-1]) + 1 if len(significant) else 0)

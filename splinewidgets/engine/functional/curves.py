"""A sample of curves."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints, frozen
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.preparation import Step, name_after, prepared, steps_text
from splinewidgets.engine.functional.storage import reading
from splinewidgets.engine.functional.storage.blocks import Block
from splinewidgets.engine.functional.storage.grids import is_shared, joined_sums, strays
from splinewidgets.engine.functional.storage.store import Store
from splinewidgets.engine.functional.storage.streams import Stream
from splinewidgets.engine.inputs import layouts
from splinewidgets.engine.inputs.arguments import real_number, shown_column, whole_number
from splinewidgets.engine.inputs.axis import Axis, read_coordinate
from splinewidgets.engine.inputs.labels import read_labels
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import as_array, as_frame, check_aligned, column, name_of
from splinewidgets.engine.summary import Summarised, counted


@dataclass(frozen=True, repr=False, eq=False)
class _Contents:
    store: Store
    axis: Axis
    #: The grid as numbers, in the user's order. With a grid per curve, their union.
    t_values: Floats
    roster: CurveIndex
    name: str
    #: What reading the data left out.
    notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Curves(_Contents, Summarised):
    """A sample of curves, on a shared grid or on a grid each.

    Parameters
    ----------
    t : array-like, or a list of them
        Where the samples lie: numbers, dates or durations, in any order. Give a list per curve
        if the curves have grids of their own.
    values : array-like
        A curve per row, with NaN for a missing sample. It is copied, unless it is a
        memory-mapped or Dask array, which is read in blocks when needed. A `scipy.sparse` array
        stays sparse, and its absent entries are zeros.
    ids : array-like, optional
        A name for each curve. By default a table's index, or 0, 1, 2 …
    labels : table or array-like, optional
        A row per curve, such as its group. Every result carries them along.
    t_name, name : str, optional
        What plots call `t` and the values.

    Attributes
    ----------
    notes : tuple of str
        What reading the data left out.
    steps : tuple
        What `crop`, `snv`, `without_baseline` and `derivative` have done. Results remember
        these steps, and take new curves through them.

    Examples
    --------
    >>> curves = Curves([0, 1, 2], [[2, 4, 6], [4, None, 8], [6, 8, None]])
    >>> curves.mean()
    array([4., 6., 7.])
    """

    def __init__(
        self,
        t: Any,
        values: Any,
        *,
        ids: Any = None,
        labels: Any = None,
        t_name: str | None = None,
        name: str | None = None,
    ) -> None:
        t_name = name_of(t, "t") if t_name is None else str(t_name)
        name = name_of(values, "value") if name is None else str(name)
        by_curve = {"values": values} if isinstance(values, pd.DataFrame) else {}
        check_aligned(by_curve | {"ids": ids, "labels": labels})
        if isinstance(values, pd.Series):
            check_aligned({t_name: t, "values": values})
        if reading.has_grid_per_curve(t):
            count, owners, coordinates, samples = reading.flatten_grids(t, values, t_name)
            roster = CurveIndex.of(count, ids, labels)
            numbers, axis = read_coordinate(coordinates, t_name)
            sampled, notes = _gathered(roster, owners, numbers, axis, samples)
        else:
            sampled, notes = reading.read_shared_grid(t, values, t_name), ()
            if ids is None and isinstance(values, pd.DataFrame):
                ids = layouts.row_ids(values)
            roster = CurveIndex.of(len(sampled.store.rows), ids, labels)
        super().__init__(*sampled, roster, name, notes)

    @classmethod
    def _of(cls, *contents: Any, **named: Any) -> "Curves":
        """Curves from contents that have been read already."""
        curves = cls.__new__(cls)
        _Contents.__init__(curves, *contents, **named)
        return curves

    @classmethod
    def from_wide(
        cls,
        frame: Any,
        t: Any = None,
        *,
        id: Hashable = None,
        columns: Any = None,
        t_name: str | None = None,
        name: str = "value",
    ) -> "Curves":
        """Curves from a table with one in each row.

        Headers that are numbers or dates become `t`; every other column stays as a label.

        Parameters
        ----------
        frame : table
        t : array-like, optional
            Where the samples lie, if the headers do not say.
        id : column name, optional
            The curves' ids. By default a column called "id", or else the index.
        columns : list of column names, optional
            The columns of samples, if not every column of numbers is one.
        t_name, name : str, optional
            What plots call `t` and the values.

        Returns
        -------
        Curves

        Examples
        --------
        >>> table = pd.DataFrame({"id": ["007"], "fat": [12.5], "950.5": [1], "1000.5": [2]})
        >>> curves = Curves.from_wide(table)
        >>> curves.t, list(curves.labels)
        (array([ 950.5, 1000.5]), ['id', 'fat'])
        """
        frame = layouts.without_empty_rows(as_frame(frame), id)
        id = layouts.id_column(frame) if id is None else id
        ids = layouts.row_ids(frame) if id is None else column(frame, id)
        chosen, t = layouts.wide_columns(frame, t, columns, id)
        values = read_numbers(frame.iloc[:, chosen], "The table")
        labels = frame.iloc[:, np.delete(np.arange(frame.shape[1]), chosen)]
        curves = cls(t, values, ids=ids, labels=labels, t_name=t_name, name=name)
        return curves._with(notes=layouts.header_notes(labels, curves.t_values))

    @classmethod
    def from_long(cls, frame: Any, id: Hashable, t: Hashable, value: Hashable) -> "Curves":
        """Curves from a table with a sample in each row.

        Parameters
        ----------
        frame : table
        id, t, value : column names
            Whose sample it is, where it lies, and its value. Rows that lack one are counted
            in `notes`.

        Returns
        -------
        Curves
            In the order in which their ids first appear. Columns that are constant within every
            curve stay as labels.

        Examples
        --------
        >>> visits = {"who": ["a", "a", "b"], "week": [0, 2, 1], "level": [5, 6, 7]}
        >>> Curves.from_long(visits, "who", "week", "level").n_samples
        array([2, 1])
        """
        frame = as_frame(frame)
        owner, coordinate, sample = (column(frame, name) for name in (id, t, value))
        if len({id, t, value}) < 3:
            raise ValueError("id, t and value must name three different columns")
        codes, levels = read_labels(owner, str(id))
        numbers, axis = read_coordinate(coordinate, str(t))
        values = read_numbers(sample, shown_column(value))
        named = codes >= 0
        owners = np.full(len(codes), -1)
        owners[named], order = pd.factorize(codes[named])
        ids = pd.Index(levels[order].tolist(), name=id, tupleize_cols=False)
        labels = layouts.constant_columns(frame[named], owners[named], [id, t, value])
        labels.insert(0, id, ids)
        roster = CurveIndex.of(len(ids), ids, labels)
        sampled, notes = _gathered(roster, owners, numbers, axis, values)
        return cls._of(*sampled, roster, str(value), notes)

    @classmethod
    def from_columns(
        cls, frame: Any, t: Hashable, *, columns: Any = None, name: str = "value"
    ) -> "Curves":
        """Curves from a table with one in each column.

        Parameters
        ----------
        frame : table
        t : column name
            Where the samples lie.
        columns : list of column names, optional
            The curves, by default all the other columns. Their headers become the ids.
        name : str
            What plots call the values.

        Returns
        -------
        Curves

        Examples
        --------
        >>> Curves.from_columns({"nm": [1, 2], "a": [5, 6], "b": [7, 8]}, "nm").ids.tolist()
        ['a', 'b']
        """
        frame = as_frame(frame)
        coordinates = column(frame, t)
        table = frame.drop(columns=[t], errors="ignore")
        if columns is None:
            table = layouts.without_file_debris(table)
            if (axes := layouts.repeated_axes(frame, t)) is not None:
                return cls._from_pairs(frame, axes, table.columns, str(t), name)
        else:
            table = table.iloc[:, layouts.column_positions(table, columns)]
        return cls(coordinates, read_numbers(table, "The table").T, ids=table.columns, name=name)

    @classmethod
    def _from_pairs(
        cls, frame: pd.DataFrame, axes: pd.Series, names: pd.Index, t_name: str, name: str
    ) -> "Curves":
        """Curves from columns that each lie on the axis to their left, as instruments export."""
        ids = [each for each in names if each not in axes.to_numpy()]
        grids, values = [frame[axes[each]] for each in ids], [frame[each] for each in ids]
        return cls(grids, values, ids=ids, t_name=t_name, name=name)

    def facts(self) -> Mapping[str, str]:
        facts = {"curves": f"{len(self):,}", "points": f"{len(self.grid):,}"}
        facts["domain"] = self.axis.stretch(*self.bounds)
        if self.steps:
            facts["prepared"] = steps_text(self.steps, self.axis)
        if not self.roster.labels.columns.empty:
            facts["labels"] = ", ".join(map(str, self.roster.labels.columns[:8]))
        return facts | ({"notes": " ".join(self.notes)} if self.notes else {})

    def __len__(self) -> int:
        return len(self.store.rows)

    # With these, scikit-learn can split curves into folds as it would an array.
    def __getitem__(self, rows: Any) -> "Curves":
        return self.take(rows[0] if isinstance(rows, tuple) and rows[1:] == (...,) else rows)

    def __iter__(self) -> Iterator["Curves"]:
        return map(self.take, range(len(self)))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of curves and of points in the grid."""
        return len(self), len(self.grid)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)

    @property
    def t(self) -> Any:
        """The grid, in the user's units and order."""
        return self.axis.to_user(self.t_values)

    @property
    def grid(self) -> Floats:
        """The grid as ascending numbers."""
        return self.store.grid

    @property
    def bounds(self) -> tuple[float, float]:
        """The ends of the grid, as numbers."""
        return float(self.grid[0]), float(self.grid[-1])

    @property
    def domain(self) -> tuple[Any, Any]:
        """The ends of the grid, in the user's units."""
        return self.axis.domain(self.bounds)

    @property
    def ids(self) -> pd.Index:
        """Each curve's id."""
        return self.roster.ids.copy()

    @property
    def labels(self) -> pd.DataFrame:
        """The label columns, a row per curve."""
        return self.roster.labels.reindex(range(len(self))).copy()

    @cached_property
    def values(self) -> Floats:
        """The (curves, points) array in the order of `t`, with NaN where there is no sample."""
        cells = len(self) * len(self.grid)
        within_limit(cells, MAX_DENSE_CELLS, "values", "take fewer curves with take()")
        return frozen(self._in_user_order(self.store.dense()))

    @cached_property
    def n_samples(self) -> Ints:
        """How many samples each curve has."""
        counts = np.full(len(self), len(self.grid), dtype=np.intp)
        for rows, sizes in () if self.store.zeros else self.blocks().collect(_sizes):
            counts[rows] = sizes
        return frozen(counts)

    @property
    def is_complete(self) -> bool:
        """Whether every curve has a sample at every point."""
        return bool((self.n_samples == len(self.grid)).all())

    def mean(self) -> Floats:
        """At each `t`, the mean of the curves that have a sample there.

        Where the curves have points of their own, each counts if it has samples on both sides,
        read along the line between them, and for half a step beyond its ends.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> Curves([0, 1], [[1, 2], [3, None]]).mean()
        array([2., 2.])
        """
        if self.store.zeros:
            shares = np.bincount(self.store.rows, minlength=self.store.table.shape[0]) / len(self)
            return self._in_user_order(shares @ self.store.table - self.store.shift)
        sums, counts = self.blocks().total(partial(_column_sums, len(self.grid)))
        if (own := strays(counts) | (not is_shared(counts, len(self)))).any():
            joined = self.blocks().total(partial(joined_sums, self.grid))
            sums, counts = np.where(own, joined, [sums, counts])
        return self._in_user_order(sums / np.where(counts, counts, np.nan))

    def centered(self) -> "Curves":
        """The curves less their mean.

        Returns
        -------
        Curves

        Examples
        --------
        >>> Curves([0, 1], [[1, 2], [3, 6]]).centered().values.tolist()
        [[-1.0, -2.0], [1.0, 2.0]]
        """
        mean = np.empty(len(self.grid))
        mean[self._places] = self.mean()
        return self._with(store=replace(self.store, shift=self.store.shift + np.nan_to_num(mean)))

    def crop(self, low: Any, high: Any) -> "Curves":
        """The curves between two values of `t`.

        Parameters
        ----------
        low, high : number, date or duration
            In either order. Samples at both are kept.

        Returns
        -------
        Curves

        Examples
        --------
        >>> Curves([0, 1, 2, 3], [[5, 6, 7, 8]]).crop(1, 2).values
        array([[6., 7.]])
        """
        ends = np.sort(self.axis.to_numbers([low, high], "The ends to crop to"))
        if ends.shape != (2,) or np.isnan(ends).any():
            raise ValueError("low and high must be one value each, and not missing")
        return self._after(("crop", *ends.tolist()))

    def snv(self) -> "Curves":
        """The standard normal variate: each curve less its own mean, over its own SD.

        It removes the offset and the scale that scattered light adds to a spectrum.

        Returns
        -------
        Curves

        Examples
        --------
        >>> Curves([0, 1, 2], [[10, 20, 30]]).snv().values
        array([[-1.,  0.,  1.]])
        """
        return self._after(("snv",))

    def without_baseline(self, width: float = 0.2) -> "Curves":
        """Each curve less the smooth line under its peaks, by pybaselines' arPLS.

        Parameters
        ----------
        width : float
            The shortest wave that the baseline follows, as a share of the curve's length, from
            0.01 to 1. Raise it if broad peaks are cut down.

        Returns
        -------
        Curves

        Examples
        --------
        >>> t, noise = np.arange(500), np.random.default_rng(0).normal(0, 0.01, 500)
        >>> peak = np.exp(-(((t - 250) / 4) ** 2))
        >>> Curves(t, [t / 100 + peak + noise]).without_baseline().values.max().round(1)
        np.float64(1.0)
        """
        if not 0.01 <= (share := real_number(width, "width")) <= 1:
            raise ValueError(f"width is a share of the curve, from 0.01 to 1, not {share:g}")
        return self._after(("without_baseline", share))

    def derivative(self, order: int = 1, window: int = 11) -> "Curves":
        """Each curve's derivative along `t`, by Savitzky and Golay's filter.

        Parameters
        ----------
        order : {1, 2}
            The first removes an offset, and the second a slope too. Times count in days.
        window : int
            An odd number of samples, to which each quadratic is fitted.

        Returns
        -------
        Curves

        Examples
        --------
        >>> Curves([0, 1, 2, 3], [[0, 1, 4, 9]]).derivative().values.round(9) + 0
        array([[0., 2., 4., 6.]])
        """
        order = whole_number(order, "order", least=1, most=2)
        if not (window := whole_number(window, "window", least=3)) % 2:
            raise ValueError(f"window must be an odd number of samples, not {window}")
        return self._after(("derivative", order, window))

    def _after(self, step: Step) -> "Curves":
        store = prepared(self.store, step)
        if not len(store.grid):
            raise ValueError(
                f"There is no sample with {self.axis.stretch(*step[1:])}; the curves have "
                f"{self.axis.stretch(*self.bounds)}"
            )
        inside = (self.t_values >= store.grid[0]) & (self.t_values <= store.grid[-1])
        curves = self._with(
            store=store,
            t_values=frozen(self.t_values[inside]),
            name=name_after(step, self.name),
            steps=(*self.steps, step),
        )
        if step[0] != "crop" and (lost := (curves.n_samples == 0) & (self.n_samples > 0)).any():
            raise ValueError(
                f"Curve {self.roster.name(int(lost.argmax()))} is too short"
                f"{' or too flat' * (step[0] == 'snv')} for {step[0]}(); leave it out with take()"
            )
        return curves

    def take(self, rows: Any) -> "Curves":
        """Some of the curves, with their ids and labels.

        Parameters
        ----------
        rows : positions, slice or mask
            Positions may repeat.

        Returns
        -------
        Curves

        Examples
        --------
        >>> Curves([0, 1], [[1, 2], [3, 6]]).take([1]).values
        array([[3., 6.]])
        """
        chosen = self.positions(rows)
        return self._with(store=self.store.take(chosen), roster=self.roster.take(chosen))

    def positions(self, rows: Any) -> Ints:
        """The positions of the curves that `take` would give."""
        index: Any = rows if isinstance(rows, slice) else as_array(rows, "rows")
        if isinstance(rows, pd.Series) and rows.dtype.kind == "b":
            self.roster.check_order(rows, "rows")
        try:
            chosen = np.arange(len(self))[index].ravel() if np.size(index) else np.arange(0)
        except IndexError:
            raise ValueError(
                f"rows must be positions below {len(self):,}, or a mask of that length"
            ) from None
        if not len(chosen):
            raise ValueError("rows selects no curve")
        return chosen

    def to_wide(self) -> pd.DataFrame:
        """The curves as a wide table.

        Returns
        -------
        DataFrame
            A row per curve: its labels, then a column for each `t`.

        Examples
        --------
        >>> Curves([0, 1, 2], [[1, 2, 3], [4, 5, 6]]).to_wide().shape
        (2, 3)
        """
        return self.roster.frame(self.values, pd.Index(self.t, name=self.axis.name))

    def to_long(self) -> pd.DataFrame:
        """The curves as a long table.

        Returns
        -------
        DataFrame
            A row per sample: its curve's id and labels, its `t` and its value.

        Examples
        --------
        >>> list(Curves([0, 1], [[1, 2], [3, 6]]).to_long())
        ['curve', 't', 'value']
        """
        rows, numbers, values = self.samples()
        name = f"{self.name} (value)" if self.name == self.axis.name else self.name
        return self.roster.long_frame(
            rows, {self.axis.name: self.axis.to_user(numbers), name: values}
        )

    def samples(self) -> tuple[Ints, Floats, Floats]:
        """Every sample's curve, coordinate as a number and value, in the user's order."""
        count = int(self.n_samples.sum())
        within_limit(count, MAX_DENSE_CELLS, "samples", "take fewer curves with take()")
        rows, positions, values = self.store.samples()
        order = np.lexsort((np.argsort(self._places)[positions], rows))
        return rows[order], self.grid[positions[order]], values[order]

    def blocks(self) -> Stream[Block]:
        """The curves in pieces that fit in memory, on the ascending grid."""
        return self.store.blocks()

    @cached_property
    def _places(self) -> Ints:
        return np.searchsorted(self.grid, self.t_values)

    def _in_user_order(self, values: Floats) -> Floats:
        return np.take(values, self._places, axis=-1)

    def _with(self, **changes: Any) -> "Curves":
        return self._of(**{each.name: getattr(self, each.name) for each in fields(self)} | changes)


def as_curves(value: object, name: str = "curves", fewest_points: int = 2) -> Curves:
    """`value`, which must be a `Curves`. Only new curves may have a single point."""
    if not isinstance(value, Curves):
        raise TypeError(
            f"{name} must be Curves, not {type(value).__name__}; build them with "
            "Curves(t, values), Curves.from_wide, Curves.from_long or Curves.from_columns"
        )
    if len(value.grid) < fewest_points:
        raise ValueError(f"Curves need samples at two or more values of {value.axis.name}")
    return value


def new_curves(value: object, steps: tuple[Step, ...], bounds: tuple[float, float]) -> Curves:
    """Curves for a result on `bounds`, after those of its `steps` that they have yet to take."""
    curves = as_curves(value, fewest_points=1)
    if steps and curves.steps != steps[: len(curves.steps)]:
        theirs, ours = (steps_text(each, curves.axis) for each in (curves.steps, steps))
        raise ValueError(
            f"These curves were prepared otherwise ({theirs}) than those of the result ({ours}), "
            "or with other settings; pass them unprepared"
        )
    for step in steps[len(curves.steps) :]:
        curves = curves._after(step)
    # On another grid, the same crop may keep a sample more at either end.
    if any(step[0] == "crop" for step in steps) and curves.bounds != bounds:
        curves = curves._after(("crop", *bounds))._with(steps=steps)
    if len(curves.grid) == 1:  # The end of the domain serves as a point with no samples.
        grid = np.union1d(curves.grid, [bounds[int(curves.grid[0] == bounds[0])]])
        table = np.where(grid == curves.grid, curves.store.dense(), np.nan)
        curves = curves._with(store=Store(table, np.arange(len(table)), grid, slice(None)))
    return curves


def _gathered(
    roster: CurveIndex, owners: Ints, numbers: Floats, axis: Axis, values: Floats
) -> tuple[reading.Sampled, tuple[str, ...]]:
    kept = (owners >= 0) & ~np.isnan(numbers) & ~np.isnan(values)
    dropped = int((~kept).sum())
    notes = (f"Left out {counted(dropped, 'row')} with a missing value.",) if dropped else ()
    return reading.gather_samples(roster, owners[kept], numbers[kept], values[kept], axis), notes


def _sizes(block: Block) -> tuple[Ints, Ints]:
    return block.rows, block.n_samples


def _column_sums(n_points: int, block: Block) -> Floats:
    samples = block.ragged()
    return np.array([np.bincount(samples.positions, v, n_points) for v in (samples.values, None)])

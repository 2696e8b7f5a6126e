"""A sample of images."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints, frozen
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.images import reading
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.functional.storage.streams import Stream
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.subjects import some_rows
from splinewidgets.engine.summary import Summarised

_SAMPLED_CELLS = 2**21
#: Three standard errors of the mean square of n overlapping third differences, times √n.
_NOISE_ERRORS = 10


@dataclass(frozen=True, repr=False, eq=False)
class _Contents:
    #: Each image as one curve, row after row.
    flat: Curves
    cells: Cells
    #: A typical value, and each image's mean and mean square about it. Sums then keep their digits.
    level: float
    moments: Floats
    #: For `projection.halves`.
    remembered: dict[Any, Any] = field(default_factory=dict)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Images(_Contents, Summarised):
    """A sample of images, maps or two-way spectra on one rectangular grid.

    `default_basis`, `select_knots`, `project`, `fpca`, `regress`, `explore` and `plot` take images
    in place of curves. Pictures have the first coordinate upwards, and the second across.

    Parameters
    ----------
    t : pair of array-like, or None
        The coordinates (u, v): numbers, dates or durations, in any order and at any spacing. With
        None they are an xarray's own, or else count the pixels so that the first row is on top.
    values : array-like
        `values[image, i, j]` lies at `(u[i], v[j])`. It is copied, unless it is a memory-mapped or
        Dask array. Cells that are NaN in every image are left out; any other NaN is refused.
    ids : array-like, optional
        A name for each image. By default an xarray's first coordinate, or 0, 1, 2 …
    labels : table or array-like, optional
        A row per image, such as its group. By default an xarray's other coordinates of images.
    t_names : pair of str, optional
        What plots call the coordinates.
    name : str, optional
        What plots call the values.

    Examples
    --------
    >>> images = Images(([0, 1], [10, 20, 30]), np.arange(24).reshape(4, 2, 3))
    >>> images.shape, images.mean()[0]
    ((4, 2, 3), array([ 9., 10., 11.]))
    """

    def __init__(
        self,
        t: Any,
        values: Any,
        *,
        ids: Any = None,
        labels: Any = None,
        t_names: Any = None,
        name: str | None = None,
    ) -> None:
        flat, cells = reading.read_images(t, values, t_names, ids=ids, labels=labels, name=name)
        first = flat.take(0).values.reshape(cells.filled.shape)
        if np.isnan(first).all():
            raise ValueError(f"Image {flat.roster.name(0)} has no values; leave it out")
        cells = replace(cells, filled=frozen(1.0 * ~np.isnan(first)))
        level = float(np.nanmean(first))
        super().__init__(flat, cells, level, reading.moments(flat, cells, level, is_new=False))

    @classmethod
    def _of(cls, *contents: Any) -> "Images":
        images = cls.__new__(cls)
        _Contents.__init__(images, *contents)
        return images

    def facts(self) -> Mapping[str, str]:
        sides = zip(self.cells.axes, self.cells.bounds, strict=True)
        facts = {"images": f"{len(self):,}", "grid": "{:,} × {:,}".format(*self.shape[1:])}
        facts["domain"] = "; ".join(axis.stretch(*ends) for axis, ends in sides)
        if missing := self.cells.filled.size - len(self.cells):
            facts["cells left out"] = f"{missing:,}"
        return facts | {key: text for key, text in self.flat.facts().items() if key == "labels"}

    def __len__(self) -> int:
        return len(self.flat)

    # With these, scikit-learn can split images into folds as it would an array.
    def __getitem__(self, rows: Any) -> "Images":
        return self.take(rows[0] if isinstance(rows, tuple) and rows[1:] == (...,) else rows)

    def __iter__(self) -> Iterator["Images"]:
        return map(self.take, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of images, of rows and of columns."""
        return len(self), *self.cells.filled.shape

    @property
    def t(self) -> tuple[Any, ...]:
        """The two coordinates, in the user's units and order."""
        return self.cells.t

    @property
    def domain(self) -> tuple[tuple[Any, Any], ...]:
        """The ends of each coordinate."""
        return self.cells.domain

    @property
    def ids(self) -> pd.Index:
        """Each image's id."""
        return self.flat.ids

    @property
    def labels(self) -> pd.DataFrame:
        """The label columns, a row per image."""
        return self.flat.labels

    @property
    def values(self) -> Floats:
        """The (images, rows, columns) array, with NaN in the cells that are left out."""
        within_limit(math.prod(self.shape), MAX_DENSE_CELLS, "values", "take fewer images")
        return np.where(self.cells.present, self.flat.store.dense().reshape(self.shape), np.nan)

    @property
    def roster(self) -> CurveIndex:
        """The ids and the labels, which every result carries along."""
        return self.flat.roster

    @property
    def name(self) -> str:
        """What plots call the values."""
        return self.flat.name

    #: As for curves, though images are neither prepared nor thinned as they are read.
    steps = notes = ()

    def mean(self) -> Floats:
        """The mean image.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> Images(None, [[[1, 2], [3, 4]], [[3, 4], [5, 6]]]).mean().tolist()
        [[2.0, 3.0], [4.0, 5.0]]
        """
        return self._mean

    def take(self, rows: Any) -> "Images":
        """Some of the images, with their ids and labels.

        Parameters
        ----------
        rows : positions, slice or mask
            Positions may repeat.

        Returns
        -------
        Images

        Examples
        --------
        >>> len(Images(None, np.ones((5, 2, 2))).take([0, 3]))
        2
        """
        chosen = self.flat.positions(rows)
        return self._of(self.flat.take(chosen), self.cells, self.level, self.moments[chosen])

    def on(self, cells: Cells) -> "Images":
        """These images as new ones for a result, whose cells they must all have."""
        if cells is self.cells:
            return self
        for place, (axis, numbers) in enumerate(zip(cells.axes, cells.numbers, strict=True)):
            own = self.cells.numbers[place]
            if own.shape != numbers.shape or np.abs(own - numbers).max() > 1e-6 * np.ptp(numbers):
                raise ValueError(
                    f"New images need the same {len(numbers):,} values of {axis.name}, in the same "
                    "order; interpolate them on to that grid"
                )
        moments = reading.moments(self.flat, cells, self.level, is_new=True)
        return self._of(self.flat, cells, self.level, moments)

    def pieces(self) -> Stream[tuple[Ints, Floats]]:
        """A few images at a time, after their positions. Missing cells hold `level`."""
        return self.flat.store.pieces().then(partial(_filled, self.cells, self.level))

    def squares(self, level: float) -> Floats:
        """Each image's mean square about a level."""
        shift = self.level - level
        return np.asarray(self.moments[:, 1] + 2 * shift * self.moments[:, 0] + shift**2)

    @cached_property
    def sampled_rows(self) -> Ints:
        """As many images as suffice to choose a basis."""
        return some_rows(len(self), max(_SAMPLED_CELLS // self.cells.filled.size, 8))

    @cached_property
    def variation(self) -> float:
        """The mean variance between images."""
        between = np.nansum(self.cells.weights * (self._mean - self.level) ** 2)
        return (
            max(float(self.moments[:, 1].mean() - between), 0) * len(self) / max(len(self) - 1, 1)
        )

    @cached_property
    def noise(self) -> float:
        """An upper limit for the variance of white noise, from differences in both directions."""
        values = self.take(self.sampled_rows).values
        gain = 1.0
        if len(values) > 1:
            values, gain = values - values.mean(axis=0), 1 - 1 / len(values)
        for place, numbers in enumerate(self.cells.numbers, start=1):
            order = min(3, len(numbers) - 1)
            values = np.diff(values.take(numbers.argsort(), place), order, place)
            gain *= math.comb(2 * order, order)
        count = max(np.isfinite(values).sum(), 1)
        return float(np.nansum(values**2) / count / gain * (1 + min(_NOISE_ERRORS / count**0.5, 1)))

    @cached_property
    def _mean(self) -> Floats:
        total = self.pieces().total(_total)
        return frozen(np.where(self.cells.present, total / len(self), np.nan))


def as_images(value: object, cells: Cells) -> Images:
    """New images for a result on `cells`."""
    if not isinstance(value, Images):
        raise TypeError(f"This result is of images, so it takes Images, not {type(value).__name__}")
    return value.on(cells)


def _filled(cells: Cells, level: float, piece: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
    values = piece[1].reshape(-1, *cells.filled.shape)
    return piece[0], values if cells.is_whole else np.where(cells.present, values, level)


def _total(piece: tuple[Ints, Floats]) -> Floats:
    return np.asarray(piece[1].sum(axis=0))

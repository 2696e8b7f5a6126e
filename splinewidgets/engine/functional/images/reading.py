"""Users' arrays as images."""

from functools import partial
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints, frozen
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.functional.storage.store import is_out_of_core
from splinewidgets.engine.inputs.axis import Axis, read_coordinate
from splinewidgets.engine.inputs.limits import MAX_IMAGE_SIDE, within_limit
from splinewidgets.engine.inputs.tables import name_of


def read_images(t: Any, values: Any, t_names: Any, **named: Any) -> tuple[Curves, Cells]:
    """The images as curves, and their grid with every cell present. `named` are for `Curves`."""
    if hasattr(values, "dims") and values.ndim == 3:  # An xarray.
        first, *others = values.dims
        own = {key: each.values for key, each in values.coords.items() if each.dims == (first,)}
        ids = values.indexes.get(first)
        found = {"ids": ids, "name": values.name}
        found["labels"] = {key: each for key, each in own.items() if key != first} or None
        named = {key: found[key] if value is None else value for key, value in named.items()}
        if t is None and all(each in values.coords for each in others):
            t = [values.indexes[each] for each in others]
        values = values.data
    if not (is_out_of_core(values) or isinstance(values, np.ndarray)):
        if len(shapes := {np.shape(each) for each in values} if np.iterable(values) else {()}) > 1:
            raise ValueError(f"The images have {len(shapes)} shapes; bring them on to one grid")
        values = np.asarray(values)
    if values.ndim != 3 or not len(values):
        advice = {2: "; for one image, pass [image]", 4: "; take one colour, or their mean"}
        raise ValueError(
            f"values has shape {values.shape}, but needs (images, rows, columns)"
            f"{advice.get(values.ndim, '')}"
        )
    count, *sizes = values.shape
    usual = ("u", "v") if t is not None else ("y", "x")
    t = [np.arange(sizes[0])[::-1], np.arange(sizes[1])] if t is None else t
    for role, pair in {"t": t, "t_names": usual if t_names is None else t_names}.items():
        if isinstance(pair, str) or not np.iterable(pair) or len(pair) != 2:  # type: ignore[arg-type]
            raise ValueError(f"{role} must be a pair: one for the rows, and one for the columns")
    names = list(map(name_of, t, usual) if t_names is None else map(str, t_names))
    if names[0] == names[1]:
        raise ValueError(f"Both coordinates are called {names[0]!r}; pass two t_names")
    numbers, axes = zip(*map(_read_side, t, names), strict=True)
    if (lengths := list(map(len, numbers))) != sizes:
        raise ValueError(
            f"values has shape {values.shape}, but {names[0]} and {names[1]} need (images, "
            f"{lengths[0]:,}, {lengths[1]:,}){'; exchange them' * (lengths == sizes[::-1])}"
        )
    flat = Curves(np.arange(sizes[0] * sizes[1]), values.reshape(count, -1), **named)
    if named["ids"] is None:
        flat.roster.ids.name = "image"
    return flat, Cells(axes, numbers, np.ones(sizes))


def _read_side(values: Any, name: str) -> tuple[Floats, Axis]:
    numbers, axis = read_coordinate(values, name)
    if numbers.ndim != 1 or len(numbers) < 2 or np.isnan(numbers).any():
        raise ValueError(f"{name} must be one list of two or more coordinates, with none missing")
    within_limit(len(numbers), MAX_IMAGE_SIDE, f"values of {name}", "average neighbouring cells")
    if len(repeated := (ordered := np.sort(numbers))[1:][np.diff(ordered) == 0]):
        raise ValueError(f"{name} = {axis.format(repeated[0])} appears more than once")
    return frozen(numbers), axis


def moments(flat: Curves, cells: Cells, level: float, is_new: bool) -> Floats:
    """Each image's mean and mean square about `level`. One with other gaps is refused by name."""
    found = np.empty((len(flat), 3))
    for rows, part in flat.store.pieces().collect(partial(_moments, cells, level, is_new)):
        found[rows] = part
    if (odd := np.flatnonzero(found[:, 2] >= 0)).size:
        cell = int(found[odd[0], 2])
        lacking, other = (odd[0], 0) if cells.present.flat[cell] else (0, odd[0])
        has = "the result needs one" if is_new else f"image {flat.roster.name(other)} has one"
        raise ValueError(
            f"Image {flat.roster.name(lacking)} has no value at {cells.name(cell)}, but {has}. "
            "Fill that cell in, leave the image out, or make the cell NaN in every image"
        )
    return frozen(found[:, :2])


def _moments(
    cells: Cells, level: float, is_new: bool, piece: tuple[Ints, Floats]
) -> tuple[Ints, Floats]:
    """The third column is the first cell that is missing or present unlike `cells`, or -1."""
    values, weights, present = piece[1] - level, cells.weights.ravel(), cells.present.ravel()
    odd = np.full(len(values), -1)
    if not cells.is_whole or np.isnan(values @ weights).any():
        wrong = (np.isnan(values) == present) & (present | (not is_new))
        odd, values = np.where(wrong.any(axis=1), wrong.argmax(axis=1), -1), np.nan_to_num(values)
    means = values @ weights
    return piece[0], np.column_stack([means, np.square(values, out=values) @ weights, odd])

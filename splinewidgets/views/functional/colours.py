"""The curves' labels as groups to colour, and as text."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Bools
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.scenes.palette import SERIES, Role
from splinewidgets.scenes.scene import Marker

#: Once the colours are used up, they come round again on another marker.
_MARKERS: tuple[Marker, ...] = ("circle", "square")
_MAX_GROUPS = len(SERIES) * len(_MARKERS)
_THIRDS = ("fit", "muted", "control")
_MAX_LABELS, _MAX_LETTERS = 4, 18


class Group(NamedTuple):
    """Curves that look alike in a scatter."""

    name: str
    members: Bools
    role: Role = "fit"
    marker: Marker = "circle"


def colour_options(roster: CurveIndex) -> list[str]:
    """The label columns that tell the curves apart."""
    return list(_columns(roster))


def groups(roster: CurveIndex, colour_by: Any) -> list[Group]:
    """The curves by a label: its values if they are few, or else thirds or the commonest ones."""
    if colour_by is None:
        return [Group("", np.ones(len(roster.ids), dtype=bool))]
    columns = _columns(roster)
    if not columns:
        raise ValueError("colour_by needs a label that differs between curves, and these have none")
    values = columns[one_of(str(colour_by), "colour_by", columns)]
    many = values.dtype.kind in "iufMm" and values.nunique() > len(SERIES)
    found = _thirds(values) if many else _levels(values)
    missing = values.isna().to_numpy()
    return [*found, Group("Missing", missing, "ink", "cross")] if missing.any() else found


def described(roster: CurveIndex, row: int) -> str:
    """The first few labels of one curve, to follow its id; or nothing."""
    labels = roster.labels.drop(columns=[roster.ids.name], errors="ignore").iloc[:, :_MAX_LABELS]
    known = [
        (name, values.iloc[row]) for name, values in labels.items() if values.notna().iloc[row]
    ]
    return " · " * bool(known) + ", ".join(f"{name} {_text(value)}" for name, value in known)


def _columns(roster: CurveIndex) -> dict[str, pd.Series]:
    return {
        str(name): values
        for name, values in roster.labels.items()
        if name != roster.ids.name or values.dtype.kind in "iufMm"
        if values.dropna().astype(str).nunique() + values.hasnans > 1
    }


def _thirds(values: pd.Series) -> list[Group]:
    low, high = values.quantile([1 / 3, 2 / 3], interpolation="lower")
    digits = next((n for n in range(3, 17) if _text(low, n) != _text(high, n)), 3)
    first, second = _text(low, digits), _text(high, digits)
    parts = {
        f"≤ {first}": values <= low,
        "between": (values > low) & (values <= high),
        f"> {second}": values > high,
    }
    masks = (part.to_numpy(dtype=bool, na_value=False) for part in parts.values())
    return [group for group in map(Group, parts, masks, _THIRDS) if group.members.any()]


def _levels(values: pd.Series) -> list[Group]:
    ordered = values.dtype.kind in "biufMm" or isinstance(values.dtype, pd.CategoricalDtype)
    codes, levels = pd.factorize(values if ordered else values.map(str, na_action="ignore"), True)
    counts = np.bincount(codes[codes >= 0])
    most = _MAX_GROUPS if len(levels) <= _MAX_GROUPS else len(SERIES)
    named = np.sort(np.argsort(-counts, kind="stable")[:most])
    found = [
        Group(_text(levels[code], 6), codes == code, index, _MARKERS[index // len(SERIES)])
        for index, code in enumerate(named)
    ]
    others = (codes >= 0) & ~np.isin(codes, named)
    return (
        [*found, Group(f"{len(levels) - most:,} others", others, "muted")]
        if others.any()
        else found
    )


def _text(value: Any, digits: int = 4) -> str:
    """A label's value, short. Whole numbers keep all their digits, since they may be years."""
    if isinstance(value, float | np.floating):
        return (
            f"{value:.0f}"
            if 10 ** (digits - 1) <= abs(float(value)) < 1e15
            else f"{value:.{digits}g}"
        )
    text = str(value).removesuffix(" 00:00:00")
    is_long = isinstance(value, str) and len(text) > _MAX_LETTERS
    return f"{text[: _MAX_LETTERS - 1]}…" if is_long else text

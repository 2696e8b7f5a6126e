"""Heights over a plane as tints and labelled contours."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.scenes.palette import height_tints
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Heatmap, Labels, Layer, Lines
from splinewidgets.scenes.ticks import ticks

_LEVELS = 12
#: The least distance between labels, and from one to an edge, as shares of the chart's sides.
_LABEL_ROOM, _EDGE_ROOM = 0.09, 0.05
_HALF_LETTER, _HALF_LINE = 0.008, 0.024


def contour_layers(across: Scale, up: Scale, z: Floats, heights: Scale) -> dict[str, Layer]:
    """`z[i, j]` lies over equal steps from end to end of both scales. NaN leaves a hole."""
    marks = ticks(heights, _LEVELS)
    u, v = (np.linspace(0, 1, size) for size in z.shape)
    tracer = contour_generator(u, v, z.T, line_type="ChunkCombinedNan")
    lines, texts = [np.full((1, 2), np.nan)], list[str]()
    spots = np.empty((0, 2))
    for level, text in zip(marks.positions, marks.texts, strict=True):
        if (line := tracer.lines(level)[0][0]) is not None:
            lines += [line, lines[0]]
            if (spot := _roomiest(line, spots)) is not None:
                spots, texts = np.vstack([spots, spot]), [*texts, text]
    x, y = np.vstack(lines).T
    y = np.where(under_labels(x, y, spots, texts), np.nan, y)
    tint = height_tints(heights.to_shares(z.T))
    sides = (across.low, across.high), (up.low, up.high)
    holes = Heatmap(0.3 * np.isnan(tint), *sides, role="muted", label="No data")
    return {
        **({"holes": holes} if np.isnan(tint).any() else {}),
        "heights": Heatmap(tint, *sides, opacity=0.62),
        "contours": Lines(
            across.from_shares(x), up.from_shares(y), role="ink", width=1, opacity=0.45
        ),
        "levels": Labels(across.from_shares(spots[:, 0]), up.from_shares(spots[:, 1]), texts),
    }


def under_labels(x: Floats, y: Floats, spots: Floats, texts: Sequence[str]) -> Bools:
    """Which vertices lie where a text does, all as shares of the chart's sides."""
    widths = _HALF_LETTER * (np.array(list(map(len, texts))) + 1)
    across, up = np.abs(x[..., None] - spots[:, 0]), np.abs(y[..., None] - spots[:, 1])
    return np.any((across < widths) & (up < _HALF_LINE), axis=-1)


def _roomiest(line: Floats, taken: Floats) -> Floats | None:
    """The vertex farthest from the other labels and the edges, if it has room."""
    room = (0.5 - np.abs(line - 0.5).max(axis=1)) / _EDGE_ROOM
    apart = np.linalg.norm(line[:, None] - taken, axis=2).min(axis=1, initial=np.inf) / _LABEL_ROOM
    room = np.nan_to_num(np.minimum(room, apart))
    return line[room.argmax()] if room.max() >= 1 else None

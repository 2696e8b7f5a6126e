"""Pictures of classes predicted from curves."""

import numpy as np
import pandas as pd

from splinewidgets.engine.answers.calibration.classes import Classification
from splinewidgets.engine.arrays import Ints
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Heatmap, Labels, Layer, Lines, Points, Rules
from splinewidgets.views.functional.curves import drawing_grid, knot_layers

#: An axis has room for a name of so many letters.
_LETTERS = 9
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def class_coefficient_chart(model: Classification, across: Scale, picked: int | None) -> Chart:
    """Each class's β, in the colour of its curves."""
    x = drawing_grid(model.basis)
    whole = model.coefficient_function(model.basis.axis.to_user(x))
    tables = [whole.iloc[start : start + len(x)] for start in range(0, len(whole), len(x))]
    layers: dict[str, Layer] = knot_layers(model.basis)
    layers["zero"] = Rules([0], horizontal=True, dash="solid")
    if picked is not None:
        table = tables[code := int(model.measured[picked])]
        layers["band"] = Band(x, table["lower"], table["upper"], role=code, label="95% band")
    for code, (name, table) in enumerate(zip(model.classes, tables, strict=True)):
        layers[f"coefficient {code}"] = Lines(
            x,
            table["estimate"].to_numpy(),
            role=code,
            width=1.6,
            dash="solid" if code < len(SERIES) else "dashed",
            label=str(name),
        )
    up = Scale.covering("Coefficient", *(table["estimate"] for table in tables), [0], pad=0.15)
    return Chart(across, up, layers, title=f"Effect on the log odds of each {model.response}")


def confusion_chart(model: Classification, rows: Ints, picked: int | None) -> Chart:
    """The confusion table. Round each count lie the curves of `rows` that it counts."""
    counts, true, taken = (
        model.confusion().to_numpy(),
        model.measured,
        model.held_out.argmax(axis=1),
    )
    size, names = len(counts), [_short(str(name)) for name in model.classes]
    turns = pd.Series(true).groupby([true, taken]).cumcount().to_numpy()
    radii = 0.33 + 0.09 * (turns * np.sqrt(2) % 1)
    x = taken + radii * np.cos(_GOLDEN_ANGLE * turns)
    y = size - 1 - true + radii * np.sin(_GOLDEN_ANGLE * turns)
    down, along = np.nonzero(counts)
    ends, shares = (-0.5, size - 0.5), counts / counts.sum(axis=1, keepdims=True)
    roles, dot = true[rows].astype(int).tolist(), float(np.interp(size, [3, 10], [5, 2]))
    layers: dict[str, Layer] = {
        "table": Heatmap(0.3 * np.sqrt(shares[::-1]), ends, ends, role="muted"),
        "predictions": Points(x[rows], y[rows], role=roles, size=dot, opacity=0.8, pickable=True),
        "counts": Labels(along, size - 1 - down, [f"{each:,}" for each in counts[down, along]]),
    }
    title = "Held-out curves by class"
    if picked is not None:
        layers["picked"] = Points(x[[picked]], y[[picked]], role="ink", size=13, hollow=True)
        actual, likeliest = model.classes[int(true[picked])], model.classes[taken[picked]]
        chance = model.held_out[picked].max()
        title = f"{model.roster.ids[picked]}: {actual}, taken for {likeliest} ({chance:.0%})"
    across, up = Scale.categories("Predicted", names), Scale.categories("True", names[::-1])
    return Chart(across, up, layers, title=title, grid=False)


def _short(name: str) -> str:
    return name if len(name) <= _LETTERS else f"{name[: _LETTERS - 3]}…{name[-2:]}"

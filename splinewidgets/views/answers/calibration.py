"""Pictures of an outcome regressed on curves."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from splinewidgets.engine.answers.calibration.classes import Classification
from splinewidgets.engine.answers.calibration.result import Calibration
from splinewidgets.engine.answers.calibration.study import Study
from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.scenes.palette import Role
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Bars, Chart, Labels, Layer, Lines, Points, Rules
from splinewidgets.scenes.thinning import RisingLines
from splinewidgets.views.answers.classes import class_coefficient_chart, confusion_chart
from splinewidgets.views.functional.colours import described
from splinewidgets.views.functional.curves import along_t, drawing_grid, knot_layers
from splinewidgets.views.functional.samples import needs_markers, sampled_lines

VIEWS = {"curves": "Curves", "centered": "Less their mean"}

_MOST_CURVES = 60
_MOST_POINTS = 20_000
#: A rival is marked as better if its error is below this share of the model's.
_LEAD = 0.99


def calibration_scenes(model: Calibration, view: str = "curves") -> dict[str, Chart]:
    """The curves over the coefficient function, the held-out predictions, and the rivals."""
    coefficient, predictions = coefficient_chart(model), prediction_chart(model)
    if model.curves is None:
        return {"coefficient": coefficient, "predictions": predictions}
    return {
        "curves": OutcomeCurves(model).chart(one_of(view, "view", VIEWS)),
        "predictions": predictions,
        "coefficient": coefficient,
        "errors": rivals_chart(model),
    }


def rivals_chart(model: Calibration) -> Chart:
    """The `error_chart` of a model that still has its curves."""
    rivals = {str(name): error for name, error in model.rivals().items()}
    return error_chart(model, {knots_name(model): model.cv_error, **rivals})


def knots_name(model: Calibration) -> str:
    return "Learned" if model.learned else "These knots"


class OutcomeCurves:
    """Draws curves from the least outcome to the greatest, coloured by it."""

    def __init__(self, model: Calibration) -> None:
        self.study: Study = model.study
        self._across = _across(model)
        ranked = np.argsort(model.measured, kind="stable")
        rows = ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_CURVES)).astype(int)]
        #: The curves of each layer.
        self.rows: dict[str, Ints] = {}
        self._layers: dict[str, Lines] = {}
        for index, (label, role, members) in enumerate(_shades(model)):
            if len(chosen := rows[members[rows]]):
                x, y = sampled_lines(self.study.curves, chosen)
                self.rows[f"curves {index}"] = chosen
                self._layers[f"curves {index}"] = RisingLines(
                    x,
                    y,
                    role=role,
                    label=label,
                    width=1,
                    opacity=0.6,
                    markers=needs_markers(y),
                    pickable=True,
                )
        self._title = f"{len(rows)} of {len(ranked):,} curves" if len(rows) < len(ranked) else ""

    def chart(self, view: str, picked: int | None = None) -> Chart:
        layers, curves, title = dict(self._layers), self.study.curves, self._title
        if picked is not None:
            x, y = sampled_lines(curves, np.array([picked]))
            layers["picked"] = RisingLines(x, y, role="ink", width=2, markers=needs_markers(y))
            title = f"Curve {curves.roster.ids[picked]}{described(curves.roster, picked)}"
        name = curves.name
        if view == "centered":
            sample, name = self.study.sample, f"{name} − mean"
            mean = sample.values.mean(axis=0)
            layers = {
                key: replace(lines, y=lines.y - np.interp(np.asarray(lines.x), sample.grid, mean))
                for key, lines in layers.items()
            }
        up = Scale.covering(name, *(lines.y for lines in layers.values()))
        return Chart(self._across, up, layers, title=title)


def coefficient_chart(model: Calibration, picked: int | None = None) -> Chart:
    """β with its band. Of many classes, only that of the `picked` curve has a band."""
    if isinstance(model, Classification):
        return class_coefficient_chart(model, _across(model), picked)
    x = drawing_grid(model.basis)
    estimate, lower, upper = model.coefficient_function(model.basis.axis.to_user(x)).to_numpy().T
    layers: dict[str, Layer] = knot_layers(model.basis) | {
        "zero": Rules([0], horizontal=True, dash="solid"),
        "band": Band(x, lower, upper, label="95% band"),
        "coefficient": Lines(x, estimate, label="β"),
    }
    # Where knots crowd, the band can be many times the function, and would flatten it.
    reach = np.minimum(
        upper - estimate, max(np.abs(estimate).max() / 2, 2 * np.median(upper - estimate))
    )
    up = Scale.covering("Coefficient", estimate - reach, estimate + reach, [0])
    title = f"Effect on {'the log odds of ' * bool(model.classes)}{model.response}"
    return Chart(_across(model), up, layers, title=title)


def prediction_chart(model: Calibration, picked: int | None = None) -> Chart:
    """Each curve's held-out prediction against its outcome. The title describes the `picked`."""
    if isinstance(model, Classification):
        return confusion_chart(model, scattered_rows(model), picked)
    x, y = model.measured, model.held_out
    if model.classes:
        # The golden ratio spreads any run of curves evenly, and the same way at each redraw.
        x = x + 0.5 * (np.arange(len(x)) * 0.618034 % 1 - 0.5)
        across = Scale.categories(model.response, list(map(str, model.classes)))
        up = Scale(f"Chance of {model.classes[1]}", -0.04, 1.04)
        guide: Layer = Rules([0.5], horizontal=True)
    else:
        across = Scale.covering(f"Measured {model.response}", x, y)
        up = replace(across, label="Predicted")
        # As two lines it is not read out on hover, where it would pass for a prediction.
        halves = np.linspace(up.low, up.high, 3)[[[0, 1], [1, 2]]]
        guide = Lines(halves, halves, role="muted", width=1, dash="dashed")
    rows = scattered_rows(model)
    roles = np.empty(len(x), dtype=object)
    for _, role, members in _shades(model):
        roles[members] = role
    size = float(np.interp(len(rows), [50, 500, 5000], [7, 5, 3]))
    dots = Points(x[rows], y[rows], role=list(roles[rows]), size=size, opacity=0.75, pickable=True)
    layers = {"guide": guide, "predictions": dots}
    if picked is not None:
        layers["picked"] = Points(x[[picked]], y[[picked]], role="ink", size=15, hollow=True)
    title = "Held-out predictions" if picked is None else _prediction_text(model, picked)
    return Chart(across, up, layers, title=title)


def _prediction_text(model: Calibration, row: int) -> str:
    name, predicted, measured = model.roster.ids[row], model.held_out[row], model.measured[row]
    if model.classes:
        verdict = "wrong" if abs(predicted - measured) >= 0.5 else "right"
        return f"{name}: chance {predicted:.0%}, {verdict}"
    return f"{name}: predicted {predicted:.4g}, error {predicted - measured:+.2g}"


def scattered_rows(model: Calibration) -> Ints:
    """The curve behind each point of the prediction chart."""
    return np.arange(0, len(model.measured), -(-len(model.measured) // _MOST_POINTS))


def error_chart(model: Calibration, errors: Mapping[str, float]) -> Chart:
    """Bars of the held-out RMSE: first that of the model, then those of its rivals."""
    names = [name for name in errors if name != "No curves"]
    heights: Floats = np.array([errors[name] for name in names])
    roles = ["fit", *np.where(heights[1:] < _LEAD * heights[0], "reference", "muted").tolist()]
    measure, digits = (
        ("Misclassified", ".1%") if isinstance(model, Classification) else ("RMSE", ".3g")
    )
    places, top = np.arange(len(names)), heights.max() or 1.0
    return Chart(
        Scale.categories("", [name.removesuffix(" spacing") for name in names]),
        Scale(measure, 0, 1.3 * top, names=()),
        {
            "bars": Bars(places, heights, role=roles, width=0.55),
            "values": Labels(
                places, heights + 0.12 * top, [f"{each:{digits}}" for each in heights]
            ),
        },
        title=f"Held-out error ({errors['No curves']:{digits}} with no curves)",
        grid=False,
        height=0.6,
    )


def _across(model: Calibration) -> Scale:
    return along_t(model.basis.axis, model.basis.bounds, model.t_values)


def _shades(model: Calibration) -> list[tuple[str, Role, np.ndarray]]:
    """The label, colour and members of each class, or of each third of the outcomes."""
    y, name = model.measured, model.response
    if model.classes:
        prefix = "" if isinstance(model, Classification) else f"{name} "  # Many need the room.
        return [(f"{prefix}{level}", code, y == code) for code, level in enumerate(model.classes)]
    thirds = pd.Series(y).rank(pct=True).to_numpy()
    low, high = thirds <= 1 / 3, thirds > 2 / 3
    return [
        (f"Low {name}", "fit", low),
        ("Middle", "muted", ~low & ~high),
        ("High", "control", high),
    ]

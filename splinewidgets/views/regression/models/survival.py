"""A Cox model's survival curves at a low, a middling and a high x."""

import numpy as np

from splinewidgets.engine.regression.partial import survival
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines
from splinewidgets.views.regression.models.marks import level_text

_TIMES = 150


def survival_chart(fit: Fit) -> Chart:
    """At the 10th, 50th and 90th percentiles; with `by`, for each level at the median."""
    axis = fit.margins[0].axis
    if not fit.family.is_relative or len(fit.margins) > 1:
        raise ValueError('"survival" is for a Cox model with one x')
    formula = fit.description.formula
    rows, shares = fit.rows, [0.5] * len(fit.levels) or [0.1, 0.5, 0.9]
    x = np.quantile(rows.x[:, 0], shares, method="inverted_cdf")
    x = np.clip([axis.rounded(each, np.ptp(fit.ranges[0]) / 200) for each in x], *fit.ranges[0])
    labels = [f"{axis.name} = {axis.format(each)}" for each in x]
    values, title = np.tile(formula.typical, (len(x), 1)), ""
    if formula.by is not None:
        values[:, formula.places[formula.by]] = np.eye(len(x))[:, 1:]
        title, labels = f"At {labels[0]}", [level_text(formula, at) for at in range(len(x))]
    if fit.strata:
        title = ", ".join(filter(None, [title, f"In the stratum {fit.strata[0]}"]))
    start = 0.0 if rows.entry is None else float(rows.entry.min())
    times = np.linspace(start, rows.y.max(), _TIMES)
    curves = survival(fit, times, x, values)
    layers: dict[str, Layer] = {}
    for place, (low, high) in enumerate(zip(*curves[1:], strict=True)):
        layers[f"band {place}"] = Band(times, low, high, role=place, opacity=0.14)
    for place, (curve, label) in enumerate(zip(curves[0], labels, strict=True)):
        layers[f"survival {place}"] = Lines(times, curve, role=place, label=label)
    across, up = Scale(fit.response, start, times[-1]), Scale("Survival", 0, 1.02)
    return Chart(across, up, layers, title=title, grid=False, height=0.8)

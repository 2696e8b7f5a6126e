"""Pictures of compared groups of curves."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.answers.columns import tidied
from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.inputs.labels import read_labels
from splinewidgets.engine.subjects import spread_rows
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines, Rules, Spans
from splinewidgets.views.functional.colours import Group, groups
from splinewidgets.views.functional.curves import CurvePictures

_MOST_CURVES = 48


class GroupPictures:
    """Draws as many curves of each group, in its colour."""

    def __init__(self, first: Projection, label: str) -> None:
        self.label, self._groups = label, groups(first.roster, label)
        values = first.roster.labels.rename(columns=str)[str(label)]
        #: Whether each colour stands for one value of the label.
        self.comparable = values.nunique() <= len(SERIES)
        if self.comparable:  # In the order of the comparison, so that the colours agree.
            codes, levels = read_labels(values, label, known=True)
            named = [Group(str(name), codes == i, i) for i, name in enumerate(tidied(levels))]
            self._groups = named + [Group("Missing", codes < 0, "muted")] * bool(codes.min() < 0)
        members = [np.flatnonzero(group.members) for group in self._groups]
        chosen = [rows[spread_rows(len(rows), _MOST_CURVES // len(members))] for rows in members]
        self._roles = [g.role for g, rows in zip(self._groups, chosen, strict=True) for _ in rows]
        self.rows = np.concatenate(chosen)
        self._pictures, self.curves = CurvePictures(first, self.rows), first.curves

    def overview(
        self, projection: Projection, view: str, comparison: GroupComparison | None
    ) -> Chart:
        """The chart of `CurvePictures`, with the groups' means in the view of the curves."""
        chart = self._pictures.overview(projection, view)
        layers = dict(chart.layers)
        fitted = layers.pop("fitted", None)
        layers.pop("predicted", None)
        lines = layers.pop("data", fitted)
        assert isinstance(lines, Lines)
        means = mean_layers(comparison) if comparison and view == "curves" else {}
        opacity = 0.3 if means else 0.7
        layers["data"] = replace(lines, role=self._roles, label="", width=1, opacity=opacity)
        # Empty lines put in the legend the groups that have no mean to stand for them.
        for index, group in list(enumerate(self._groups))[len(means) :]:
            layers[f"key {index}"] = Lines([0], [np.nan], role=group.role, label=group.name)
        title = f"{chart.title}{' and means' * bool(means)}, by {self.label}"
        return replace(chart, layers=layers | means, title=title)


def comparison_scenes(comparison: GroupComparison) -> dict[str, Chart]:
    """The groups' means, over their differences from the first."""
    layers = mean_layers(comparison)
    up = Scale.covering(comparison.name, comparison.mean_values)
    means = Chart(_across(comparison), up, layers, title=f"Means by {comparison.by}")
    return {"means": means, "difference": difference_chart(comparison)}


def mean_layers(comparison: GroupComparison) -> dict[str, Layer]:
    """A line for each group. Colours run out after six, and the lines go on dashed."""
    return {
        f"mean {group}": Lines(
            comparison.points,
            values,
            role=group,
            width=2.6,
            dash="solid" if group < 6 else "dashed",
            label=str(level),
        )
        for group, (level, values) in enumerate(
            zip(comparison.levels, comparison.mean_values, strict=True)
        )
    }


def difference_chart(comparison: GroupComparison) -> Chart:
    """Each difference with its simultaneous band, and shading where that excludes zero."""
    x, (first, *others) = comparison.points, comparison.levels
    differences = comparison.mean_values[1:] - comparison.mean_values[0]
    lower, upper = differences - comparison.half_widths, differences + comparison.half_widths
    layers: dict[str, Layer] = {}
    if len(others) == 1 and len(runs := comparison.stretches()):
        # A stretch reaches halfway to the next points, so that one of a single point shows.
        edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
        starts, ends = (
            np.searchsorted(edges[1:-1], comparison.axis.to_numbers(runs[side]))
            for side in ("start", "end")
        )
        layers["stretches"] = Spans(edges[starts], edges[ends + 1], label="Groups differ")
    layers["zero"] = Rules([0], horizontal=True, dash="solid")
    band = f"{100 * comparison.level:g}% simultaneous band"
    for group, (level, y, low, high) in enumerate(
        zip(others, differences, lower, upper, strict=True), 1
    ):
        if len(others) == 1:
            layers["band"] = Band(x, low, high, role=group, label=band)
            layers["difference"] = Lines(x, y, role=group)
            continue
        # Several groups' shading would mix, so each one's line is marked where it differs.
        layers[f"band {group}"] = Band(x, low, high, role=group, opacity=0.12)
        layers[f"difference {group}"] = Lines(x, y, role=group, width=1.3, label=str(level))
        marked = np.where((low > 0) | (high < 0), y, np.nan)
        layers[f"differs {group}"] = Lines(x, marked, role=group, width=4, markers=len(x) < 60)
    which = f"{comparison.by} {others[0]}" if len(others) == 1 else f"Each {comparison.by}"
    # Where few subjects remain a band can be many times its usual width, and would flatten all.
    reach = np.minimum(comparison.half_widths, 3 * np.nanmedian(comparison.half_widths))
    up = Scale.covering("Difference", differences - reach, differences + reach, [0])
    title = f"{which} less {first}: p = {comparison.p_value:.2g}"
    title += "; bold where they differ" * (len(others) > 1)
    return Chart(_across(comparison), up, layers, title=title)


def _across(comparison: GroupComparison) -> Scale:
    scale = Scale.along(comparison.axis, comparison.basis.bounds)
    return scale.flipped() if comparison.descending else scale

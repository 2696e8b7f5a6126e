"""Pictures of compared groups of curves."""

import numpy as np

from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines, Rules, Spans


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
    if runs := comparison._runs():
        # A stretch reaches halfway to the next points, so that one of a single point shows.
        edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
        groups, starts, ends = np.array(runs).T
        role = "muted" if len(others) == 1 else groups.tolist()
        layers["stretches"] = Spans(edges[starts], edges[ends + 1], role=role, label="Differ")
    layers["zero"] = Rules([0], horizontal=True, dash="solid")
    for group, level in enumerate(others, 1):
        label = f"{comparison.level:.0%} simultaneous band" if len(others) == 1 else ""
        layers[f"band {group}"] = Band(
            x, lower[group - 1], upper[group - 1], role=group, label=label
        )
        label = "" if len(others) == 1 else str(level)
        layers[f"difference {group}"] = Lines(x, differences[group - 1], role=group, label=label)
    which = f"{comparison.by} {others[0]}" if len(others) == 1 else f"Each {comparison.by}"
    # Where few subjects remain a band can be many times its usual width, and would flatten all.
    reach = np.minimum(comparison.half_widths, 3 * np.nanmedian(comparison.half_widths))
    up = Scale.covering("Difference", differences - reach, differences + reach, [0])
    title = f"{which} less {first}: p = {comparison.p_value:.2g}"
    return Chart(_across(comparison), up, layers, title=title)


def _across(comparison: GroupComparison) -> Scale:
    return Scale.along(comparison.axis, comparison.basis.bounds)

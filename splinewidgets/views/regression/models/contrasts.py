"""Charts of a difference on the link scale. Where that is a ratio, the axis is logarithmic."""

from dataclasses import replace

import numpy as np

from splinewidgets.engine.regression.data.rows import distinct_values
from splinewidgets.engine.regression.partial import (
    Estimates,
    Limits,
    against,
    between,
    effect,
    linear_predictor,
)
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines, Rules
from splinewidgets.views.cloud import cloud
from splinewidgets.views.regression.data import sample
from splinewidgets.views.regression.models.bins import needs_bins
from splinewidgets.views.regression.models.marks import FLOOR, level_text, where_rows_lie
from splinewidgets.views.regression.reach import (
    every_knot,
    grid_of,
    reach_grid,
    reach_scale,
    scale_of,
)

# No paper's axis goes further from 1, and an estimate that does is lost in its band.
_MOST_LOG_RATIO = np.log(1e4)


def contrast_layers(contrast: Estimates, as_ratio: bool) -> tuple[Band, Lines]:
    """The band and the curve."""
    lines = np.array(contrast[1:])
    mean, low, high = np.exp(lines.clip(-60, 60)) if as_ratio else lines
    return Band(contrast.x, low, high), Lines(contrast.x, mean, width=2.5)


def heights(label: str, contrasts: list[Estimates], as_ratio: bool, floor: float = 0.0) -> Scale:
    """Limits round the estimates and no difference, and round all but the flare of the bands.

    The share `floor` of the height stays free below them.
    """
    parts = [np.zeros(1)]
    for each in contrasts:
        widths = (each.high - each.low)[np.isfinite(each.high - each.low)]
        usual = 1.2 * np.quantile(widths, 0.7) if widths.size else 0.0
        limits = np.array([each.low, each.high])
        parts += [each.mean, limits.clip(each.mean - usual, each.mean + usual).ravel()]
    values = np.concatenate(parts)
    scale = Scale.covering(
        label, values.clip(-_MOST_LOG_RATIO, _MOST_LOG_RATIO) if as_ratio else values
    )
    low = scale.low - (scale.high - scale.low) * floor / (1 - floor)
    return (
        Scale(label, np.exp(low), np.exp(scale.high), "log")
        if as_ratio
        else replace(scale, low=low)
    )


def no_effect(as_ratio: bool) -> Rules:
    """The level line at a ratio of 1, or at a difference of 0."""
    return Rules([float(as_ratio)], horizontal=True, role="ink", dash="solid", opacity=0.6)


def ratio_curve(fit: Fit, reference: float, limits: Limits) -> Estimates:
    """The logarithm of a curve's ratio to its own value at the reference."""
    return against(fit, np.union1d(grid_of(fit, 0), reference), reference, limits)


def _is_ratio(fit: Fit, scale: str) -> bool:
    return fit.family.ratio_name is not None and scale != "link"


def difference_chart(fit: Fit, pair: tuple[int, int], scale: str, limits: Limits) -> Chart:
    """One level's curve against another's, as a ratio where the link gives one."""
    if fit.by is None or len(fit.margins) > 1:
        raise ValueError('"difference" is for a curve that was fitted with by=')
    as_ratio = _is_ratio(fit, scale)
    first, second = (level_text(fit.description.formula, place) for place in pair)
    contrast = between(fit, grid_of(fit, 0), pair, limits)
    name = str(fit.family.ratio_name) if as_ratio else "difference"
    band, line = contrast_layers(contrast, as_ratio)
    layers: dict[str, Layer] = {
        "no effect": no_effect(as_ratio),
        "band": replace(band, role=pair[0]),
        "difference": replace(
            line, role=pair[0], label=f"{first} {'÷' if as_ratio else '−'} {second}"
        ),
    }
    up = heights(name.capitalize(), [contrast], as_ratio)
    return Chart(scale_of(fit, 0), up, layers, grid=False, height=0.55)


def term_charts(fit: Fit, scale: str, limits: Limits, with_rows: bool = False) -> dict[str, Chart]:
    """Each of the `smooths` against its covariate's typical value, by the covariate's name."""
    return {
        basis.axis.name: _term_chart(fit, place, _is_ratio(fit, scale), limits, with_rows)
        for place, basis in enumerate(fit.smooths)
    }


def _change(fit: Fit) -> str:
    link, response = fit.family.link.name, fit.response
    return f"Change in {response if link == 'identity' else link}"


def _term_chart(fit: Fit, place: int, as_ratio: bool, limits: Limits, with_rows: bool) -> Chart:
    basis = fit.smooths[place]
    column, observed = fit.description.formula.places[basis.axis.name].start, basis.bounds
    if fit.has_rows and basis.ends.straight:
        values = fit.rows.covariates[:, column]
        observed = float(values.min()), float(values.max())
    z = reach_grid(basis, observed)
    contrast = effect(fit, basis.axis.name, z, limits)
    band, line = contrast_layers(contrast, as_ratio)
    layers: dict[str, Layer] = {"no effect": no_effect(as_ratio), "knots": every_knot(basis)}
    label = str(fit.family.ratio_name).capitalize() if as_ratio else _change(fit)
    across, rows = reach_scale(basis, observed), fit.rows if with_rows and fit.has_rows else None
    if rows is None:
        return Chart(
            across,
            heights(label, [contrast], as_ratio),
            layers | {"band": band, "term": line},
            grid=False,
        )
    values, seen = np.sort(rows.covariates[:, column]), [contrast]
    # The residuals of events would be two bands of dots, far from the curve.
    if has_dots := not (fit.family.is_relative or needs_bins(fit, rows)):
        some = sample(rows)
        at = basis.wrap(some.covariates[:, column])
        dots = np.interp(at, z, contrast.mean) + fit.family.working_residuals(
            some, linear_predictor(fit, some)
        )
        ends = np.quantile(dots, [0.01, 0.99] if len(dots) >= 200 else [0, 1])
        seen.append(Estimates(ends, ends, ends, ends))
    up = heights(label, seen, as_ratio, FLOOR)
    layers["data rug"] = replace(where_rows_lie(values, distinct_values(values), up), label="")
    if has_dots:
        layers["data"] = cloud(
            at,
            np.exp(dots.clip(-60, 60)) if as_ratio else dots,
            across,
            up,
            label="Partial residuals",
        )
    return Chart(across, up, layers | {"band": band, "term": line}, grid=False)

"""Charts of a difference on the link scale. Where that is a ratio, the axis is logarithmic."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.rows import distinct_values
from splinewidgets.engine.regression.inference.combinations import Combinations, at_points, of_level
from splinewidgets.engine.regression.inference.intervals import Question, answer
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines, Rules
from splinewidgets.views.cloud import cloud
from splinewidgets.views.regression.data import sample
from splinewidgets.views.regression.models.bins import needs_bins
from splinewidgets.views.regression.models.marks import FLOOR, level_text, where_rows_lie
from splinewidgets.views.regression.reach import every_knot, reach_grid, reach_scale

# No paper's axis goes further from 1, and an estimate that does is lost in its band.
_MOST_LOG_RATIO = np.log(1e4)


@dataclass(frozen=True)
class Contrast:
    """A difference along `x`, with the limits of its 95% band."""

    x: Floats
    estimate: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def of(
        cls,
        core: FitCore,
        x: Floats,
        question: Question,
        simultaneous: bool = False,
        still: bool = False,
    ) -> Self:
        """A `still` band is that of the fit's support, whatever its own estimate."""
        table = answer(core.support if still else core, question, 0.95, simultaneous=simultaneous)
        own = question(core).values(core.estimate)
        return cls(x, own, table["lower"].to_numpy(), table["upper"].to_numpy())

    def layers(self, as_ratio: bool) -> tuple[Band, Lines]:
        """The band and the curve."""
        lines = np.array([self.estimate, self.lower, self.upper])
        estimate, lower, upper = np.exp(lines.clip(-60, 60)) if as_ratio else lines
        return Band(self.x, lower, upper), Lines(self.x, estimate, width=2.5)


def heights(label: str, contrasts: list[Contrast], as_ratio: bool, floor: float = 0.0) -> Scale:
    """Limits round the estimates and no difference, and round all but the flare of the bands.

    The share `floor` of the height stays free below them.
    """
    parts = [np.zeros(1)]
    for each in contrasts:
        widths = (each.upper - each.lower)[np.isfinite(each.upper - each.lower)]
        usual = 1.2 * np.quantile(widths, 0.7) if widths.size else 0.0
        limits = np.array([each.lower, each.upper])
        parts += [each.estimate, limits.clip(each.estimate - usual, each.estimate + usual).ravel()]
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


def against(
    core: FitCore, reference: float, simultaneous: bool = False, still: bool = False
) -> Contrast:
    """A curve less its own value at the reference."""
    x = np.union1d(reach_grid(core.basis.margins[0], core.description.ranges[0]), reference)

    def question(fit: FitCore) -> Combinations:
        here, there = (
            at_points(fit, at[:, None], fit.formula.typical, "linear")
            for at in (x, np.full_like(x, reference))
        )
        return here - there

    return Contrast.of(core, x, question, simultaneous, still)


def _is_ratio(core: FitCore, scale: str) -> bool:
    return core.family.ratio_name is not None and scale != "link"


def difference_chart(
    core: FitCore, pair: tuple[int, int], scale: str, simultaneous: bool, still: bool = False
) -> Chart:
    """One level's curve against another's, as a ratio where the link gives one."""
    if core.formula.by is None or len(core.basis.margins) > 1:
        raise ValueError('"difference" is for a curve that was fitted with by=')
    as_ratio = _is_ratio(core, scale)
    margin, observed = core.basis.margins[0], core.description.ranges[0]
    x = reach_grid(margin, observed)

    def question(fit: FitCore) -> Combinations:
        first, second = (of_level(fit, x[:, None], place, "linear") for place in pair)
        return first - second

    first, second = (level_text(core.formula, place) for place in pair)
    contrast = Contrast.of(core, x, question, simultaneous, still)
    if set(pair) & set(core.description.lone_levels):  # One cluster gives no robust error.
        contrast = replace(contrast, lower=np.nan * x, upper=np.nan * x)
    name = str(core.family.ratio_name) if as_ratio else "difference"
    band, line = contrast.layers(as_ratio)
    layers: dict[str, Layer] = {
        "no effect": no_effect(as_ratio),
        "band": replace(band, role=pair[0]),
        "difference": replace(
            line, role=pair[0], label=f"{first} {'÷' if as_ratio else '−'} {second}"
        ),
    }
    up = heights(name.capitalize(), [contrast], as_ratio)
    return Chart(reach_scale(margin, observed), up, layers, grid=False, height=0.55)


def term_charts(
    core: FitCore, scale: str, still: bool = False, with_rows: bool = False
) -> dict[str, Chart]:
    """Each of the `smooths` against its covariate's typical value, by the covariate's name."""
    return {
        basis.axis.name: _term_chart(core, place, _is_ratio(core, scale), still, with_rows)
        for place, basis in enumerate(core.formula.smooths)
    }


def _change(core: FitCore) -> str:
    link, response = core.family.link.name, core.description.response
    return f"Change in {response if link == 'identity' else link}"


def _term_chart(core: FitCore, place: int, as_ratio: bool, still: bool, with_rows: bool) -> Chart:
    basis = core.formula.smooths[place]
    column, observed = core.formula.places[basis.axis.name].start, basis.bounds
    if core.rows is not None and basis.ends.straight:
        values = core.rows.covariates[:, column]
        observed = float(values.min()), float(values.max())
    z = reach_grid(basis, observed)

    def question(fit: FitCore) -> Combinations:
        x = np.tile(np.mean(fit.description.ranges, axis=1), (len(z), 1))
        values = np.tile(fit.formula.typical, (len(z), 1))
        values[:, column] = z
        usual = at_points(fit, x, fit.formula.typical, "linear")
        return at_points(fit, x, values, "linear") - usual

    contrast = Contrast.of(core, z, question, still=still)
    band, line = contrast.layers(as_ratio)
    layers: dict[str, Layer] = {"no effect": no_effect(as_ratio), "knots": every_knot(basis)}
    label = str(core.family.ratio_name).capitalize() if as_ratio else _change(core)
    across, rows = reach_scale(basis, observed), core.rows if with_rows else None
    if rows is None:
        return Chart(
            across,
            heights(label, [contrast], as_ratio),
            layers | {"band": band, "term": line},
            grid=False,
        )
    values, seen = np.sort(rows.covariates[:, column]), [contrast]
    # The residuals of events would be two bands of dots, far from the curve.
    if has_dots := not (core.family.is_relative or needs_bins(core, rows)):
        some = sample(rows)
        at = basis.wrap(some.covariates[:, column])
        dots = np.interp(at, z, contrast.estimate) + core.family.working_residuals(
            some, core.linear_predictor(some)
        )
        ends = np.quantile(dots, [0.01, 0.99] if len(dots) >= 200 else [0, 1])
        seen.append(Contrast(ends, ends, ends, ends))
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

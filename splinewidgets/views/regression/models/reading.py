"""How a model is read: against which x, at which covariates, and between which two groups."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from splinewidgets.engine.inputs.arguments import one_of, shown
from splinewidgets.engine.regression.partial import Held, adjustable
from splinewidgets.engine.regression.result import Fit


def scales(fit: Fit) -> dict[str, str]:
    """The scales on which a fit can be drawn, with their labels. The usual one comes first."""
    family, plain = fit.family, {"response": "Response", "link": "Link"}
    if family.ratio_name is None or len(fit.margins) > 1:
        return plain
    ratio = {"ratio": family.ratio_name.capitalize()}
    return ratio | plain if family.is_relative else plain | ratio


def read_scale(fit: Fit, scale: Any) -> str:
    """The option `scale`; None is the usual one."""
    if scale == "ratio" and scale not in scales(fit):
        what = "a net" if fit.family.ratio_name else f"a {fit.family.name} model"
        raise ValueError(f'scale="ratio" is for curves of odds, rates or hazards, not for {what}')
    return next(iter(scales(fit))) if scale is None else one_of(scale, "scale", scales(fit))


def read_versus(fit: Fit, versus: Any) -> float:
    """The x at which a ratio is 1, as a number. By default a round one near the median."""
    axis, (low, high) = fit.margins[0].axis, fit.ranges[0]
    if versus is None:
        middle, spread = (low + high) / 2, high - low
        if fit.has_rows:  # A long tail must not round the median away.
            rows = fit.rows
            first, middle, last = rows.ordered[0][np.arange(1, 4) * len(rows) // 4].tolist()
            spread = min(4 * (last - first), spread) or spread
        digits = 2 - round(math.log10(spread or 1))
        return float(axis.snap(np.clip(round(middle, digits), low, high)))
    number = np.ravel(axis.to_numbers(versus, "versus"))
    if number.size != 1 or np.isnan(number[0]):
        raise ValueError(f"versus must be one value of {shown(axis.name)}")
    fit.margins[0].check_inside(number, "choose a reference within it")
    return float(number[0])


def read_held(fit: Fit, held: Any) -> Held:
    """The option `held`, which maps covariates to values in the user's units."""
    if not isinstance(held, Mapping | None):
        raise TypeError('held takes a dict from covariate to value, such as {"age": 60}')
    covariates, found = adjustable(fit), {}
    for name, value in (held or {}).items():
        if str(name) not in covariates:
            known = ", ".join(map(shown, covariates)) or "none"
            raise ValueError(f"held names {shown(name)}, but the covariates are: {known}")
        covariate = covariates[str(name)]
        coded = covariate.encode([value])
        if len(coded) != 1 or np.isnan(coded).any():
            raise ValueError(f"held needs one value of {shown(name)}")
        places = np.arange(1, coded.size + 1) if covariate.levels else np.ones(1)
        found[str(name)] = float(coded[0] @ places)
    for basis in fit.smooths:
        if basis.axis.name in found:
            basis.check_inside(np.array([found[basis.axis.name]]), "hold it within that")
    return tuple(sorted(found.items()))


def read_contrast(fit: Fit, contrast: Any) -> tuple[int, int]:
    """The places of two levels of `by`. By default, the second against the reference."""
    if contrast is None:
        return 1, 0
    if not isinstance(contrast, list | tuple) or len(contrast) != 2:
        raise TypeError('contrast takes two groups, such as ("treated", "placebo")')
    first, second = map(fit.description.formula.level_place, contrast)
    if first == second:
        raise ValueError("contrast needs two different groups")
    return first, second

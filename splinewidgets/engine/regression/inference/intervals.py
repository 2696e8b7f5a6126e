"""Tables of estimates with their intervals."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import read_flag, real_number
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.inference.combinations import Combinations
from splinewidgets.engine.regression.solvers.estimate import Estimate

#: A question, such as a value or a difference, put so that any fit of the same rows can answer.
Question = Callable[[FitCore], Combinations]

_DRAWS = 10_000
_MOST_POINTS = 500


def critical_value(estimate: Estimate, level: float) -> float:
    """How many standard errors a two-sided interval spans on each side."""
    return float(stdtrit(estimate.df, (1 + real_number(level, "level", above=0, below=1)) / 2))


def reaches(
    core: FitCore,
    support: FitCore,
    question: Question,
    level: float,
    simultaneous: bool,
    trend: Question | None = None,
) -> tuple[Floats, Floats, float]:
    """The fit's own estimates e, and the √(s² + (e − m)²) and q of their limits e ± q √(…).

    m and s are the estimate and standard error of the `support`. The limits are the support's where
    the two agree, and widen where they do not. `trend` is what the support is asked instead, if the
    question holds a curve still where it may well go on.
    """
    asked, estimate = (trend or question)(support), support.estimate
    centres, errors = asked.values(estimate), asked.errors(estimate)
    spans = critical_value(estimate, level)
    if simultaneous:
        spans = max(spans, _largest_deviation(asked, errors, estimate, level))
    if support is core and trend is None:
        return centres, errors, spans
    own = question(core).values(core.estimate)
    return own, np.hypot(errors, own - centres), spans


def answer(
    core: FitCore,
    question: Question,
    level: float,
    *,
    conditional: bool = False,
    simultaneous: bool = False,
    support: FitCore | None = None,
    trend: Question | None = None,
) -> pd.DataFrame:
    """The `reaches` as a table with p-values. The `support` is by default the fit's own."""
    if support is None:
        support = core if read_flag(conditional, "conditional") else core.support
    at_once = read_flag(simultaneous, "simultaneous")
    centres, errors, spans = reaches(core, support, question, level, at_once, trend)
    statistics = np.abs(centres) / np.where(errors > 0, errors, np.nan)
    table = pd.DataFrame(
        {
            "estimate": centres,
            "standard_error": errors,
            "lower": centres - spans * errors,
            "upper": centres + spans * errors,
            "p_value": 2 * stdtr(support.estimate.df, -statistics),
        }
    )
    table.attrs["note"] = note(core, conditional)
    return table


def note(core: FitCore, conditional: bool = False) -> str:
    """What the intervals allow for, in a sentence."""
    if core.is_smooth:
        return "Intervals allow for the choice of knots and smoothness."
    if core.description.chosen and not conditional:
        return "Intervals allow for the choice of knots, by their distance from the smooth."
    return "Intervals and p-values are conditional on the knots."


def _largest_deviation(
    asked: Combinations, errors: Floats, estimate: Estimate, level: float
) -> float:
    """The quantile of the greatest standardised error among the points, by seeded simulation."""
    varying = np.flatnonzero(errors > 0)
    if not len(varying):
        return 0.0
    spread = varying[np.linspace(0, len(varying) - 1, min(len(varying), _MOST_POINTS)).astype(int)]
    loadings = asked.take(spread).times(estimate.covariance_root) / errors[spread, None]
    triangle = np.linalg.qr(loadings.T, mode="r")
    generator = np.random.default_rng(0)
    largest = np.abs(generator.standard_normal((_DRAWS, len(triangle))) @ triangle).max(axis=1)
    if np.isfinite(estimate.df):
        largest /= np.sqrt(generator.chisquare(estimate.df, _DRAWS) / estimate.df)
    return float(np.quantile(largest, level))

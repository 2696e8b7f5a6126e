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


def band_multiple(
    asked: Combinations, errors: Floats, estimate: Estimate, level: float, simultaneous: bool
) -> float:
    """The `critical_value`, or the larger one at which all these intervals hold at once."""
    spans = critical_value(estimate, level)
    return max(spans, _largest_deviation(asked, errors, estimate, level)) if simultaneous else spans


def answer(
    core: FitCore,
    question: Question,
    level: float,
    *,
    conditional: bool = False,
    simultaneous: bool = False,
    noise: Callable[[FitCore], Floats] | None = None,
) -> pd.DataFrame:
    """The fit's own estimates, with the intervals and p-values that the data support.

    `noise` gives the SD of a new row, to turn confidence intervals into prediction intervals.
    """
    support = core if read_flag(conditional, "conditional") else core.support
    asked, estimate = question(support), support.estimate
    centres, errors = asked.values(estimate), asked.errors(estimate)
    if noise is not None:
        errors = np.hypot(errors, noise(support))
    spans = band_multiple(asked, errors, estimate, level, read_flag(simultaneous, "simultaneous"))
    statistics = np.abs(centres) / np.where(errors > 0, errors, np.nan)
    table = pd.DataFrame(
        {
            "estimate": centres if support is core else question(core).values(core.estimate),
            "standard_error": errors,
            "lower": centres - spans * errors,
            "upper": centres + spans * errors,
            "p_value": 2 * stdtr(estimate.df, -statistics),
        }
    )
    table.attrs["note"] = note(core.description.chosen and not conditional)
    return table


def note(is_honest: bool) -> str:
    """What the intervals allow for, in a sentence."""
    if is_honest:
        return "Intervals are those of the smooth, and allow for the choice of knots."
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

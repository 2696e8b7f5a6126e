"""A Cox model's survival curves, as by R's survival::survfit with conf.type = "log-log".

The cumulative hazard is H(t) = exp(eta) Σ 1 / (the total risk at each event up to t). Its limits
are found for log H, and allow for the errors of both the sum and the coefficients (Tsiatis 1981).
"""

from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.inputs.labels import level_place
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import as_frame, is_table
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.families.cox import Hazards
from splinewidgets.engine.regression.inference.combinations import at_points
from splinewidgets.engine.regression.inference.intervals import critical_value


def read_times(times: Any) -> Floats:
    """The argument `times`."""
    numbers = read_numbers(times, "times").ravel()
    if not (numbers >= 0).all():
        raise ValueError("times must be numbers of 0 or more, in the units of the fit's y")
    return numbers


def new_strata(core: FitCore, rows: Any, given: Any, count: int) -> Ints:
    """The code of each new row's stratum: as given, or else from the fit's column in `rows`."""
    labels, name = core.require_model().strata, core.description.arguments.columns.get("strata")
    if given is None and is_table(rows) and name in as_frame(rows).columns:
        given = as_frame(rows)[name]
    if (given is None) == bool(labels):
        raise ValueError(
            "Each stratum has its own curve; pass strata=" if labels else "The fit has no strata"
        )
    listed = [] if given is None else list(given) if pd.api.types.is_list_like(given) else [given]
    if len(listed) not in (0, 1, count):
        raise ValueError(f"strata has {len(listed):,} values, but there are {count:,} rows")
    codes = [level_place(each, labels, "the strata") for each in listed]
    return np.broadcast_to(codes or 0, count)


def survival_curves(
    core: FitCore,
    times: Floats,
    points: Floats,
    values: Floats,
    strata: Ints,
    offset: Floats | float = 0.0,
    level: float = 0.95,
) -> Floats:
    """The estimate, lower and upper limit, each as (rows, times). NaN after the last follow-up."""
    logs, errors = _log_hazards(core, times, points, values, strata)
    if (support := core.support) is not core:
        centres, errors = _log_hazards(support, times, points, values, strata)
        with np.errstate(invalid="ignore"):
            errors = np.hypot(errors, np.nan_to_num(logs - centres))
    spans = critical_value(support.estimate, level) * errors
    with np.errstate(over="ignore"):
        return np.exp(-np.exp(logs + np.reshape(offset, (-1, 1)) + [0 * spans, spans, -spans]))


def _log_hazards(
    core: FitCore, times: Floats, points: Floats, values: Floats, strata: Ints
) -> tuple[Floats, Floats]:
    """log H and its standard error."""
    model, root = core.require_model(), core.estimate.covariance_root
    rows, design = model.rows, model.design(core.basis.margins)
    eta, events = core.linear_predictor(rows), rows.risk_sets.events
    hazards, new = Hazards(rows, eta), at_points(core, points, values, "raise")
    steps = rows.risk_sets.weights / hazards.totals
    means = hazards.means(design) + np.append(
        np.zeros(design.n_splines), design.problem.centres[:-1]
    )
    noise = steps / hazards.totals * (1.0 if rows.sampling is None else rows.sampling[events])
    terms = np.column_stack([steps, noise, steps[:, None] * (means @ root)])
    own = np.zeros(len(rows), dtype=np.intp) if rows.strata is None else rows.strata
    logs, errors = np.empty((2, len(points), len(times)))
    heights, loadings = new.values(core.estimate) - eta.max(), new.times(root)
    for stratum in np.unique(strata):
        mine, asked = np.flatnonzero(own[events] == stratum)[::-1], strata == stratum
        sums = np.vstack([np.zeros(terms.shape[1]), terms[mine].cumsum(axis=0)])
        sums = sums[np.searchsorted(rows.y[events[mine]], times, side="right")]
        sums[times > rows.y[own == stratum].max()] = np.nan
        total = np.where(sums[:, 0] == 0, np.inf, sums[:, 0])
        apart = loadings[asked, None] - sums[:, 2:] / total[:, None]
        with np.errstate(divide="ignore"):
            logs[asked] = heights[asked, None] + np.log(sums[:, 0])
        errors[asked] = np.sqrt(sums[:, 1] / total**2 + np.sum(apart**2, axis=2))
    return logs, errors

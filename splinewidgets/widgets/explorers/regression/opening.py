"""What the regression explorer shows first."""

import inspect
import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from splinewidgets.engine.bases.tensor import join_margins
from splinewidgets.engine.knots.reduction.pruning import Pruning
from splinewidgets.engine.regression import fitting
from splinewidgets.engine.regression.gaps import GapWarning
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import ConvergenceError
from splinewidgets.engine.summary import counted
from splinewidgets.views.regression.reduction import metrics
from splinewidgets.widgets.explorers.regression.keywords import revised
from splinewidgets.widgets.explorers.regression.parameters import EXTRAS, Layout, Parameters, layers

FIT_KEYWORDS = tuple(inspect.signature(fitting.fit).parameters)

_MOST_KNOTS = 20  # Shared among the margins.
_MOST_COEFFICIENTS = 400
_ROWS_PER_COEFFICIENT = 4
_MOST_DOTS = 1000


def first_fit(x: Any, y: Any, options: Mapping[str, Any]) -> tuple[Fit, bool]:
    """The fit that `options` describe, and whether they say where its knots go."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GapWarning)  # The explorer itself shows it.
        fit = fitting.fit(x, y, **{"chosen": True, **options})
    placed = any(options.get(name) is not None for name in ("basis", "knots", "n_knots"))
    return (fit if placed else _generous(fit)), placed


def first_parameters(
    fit: Fit, pruning: Pruning, at_suggestion: bool, options: Mapping[str, Any]
) -> Parameters:
    """A path from `fit`, showing its suggestion or its start, with `update`'s keywords applied."""
    degree, knots, penalty = Layout.of(fit)
    hides_surface = len(degree) > 1 and fit.n_rows > _MOST_DOTS
    hidden = [*EXTRAS, *["data"] * hides_surface]
    parameters = Parameters(
        degree=degree,
        knots=knots,
        step=None,
        keep=pruning.keep,
        penalty=penalty,
        start=knots,
        start_keep=pruning.keep,
        grid=knots,
        placement=fit._core.description.placement,
        margins=pruning.margins,
        probes=pruning.probes,
        criterion=pruning.criterion,
        metric=next(iter(metrics(fit))),
        show=tuple(name for name in layers(fit) if name not in hidden),
        axes=(0, 1)[: len(degree)],
        at=tuple(_middle(low, high) for low, high in fit._core.description.ranges),
    )
    parameters = revised(parameters, fit, options)
    is_chosen = "knots" in options or "step" in options
    return replace(parameters, knots=None) if at_suggestion and not is_chosen else parameters


def described(fit: Fit) -> dict[str, str]:
    """The options of `sw.fit` that an explorer cannot change, in words."""
    about, rows = fit._core.description, fit._core.require_model().rows
    domains = [
        margin.domain_text if margin.periodic or margin.bounds != observed else "the range of x"
        for margin, observed in zip(fit.margins, about.ranges, strict=True)
    ]
    parts: dict[str, object] = {"weights": rows.weights, "offset": rows.offset}
    parts |= {"groups": rows.groups, "cluster": rows.clusters}
    return {
        "x": counted(len(fit.margins), "margin"),
        "family": about.family,
        "boundary": ", ".join(margin.boundary for margin in fit.margins),
        "domain": ", ".join(domains),
        "covariates": ", ".join(sorted(each.name for each in about.covariates)) or "none",
        **{name: "none" if part is None else "given" for name, part in parts.items()},
        "by": about.formula.by or "none",
        "smooths": ", ".join(each.axis.name for each in about.formula.smooths) or "none",
        "slopes": str(about.slopes),
        "fitter": "given" if about.fitter else "none",
    }


def _middle(low: float, high: float) -> float:
    """A round number near the middle."""
    return round((low + high) / 2, 1 - math.floor(math.log10(high - low))) if low < high else low


def _generous(bare: Fit) -> Fit:
    """The model with more knots than it should need, but no more than its rows can carry."""
    distinct = bare._core.require_model().rows.distinct
    budget = min(bare.n_rows / _ROWS_PER_COEFFICIENT, _MOST_COEFFICIENTS)
    for count in range(_MOST_KNOTS // len(distinct), 0, -1):
        margins = []
        for place, (margin, values) in enumerate(zip(bare.margins, distinct, strict=True)):
            room = max(min(count, (len(values) - margin.degree - 1) // 2), 0)
            is_more = room > len(margin.knot_values)
            margins.append(
                margin.with_knots(bare._core.quantile_knots(place, room)) if is_more else margin
            )
        if count > 1 and math.prod(margin.n_basis for margin in margins) > budget:
            continue
        try:
            return bare.refit(join_margins(margins))
        except ConvergenceError:
            continue  # Sparse counts and yes/no data often separate on a fine basis.
    return bare

"""The options of `fit` that shape the model: read, and refused where they cannot work together."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from splinewidgets.engine.bases.ends import ENDS
from splinewidgets.engine.inputs.arguments import one_of, real_number, shown, whole_number
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.limits import MAX_QUANTILES, within_limit
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.rows import distinct_values
from splinewidgets.engine.regression.families import FAMILIES, Family
from splinewidgets.engine.regression.model import Model, Smoothness
from splinewidgets.engine.regression.placement import on_axes, place_basis
from splinewidgets.engine.regression.terms.shapes import read_shapes
from splinewidgets.engine.regression.terms.spline import SplineTerm
from splinewidgets.engine.subjects import count_subjects

SMOOTH_OPTIONS = (
    "basis",
    "n_knots",
    "knots",
    "degree",
    "domain",
    "boundary",
    "placement",
    "shape",
)
_SMOOTH_KNOTS = 3
_SET_BY_SMOOTH = ("basis", "n_knots", "knots", "placement", "degree", "penalty", "chosen")


def read_penalty(penalty: Any, count: int) -> Smoothness:
    """The option `penalty`, for so many margins and smooths. All zeros is no penalty."""
    if penalty is None:
        return None
    if isinstance(penalty, str):
        one_of(penalty, "penalty, unless a number,", ["reml"])
        return "reml"
    given = (
        list(penalty)
        if isinstance(penalty, list | tuple) or np.ndim(penalty)
        else [penalty] * count
    )
    if len(given) != count:
        raise ValueError(
            f"penalty has {len(given)} numbers, but the model has {count} margins and smooths"
        )
    multipliers = tuple(real_number(each, "penalty") for each in given)
    if min(multipliers) < 0:
        raise ValueError(f"penalty must be 0 or more, not {min(multipliers):g}")
    return multipliers if any(multipliers) else None


def read_smooths(smooths: Any) -> dict[Any, Mapping[str, Any]]:
    """The basis options of each further curve, by column name."""
    if smooths is None:
        return {}
    names = [smooths] if isinstance(smooths, str) else smooths
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        smooths = {name: {} for name in names}
    if not isinstance(smooths, Mapping) or not all(
        isinstance(o, Mapping) for o in smooths.values()
    ):
        raise TypeError(
            'smooths must list columns of data, or map them to options: {"year": {"n_knots": 3}}'
        )
    for options in smooths.values():
        for name in options:
            one_of(name, "Each option of a smooth", SMOOTH_OPTIONS)
    return dict(smooths)


def check_left_to_smooth(options: Mapping[str, Any]) -> None:
    """Refuse options, of x or of another curve, that `sw.smooth` would overrule."""
    for own in (options, *read_smooths(options.get("smooths")).values()):
        for name in filter(own.__contains__, _SET_BY_SMOOTH):
            raise TypeError(f"sw.smooth chooses {name} itself; to set it, use sw.fit")


def read_correlation(correlation: Any) -> str | None:
    """The option `correlation`."""
    if correlation is None:
        return None
    return one_of(correlation, "correlation, unless None,", ("auto", "ar1"))


def read_family(family: Any, quantile: Any) -> tuple[str, tuple[float, ...]]:
    """The options `family` and `quantile`. Either alone can ask for quantiles."""
    family = one_of(family, "family", FAMILIES)
    if quantile is None:
        return family, (0.5,) * (family == "quantile")
    if family not in ("gaussian", "quantile"):
        raise ValueError(f'quantile= assumes no distribution, so leave out family="{family}"')
    listed = list(quantile) if np.ndim(quantile) else [quantile]
    levels = {real_number(each, "quantile, as a share,", above=0, below=1) for each in listed}
    if not levels:
        raise ValueError("quantile is empty; pass a level such as 0.5, or a list of them")
    within_limit(len(levels), MAX_QUANTILES, "quantiles", "ask for fewer")
    return "quantile", tuple(sorted(levels))


def changed_family(
    family: str, quantiles: tuple[float, ...], changes: Mapping[str, Any]
) -> tuple[str, tuple[float, ...]]:
    """The same after some `changes`. Either alone overrules what the other was."""
    is_overruled = "quantile" in changes and (quantiles or changes["quantile"] is not None)
    name = changes.get("family", "gaussian" if is_overruled else family)
    kept = (quantiles or None) if name == "quantile" else None
    return read_family(name, changes.get("quantile", kept))


def smooth_term(covariate: Covariate, values: Any, options: Mapping[str, Any]) -> SplineTerm:
    """A further curve. Left to itself, it does not follow each of a few values."""
    x, options = np.sort(values), dict(options)
    shape = options.pop("shape", None)
    if "basis" in options:
        if len(options) > 1:
            raise ValueError(f"The basis of {shown(covariate.name)} already sets its other options")
        basis = on_axes(options["basis"], [covariate.axis])
    else:
        spare = len(distinct_values(x)) - 1
        degree = options.setdefault("degree", min(3, spare))
        if "knots" not in options and options.get("placement") != "harrell":
            degree = whole_number(degree, "degree")
            ends = ENDS[one_of(options.get("boundary", "free"), "boundary", ENDS)]
            room = min(spare // 2 - degree + sum(ends.lost(degree)), _SMOOTH_KNOTS)
            options.setdefault("n_knots", max(room, ends.min_knots(degree)))
        basis = place_basis([x], [covariate.axis], **options)
    basis.margins[0].check_inside(x[[0, -1]], "widen it, or leave such rows out")
    return SplineTerm(basis.margins, shape=read_shapes(shape, basis.margins))


def check_outcome(family: Family, given: Mapping[str, Any]) -> None:
    """Refuse `event`, `entry` and `strata` in a family that has no use for them, or lacks them."""
    has_events = family.outcome == "event"
    if has_events and given["event"] is None:
        raise TypeError(
            f"A {family.name} model needs event=: 1 where the event happened, and 0 if censored"
        )
    for name in ("event", "entry", "strata"):
        if given[name] is not None and not has_events:
            raise ValueError(f'{name}= is for family="cox", not for a {family.name} model')


def check_model(model: Model) -> None:
    """Refuse options that cannot work together, by name."""
    rows, family = model.rows, model.family
    if model.slopes and (rows.groups is None or rows.x.shape[1] > 1 or model.fitter):
        raise ValueError("slopes=True needs groups=, one x, and no fitter=")
    if rows.events is not None and not np.any(rows.events):
        raise ValueError("No row has an event, so there is no hazard to estimate")
    if rows.sampling is not None and (rows.groups is not None or model.fitter is not None):
        raise ValueError("sampling_weights cannot go with groups= or a fitter; pass cluster=")
    if model.correlation == "ar1" and (obstacles := series_obstacles(model)):
        raise ValueError(f'correlation="ar1" cannot be combined with {obstacles[0]}')
    if family.is_robust and (model.correlation == "ar1" or model.fitter is not None):
        what = "a fitter" if model.fitter is not None else 'correlation="ar1"'
        raise ValueError(f"A {family.name} model cannot be combined with {what}")
    if model.fitter is not None:
        if not callable(model.fitter):
            raise TypeError(f"fitter must be a function, not {type(model.fitter).__name__}")
        if rows.clusters is not None:
            raise ValueError("A fitter supplies its own covariance; pass the clusters as groups=")
        if rows.events is not None:
            raise ValueError(
                f'A fitter is given no events, so it cannot fit family="{family.name}"'
            )
        return
    if rows.clusters is not None and count_subjects(rows.clusters) < 2:
        raise ValueError("cluster has one label; robust errors need at least two clusters")
    if rows.groups is None:
        return
    if not (family.is_squares or family.is_count):
        raise ValueError(
            f"A {family.name} model has no random intercept; pass the subjects as cluster= for "
            "robust errors"
        )
    if model.slopes and not family.is_squares:
        raise ValueError(f"slopes=True needs the gaussian family, not {family.name}")
    if not 1 < count_subjects(rows.groups) < len(rows):
        raise ValueError("groups needs at least two labels, and a label with more than one row")
    if model.slopes and len(rows) <= 2 * count_subjects(rows.groups):
        raise ValueError("slopes=True needs more than two rows per group, on average")
    if rows.clusters is not None:
        pairs = np.unique(rows.groups * count_subjects(rows.clusters) + rows.clusters)
        if len(pairs) > count_subjects(rows.groups):
            raise ValueError("Each of the groups must lie within one cluster")


def check_change(old: Description, model: Model) -> None:
    """Refuse another family for rows that were read as `old` says, unless it would read them so."""
    rows, family, passed = model.rows, model.family, {*old.arguments.columns, *old.arguments.arrays}
    if family.name == old.family:
        return
    if old.fitter or old.event or rows.events is not None or family.outcome == "event":
        raise ValueError(f'To change this model to family="{family.name}", pass its columns anew')
    if not (allowed := family.allows(rows.y)).all():
        stray = rows.y[~allowed][0]
        raise ValueError(f"y holds {stray:g}, but a {family.name} model needs {family.allowed}")
    if (
        "weights" in passed
        and "sampling_weights" not in passed
        and old.sampled != family.is_sampled(rows)
    ):
        raise ValueError(
            f"These weights would mean something else in a {family.name} model; "
            f"start again from the table, with family={family.name!r}"
        )
    check_model(model)


def series_obstacles(model: Model) -> list[str]:
    """Whatever keeps the rows from being one series along x, or one for each level of `by`."""
    rows = model.rows
    obstacles = {
        "several x": rows.x.shape[1] > 1 or any(len(t.margins) > 1 for t in model.formula.splines),
        "sampling weights": rows.sampling is not None,
        "groups= or cluster=, which allow for any correlation within subjects": rows.subjects
        is not None,
        f'family="{model.family.name}"': model.family.is_relative,
        "a fitter": model.fitter is not None,
    }
    return [name for name, applies in obstacles.items() if applies]

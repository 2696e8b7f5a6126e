"""`fit`: from the user's arguments to a Fit."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.reading import Table, read_table
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import FAMILIES, GAUSSIAN, Family
from splinewidgets.engine.regression.gaps import GapWarning
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.placement import on_axes, place_basis
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.plugin import Fitter
from splinewidgets.engine.subjects import count_subjects


def fit(
    x: Any,
    y: Any,
    basis: BSplineBasis | TensorBasis | None = None,
    *,
    n_knots: int | Sequence[int] | None = None,
    knots: Any = None,
    degree: int | Sequence[int] = 3,
    domain: Any = None,
    boundary: str | Sequence[str] = "free",
    data: Any = None,
    covariates: Any = None,
    reference: Mapping[str, Any] | None = None,
    weights: Any = None,
    family: str = "gaussian",
    offset: Any = None,
    groups: Any = None,
    cluster: Any = None,
    fitter: Fitter | None = None,
) -> Fit:
    """Fit a regression spline of `y` on `x`, which is (rows,) or (rows, margins).

    With `data`, every variable may be a column name. Rows with a missing value are dropped and
    counted in `Fit.n_dropped`.

    basis: the spline's basis. Without one, it is made from `knots`, or from `n_knots` quantiles
        (none by default), with `degree`, `domain` (the data's range by default) and `boundary`.
        For a net, each is one value for all margins or a list with one per margin.
    covariates: numeric or categorical columns. `reference` maps a categorical one to its
        reference level, which is otherwise the first.
    weights: multiply the squared residuals; for "binomial", the numbers of trials.
    family: "gaussian", "poisson" or "binomial". `offset` is added on the link scale.
    groups: labels that get a random intercept each, by maximum likelihood.
    cluster: labels of independent units, for cluster-robust standard errors.
    fitter: a function that replaces the built-in fitters; see `Fitter`.

    >>> line = fit([0, 1, 2, 3], [1, 3, 5, 7], degree=1)
    >>> round(float(line.predict(1.5)), 6)
    4.0
    """
    distribution = FAMILIES[one_of(family, "family", FAMILIES)]
    if not isinstance(reference, Mapping | None):
        raise TypeError('reference must map a covariate to a level, as {"arm": "placebo"}')
    variables = {"x": x, "y": y, "covariates": covariates, "weights": weights}
    variables |= {"offset": offset, "groups": groups, "cluster": cluster}
    table = read_table(variables, data, distribution, reference or {})
    _check_model(table.rows, distribution, fitter)
    options = {"degree": degree, "domain": domain, "boundary": boundary}
    if basis is None:
        if domain is None and "periodic" in per_margin(boundary, len(table.axes), "boundary"):
            raise ValueError("Periodic ends need the period: pass domain=, such as (0, 360)")
        # Quantiles are those of the rows once they are wrapped into a periodic domain.
        outline = place_basis(
            table.rows, table.axes, n_knots=0, knots=None, **{**options, "degree": 0}
        )
        rows = _inside(table.rows, outline)
        basis = place_basis(rows, table.axes, n_knots=n_knots, knots=knots, **options)
    else:
        basis = on_axes(basis, table.axes)
        _check_no_rivals(basis, n_knots=n_knots, knots=knots, **options)
        rows = _inside(table.rows, basis)
    model = Model(rows, distribution, fitter, table.covariates, table.index)
    result = Fit(FitCore(basis, model.estimate(basis.margins), _describe(table, model), model))
    if not result.determined.all():
        warnings.warn(result.notes[0], GapWarning, stacklevel=2)
    return result


def _check_no_rivals(basis: BSplineBasis | TensorBasis, **options: Any) -> None:
    """Refuse options that the basis would silently overrule."""
    rivals = [name for name in ("n_knots", "knots", "domain") if options[name] is not None]
    for name, default in (("degree", 3), ("boundary", "free")):
        asked = per_margin(options[name], len(basis.margins), name)
        if asked not in ([default] * len(asked), [getattr(each, name) for each in basis.margins]):
            rivals.append(name)
    if rivals:
        raise ValueError(f"The basis already sets {rivals[0]}; give one or the other")


def _check_model(rows: Rows, family: Family, fitter: Fitter | None) -> None:
    if fitter is not None:
        if not callable(fitter):
            raise TypeError(f"fitter must be a function, not {type(fitter).__name__}")
        if rows.clusters is not None:
            raise ValueError("A fitter supplies its own covariance; pass the clusters as groups=")
        return
    if rows.clusters is not None and count_subjects(rows.clusters) < 2:
        raise ValueError("cluster has one label; robust errors need at least two clusters")
    if rows.groups is None:
        return
    if family is not GAUSSIAN:
        raise ValueError(
            f"A random intercept needs the gaussian family. For a {family.name} model pass the "
            "subjects as cluster= for robust errors, or supply a fitter= such as a GEE"
        )
    if not 1 < count_subjects(rows.groups) < len(rows):
        raise ValueError("groups needs at least two labels, and a label with more than one row")
    if rows.clusters is not None:
        pairs = np.unique(rows.groups * count_subjects(rows.clusters) + rows.clusters)
        if len(pairs) > count_subjects(rows.groups):
            raise ValueError("Each of the groups must lie within one cluster")


def _inside(rows: Rows, basis: BSplineBasis | TensorBasis) -> Rows:
    """The rows within the domain, wrapped where it is periodic."""
    for margin, ends in zip(basis.margins, rows.ranges, strict=True):
        margin.check_inside(np.array(ends), "widen it, or leave such rows out")
    if not any(margin.periodic for margin in basis.margins):
        return rows
    wrapped = [margin.wrap(values) for margin, values in zip(basis.margins, rows.x.T, strict=True)]
    return replace(rows, x=np.array(wrapped).T).in_order()


def _describe(table: Table, model: Model) -> Description:
    rows, fitter = model.rows, model.fitter
    return Description(
        response=table.response,
        family=model.family.name,
        covariates=table.covariates,
        n_rows=len(rows),
        n_missing=table.n_missing,
        n_weightless=len(table.index) - len(rows) - table.n_missing,
        ranges=rows.ranges,
        n_groups=count_subjects(rows.groups),
        n_clusters=count_subjects(rows.clusters),
        has_offset=rows.offset is not None,
        fitter=None if fitter is None else getattr(fitter, "__name__", type(fitter).__name__),
        arguments=table.arguments,
    )

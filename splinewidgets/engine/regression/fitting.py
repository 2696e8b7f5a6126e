"""`fit` and `smooth`: from the user's arguments to a Fit."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.inputs.arguments import one_of, read_flag
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.engine.regression import options, selection
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.reading import Table, read_table
from splinewidgets.engine.regression.families import FAMILIES
from splinewidgets.engine.regression.gaps import GapWarning
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.options import check_left_to_smooth
from splinewidgets.engine.regression.placement import PLACEMENTS, on_axes, place_basis
from splinewidgets.engine.regression.result import Fit, Smooth
from splinewidgets.engine.regression.solvers.plugin import Fitter
from splinewidgets.engine.regression.terms.formula import Formula
from splinewidgets.engine.regression.terms.shapes import read_shapes
from splinewidgets.engine.regression.terms.spline import Margins


def fit(
    x: Any,
    y: Any,
    basis: BSplineBasis | TensorBasis | None = None,
    *,
    n_knots: int | Sequence[int] | None = None,
    knots: Any = None,
    placement: str = "rows",
    degree: int | Sequence[int] = 3,
    domain: Any = None,
    boundary: str | Sequence[str] = "free",
    x_scale: str | Sequence[str] = "linear",
    penalty: Any = None,
    shape: Any = None,
    chosen: bool = False,
    data: Any = None,
    left_out: Any = None,
    covariates: Any = None,
    reference: Mapping[str, Any] | None = None,
    by: Any = None,
    smooths: Any = None,
    weights: Any = None,
    sampling_weights: Any = None,
    family: str = "gaussian",
    quantile: Any = None,
    offset: Any = None,
    event: Any = None,
    entry: Any = None,
    strata: Any = None,
    groups: Any = None,
    slopes: bool = False,
    cluster: Any = None,
    correlation: str | None = "auto",
    fitter: Fitter | None = None,
) -> Fit:
    """Fit a regression spline of `y` on `x`, with knots that you give or count.

    With `data`, every variable may be a column name. Rows with a missing value are dropped and
    counted. For a net, each option of the basis is one value for all margins or a list.

    Parameters
    ----------
    x : array_like, str or list of str
        One column for a curve, or several for a net.
    y : array_like or str
        The response. For "cox", the time to the event or to censoring.
    basis : BSplineBasis or TensorBasis, optional
        In place of `n_knots`, `knots`, `degree`, `domain` and `boundary`.
    n_knots : int, optional
        So many interior knots, put where `placement` says. By default none.
    knots : array_like, optional
        The interior knots. Each may repeat up to degree + 1 times.
    placement : {"rows", "distinct", "even", "harrell"}
        Quantiles of the rows; quantiles of the distinct values, as in R's cpr; equal steps; or
        Harrell's percentiles, whose outer two become the domain of natural ends.
    degree : int, default 3
    domain : pair, optional
        The two ends. By default the range of x.
    boundary : {"free", "natural", "zero", "periodic"}
        Natural ends go on straight, and rows may lie beyond them. Periodic ones need `domain`.
    x_scale : {"linear", "log"}
        With "log" the spline is in log x, and so are its slopes. Knots and tables keep x's units.
    penalty : "reml", float or list of float, optional
        Adds this multiple of ∫ f″² to the deviance; "reml" chooses it from the data. A list has a
        number for each margin, and then for each of `smooths`.
    shape : {"increasing", "decreasing", "convex", "concave"}, optional
        Or two of them, as "increasing concave".
    chosen : bool, default False
        Say True if the knots were chosen by looking at these data. Intervals and tests then allow
        for that. Searches and explorers set it themselves.
    data : table, optional
        A pandas or polars table, or a dict of columns.
    left_out : list of int, optional
        Positions of rows to leave out, from 0. They still count for the domain and for `n_knots`.
    covariates : array_like or list of str, optional
        Numeric or categorical columns that enter linearly.
    reference : dict, optional
        The reference level of categorical covariates, or of `by`. By default the first.
    by : array_like or str, optional
        Labels. Each level gets its own curve, on the same knots.
    smooths : list of str or dict, optional
        Columns that each add a curve, with up to 3 knots or their own basis and shape, as in
        ``{"year": {"n_knots": 2}}``.
    weights : array_like or str, optional
        Multiply each row's share of the deviance. For "binomial", the numbers of trials.
        Weights that cannot be counts, such as 1.7 for a yes or no, are taken as `sampling_weights`.
    sampling_weights : array_like or str, optional
        Survey or inverse-probability weights. Only their ratios count, and errors are robust.
    family : str, default "gaussian"
        Or "student_t" for gross errors; "gamma" for positive amounts, and "tweedie" if some are 0;
        "poisson" or "negative_binomial" for counts; "binomial" for yes or no; "cox" for survival.
    quantile : float or list of float, optional
        Fit this quantile of y, such as 0.9, in place of its mean. With several, `predict` gives a
        column for each, and knots are judged at the middle one.
    offset : array_like or str, optional
        Added on the link scale, such as the log of the exposure.
    event, strata : array_like or str, optional
        For "cox": 1 where the event happened, and labels that each have their own baseline hazard.
    entry : array_like or str, optional
        For "cox": when each row came under observation, on the same clock as y.
    groups : array_like or str, optional
        Labels that each get a random intercept, by maximum likelihood. For counts and yes/no data
        the curve is then a typical subject's, while with `cluster` it is the mean over subjects.
    slopes : bool, default False
        Give each of the `groups` a correlated random slope in x too.
    cluster : array_like or str, optional
        Labels of independent subjects, for cluster-robust standard errors.
    correlation : {"auto", None, "ar1"}
        Noise that neighbours in x share. "auto" leaves it to the smooth to find, and so to the
        intervals of chosen knots. None rules it out. "ar1" insists, by generalised least squares.
    fitter : Fitter, optional
        A function that replaces the built-in fitters.

    Returns
    -------
    Fit

    Raises
    ------
    ConvergenceError
        If the likelihood has no maximum, as under separation.

    Examples
    --------
    >>> line = fit([0, 1, 2, 3], [1, 3, 5, 7], degree=1)
    >>> round(float(line.predict(1.5)), 6)
    4.0
    """
    family, quantiles = options.read_family(family, quantile)
    distribution = FAMILIES[family]
    if not isinstance(reference, Mapping | None):
        raise TypeError('reference must map a covariate to a level, as {"arm": "placebo"}')
    curves = options.read_smooths(smooths)
    variables = {"x": x, "y": y, "covariates": covariates, "weights": weights, "offset": offset}
    variables |= {"groups": groups, "cluster": cluster, "event": event, "strata": strata}
    variables |= {"entry": entry}
    variables |= {"by": by, "smooths": list(curves) or None, "sampling_weights": sampling_weights}
    options.check_outcome(distribution, variables)
    table = read_table(variables, data, distribution, reference or {}, fitter is None)
    table = _on_scale(table, x_scale, basis)
    given = {"n_knots": n_knots, "knots": knots, "degree": degree, "domain": domain}
    given |= {"boundary": boundary}
    if basis is None:
        basis = place_basis(table.rows.ordered, table.axes, **given, placement=placement)
    else:
        basis = on_axes(basis, table.axes)
        _check_no_rivals(basis, given)
    table = _inside(table, basis.margins)
    formula = _formula(table, curves, basis.margins, shape)
    slopes = read_flag(slopes, "slopes")
    model = Model(
        table.rows,
        distribution,
        formula,
        fitter,
        slopes,
        table.index,
        options.read_correlation(correlation),
        strata=table.strata,
    )
    options.check_model(model)
    description = replace(
        _describe(table, model),
        placement=one_of(placement, "placement", PLACEMENTS),
        penalty=options.read_penalty(penalty, len(basis.margins) + len(curves)),
        chosen=read_flag(chosen, "chosen"),
        quantiles=quantiles,
    )
    model = replace(model, family=description.distribution)
    if positions := selection.read_left_out(left_out, model.rows, model.index):
        model, description = selection.leaving_out(model, description, positions)
    estimate = model.estimate(basis.margins, description.penalty)
    result = Fit(FitCore(basis, estimate, description, model))
    if estimate.null_space.size:
        warnings.warn(result.notes[0], GapWarning, stacklevel=2)
    return result


def smooth(x: Any, y: Any, **options: Any) -> Smooth:
    """The best estimate of the curve or surface, with nothing to tune.

    Its intervals allow for the choice of knots and smoothness, for noise that changes or is
    correlated along x, for overdispersion and for subjects who differ in shape. It gives the same
    result every time.

    Parameters
    ----------
    x, y : array_like or str
        As in `fit`.
    **options
        Those of `fit`, apart from the knots, the degree and the penalty, which it settles itself.

    Returns
    -------
    Smooth
        It predicts, plots and saves like a `Fit`.

    Examples
    --------
    >>> x = np.linspace(0, 6, 200)
    >>> y = np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 200)
    >>> smooth(x, y).predict([1.5, 4.5]).round(1)
    array([ 1., -1.])
    """
    check_left_to_smooth(options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GapWarning)  # The straight line only reads the data.
        line = fit(x, y, degree=1, penalty="reml", **options)
    return Smooth(line._core.smooth)


def _check_no_rivals(basis: BSplineBasis | TensorBasis, given: Mapping[str, Any]) -> None:
    """Refuse options that the basis would silently overrule."""
    rivals = [name for name in ("n_knots", "knots", "domain") if given[name] is not None]
    for name, default in (("degree", 3), ("boundary", "free")):
        asked = per_margin(given[name], len(basis.margins), name)
        if asked not in ([default] * len(asked), [getattr(each, name) for each in basis.margins]):
            rivals.append(name)
    if rivals:
        raise ValueError(f"The basis already sets {rivals[0]}; give one or the other")


def _on_scale(table: Table, x_scale: Any, basis: Any) -> Table:
    """A basis that came from a fit on a log scale brings that scale with it."""
    scales = list(selection.read_x_scale(x_scale, len(table.axes)))
    for place, margin in enumerate(getattr(basis, "margins", ())[: len(scales)]):
        scales[place] = "log" if margin.axis.kind == "log" else scales[place]
    rows, axes = selection.rescaled(table.rows, table.axes, scales)
    return replace(table, rows=rows, axes=axes)


def _inside(table: Table, margins: Margins) -> Table:
    """The table with its rows within the domain, wrapped where that is periodic."""
    rows = table.rows
    for margin, ends in zip(margins, rows.ranges, strict=True):
        if margin.periodic and margin.axis.kind == "log":
            raise ValueError('Periodic ends cannot be combined with x_scale="log"')
        margin.check_inside(np.array(ends), "widen it, or leave such rows out")
    if not any(margin.periodic for margin in margins):
        return table
    wrapped = [margin.wrap(values) for margin, values in zip(margins, rows.x.T, strict=True)]
    return replace(table, rows=replace(rows, x=np.array(wrapped).T).in_order())


def _formula(table: Table, curves: Mapping[Any, Any], margins: Margins, shape: Any) -> Formula:
    plain = Formula(table.covariates, table.by, shape=read_shapes(shape, margins))
    variables = plain.variables(table.rows.covariates)
    splines = [
        options.smooth_term(plain.named[str(name)], variables[str(name)][:, 0], given)
        for name, given in curves.items()
    ]
    return plain.with_splines(margins, splines)


def _describe(table: Table, model: Model) -> Description:
    rows, fitter, passed = model.rows, model.fitter, table.arguments
    return Description(
        response=table.response,
        family=model.family.name,
        formula=model.formula,
        n_missing=table.n_missing,
        n_weightless=len(table.index) - len(rows) - table.n_missing,
        ranges=rows.ranges,
        has_offset=rows.offset is not None,
        fitter=None if fitter is None else getattr(fitter, "__name__", type(fitter).__name__),
        arguments=passed,
        event=table.event,
        slopes=model.slopes,
        correlation=model.correlation,
        sampled=rows.sampling is not None,
        **selection.counts(model, "cluster" in (*passed.columns, *passed.arrays)),
    )

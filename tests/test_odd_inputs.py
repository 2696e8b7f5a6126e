"""Any argument of any public function, made odd, gives a right answer or an error of our own."""

import copy
import datetime as dt
import traceback
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline

import splinewidgets as sw

pytestmark = pytest.mark.filterwarnings("error", "ignore::splinewidgets.GapWarning")

N = 24
X = np.linspace(0, 10, N)
Y = np.sin(X) + np.random.default_rng(0).normal(0, 0.1, N)
VALUES = np.random.default_rng(1).normal(size=(6, N)).cumsum(axis=1)
BASIS = sw.BSplineBasis([3, 6], domain=(0, 10))
SPLINE = sw.Spline(BASIS, np.arange(6.0))
FIT = sw.fit(X, Y, BASIS)
NET = sw.fit([X, np.cos(7 * X)], Y, degree=1, n_knots=1)
ADJUSTED = sw.fit(X, Y, BASIS, covariates={"z": np.cos(7 * X)}, offset=X)
COUNTS = sw.fit(X, np.arange(N) % 5, family="poisson")
CURVES = sw.Curves(X, VALUES)
SAMPLE = sw.Curves(X[::4], VALUES.T)
FPCA = sw.fpca(CURVES, BASIS, n_components=2)

HOLED = np.where(X > 5, np.nan, X)
#: Other ways to hold the same values, each beside the plain one. Both must give the same.
TWINS = [
    *((odd, X) for odd in (X.astype("S"), pd.Series(X, index=-X), pl.Series(X), X[:, None])),
    (np.ma.masked_greater(X, 5), HOLED),
    (pd.DataFrame(VALUES), VALUES),
    (np.array(3.0), 3.0),
]
#: No number, so of no use except as a name or a label.
NONSENSE = [
    *(np.inf, 1j, object(), {1, 2}, [[1, 2], [3]], [{}] * N, [10**400] * N),
    *(X + 1j, X * 1e300, np.where(X > 5, np.inf, X)),
]
LABELS = ("ids", "labels", "groups", "cluster", "by", "strata")
ODD = [
    *(None, True, -1, 0, 1, 2.5, 10**12, np.nan, "", "x", b"x", pd.NA, pd.NaT),
    *(dt.date(2025, 1, 1), np.timedelta64(1, "D"), {}, {"a": 1}, range(0)),
    *([], [[]], [None], [1, "a"], [[1, 2], [3, 4]], [np.nan] * N, [None] * N),
    *(["a"] * N, [[]] * N, np.zeros((N, 0))),
    *(np.zeros(N), np.ones(N), X[:1], X[:2], X[:-1], -X, X[::-1], X.round(-1)),
    *(X * 1e-300, X[None, :], X[:, None, None], VALUES, VALUES.T),
    *(X.astype(int).astype("datetime64[D]"), X.astype(int).astype("timedelta64[s]")),
    *(X > 5, HOLED, np.ma.masked_all(N), np.zeros(N, dtype="f8,f8")),
    *(pd.cut(X, 3), pd.DataFrame(), pl.Series([None] * N), pl.DataFrame(VALUES.T)),
]


def closing(open_explorer):
    def result(**arguments):
        explorer = open_explorer(**arguments)
        explorer.close()
        return explorer.result

    return result


def updating(value):
    opened = cache(lambda: sw.explore(value))

    def result(**arguments):
        explorer = opened()
        explorer.reset()
        before = explorer.result
        try:
            explorer.update(**arguments)
        except (TypeError, ValueError):
            assert explorer.result is before
            raise
        return explorer.result

    return result


ON_KNOTS = {"knots": [3, 6], "degree": 2, "domain": (0, 10), "boundary": "free"}
VARIABLES = dict.fromkeys(["data", "covariates", "weights", "offset", "groups", "cluster"])
NEW_ROWS = {"x": X, "covariates": {"z": 0.0}, "offset": 0, "extrapolate": "nan", "scale": "link"}
LONG = {"frame": {"id": [1, 1, 2, 2], "t": [0, 1, 0, 1], "v": [1, 2, 3, 4]}}
CALLS = {
    "BSplineBasis": (sw.BSplineBasis, ON_KNOTS),
    "Splinet": (sw.Splinet, {**ON_KNOTS, "method": "dyadic"}),
    "FourierBasis": (sw.FourierBasis, {"n_basis": 3, "domain": (0, 10)}),
    "TensorBasis": (lambda margin: sw.TensorBasis(BASIS, margin), {"margin": BASIS}),
    "basis": (BASIS, {"x": X, "derivative": 0}),
    "tensor": (NET.basis, {"x": [[1, 0]], "derivative": 0}),
    "Spline": (sw.Spline, {"basis": BASIS, "coef": np.ones(6)}),
    "spline": (SPLINE, {"x": X, "derivative": 0, "extrapolate": "linear"}),
    "integral": (SPLINE.integral, {"limits": None}),
    "net integral": (NET.spline.integral, {"limits": None}),
    "insert_knot": (SPLINE.insert_knot, {"x": 5, "margin": 0}),
    "remove_knot": (SPLINE.remove_knot, {"x": 3, "margin": 0}),
    "slice": (NET.spline.slice, {"at": {0: 1}}),
    "fit": (sw.fit, {"x": X, "y": Y, "basis": None, "n_knots": None, **VARIABLES}),
    "fit options": (
        lambda **options: sw.fit(X, Y, **options),
        {**ON_KNOTS, "family": "gaussian", "reference": None, "fitter": None},
    ),
    "fit net": (lambda **options: sw.fit([X, Y], Y, **options), dict.fromkeys(["knots", "domain"])),
    "fit counts": (
        lambda **options: sw.fit(X, family="poisson", **options),
        {"y": np.arange(N) % 5, "weights": None, "offset": None},
    ),
    "fit models": (
        lambda **options: sw.fit(X, Y, n_knots=1, **options),
        dict.fromkeys(["penalty", "shape", "by", "smooths"])
        | {"placement": "rows", "chosen": False, "slopes": False},
    ),
    "fit survival": (
        lambda **options: sw.fit(Y, degree=1, family="cox", **options),
        {"y": X + 1, "event": np.arange(N) % 3 > 0, "strata": None},
    ),
    "smooth": (sw.smooth, {"x": X, "y": Y}),
    "ratio": (COUNTS.ratio, {"x": X, "reference": 5, "level": 0.9}),
    "band": (FIT.interval, {"x": X, "derivative": 0, "simultaneous": False, "conditional": False}),
    "segments": (FIT.segments, {"level": 0.9}),
    "predict": (ADJUSTED.predict, NEW_ROWS),
    "interval": (ADJUSTED.interval, {**NEW_ROWS, "level": 0.9, "kind": "prediction"}),
    "standard_error": (NET.standard_error, {"x": [1, 0], "covariates": None}),
    "difference": (FIT.difference, {"start": 1, "end": X, "level": 0.9}),
    "refit": (FIT.refit, {"basis": BASIS}),
    "knot_influence": (sw.knot_influence, {"fit": NET, "probes": 3}),
    "reduce_knots": (
        sw.reduce_knots,
        {"fit": FIT, "margins": None, "keep": (), "probes": 3, "criterion": "rss"},
    ),
    "reduce net": (lambda **options: sw.reduce_knots(NET, **options), {"keep": (), "margins": 0}),
    "choose": (sw.reduce_knots(FIT).choose, {"rule": "cv", "folds": 2, "rng": 0}),
    "Curves": (sw.Curves, {"t": X, "values": VALUES, "ids": None, "labels": None}),
    "from_wide": (sw.Curves.from_wide, {"frame": pd.DataFrame(VALUES), "t": X, "id": None}),
    "from_long": (sw.Curves.from_long, {**LONG, "id": "id", "t": "t", "value": "v"}),
    "from_columns": (
        sw.Curves.from_columns,
        {"frame": {"t": X, "a": Y}, "t": "t", "columns": None},
    ),
    "take": (CURVES.take, {"rows": [0]}),
    "select_knots": (
        sw.select_knots,
        {"curves": CURVES, "max_knots": 2, "min_samples": 2, "min_spacing": None, "knots": ()}
        | {"validation": 0.4, "split": "curves", "groups": None, "rng": 0},
    ),
    "choose knots": (sw.select_knots(CURVES).choose, {"rule": "relative", "threshold": 0.1}),
    "project": (sw.project, {"curves": CURVES, "basis": BASIS, "penalty": None}),
    "fpca": (sw.fpca, {"curves": CURVES, "basis": BASIS, "n_components": 2}),
    "outliers": (sw.fpca(SAMPLE).outliers, {"n_components": None, "false_alarms": 0.01}),
    "regress": (
        sw.regress,
        {"curves": SAMPLE, "y": Y, "covariates": None, "groups": None, "n_knots": 0, "folds": 2},
    ),
    "compare_groups": (
        sw.compare_groups,
        {"curves": SAMPLE, "by": X > 5, "reference": None, "level": 0.9, "permutations": 99},
    ),
    "synthesize": (FPCA.synthesize, {"scores": [1, 2]}),
    "transform": (FPCA.transform, {"curves": CURVES}),
    "sample": (FPCA.sample, {"n_curves": 2, "rng": 0}),
    "optimize_knots": (sw.optimize_knots, {"model": sw.fit(X, Y), "keep": (), "min_samples": 1}),
    "knot_stability": (sw.knot_stability, {"model": sw.fit(X, Y, n_knots=1), "n_resamples": 2}),
    "plot": (sw.plot, {"value": BASIS}),
    "explore": (closing(sw.explore), {"x": X, "y": Y}),
    "challenge": (closing(sw.challenge), {"x": X, "y": Y, "n_knots": 1}),
    "update fit": (updating(FIT), {"knots": [3], "degree": 3}),
    "update curves": (updating(CURVES), {"knots": [3], "degree": 3}),
    "update fpca": (updating(FPCA), {"knots": [3], "scores": None}),
    "update splinet": (updating(sw.Splinet(**ON_KNOTS)), {"knots": [3], "degree": 3}),
    "update playground": (updating(SPLINE), {"coef": np.ones(6)}),
}


def is_our_refusal(error):
    """Whether the product raised it on purpose, rather than tripping inside a library."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = Path(last.filename).is_relative_to(Path(sw.__file__).parent)
    return isinstance(error, ValueError | TypeError) and is_ours and last.line.startswith("raise")


def numbers(value):
    """What a result holds, as flat floats."""
    match value:
        case sw.Fit():
            parts = [value.coef, value.deviance, *map(numbers, value.margins)]
        case sw.Spline() | sw.Projection():
            parts = [value.coef, numbers(value.basis)]
        case sw.TensorBasis():
            parts = list(map(numbers, value.margins))
        case sw.BSplineBasis() | sw.Splinet() | sw.FourierBasis():
            parts = [value.bounds, getattr(value, "knot_values", ()), value.n_basis]
        case sw.Curves():
            parts = [value.grid, np.nan_to_num(value.values)]
        case sw.FPCA():
            parts = [value.eigenvalues, value.scores]
        case sw.ReductionPath():
            parts = list(map(numbers, value))
        case sw.KnotPath():
            parts = [value.added_values, value.train_amse]
        case sw.KnotStability():
            parts = value.knot_values
        case sw.Calibration():
            parts = [numbers(value.coefficient_function())]
        case sw.GroupComparison():
            parts = [value.p_value]
        case pd.DataFrame():
            parts = [value.select_dtypes("float")]
        case Figure():
            parts = [axes.get_xlim() for axes in value.axes]
        case _:
            parts = [value]
    return np.concatenate([np.asarray(part, dtype=float).ravel() for part in parts])


def outcome(function, arguments):
    """The result, or None for a refusal of our own."""
    try:
        return function(**arguments)
    except Exception as error:
        if is_our_refusal(error):
            return None
        raise


def check_result(result, usual):
    """A result is of the usual kind and can be shown. Only values at points may be missing."""
    if isinstance(usual, np.ndarray | float | pd.DataFrame):
        assert isinstance(result, np.ndarray | float | pd.DataFrame)
        assert not np.isinf(numbers(result)).any()
    else:
        assert isinstance(result, type(usual))  # Labels make a calibration a classification.
        assert np.isfinite(numbers(result)).all()
        assert repr(result)


@pytest.mark.parametrize("name", CALLS)
def test_an_odd_argument_is_used_or_clearly_refused(name):
    function, usual = CALLS[name]
    expected, faults = function(**usual), []
    check_result(expected, expected)

    def trying(argument, odd):
        return outcome(function, {**usual, argument: copy.deepcopy(odd)})

    @contextmanager
    def noting(argument, odd):
        try:
            yield
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}:{place.lineno}"
            faults.append(f"{argument}={repr(odd)[:30]!r}: {error!r:.90} at {where}")

    for argument in usual:
        for odd in ODD:
            with noting(argument, odd):
                if (result := trying(argument, odd)) is not None:
                    check_result(result, expected)
        for odd in NONSENSE:
            with noting(argument, odd):
                assert trying(argument, odd) is None or argument in LABELS, "accepted"
        for odd, plain in TWINS:
            with noting(argument, odd):
                if (result := trying(argument, odd)) is not None:
                    check_result(result, expected)
                    if (twin := trying(argument, plain)) is not None:
                        assert_allclose(numbers(result), numbers(twin), rtol=1e-9, atol=1e-12)
    assert not faults, "\n".join(faults)


cells = st.one_of(st.integers(0, 10), st.floats(0, 10, width=16), st.none())
holders = st.sampled_from(
    [
        list,
        lambda values: np.array(values, dtype=np.float32),
        lambda values: np.ma.masked_invalid(np.array(values, dtype=float)),
        lambda values: pd.array(values, dtype="Float64"),
        lambda values: pd.Categorical(values),
        lambda values: pl.Series(values, dtype=pl.Float64, strict=False),
        lambda values: ["" if value is None else repr(value) for value in values],
    ]
)


def scipy_design(x, knots, degree):
    vector = np.concatenate([[0] * (degree + 1), knots, [10] * (degree + 1)])
    return BSpline.design_matrix(x, vector, degree).toarray()


@settings(max_examples=150)
@given(st.lists(st.tuples(cells, cells, cells), max_size=15), holders, holders, st.integers(0, 2))
def test_an_accepted_regression_is_the_least_squares_fit(rows, hold_x, hold_y, degree):
    x, y, weights = ([row[place] for row in rows] for place in range(3))
    table = np.array(rows, dtype=float).reshape(-1, 3)
    usable = ~np.isnan(table).any(axis=1) & (table[:, 2] > 0)
    options = {"weights": hold_x(weights), "knots": [4.5], "degree": degree, "domain": (0, 10)}
    if not usable.any():
        with pytest.raises(ValueError, match=r"no rows|missing|weight of 0"):
            sw.fit(hold_x(x), hold_y(y), **options)
        return
    fit = sw.fit(hold_x(x), hold_y(y), **options)
    x, y, roots = *table[usable].T[:2], np.sqrt(table[usable, 2])
    design = scipy_design(x, [4.5], degree) * roots[:, None]
    expected = design @ np.linalg.lstsq(design, y * roots, rcond=1e-10)[0]
    assert_allclose(fit.fitted[usable] * roots, expected, atol=1e-5)
    assert np.isnan(fit.fitted[~usable]).all()


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 10), cells), min_size=4, unique_by=lambda row: row[0]),
    holders,
)
def test_a_curve_that_borrows_nothing_is_its_weighted_projection(samples, hold):
    t, values = ([sample[place] for sample in samples] for place in range(2))
    present = np.array(sorted(s for s in samples if s[1] is not None), dtype=float).reshape(-1, 2)
    basis = sw.BSplineBasis(degree=2, domain=(0, 10))
    assume(len(present) >= 3)
    projection = sw.project(sw.Curves(hold(t), hold(values)), basis)
    assume(not projection.borrowed[0])
    expected = np.polyfit(*present.T, 2, w=np.sqrt(np.gradient(present[:, 0])))
    assert_allclose(projection.fitted[0], np.polyval(expected, t), atol=1e-8)

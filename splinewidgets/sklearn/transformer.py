"""Curves as a few features each."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.ends import BOUNDARIES, ENDS
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.coverage import UndeterminedError
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.fpca.analysis import fpca
from splinewidgets.engine.functional.projection import (
    Projection,
    coefficient_names,
    evaluate,
    project,
)
from splinewidgets.engine.inputs.arguments import one_of, shown, whole_number
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.greedy.selection import select_knots
from splinewidgets.engine.knots.optimize.optimize import optimize_knots
from splinewidgets.sklearn.reading import as_numbers


class CurveTransformer(TransformerMixin, BaseEstimator):
    """Turn a curve per row of X into its splinet coefficients, or its FPCA scores.

    `fit` learns the knots, and the components, from the curves that it is given alone. NaN marks
    a missing sample.

    t: where the columns were sampled, or "even". By default a table's headers say so, and an
        array's columns are evenly spaced on [0, 1].
    n_knots: how many data-driven knots to use, or the rule that decides: "elbow", "noise",
        "relative" or "cv". Curves with too few samples get fewer, and then a lower `degree`.
    max_knots: the most knots that a rule may choose.
    n_components: None for splinet coefficients, or the number of FPCA scores.
    optimize: whether `optimize_knots` then moves the knots.
    rng: seeds the splits that the rules use.

    After fitting, `basis_` is the Splinet, `knots_` its knots, `path_` the knot search, and
    `fpca_` the FPCA or None.

    >>> t = np.linspace(0, 4, 41)
    >>> model = CurveTransformer(t, n_knots=2, n_components=1).set_output(transform="pandas")
    >>> model.fit_transform(5 + np.outer([-3, -1, 1, 3], t))["PC1"].round(4).tolist()
    [-13.8564, -4.6188, 4.6188, 13.8564]
    """

    def __init__(
        self,
        t: Any = None,
        *,
        n_knots: int | str = "elbow",
        max_knots: int = 40,
        degree: int = 3,
        boundary: str = "free",
        n_components: int | None = None,
        optimize: bool = False,
        rng: Any = 0,
    ) -> None:
        self.t = t
        self.n_knots = n_knots
        self.max_knots = max_knots
        self.degree = degree
        self.boundary = boundary
        self.n_components = n_components
        self.optimize = optimize
        self.rng = rng

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the basis, and the components if scores are wanted. `y` is ignored."""
        values = self._values(X, ensure_min_samples=2, ensure_min_features=2)
        self.t_, self._headers = self._grid(X, values.shape[1]), _headers(X)
        curves = Curves(self.t_, values)
        path, count = self._search(curves)
        projection = self._project(curves, path, count)
        if self.optimize:
            projection = optimize_knots(projection)
        self.basis_, self.knots_ = projection.basis, projection.knots
        # Estimators get pickled and passed on, so the training samples stay behind.
        projection, self.path_ = replace(projection, curves=None), replace(path, data=None)
        is_scores = self.n_components is not None
        self.fpca_ = fpca(projection, n_components=self.n_components) if is_scores else None
        return self

    def transform(self, X: Any) -> Floats:
        """A row of coefficients or scores per curve."""
        check_is_fitted(self)
        curves = Curves(self.t_, self._values(X, reset=False))
        # scikit-learn compares headers only when they are text, and wavelengths are often numbers.
        headers = _headers(X)
        if not (headers is None or self._headers is None or headers.equals(self._headers)):
            raise ValueError("The headers of X are not those seen in fit, in the same order")
        if self.fpca_ is not None:
            return self.fpca_.transform(curves)
        return project(curves, self.basis_).coef.copy()

    def inverse_transform(self, X: Any) -> Floats:
        """The curves that rows of coefficients or scores stand for, at `t_`."""
        rows, width = read_numbers(X, "X"), len(self.get_feature_names_out())
        if rows.ndim != 2 or rows.shape[1] != width:
            raise ValueError(f"X must have shape (curves, {width}), not {rows.shape}")
        coef = rows if self.fpca_ is None else self.fpca_.coef_of(rows)
        return evaluate(self.basis_, coef, self.basis_.axis.to_numbers(self.t_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """c1, c2 … for coefficients, or PC1, PC2 … for scores."""
        # This checks that the transformer is fitted, and on these names.
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        names = coefficient_names(self.basis_) if self.fpca_ is None else self.fpca_.names
        return np.array(names, dtype=object)

    def _values(self, X: Any, **checks: Any) -> Floats:
        X = as_numbers(X, "X")
        return validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", **checks)

    def _grid(self, X: Any, count: int) -> Any:
        if isinstance(self.t, str):
            one_of(self.t, "t, as text,", ["even"])
        elif self.t is not None:
            return Curves(self.t, np.zeros((1, count))).t
        elif (headers := _headers(X)) is not None:
            return _grid_of_headers(headers)
        return np.linspace(0, 1, count)

    def _search(self, curves: Curves) -> tuple[KnotPath, int]:
        """Data-driven knots, and how many of them to use."""
        if isinstance(self.n_knots, str):
            rule = one_of(self.n_knots, "n_knots", ("elbow", "noise", "relative", "cv"))
            path = select_knots(curves, max_knots=self.max_knots, rng=self.rng)
            return path, path.choose(rule)
        count = whole_number(self.n_knots, "n_knots")
        path = select_knots(curves, max_knots=count, validation=None)
        return path, len(path) - 1

    def _project(self, curves: Curves, path: KnotPath, count: int) -> Projection:
        """Project on the most knots, up to `count`, that every curve can support."""
        degree = min(whole_number(self.degree, "degree"), max(curves.n_samples.min() - 1, 0))
        ends = ENDS[one_of(self.boundary, "boundary", BOUNDARIES)]
        fewest = min(ends.min_knots(degree), len(path) - 1)

        def on(count: int) -> Projection:
            basis = Splinet(
                path[count],
                degree=degree,
                domain=curves.domain,
                boundary=self.boundary,
                axis=curves.axis,
            )
            return project(curves, basis)

        for fewer in range(count, fewest, -1):
            try:
                return on(fewer)
            except UndeterminedError:
                continue
        return on(fewest)


def _headers(X: Any) -> pd.Index | None:
    """A table's headers, unless they only count its columns."""
    headers = pd.Index(getattr(X, "columns", ()))
    return None if headers.equals(pd.RangeIndex(len(headers))) else headers


def _grid_of_headers(headers: pd.Index) -> Any:
    advice = 'Pass only the columns of samples, with t= or t="even" if their headers are not t'
    try:
        curves = Curves.from_wide(pd.DataFrame(np.zeros((1, len(headers))), columns=headers))
    except ValueError as error:
        raise ValueError(f"The headers of X do not say where the samples lie. {advice}") from error
    if len(labels := curves.labels.columns):
        raise ValueError(f"X has the column {shown(labels[0])} beside its samples. {advice}")
    return curves.t

"""Curves as a few features each."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.coverage import UndeterminedError
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.choice import (
    chosen_basis,
    knots_for,
    plain_basis,
    plain_margins,
)
from splinewidgets.engine.functional.fpca.analysis import fpca, read_components
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.functional.projection import (
    Projection,
    coefficient_names,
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

    X is an array or a table with NaN for a missing sample, or `Curves`. `fit` learns the knots, the
    components and what incomplete curves borrow from the curves that it is given alone. `Images`,
    or an array of (images, rows, columns) with `t` a pair, get a tensor splinet.

    Parameters
    ----------
    t : array-like or "even", optional
        Where the columns were sampled. By default a table's headers say so, and an array's columns
        are evenly spaced on [0, 1].
    n_knots : int or {"elbow", "noise", "relative", "cv"}, optional
        By default the knots are those of `default_basis`. Otherwise they are so many of
        `select_knots`, or as many as this rule keeps, as far as the grid can decide them.
    max_knots : int
        The most knots that a rule may choose.
    degree : int
        It is lowered if the grid has too few points.
    boundary : str
        The ends, as for `BSplineBasis`.
    domain : pair, optional
        By default the ends of the grid, and a step more with periodic ends.
    penalty : float or "reml", optional
        As for `project`.
    n_components : int or float, optional
        The number of FPCA scores, or the share of the variance that they must reach. By default
        the features are the coefficients.
    optimize : bool
        Whether `optimize_knots` then moves the knots.
    rng : int or Generator
        Seeds the splits that the rules use.

    Attributes
    ----------
    basis_ : Splinet or TensorBasis
    knots_ : ndarray
    path_ : KnotPath or None
        The knot search, if `n_knots` asked for one.
    projection_ : Projection
        That of the training curves, without their samples.
    fpca_ : FPCA or None

    Examples
    --------
    >>> t = np.linspace(0, 4, 41)
    >>> scores = CurveTransformer(t, n_components=1).set_output(transform="pandas")
    >>> scores.fit_transform(5 + np.outer([-3, -1, 1, 3], t))["PC1"].round(4).tolist()
    [-13.8564, -4.6188, 4.6188, 13.8564]
    """

    def __init__(
        self,
        t: Any = None,
        *,
        n_knots: int | str | None = None,
        max_knots: int = 40,
        degree: int = 3,
        boundary: str = "free",
        domain: Any = None,
        penalty: float | str | None = None,
        n_components: float | None = None,
        optimize: bool = False,
        rng: Any = 0,
    ) -> None:
        self.t = t
        self.n_knots = n_knots
        self.max_knots = max_knots
        self.degree = degree
        self.boundary = boundary
        self.domain = domain
        self.penalty = penalty
        self.n_components = n_components
        self.optimize = optimize
        self.rng = rng

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the basis, and the components if scores are wanted.

        Parameters
        ----------
        X : array, table or Curves
        y : ignored

        Returns
        -------
        CurveTransformer

        Examples
        --------
        >>> X = np.outer([1, 2, 4], np.linspace(0, 1, 9))
        >>> CurveTransformer().fit(X).basis_.n_basis
        4
        """
        curves: Any
        if isinstance(X, Curves | Images) and self.t is not None:
            raise ValueError(f"{type(X).__name__} say where their samples lie; leave out t")
        if isinstance(X := _as_images(X, self.t), Curves | Images):
            # This forgets the headers of an earlier fit, and counts the points.
            validate_data(self, np.zeros((1, math.prod(X.shape[1:]))))
            curves, self._headers = X, None
        else:
            values = self._values(X, ensure_min_samples=2, ensure_min_features=2)
            curves, self._headers = Curves(self._grid(X, values.shape[1]), values), _headers(X)
        wanted = read_components(self.n_components)
        projection, path = self._project(curves, wanted if isinstance(wanted, int) else 1)
        if self.optimize:
            projection = optimize_knots(projection)
        self.t_, self.basis_, self.knots_ = curves.t, projection.basis, projection.knots
        # Estimators get pickled and passed on, so the training samples stay behind.
        self.projection_ = projection.without_curves()
        self.path_ = None if path is None else replace(path, data=None)
        self.fpca_ = None if wanted is None else fpca(self.projection_, n_components=wanted)
        return self

    def transform(self, X: Any) -> Floats:
        """The features of some curves.

        Parameters
        ----------
        X : array, table or Curves
            `Curves` may lie on any grid inside the domain.

        Returns
        -------
        ndarray
            A row of coefficients or scores per curve.

        Examples
        --------
        >>> X = np.outer([1, 2, 4], np.linspace(0, 1, 9))
        >>> CurveTransformer(n_components=1).fit(X).transform(X).shape
        (3, 1)
        """
        check_is_fitted(self)
        curves: Any = X
        if isinstance(self.basis_, TensorBasis):
            curves = _as_images(X, self.t_)
        elif not isinstance(X, Curves | Images):
            curves = Curves(self.t_, self._values(X, reset=False))
        # scikit-learn compares headers only when they are text, and wavelengths are often numbers.
        headers = _headers(X)
        if not (headers is None or self._headers is None or headers.equals(self._headers)):
            raise ValueError("The headers of X are not those seen in fit, in the same order")
        if self.fpca_ is not None:
            return self.fpca_.transform(curves)
        return self.projection_.transform(curves).coef.copy()

    def inverse_transform(self, X: Any) -> Floats:
        """The curves that rows of features stand for.

        Parameters
        ----------
        X : array
            A row of coefficients or scores per curve.

        Returns
        -------
        ndarray
            Their values at `t_`.

        Examples
        --------
        >>> X = np.outer([1, 2, 4], np.linspace(0, 1, 9))
        >>> fitted = CurveTransformer().fit(X)
        >>> np.allclose(fitted.inverse_transform(fitted.transform(X)), X)
        True
        """
        rows, width = read_numbers(X, "X"), len(self.get_feature_names_out())
        if rows.ndim != 2 or rows.shape[1] != width:
            raise ValueError(f"X must have shape (curves, {width}), not {rows.shape}")
        coef = rows if self.fpca_ is None else self.fpca_.coef_of(rows)
        return self.projection_.on_grid(coef)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the features.

        Parameters
        ----------
        input_features : array-like, optional
            Only checked against the names seen in `fit`.

        Returns
        -------
        ndarray
            c1, c2 … for coefficients, or PC1, PC2 … for scores.

        Examples
        --------
        >>> X = np.outer([1, 2, 4], np.linspace(0, 1, 9))
        >>> CurveTransformer(n_components=1).fit(X).get_feature_names_out().tolist()
        ['PC1']
        """
        # This checks that the transformer is fitted, and on these names.
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        names = coefficient_names(self.basis_) if self.fpca_ is None else self.fpca_.names
        return np.array(names, dtype=object)

    def _values(self, X: Any, **checks: Any) -> Floats:
        X = as_numbers(X, "X")
        return validate_data(
            self, X, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan", **checks
        )

    def _grid(self, X: Any, count: int) -> Any:
        if isinstance(self.t, str):
            one_of(self.t, "t, as text,", ["even"])
        elif self.t is not None:
            return Curves(self.t, np.zeros((1, count))).t
        elif (headers := _headers(X)) is not None:
            return _grid_of_headers(headers)
        return np.linspace(0, 1, count)

    def _project(self, curves: Any, min_functions: int) -> tuple[Projection, KnotPath | None]:
        form: dict[str, Any] = {"degree": self.degree, "boundary": self.boundary}
        if self.n_knots is None:
            given = self.degree, self.boundary, self.domain
            basis = chosen_basis(curves, bool(self.penalty), given, min_functions)
            return project(curves, basis, self.penalty), None
        plain: Any = (plain_margins if isinstance(curves, Images) else plain_basis)(
            curves, **form, domain=self.domain
        )
        fewest = sum(margin.min_knots for margin in plain.margins)
        if isinstance(self.n_knots, str):
            rule = one_of(self.n_knots, "n_knots", ("elbow", "noise", "relative", "cv"))
            path = select_knots(curves, max_knots=self.max_knots, rng=self.rng)
            least = math.ceil(min_functions ** (1 / len(plain.margins)))
            count = max(path.choose(rule), sum(knots_for(each, least) for each in plain.margins))
        else:
            count = whole_number(self.n_knots, "n_knots")
            path = select_knots(curves, max_knots=count, validation=None)

        def on(count: int) -> Projection:
            margins = plain.with_knots(path.knot_values(count)).margins
            first, *others = map(Splinet.from_bsplines, margins)
            return project(curves, TensorBasis(first, *others) if others else first, self.penalty)

        for fewer in range(min(count, len(path) - 1), fewest, -1):
            with suppress(UndeterminedError):
                return on(fewer), path
        return on(fewest), path


def _as_images(X: Any, t: Any) -> Any:
    """An array of three dimensions as `Images`, and anything else as it is."""
    return Images(t, X) if getattr(X, "ndim", 2) == 3 else X


def _headers(X: Any) -> pd.Index | None:
    """A table's headers, unless they only count its columns."""
    headers = pd.Index(getattr(X, "columns", ()))
    numbered = [f"x{place}" for place in range(len(headers))]  # As scikit-learn names an array's.
    return None if list(headers) in (list(range(len(headers))), numbered) else headers


def _grid_of_headers(headers: pd.Index) -> Any:
    advice = 'Pass only the columns of samples, with t= or t="even" if their headers are not t'
    try:
        curves = Curves.from_wide(pd.DataFrame(np.zeros((1, len(headers))), columns=headers))
    except ValueError as error:
        raise ValueError(f"The headers of X do not say where the samples lie. {advice}") from error
    if len(labels := curves.labels.columns):
        raise ValueError(f"X has the column {shown(labels[0])} beside its samples. {advice}")
    return curves.t

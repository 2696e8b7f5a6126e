"""A regression spline that selects its own knots."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.extrapolation import EXTRAPOLATIONS
from splinewidgets.engine.bases.tensor import tensor_design
from splinewidgets.engine.inputs.arguments import one_of, shown, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DEGREE, within_limit
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import name_of
from splinewidgets.engine.knots.opening import carried, opening_start
from splinewidgets.engine.knots.optimize.optimize import optimize_knots
from splinewidgets.engine.knots.reduction.path import CHOICES, ReductionPath
from splinewidgets.engine.knots.reduction.reduce import reduce_knots
from splinewidgets.engine.regression.fitting import fit
from splinewidgets.engine.regression.gaps import GapWarning
from splinewidgets.sklearn.reading import as_coordinates, as_numbers

# A path holds every model on it, so a net starts from no more coefficients than this.
_MOST_COEFFICIENTS = 400
_START = 30


class SplineRegressor(RegressorMixin, BaseEstimator):
    """A spline in some columns of X, plus a linear term in each other column.

    `fit` chooses the knots from the rows that it is given alone. By default the model is the one
    that `sw.explore` opens on, with a penalty where the rows cannot carry it otherwise.

    Parameters
    ----------
    features : int, str or list, default 0
        The spline's column, or a list of them for a surface; by position or by name.
    n_knots : int or {"smooth", "bic", "aic", "elbow", "cv"}
        How many knots to keep, or the rule that decides, as in `ReductionPath.choose`.
    max_knots : int, optional
        Start from so many quantile knots on each margin, or fewer for small data. By default
        "smooth" starts from as many as the rows need, and any other choice from 30.
    degree : int, default 3
        It is lowered for a column with too few distinct values.
    criterion : {"influence", "rss"}, optional
        As in `reduce_knots`. By default "rss" for a start from quantiles, and else "influence".
    optimize : bool, default False
        Whether `optimize_knots` then moves the kept knots.
    extrapolate : {"constant", "linear", "nan", "raise"}
        What to predict outside the training range.
    rng : int or Generator, default 0
        Seeds the folds of "cv".

    Attributes
    ----------
    fit_ : Fit
        The chosen model. Like `path_`, it holds none of the rows.
    path_ : ReductionPath
    knots_ : ndarray
    covariates_ : list of int
        The positions of the linear columns.

    Examples
    --------
    >>> x = np.linspace(0, 10, 200)[:, None]
    >>> model = SplineRegressor(n_knots=1, degree=1, optimize=True).fit(x, np.abs(x[:, 0] - 7))
    >>> model.knots_.round(4), model.predict([[5.0]]).round(4)
    (array([7.]), array([2.]))
    """

    def __init__(
        self,
        features: Any = 0,
        *,
        n_knots: int | str = "smooth",
        max_knots: int | None = None,
        degree: int = 3,
        criterion: str | None = None,
        optimize: bool = False,
        extrapolate: str = "constant",
        rng: Any = 0,
    ) -> None:
        self.features = features
        self.n_knots = n_knots
        self.max_knots = max_knots
        self.degree = degree
        self.criterion = criterion
        self.optimize = optimize
        self.extrapolate = extrapolate
        self.rng = rng

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select the knots and fit.

        Parameters
        ----------
        X : table or array
            A row per observation: numbers, dates or durations, with none missing.
        y : array
            The response.
        sample_weight : array, optional
            What multiplies each squared residual. These are precisions, not repeats: a weight of 3
            gives other knots and limits than three copies of the row would.

        Returns
        -------
        SplineRegressor
            Itself.
        """
        X, y, weights = self._read(X, y, sample_weight)
        one_of(self.extrapolate, "extrapolate", EXTRAPOLATIONS)
        self.features_ = self._positions()
        x = self._columns(X, self.features_)
        with warnings.catch_warnings():
            # The dense start may leave gaps. Only those of the chosen fit concern the user.
            warnings.simplefilter("ignore", GapWarning)
            basis = fit(x, y, **self._start(X)).basis
            self.covariates_ = _independent(basis, X, self.features_)
            covariates = self._columns(X, self.covariates_) if self.covariates_ else None
            others: dict[str, Any] = {"covariates": covariates, "weights": weights}
            if opens := self.n_knots == "smooth" and self.max_knots is None:
                start = opening_start(x, y, degree=basis.degree, **others)
            else:
                start = carried(fit(x, y, basis, **others), basis.margins)
        path = reduce_knots(start, criterion=self.criterion or ("influence" if opens else "rss"))
        chosen = path[self._count(path)]
        # Estimators get pickled and passed on, so the training rows stay behind.
        self.fit_ = (optimize_knots(chosen) if self.optimize else chosen).without_rows()
        self.path_ = replace(path, fits=tuple(each.without_rows() for each in path))
        self.knots_ = self.fit_.knots
        if not self.fit_.determined.all():
            warnings.warn(self.fit_.notes[0], GapWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Floats:
        """The mean at each row.

        Parameters
        ----------
        X : table or array
            With the columns that `fit` was given.

        Returns
        -------
        ndarray
        """
        check_is_fitted(self)
        X = validate_data(self, as_coordinates(X, self._axes)[0], dtype=float, reset=False)
        # Scorers cannot take the NaN that Fit.predict gives in a gap, so the spline bridges it.
        spline = self.fit_.spline(self._columns(X, self.features_), extrapolate=self.extrapolate)
        return spline + X[:, self.covariates_] @ self.fit_.covariate_coef

    def _read(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, pd.Series, Floats]:
        """The rows of positive weight as numbers. `_columns` gives them their units back."""
        response, (X, axes) = name_of(y, "y"), as_coordinates(X)
        y = as_numbers(y, "y")
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        self._axes = axes or [Axis()] * X.shape[1]
        # A feature may share the response's name. One that is the response is refused later.
        while response in self._names and (X[:, self._names.index(response)] != y).any():
            response += " (response)"
        weights = _read_weights(sample_weight, len(y))
        kept = weights > 0
        return X[kept], pd.Series(y[kept], name=response), weights[kept]

    @property
    def _names(self) -> list[str]:
        numbered = [f"x{place}" for place in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _columns(self, X: Floats, positions: list[int]) -> pd.DataFrame:
        return pd.DataFrame(
            {self._names[place]: self._axes[place].to_user(X[:, place]) for place in positions}
        )

    def _positions(self) -> list[int]:
        positions = [
            self._names.index(one_of(feature, "features", self._names))
            if isinstance(feature, str)
            else whole_number(feature, "features", most=self.n_features_in_ - 1)
            for feature in (self.features if np.ndim(self.features) else [self.features])
        ]
        if not positions or len(set(positions)) < len(positions):
            raise ValueError(f"features must name distinct columns, not {shown(self.features)}")
        return positions

    def _start(self, X: Floats) -> dict[str, Any]:
        """Degrees and knot counts that leave about half of the rows spare."""
        degree = whole_number(self.degree, "degree", most=MAX_DEGREE)
        wanted = _START if self.max_knots is None else whole_number(self.max_knots, "max_knots")
        if not isinstance(self.n_knots, str):
            wanted = max(wanted, whole_number(self.n_knots, "n_knots"))
        margins, linear = len(self.features_), X.shape[1] - len(self.features_)
        if margins > 1:
            advice = f"use fewer than {margins} spline features"
            within_limit(2**margins, _MOST_COEFFICIENTS, "coefficients at degree 1", advice)
            degree = min(degree, int(_MOST_COEFFICIENTS ** (1 / margins)) - 1)
        spare = max(len(np.unique(X, axis=0)) - linear, 0) / 2
        most = int(spare if margins == 1 else min(spare, _MOST_COEFFICIENTS) ** (1 / margins))
        distinct = [len(np.unique(X[:, place])) for place in self.features_]
        if min(distinct) < 2:
            name = self._names[self.features_[np.argmin(distinct)]]
            raise ValueError(f"{shown(name)} has 1 sample value; a spline needs at least two")
        degrees = [min(degree, count - 1) for count in distinct]
        room = [
            min(count - 1, most) - each - 1 for count, each in zip(distinct, degrees, strict=True)
        ]
        return {"degree": degrees, "n_knots": np.clip(room, 0, wanted).tolist()}

    def _count(self, path: ReductionPath) -> int:
        if not isinstance(self.n_knots, str):
            return min(self.n_knots, path.counts[-1])
        rule = one_of(self.n_knots, "n_knots", CHOICES)
        return path.choose(rule, **({"rng": self.rng} if rule == "cv" else {}))


def _read_weights(sample_weight: Any, n_rows: int) -> Floats:
    weights = read_numbers(1 if sample_weight is None else sample_weight, "sample_weight")
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows:,} rows")
    if not (weights >= 0).all() or not weights.any():
        raise ValueError("sample_weight must hold no negative or missing weight, nor be all zero")
    return np.broadcast_to(weights, n_rows)


def _independent(basis: Any, X: Floats, features: list[int]) -> list[int]:
    """The other columns, less those that follow from the spline and the columns before them.

    Full one-hot codes, and columns that are constant within a fold, are usual in pipelines.
    """
    others = [place for place in range(X.shape[1]) if place not in features]
    design, columns = tensor_design(basis.margins, X[:, features]), X[:, others] - X[0, others]
    sizes = np.linalg.norm(columns, axis=0)
    inverse = np.linalg.pinv((design.T @ design).toarray(), hermitian=True)
    for _ in range(2):  # The second pass removes the rounding of the first.
        columns -= design @ (inverse @ (design.T @ columns))
    rest, kept = np.array(np.linalg.qr(columns, mode="r")), []
    for column, place in enumerate(others):
        if (length := np.linalg.norm(rest[:, column])) > 1e-5 * sizes[column]:
            unit = rest[:, column] / length
            rest -= np.outer(unit, unit @ rest)
            kept.append(place)
    return kept

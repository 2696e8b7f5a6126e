"""The outcome of regressing on curves."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from splinewidgets.engine.answers.calibration.filling import Filled, Filler, with_filling
from splinewidgets.engine.answers.calibration.ridge import Ridge
from splinewidgets.engine.answers.calibration.study import Study, covariate_columns
from splinewidgets.engine.answers.calibration.validation import prediction_error, rival_errors, rmse
from splinewidgets.engine.arrays import Floats, Ints, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import knot_counts_text
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.curves import Curves, new_curves
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.functional.preparation import Step, steps_text
from splinewidgets.engine.inputs.arguments import real_number, shown
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.inputs.tables import column, is_table, with_text_headers
from splinewidgets.engine.summary import Summarised, counted
from splinewidgets.engine.threads import one_blas_thread


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Summarised):
    """An outcome as a function of a curve, and how well that predicts. Made by `regress`.

    Attributes
    ----------
    response : str
        The outcome's name.
    classes : tuple
        What 0 and 1 stand for, if the outcome is a yes or no.
    measured, held_out : numpy.ndarray
        Each curve's outcome, and its prediction by the model of the other folds.
    weights : numpy.ndarray
        What each curve counts in the fit and in `cv_error`: replicates share one observation.
    learned : bool
        Whether the knots were learned, in each fold afresh.
    notes : tuple of str
        What was left out.
    steps : tuple
        How the curves were prepared. New curves are prepared in the same way.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> meat = sw.Curves.from_wide(sw.datasets.tecator())
    >>> model = sw.regress(meat, "fat", knots=np.linspace(860, 1040, 19))
    >>> model.cv_error < 3, model.n_subjects
    (True, 193)
    """

    _ridge: Ridge
    _filler: Filler
    roster: CurveIndex
    response: str
    classes: tuple[Any, ...]
    covariates: tuple[Covariate, ...]
    subject_label: str | None
    n_subjects: int
    n_folds: int
    learned: bool
    measured: Floats
    held_out: Floats
    weights: Floats
    #: The grid as numbers, in the user's order; an even one if the curves share none. Images
    #: have their `Cells` here.
    t_values: Floats
    #: What the search for knots adds to the variance of β, at even steps across the domain.
    _search_variance: Floats
    _df_resid: float
    #: By how much the held-out errors exceeded the variance that their models claimed.
    _inflation: float
    #: The variance from filling in curves that the residual variance holds already.
    _usual_filling: float
    notes: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    asked_knots: int | None = None
    #: The data, which a calibration loaded from a file does not have.
    _study: Study | None = None

    def __post_init__(self) -> None:
        for array in (self.measured, self.held_out, self.weights):
            frozen(array)

    def facts(self) -> Mapping[str, str]:
        curves = f"{len(self.measured):,}"
        if self.n_subjects < len(self.measured):
            by = f" by {self.subject_label}" if self.subject_label else ""
            curves += f", kept together in {self.n_subjects:,} groups{by}"
        how = ", given" * (self._cells is None)
        facts = {
            "outcome": self.outcome_name,
            "curves" if self._cells is None else "images": curves,
            "knots": knot_counts_text(self.basis.margins) + (", learned" if self.learned else how),
            **self._error_facts(),
        }
        if self.steps:
            facts["prepared"] = steps_text(self.steps, self.basis.axis)
        if self.covariates:
            facts["covariates"] = ", ".join(covariate.name for covariate in self.covariates)
        return facts | ({"notes": " ".join(self.notes)} if self.notes else {})

    def _error_facts(self) -> dict[str, str]:
        facts = {"held-out RMSE": f"{self.cv_error:.3g} in {counted(self.n_folds, 'fold')}"}
        if self.classes:
            facts["misclassified"] = f"{self.summary()['misclassified']:.1%}"
        return facts

    @property
    def outcome_name(self) -> str:
        """What is predicted, in words."""
        return (
            f"chance that {self.response} is {self.classes[1]}" if self.classes else self.response
        )

    @property
    def basis(self) -> BSplineBasis:
        """The basis of the coefficient function."""
        return self._ridge.basis

    @property
    def knots(self) -> Any:
        """Its interior knots."""
        return self.basis.knots

    @property
    def spline(self) -> Spline:
        """The coefficient function β, to evaluate anywhere."""
        return self.splines[0]

    @property
    def splines(self) -> tuple[Spline, ...]:
        """The β of each class, if there are more than two; or else `spline` alone."""
        shape = self.basis.shape
        return tuple(Spline(self.basis, p.spline_coef.reshape(shape)) for p in self._ridge.parts())

    @property
    def edf(self) -> float:
        """The effective number of coefficients, the intercept and covariates included."""
        return self._ridge.edf

    @property
    def cv_error(self) -> float:
        """The RMSE of `held_out`, by `weights`; for a yes or no, the root of the Brier score."""
        return prediction_error(self.measured, self.held_out, self.weights)

    @property
    def curves(self) -> Curves | None:
        """The curves that `regress` was given. A loaded calibration has none."""
        return None if self._study is None else self._study.given["curves"]

    def predict(self, curves: Curves, covariates: Any = None) -> np.ndarray:
        """The outcome of other curves, or its chance for a yes or no.

        Parameters
        ----------
        curves : Curves
            Complete or not, on any grid inside the domain.
        covariates : table, optional
            A row per curve, or one for all. By default they are read from the curves' labels.

        Returns
        -------
        numpy.ndarray
            A value per curve, which is NaN if one of its covariates is missing.
        """
        return self.interval(curves, covariates)["estimate"].to_numpy(copy=True)

    def predict_proba(self, curves: Curves, covariates: Any = None) -> Floats:
        """The chance of each of `classes`.

        Parameters
        ----------
        curves, covariates
            As in `predict`.

        Returns
        -------
        numpy.ndarray
            (curves, classes). Each row adds up to 1.
        """
        self._require_classes()
        chances = self.predict(curves, covariates)
        return np.column_stack([1 - chances, chances])

    def confusion(self) -> pd.DataFrame:
        """How many held-out curves of each class were taken for each.

        Returns
        -------
        pandas.DataFrame
            A row per true class, and a column per likeliest class.
        """
        self._require_classes()
        counts = np.zeros((len(self.classes),) * 2, dtype=int)
        np.add.at(counts, (self.measured.astype(int), self._predicted_codes), 1)
        true = pd.Index(self.classes, name=self.response, tupleize_cols=False)
        return pd.DataFrame(counts, true, true.rename("predicted"))

    def interval(
        self, curves: Curves, covariates: Any = None, *, level: float = 0.95
    ) -> pd.DataFrame:
        """`predict`, with limits for each curve's own outcome, or for its chance.

        They widen for a curve that is unlike those of the calibration, or has gaps where β matters.

        Parameters
        ----------
        curves, covariates
            As in `predict`.
        level : float
            The share of outcomes that the limits should hold.

        Returns
        -------
        pandas.DataFrame
            A row per curve, indexed by id: `estimate`, `lower` and `upper`.
        """
        ridge, filler = self._ridge, self._filler
        filled, link, variance = self._link(curves, covariates)
        filling_variance = (
            filler.filling_variance(filled, ridge.weights(filler.grid)) - self._usual_filling
        )
        filling_variance = np.maximum(filling_variance, 0) if self.classes else filling_variance
        variance = self._inflation * with_filling(variance + ridge.scale**2, filling_variance)
        table = self._limits(link, variance, level, curves.ids)
        return table.apply(special.expit) if self.classes else table

    def coefficient_function(self, t: Any = None, *, level: float = 0.95) -> pd.DataFrame:
        """β, with a pointwise band that allows for the search if the knots were learned.

        Parameters
        ----------
        t : array-like, optional
            Points in the domain; by default the curves' grid.
        level : float
            The share of the domain over which the band should hold the true function.

        Returns
        -------
        pandas.DataFrame
            A row per point: `estimate`, `lower` and `upper`.
        """
        if (cells := self._cells) is not None:
            return self._on_images(cells, t, level)
        axis = self.basis.axis
        numbers = self.t_values if t is None else np.ravel(axis.to_numbers(t))
        if np.isnan(numbers).any():
            raise ValueError("t has a missing value")
        self.basis.check_inside(numbers, "β is known only where the curves are")
        index = pd.Index(axis.to_user(numbers), name=axis.name)
        return self._limits(*self._function(numbers), level, index)

    def coefficients(self, level: float = 0.95) -> pd.DataFrame:
        """The intercept and the covariates' coefficients.

        Parameters
        ----------
        level : float
            That of the confidence intervals.

        Returns
        -------
        pandas.DataFrame
            A row per term: `estimate`, `lower` and `upper`.
        """
        ridge = self._ridge
        names = ["Intercept", *(term for each in self.covariates for term in each.terms)]
        rows = np.eye(len(names), len(ridge.coef))
        rows[0] -= ridge.centre
        variances = np.sum((rows @ ridge.root) ** 2, axis=1)
        return self._limits(rows @ ridge.coef, variances, level, pd.Index(names, name="term"))

    def rivals(self) -> pd.Series:
        """The held-out RMSE of other methods, on the same folds.

        Returns
        -------
        pandas.Series
            For equally spaced knots and PLS, each tuned within every fold, and without the curves.
        """
        return pd.Series(self._rivals, name="held-out RMSE")

    def summary(self) -> pd.Series:
        """The size of the model, and how it does on held-out curves.

        Returns
        -------
        pandas.Series
            `cv_error`, `cv_r_squared` and `cv_bias`; for a yes or no, the share `misclassified`.
        """
        misses = self.held_out - self.measured
        mean = partial(np.average, weights=self.weights)
        spread = rmse(self.measured - mean(self.measured), self.weights)
        figures = {
            **self._sizes(),
            "cv_error": self.cv_error,
            "cv_r_squared": 1 - (self.cv_error / spread) ** 2,
            "cv_bias": float(mean(misses)),
        }
        if self.classes:
            figures["misclassified"] = float(mean(np.abs(misses) >= 0.5))
        return pd.Series(figures, name=self.response, dtype=object)

    def to_frame(self) -> pd.DataFrame:
        """The cross-validation, curve by curve.

        Returns
        -------
        pandas.DataFrame
            Indexed by id: the labels, then `measured`, `held_out` and their difference, `residual`.
        """
        values = np.column_stack([self.measured, self.held_out, self.measured - self.held_out])
        return self.roster.frame(values, ["measured", "held_out", "residual"])

    @property
    def _predicted_codes(self) -> Ints:
        return (self.held_out >= 0.5).astype(np.intp)

    def _sizes(self) -> dict[str, float]:
        knots = sum(len(margin.knot_values) for margin in self.basis.margins)
        return {
            "curves": len(self.measured),
            "subjects": self.n_subjects,
            "knots": knots,
            "edf": self.edf,
        }

    def _require_classes(self) -> None:
        if not self.classes:
            raise ValueError(
                f"{shown(self.response)} was read as a number. If it numbers classes, pass "
                'family="multinomial" to regress'
            )

    def _link(self, curves: Curves, covariates: Any) -> tuple[Filled, Floats, Floats]:
        """New curves made whole, their linear predictor, and its variance."""
        if self._cells is None:
            curves = new_curves(curves, self.steps, self.basis.bounds)
            self.basis.axis.to_numbers(curves.axis.to_user(curves.grid[:1]), "The curves' t")
        filled, terms = self._filler.fill(curves), self._terms(curves, covariates)
        return filled, *self._ridge.link(self._filler.grid, filled.values, terms)

    @property
    def _cells(self) -> Cells | None:
        grid: Any = self.t_values
        return grid if isinstance(grid, Cells) else None

    def _on_images(self, cells: Cells, t: Any, level: float) -> pd.DataFrame:
        points = cells.points if t is None else read_points(t, cells.axes)[0]
        if np.isnan(points).any():
            raise ValueError("t has a missing value")
        columns = []
        for margin, numbers in zip(self.basis.margins, points.T, strict=True):
            margin.check_inside(numbers, "β is known only where the images are")
            columns.append(pd.Index(margin.axis.to_user(numbers), name=margin.axis.name))
        return self._limits(
            *self._ridge.function(points), level, pd.MultiIndex.from_arrays(columns)
        )

    def _function(self, numbers: Floats) -> tuple[Floats, Floats]:
        values, variances = self._ridge.function(numbers)
        probes = np.linspace(*self.basis.bounds, len(self._search_variance))
        return values, variances + np.interp(numbers, probes, self._search_variance)

    @property
    def study(self) -> Study:
        """The prepared curves, with their outcomes and folds."""
        if self._study is None:
            raise ValueError("A loaded calibration has no curves; regress them again on its knots")
        return self._study

    @cached_property
    def _rivals(self) -> dict[str, float]:
        with one_blas_thread():
            return rival_errors(self.study, self.basis)

    def _terms(self, curves: Curves, covariates: Any) -> Floats:
        names = [covariate.name for covariate in self.covariates]
        if covariates is not None and not names:
            raise ValueError("The calibration has no covariates")
        if covariates is None or is_table(covariates):
            table = with_text_headers(curves.labels if covariates is None else covariates)
            if absent := [name for name in names if name not in table]:
                raise ValueError(
                    f"The calibration needs the covariate {shown(absent[0])}; give the curves "
                    "that label, or pass covariates={name: values}"
                )
            table = (
                table.iloc[[0] * len(curves)].reset_index(drop=True) if len(table) == 1 else table
            )
            covariates = pd.DataFrame({name: column(table, name) for name in names})
        columns = covariate_columns(curves, covariates)
        if len(columns) != len(names):
            raise ValueError(f"covariates has {len(columns)} columns, not {len(names)}")
        coded = (
            each.encode(cells) for each, (_, cells) in zip(self.covariates, columns, strict=True)
        )
        return np.hstack([np.empty((len(curves), 0)), *coded])

    def _limits(self, value: Floats, variance: Floats, level: float, index: Any) -> pd.DataFrame:
        share = (1 + real_number(level, "level", above=0, below=1)) / 2
        critical = special.ndtri(share) if self.classes else special.stdtrit(self._df_resid, share)
        reach = critical * np.sqrt(variance)
        limits = {"estimate": value, "lower": value - reach, "upper": value + reach}
        return pd.DataFrame(limits, index)

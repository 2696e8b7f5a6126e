"""The outcome of regressing classes on curves."""

from dataclasses import fields
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy.special import softmax

from splinewidgets.engine.answers.calibration.result import Calibration
from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.summary import counted


class Classification(Calibration):
    """A `Calibration` of classes, each with its own coefficient function. Made by `regress`.

    `cv_error` and `rivals` are shares of held-out curves that were misclassified.

    Attributes
    ----------
    classes : tuple
        The labels, in order.
    measured : numpy.ndarray
        Each curve's place in `classes`.
    held_out : numpy.ndarray
        (curves, classes): the chances under the model of the other folds.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> t, rng = np.linspace(0, 1, 21), np.random.default_rng(0)
    >>> shapes = np.array([t, 1 - t, 0.5 + 0 * t])
    >>> curves = sw.Curves(t, rng.normal(shapes.repeat(8, axis=0), 0.1))
    >>> model = sw.regress(curves, np.repeat(["up", "down", "flat"], 8), knots=[0.5])
    >>> model.predict(sw.Curves(t, shapes)).tolist()
    ['up', 'down', 'flat']
    """

    @property
    def outcome_name(self) -> str:
        """What is predicted, in words."""
        return f"{self.response}, of {len(self.classes)} classes"

    @property
    def spline(self) -> NoReturn:
        """Each class has its own; see `splines`."""
        raise AttributeError(
            "Each class has a function of its own; use splines, or coefficient_function"
        )

    def predict(self, curves: Curves, covariates: Any = None) -> np.ndarray:
        """The likeliest class of other curves.

        Parameters
        ----------
        curves, covariates
            As in `Calibration.predict`.

        Returns
        -------
        numpy.ndarray
            A label per curve, which is None if one of its covariates is missing.
        """
        chances = self.predict_proba(curves, covariates)
        labels = self._index.to_numpy()[chances.argmax(axis=1)]
        unknown = np.isnan(chances[:, 0])
        return np.where(unknown, np.array(None), labels) if unknown.any() else labels

    def predict_proba(self, curves: Curves, covariates: Any = None) -> Floats:
        """The chance of each of `classes`.

        Parameters
        ----------
        curves, covariates
            As in `Calibration.predict`.

        Returns
        -------
        numpy.ndarray
            (curves, classes). Each row adds up to 1.
        """
        return softmax(self._link(curves, covariates)[1], axis=1)

    def interval(self, curves: Curves, covariates: Any = None, *, level: float = 0.95) -> NoReturn:
        """A class has no limits; see `predict_proba`.

        Parameters
        ----------
        curves, covariates, level
            Unused.

        Returns
        -------
        Nothing
            It raises `ValueError`.
        """
        raise ValueError("A class has no limits; predict_proba gives the chance of each")

    def coefficient_function(self, t: Any = None, *, level: float = 0.95) -> pd.DataFrame:
        """Each class's β, which sets it against the average class, with a pointwise band.

        Parameters
        ----------
        t, level
            As in `Calibration.coefficient_function`.

        Returns
        -------
        pandas.DataFrame
            A row per class and point: `estimate`, `lower` and `upper`.
        """
        tables = [part.coefficient_function(t, level=level) for part in self._parts()]
        return pd.concat(tables, keys=self._index, names=[self.response])

    def coefficients(self, level: float = 0.95) -> pd.DataFrame:
        """Each class's intercept and covariates' coefficients.

        Parameters
        ----------
        level : float
            That of the confidence intervals.

        Returns
        -------
        pandas.DataFrame
            A row per class and term: `estimate`, `lower` and `upper`.
        """
        tables = [part.coefficients(level) for part in self._parts()]
        return pd.concat(tables, keys=self._index, names=[self.response])

    def rivals(self) -> pd.Series:
        """The share that other methods misclassify, on the same folds.

        Returns
        -------
        pandas.Series
            For equally spaced knots, PLS-DA, and without the curves.
        """
        return super().rivals().rename("misclassified")

    def summary(self) -> pd.Series:
        """The size of the model, and how it does on held-out curves.

        Returns
        -------
        pandas.Series
            The share `misclassified` is also the `cv_error`.
        """
        errors = {"cv_error": self.cv_error, "misclassified": self.cv_error}
        return pd.Series(self._sizes() | errors, name=self.response, dtype=object)

    def to_frame(self) -> pd.DataFrame:
        """The cross-validation, curve by curve.

        Returns
        -------
        pandas.DataFrame
            Indexed by id: the labels, the chance of each class, then `measured` and `held_out`.
        """
        names = [f"chance of {name}" for name in self.classes]
        blank = np.zeros((len(self.measured), 2))
        table = self.roster.frame(
            np.hstack([self.held_out, blank]), [*names, "measured", "held_out"]
        )
        labels = self._index.to_numpy()
        return table.assign(
            measured=labels[self.measured.astype(int)], held_out=labels[self._predicted_codes]
        )

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self.classes, tupleize_cols=False)

    @property
    def _predicted_codes(self) -> Ints:
        return self.held_out.argmax(axis=1)

    def _error_facts(self) -> dict[str, str]:
        return {"misclassified": f"{self.cv_error:.1%} in {counted(self.n_folds, 'fold')}"}

    def _parts(self) -> list[Calibration]:
        """For each class, a calibration that has its coefficients."""
        shared = {each.name: getattr(self, each.name) for each in fields(self)}
        del shared["_ridge"], shared["_search_variance"]
        extra = self._search_variance
        extra = np.broadcast_to(extra, (len(self.classes), extra.shape[-1]))
        return [
            Calibration(ridge, _search_variance=variance, **shared)
            for ridge, variance in zip(self._ridge.parts(), extra, strict=True)
        ]

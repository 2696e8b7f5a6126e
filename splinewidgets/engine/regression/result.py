"""A fitted regression spline."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Bools, Floats, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.inputs.arguments import read_flag, real_number
from splinewidgets.engine.regression import reporting
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families import Family
from splinewidgets.engine.regression.hypotheses import hazards
from splinewidgets.engine.regression.hypotheses.wald import HYPOTHESES, shape_tests
from splinewidgets.engine.regression.inference import combinations
from splinewidgets.engine.regression.inference.intervals import answer
from splinewidgets.engine.regression.inference.readings import Readings
from splinewidgets.engine.regression.inference.segments import segments
from splinewidgets.engine.regression.noise.correlation import Correlation
from splinewidgets.engine.regression.refitting import refitted
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED
from splinewidgets.engine.regression.solvers.plugin import Fitter
from splinewidgets.engine.summary import Summarised

_SAME: Any = "same"


class Fit(Readings, Summarised):
    """A regression spline, made by `fit`. One loaded from a file has no rows.

    If its knots were `chosen` from the data, its intervals and tests allow for that.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> fit = sw.fit("longitude", "elevation", data=sw.datasets.andes(), n_knots=8)
    >>> fit.rank, list(fit.interval([-71.3, -67]))
    (12, ['estimate', 'lower', 'upper'])
    """

    def facts(self) -> Mapping[str, str]:
        return reporting.facts(self._core)

    # The spline

    @property
    def basis(self) -> BSplineBasis | TensorBasis:
        """The spline's basis."""
        return self._core.basis

    @property
    def margins(self) -> tuple[BSplineBasis, ...]:
        """The basis of each margin."""
        return self.basis.margins

    @property
    def knots(self) -> Any:
        """The interior knots: an array, or a tuple of them for a net."""
        return self.basis.knots

    @property
    def degree(self) -> int | tuple[int, ...]:
        """The degree, or a tuple of them for a net."""
        return self.basis.degree

    @property
    def coef(self) -> Floats:
        """The coefficients of `spline`, with an axis per margin."""
        return self._core.estimate.coef[: self.basis.n_basis].reshape(self.basis.shape)

    @property
    def covariate_coef(self) -> Floats:
        """The coefficients of the linear covariates, in the order of `coefficients`."""
        return self._core.estimate.coef[self._core.term.size :][: self._core.formula.n_linear]

    @property
    def spline(self) -> Spline:
        """The link-scale spline, with covariates at 0 or their reference, smooths at their mean."""
        return self._core.spline

    @cached_property
    def determined(self) -> Bools:
        """Which of `coef` the data decide. The others hold harmless stand-ins."""
        loose = np.abs(self._core.estimate.null_space[: self.basis.n_basis]).max(
            axis=1, initial=0.0
        )
        return frozen((loose <= UNDETERMINED).reshape(self.basis.shape))

    @property
    def wiggle(self) -> float:
        """∫ f″², summed over the levels of `by`; NaN if the data leave a gap."""
        return self._core.wiggle

    @property
    def sign_changes(self) -> int | None:
        """How often a curve's slope changes sign. None for a net, or if the data leave a gap."""
        return self._core.sign_changes

    # The model and its statistics

    @property
    def description(self) -> Description:
        """The options that made the fit, with its variables' names and coding. It holds no rows."""
        return self._core.description

    @property
    def family(self) -> Family:
        """The response's distribution: `.name`, `.link`, `.inverse` and `.parameters`."""
        return self._core.family

    @property
    def quantiles(self) -> tuple[float, ...]:
        """The levels of a fit of quantiles. Coefficients and statistics are the middle one's."""
        return self._core.description.quantiles

    @property
    def response(self) -> str:
        """The name of y."""
        return self._core.description.response

    @property
    def by(self) -> str | None:
        """The name of the column whose levels each have their own spline, if any."""
        return self._core.formula.by

    @property
    def levels(self) -> tuple[Any, ...]:
        """The levels of `by`, the reference first."""
        return self._core.formula.levels

    @property
    def shape(self) -> tuple[str | None, ...]:
        """The shape of each margin; empty if the spline has none."""
        return self._core.formula.shape

    @property
    def smooths(self) -> tuple[BSplineBasis, ...]:
        """The basis of each of the model's other curves."""
        return self._core.formula.smooths

    @property
    def terms(self) -> tuple[tuple[str, ...], ...]:
        """The variables of each spline in the model, those of `spline` first."""
        return tuple(each.names for each in (self._core.term, *self._core.formula.splines))

    @property
    def ranges(self) -> tuple[tuple[float, float], ...]:
        """The least and greatest x of each margin, as plain numbers. Times are in days."""
        return self._core.description.ranges

    @property
    def x_scale(self) -> tuple[str, ...]:
        """The option of that name, for each margin of the x that was passed."""
        return self._core.x_scale

    @property
    def fitter(self) -> Fitter | None:
        """Your own fitter, if the fit has one and still has its rows."""
        return None if self._core.model is None else self._core.model.fitter

    @property
    def chosen(self) -> bool:
        """Whether the knots count as chosen from the data, so that intervals allow for that."""
        return self._core.description.chosen

    @property
    def correlation(self) -> Correlation | None:
        """The noise's correlation that the intervals allow for: `.share` and `.reach`, or None."""
        return self._core.correlation

    @property
    def penalty(self) -> float | tuple[float, ...] | None:
        """The multiplier of ∫ f″², or one for each margin and smooth; None without a penalty."""
        multipliers = self._core.estimate.multipliers
        return multipliers[0] if len(multipliers) == 1 else multipliers or None

    @property
    def n_rows(self) -> int:
        """The number of rows used."""
        return self._core.description.n_rows

    @property
    def n_dropped(self) -> int:
        """The number of rows left out: by choice, for a missing value or for a weight of 0."""
        return self._core.description.n_dropped

    @property
    def left_out(self) -> tuple[int, ...]:
        """The positions in the table of the rows that were left out by choice."""
        return self._core.description.left_out

    @property
    def rank(self) -> int:
        """How many coefficients are determined, covariates' included."""
        return self._core.estimate.rank

    @property
    def edf(self) -> float:
        """The effective degrees of freedom: `rank`, less what a penalty or a shape holds back."""
        return float(self._core.estimate.model_df)

    @property
    def rss(self) -> float:
        """The weighted sum of squared residuals."""
        return self._core.estimate.rss

    @property
    def rse(self) -> float:
        """√(RSS / (rows − edf)), or NaN if no row is spare."""
        return self._core.rse

    @property
    def deviance(self) -> float:
        """The RSS, the Poisson or binomial deviance, or for other models −2·loglik."""
        return self._core.estimate.deviance

    @property
    def loglik(self) -> float:
        """The log-likelihood: partial for a Cox model, and infinite for an exact Gaussian fit."""
        return self._core.estimate.loglik

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in R, variances count as parameters; knot positions do not."""
        return self._core.aic

    @property
    def bic(self) -> float:
        """Schwarz's criterion, with the parameters of `aic` and the count of rows, or of events."""
        return self._core.bic

    @property
    def covariance(self) -> Floats:
        """The covariance of `coef.ravel()` and then the other coefficients, given the knots."""
        root = self._core.estimate.covariance_root
        return root @ root.T

    @property
    def typical_covariates(self) -> dict[str, Any]:
        """Each numeric covariate's mean and each categorical one's reference level."""
        return {each.name: each.typical for each in self._core.description.covariates}

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the user should know about this fit: gaps, dropped rows, undefined statistics."""
        return reporting.notes(self._core)

    def summary(self) -> pd.Series:
        """The figures of `anova`, and then the fit's statistics.

        Returns
        -------
        Series
            By name.
        """
        return pd.Series(reporting.summary(self._core), name=self.response, dtype=object)

    def anova(self) -> pd.DataFrame:
        """Each term's degrees of freedom, and the p-value for leaving it out.

        With `by`, the row of that column tests whether the groups' curves differ at all, and the
        row "x × by" whether they differ in shape. The tests allow for a search as those of `tests`.

        Returns
        -------
        DataFrame
            A row per term, by its column's name, with the columns edf, p_value and method.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> fit = sw.fit("longitude", "elevation", data=sw.datasets.andes(), n_knots=4)
        >>> fit.anova().edf.to_dict()
        {'longitude': 7.0}
        """
        return reporting.anova(self._core)

    def coefficients(self, level: float = 0.95, *, conditional: bool = False) -> pd.DataFrame:
        """Each coefficient, the covariates' first. Those of splines are always given the knots.

        Parameters
        ----------
        level, conditional
            As in `interval`.

        Returns
        -------
        DataFrame
            With the columns estimate, standard_error, lower, upper and p_value.
        """
        core = self._core
        count, size = core.formula.n_linear, core.term.size
        splines = np.r_[:size, size + count : len(core.estimate.coef)]
        tables = [
            answer(
                core,
                lambda fit: combinations.coefficients(fit, fit.term.size + np.arange(count)),
                level,
                conditional=read_flag(conditional, "conditional") or not count,
            ),
            answer(
                core, lambda fit: combinations.coefficients(fit, splines), level, conditional=True
            ),
        ]
        labels = (
            core.formula.labels[:count] + core.term.labelled("spline") + core.formula.labels[count:]
        )
        table = pd.concat(tables).set_axis(pd.Index(labels, name="term"))
        table.attrs = tables[0].attrs
        return table

    def tests(self, *, conditional: bool = False) -> pd.DataFrame:
        """Whether y depends on x at all, and whether a straight line would not do.

        Knots fixed in advance get F or Wald tests. After a search, a penalty or a shape those would
        reject too often, so a score test that looks at no chosen knot takes their place.

        Parameters
        ----------
        conditional : bool, default False
            Give the F or Wald tests in any case.

        Returns
        -------
        DataFrame
            With the rows "overall" and "nonlinear", and the columns method, statistic, df and
            p_value. They are NaN where there is nothing to test. A Cox model also has the row
            "proportional hazards", where a small p-value says that some effect changes with time.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> fit = sw.fit("longitude", "elevation", data=sw.datasets.andes(), n_knots=4)
        >>> bool(fit.tests().p_value["nonlinear"] < 0.001)
        True
        """
        core = self._core
        if (
            read_flag(conditional, "conditional")
            and core.model is not None
            and core.family.is_relative
        ):
            tests = (
                *shape_tests(core.term, core.estimate),
                core.described(chosen=False).hazards_test,
            )
        else:
            tests = shape_tests(core.term, core.estimate) if conditional else core.tests
        names = [*HYPOTHESES, hazards.NAME][: len(tests)]
        return pd.DataFrame(list(tests), index=pd.Index(names, name="test"))

    def segments(self, level: float = 0.95, *, conditional: bool = False) -> pd.DataFrame:
        """The curve piece by piece, on the link scale. At degree 1 this is the joinpoint table.

        Parameters
        ----------
        level, conditional
            As in `interval`.

        Returns
        -------
        DataFrame
            A row per piece, and with `by` per group, with these columns:

            - start, end: its ends.
            - end_lower, end_upper: at degree 1, the limits of where it gives way to the next line.
            - slope, slope_lower, slope_upper: its mean slope, per day if x is a time.
            - percent_change, with limits: on a log link, the change per unit of x.
            - polynomial: the coefficients of rising powers of x − start, for typical covariates.
            - equation: the same as text.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> fit = sw.fit([0, 1, 2, 3, 4], [1, 1, 1, 3, 5], knots=[2], degree=1)
        >>> fit.segments().equation.tolist()
        ['1', '1 + 2 (x − 2)']
        """
        return segments(self._core, level, conditional)

    # The rows

    @property
    def has_rows(self) -> bool:
        """False for a fit from a file, a `group` and one `without_rows`."""
        return self._core.model is not None

    @property
    def rows(self) -> Rows:
        """The rows used, as plain numbers: `.x`, `.y`, and their `.places` in the table."""
        return self._core.require_model().rows

    @property
    def all_rows(self) -> Rows:
        """The same, with those that were `left_out` by choice."""
        return self._core.require_model().all_rows

    @property
    def strata(self) -> tuple[Any, ...]:
        """The labels of a Cox model's strata."""
        return self._core.require_model().strata

    @property
    def index(self) -> pd.Index | None:
        """The labels of all the table's rows."""
        return self._core.require_model().index

    @cached_property
    def fitted(self) -> Floats:
        """The mean of each row in the order of the input; NaN for a dropped row."""
        model = self._core.require_model()
        return model.in_input_order(self.family.inverse(self._core.linear_predictor(model.rows)))

    @cached_property
    def residuals(self) -> Floats:
        """y − `fitted`; for a Cox model, the martingale residuals."""
        model = self._core.require_model()
        eta = self._core.linear_predictor(model.rows)
        return model.in_input_order(self.family.residuals(model.rows, eta))

    def to_frame(self) -> pd.DataFrame:
        """Fitted values and residuals.

        Returns
        -------
        DataFrame
            With the index of the input.
        """
        columns = {"fitted": self.fitted, "residual": self.residuals}
        return pd.DataFrame(columns, index=self.index)

    def without_rows(self) -> Self:
        """The fit as `sw.save` keeps it. Pickle this one if its data must not be passed on.

        Returns
        -------
        Fit
        """
        return type(self)(self._core.without_rows())

    # Other views of the same data

    @property
    def smooth(self) -> "Smooth":
        """What `sw.smooth` gives for the same rows and model. Chosen knots' limits rest on it."""
        return Smooth(self._core if self._core.is_smooth else self._core.smooth)

    def at_quantile(self, level: float) -> "Fit":
        """The same model at one quantile, in a fit of quantiles.

        Parameters
        ----------
        level : float
            One of `quantiles`, or any other if the fit still has its rows.

        Returns
        -------
        Fit
        """
        if not self.quantiles:
            raise ValueError("The fit is of the mean; for a quantile, pass quantile= to sw.fit")
        core, level = self._core, real_number(level, "level", above=0, below=1)
        is_known = core.has_centiles and level in self.quantiles
        found = core.centiles[self.quantiles.index(level)] if is_known else core.at_quantile(level)
        return type(self)(found)

    def group(self, level: Any) -> "Fit":
        """One level's curve, in a fit with `by`.

        Parameters
        ----------
        level : label

        Returns
        -------
        Fit
            With its own `spline`, intervals and ratios, the whole fit's statistics, and no rows.
        """
        return type(self)(self._core.of_level(self._core.formula.level_place(level)))

    def term(self, name: str | None = None) -> "Fit":
        """The same fit with one of its `smooths` as x, so that its knots can be tuned.

        Parameters
        ----------
        name : str, optional
            By default the x that was passed to `fit`.

        Returns
        -------
        Fit
            With the same fitted values. The former x is one of its `smooths`.
        """
        return type(self)(self._core.at_home if name is None else self._core.looking_at(name))

    def refit(
        self,
        basis: BSplineBasis | TensorBasis | None = None,
        *,
        penalty: Any = _SAME,
        shape: Any = _SAME,
        chosen: Any = _SAME,
        correlation: Any = _SAME,
        family: Any = _SAME,
        quantile: Any = _SAME,
        smooths: Any = _SAME,
        left_out: Any = _SAME,
        x_scale: Any = _SAME,
    ) -> "Fit":
        """The same rows with other options. Least squares reads only the intervals that changed.

        Parameters
        ----------
        basis, penalty, shape, chosen, correlation, family, quantile, left_out, x_scale
            As in `fit`. Those that are not given stay as they are.
        smooths : dict
            Options to change for some of the model's other curves, by name, as in `fit`.

        Returns
        -------
        Fit
            A `Smooth` gives a smooth, unless it is given a basis, `penalty` or `chosen`.
        """
        given = {"penalty": penalty, "shape": shape, "chosen": chosen, "correlation": correlation}
        given |= {"family": family, "quantile": quantile, "smooths": smooths}
        given |= {"left_out": left_out, "x_scale": x_scale}
        core = refitted(self._core, basis, {k: v for k, v in given.items() if v is not _SAME})
        return self if core is self._core else (Smooth if core.is_smooth else Fit)(core)


class Smooth(Fit):
    """The best estimate that `smooth` can make. It is a `Fit` on a fine basis.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> smooth = sw.smooth("longitude", "elevation", data=sw.datasets.andes())
    >>> list(smooth.interval([-71.3]))
    ['estimate', 'lower', 'upper']
    """

    @property
    def knot_density(self) -> pd.Series | None:
        """For a curve, the expected number of knots at each of many places along x."""
        if self._core.density is None:
            return None
        (places, chances, _), axis = self._core.density, self.margins[0].axis
        return pd.Series(chances, pd.Index(axis.to_user(places), name=axis.name), name="density")

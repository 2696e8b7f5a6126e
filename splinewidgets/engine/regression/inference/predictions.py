"""The methods of `Fit` that speak of new points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.extrapolation import EXTRAPOLATIONS
from splinewidgets.engine.bases.tensor import derivative_orders
from splinewidgets.engine.inputs.arguments import one_of, shown
from splinewidgets.engine.inputs.points import read_points
from splinewidgets.engine.inputs.tables import is_table
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.new_rows import new_offset, new_weights
from splinewidgets.engine.regression.inference import combinations
from splinewidgets.engine.regression.inference.combinations import Combinations
from splinewidgets.engine.regression.inference.intervals import answer, critical_value
from splinewidgets.engine.regression.noise.model import Noise
from splinewidgets.engine.regression.solvers.mixed import effect_loadings

LIMITS = ["estimate", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    _core: FitCore

    def predict(
        self,
        x: Any,
        covariates: Any = None,
        *,
        offset: Any = None,
        scale: str = "response",
        extrapolate: str = "raise",
    ) -> Any:
        """The mean at x, or the quantile. With random effects it is that of a typical group.

        Parameters
        ----------
        x : array_like or table
            A table may also hold the covariates and the offset.
        covariates : table, dict or "typical", optional
            Those of `by` and `smooths` too. "typical" takes means and reference levels.
        offset : array_like, optional
        scale : {"response", "link"}
            A Cox model's response is the hazard relative to that of the average row.
        extrapolate : {"raise", "constant", "linear", "nan"}
            What happens outside the domain.

        Returns
        -------
        ndarray, float or DataFrame
            NaN where the data decide nothing. Several quantiles give a column each, in which the
            values at each x are sorted, so that the curves never cross.
        """
        core = self._core
        if core.has_centiles:
            options: dict[str, Any] = {"offset": offset, "extrapolate": extrapolate}
            found = [np.ravel(each.predict(x, covariates, **options)) for each in self._centiles]
            return labelled(pd.DataFrame(np.sort(found, axis=0).T, columns=self._levels), x)
        points, values, shape = combinations.read_new_rows(core, x, covariates)
        eta = combinations.at_points(core, points, values, extrapolate).values(core.estimate)
        eta += new_offset(core.description, x, offset, len(eta))
        return self._on_scale(eta, scale).reshape(shape)[()]

    def standard_error(
        self,
        x: Any,
        covariates: Any = None,
        *,
        conditional: bool = False,
        extrapolate: str = "raise",
    ) -> Any:
        """The standard error of the mean on the link scale; without covariates, of `spline(x)`.

        Parameters
        ----------
        x, covariates, conditional, extrapolate
            As in `interval`.

        Returns
        -------
        ndarray or float
        """
        core = self._core
        if covariates is None and not is_table(x):
            points, shape = read_points(x, core.spline.axes)
            ask: Any = partial(combinations.spline_alone, points=points)
        else:
            points, values, shape = combinations.read_new_rows(core, x, covariates)
            ask = partial(combinations.at_points, x=points, values=values)
        table = answered(core, ask, extrapolate, 0.95, conditional=conditional)
        return table["standard_error"].to_numpy().reshape(shape)[()]

    def interval(
        self,
        x: Any,
        covariates: Any = None,
        *,
        level: float = 0.95,
        kind: str = "confidence",
        derivative: Any = 0,
        simultaneous: bool = False,
        conditional: bool = False,
        weights: Any = None,
        offset: Any = None,
        scale: str = "response",
        extrapolate: str = "raise",
    ) -> pd.DataFrame:
        """`predict`, with the limits that the data support.

        If the knots were chosen from the data, the limits are as far from the estimate as those
        of the smooth of the same rows are from it, and further where the two curves differ.

        Parameters
        ----------
        x, covariates, offset, scale, extrapolate
            As in `predict`.
        level : float, default 0.95
        kind : {"confidence", "prediction"}
            For the mean, or for one new row of a Gaussian model, from a new group. A smooth's
            limits for a row, and those of chosen knots, follow the noise's size and shape.
        derivative : int, default 0
            The order of a derivative, which is always on the link scale. For a net, one per margin.
        simultaneous : bool, default False
            Widen the limits so that they hold at all these x at once.
        conditional : bool, default False
            Give the textbook limits, as if the knots had been fixed in advance.
        weights : array_like, optional
            Those of the new rows, for a weighted fit's prediction interval.

        Returns
        -------
        DataFrame
            With the columns estimate, lower and upper; for several quantiles, under each level.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> fit = sw.fit([0, 1, 2, 3, 4], [0.1, 1.9, 4.2, 5.8, 8.0], degree=1)
        >>> fit.interval([2], derivative=1).round(2)
           estimate  lower  upper
        0      1.97   1.79   2.15
        """
        core = self._core
        is_slope = any(derivative_orders(derivative, len(core.basis.margins)))
        if core.has_centiles:
            options: dict[str, Any] = {"level": level, "kind": kind, "derivative": derivative}
            options |= {"simultaneous": simultaneous, "conditional": conditional, "offset": offset}
            tables = [
                each.interval(x, covariates, extrapolate=extrapolate, **options)
                for each in self._centiles
            ]
            table = pd.concat(tables, axis=1, keys=self._levels)
            if (
                not is_slope
            ):  # Sorted limits hold as well (Chernozhukov et al. 2009, Biometrika 96).
                table[:] = np.hstack(list(np.sort(tables, axis=0)))
            return table
        is_new_row = one_of(kind, "kind", ("confidence", "prediction")) == "prediction"
        if is_new_row and (is_slope or simultaneous):
            raise ValueError("A prediction interval has no derivative and no simultaneous form")
        if is_slope and covariates is None and core.formula.by is None:
            covariates = "typical" if core.formula.covariates else None
        points, values, _ = combinations.read_new_rows(core, x, covariates)
        ask = partial(combinations.at_points, x=points, values=values, derivative=derivative)
        table = answered(
            core, ask, extrapolate, level, conditional=conditional, simultaneous=simultaneous
        )
        if not is_slope:
            shift = new_offset(core.description, x, offset, len(points))
            table[LIMITS] = table[LIMITS].to_numpy() + shift[:, None]
        if is_new_row:
            support = core if conditional else core.support
            weights = new_weights(core.description, x, weights, len(points))
            table[LIMITS[1:]] = _for_new_rows(support, table, points, values, weights, level)
        table = table[LIMITS].copy()
        if not is_slope:
            table[:] = self._on_scale(table.to_numpy(), scale)
        return labelled(table, x)

    def difference(
        self,
        start: Any,
        end: Any,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        conditional: bool = False,
        extrapolate: str = "raise",
    ) -> pd.DataFrame:
        """f(end) − f(start) on the link scale, with the covariates held still.

        Parameters
        ----------
        start, end : array_like
            As many points each, or one of them a single point.
        level, simultaneous, conditional, extrapolate
            As in `interval`.

        Returns
        -------
        DataFrame
            With the columns estimate, standard_error, lower, upper and p_value.
        """
        ask = partial(combinations.differences, start=start, end=end)
        return answered(
            self._core, ask, extrapolate, level, conditional=conditional, simultaneous=simultaneous
        )

    def ratio(
        self,
        x: Any,
        reference: Any,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        conditional: bool = False,
        extrapolate: str = "raise",
    ) -> pd.DataFrame:
        """The odds, rate or hazard ratio at x against a reference value.

        Parameters
        ----------
        x : array_like
        reference : scalar
            Where the ratio is 1.
        level, simultaneous, conditional, extrapolate
            As in `interval`.

        Returns
        -------
        DataFrame
            With the columns estimate, lower and upper.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> fit = sw.fit([0, 1, 2, 3], [5, 10, 20, 40], degree=1, family="poisson")
        >>> fit.ratio([2], reference=1).round(2)
           estimate  lower  upper
        0       2.0   1.57   2.55
        """
        if self._core.family.ratio_name is None:
            raise ValueError(f"A {self._core.family.name} model has no ratios; use fit.difference")
        options: dict[str, Any] = {"simultaneous": simultaneous, "conditional": conditional}
        table = self.difference(reference, x, level=level, extrapolate=extrapolate, **options)
        with np.errstate(over="ignore"):
            return labelled(table[LIMITS].apply(np.exp), x)

    def group_difference(
        self,
        x: Any,
        group: Any,
        reference: Any = None,
        *,
        level: float = 0.95,
        simultaneous: bool = False,
        conditional: bool = False,
        extrapolate: str = "raise",
    ) -> pd.DataFrame:
        """One level's curve less another's, on the link scale, in a fit with `by`.

        Parameters
        ----------
        x : array_like
        group, reference : labels
            Levels of `by`. The reference is by default the fit's own.
        level, simultaneous, conditional, extrapolate
            As in `interval`.

        Returns
        -------
        DataFrame
            With the columns estimate, standard_error, lower, upper and p_value.
        """
        places = (
            self._core.formula.level_place(group),
            0 if reference is None else self._core.formula.level_place(reference),
        )
        if lone := set(places) & set(self._core.description.lone_levels):
            raise ValueError(
                f"The level {shown(self._core.formula.levels[lone.pop()])} lies within one "
                "cluster, so it has no robust error; each level needs at least two clusters"
            )
        points = read_points(x, self._core.spline.axes)[0]

        def ask(fit: FitCore, extrapolate: str) -> Combinations:
            first, second = (combinations.of_level(fit, points, at, extrapolate) for at in places)
            return first - second

        table = answered(
            self._core, ask, extrapolate, level, conditional=conditional, simultaneous=simultaneous
        )
        return labelled(table, x)

    @property
    def _centiles(self) -> list[Self]:
        return list(map(type(self), self._core.centiles))

    @property
    def _levels(self) -> pd.Index:
        return pd.Index(self._core.description.quantiles, name="quantile")

    def _on_scale(self, eta: Floats, scale: str) -> Floats:
        is_link = one_of(scale, "scale", ("response", "link")) == "link"
        return eta if is_link else self._core.family.inverse(eta)


def labelled(table: pd.DataFrame, x: Any) -> pd.DataFrame:
    return table.set_axis(x.index) if isinstance(x, pd.DataFrame | pd.Series) else table


def answered(
    core: FitCore, ask: Callable[..., Combinations], extrapolate: str, level: float, **options: Any
) -> pd.DataFrame:
    """Beyond the data, limits round a constant must also hold the trend that it cuts off."""
    is_held = one_of(extrapolate, "extrapolate", EXTRAPOLATIONS) == "constant"
    trend = partial(ask, extrapolate="linear") if is_held else None
    return answer(core, partial(ask, extrapolate=extrapolate), level, trend=trend, **options)


def _for_new_rows(
    fit: FitCore, table: pd.DataFrame, points: Floats, values: Floats, weights: Floats, level: float
) -> Floats:
    """The lower and upper limits of new rows, each from a new group, about a table's means."""
    noise, estimate, mean = fit.noise or Noise(), fit.estimate, table["estimate"].to_numpy()
    values = np.broadcast_to(values, (len(points), np.shape(values)[-1]))
    variables = fit.formula.variables(values, fit.basis.margins, points)
    variances = estimate.scale**2 if noise.variance is None else noise.variance(variables, mean)
    within = np.sqrt(variances / weights)
    loadings = effect_loadings(variables[fit.along.name], estimate)
    between = estimate.scale * np.linalg.norm(loadings, axis=1)
    total = np.sqrt(within**2 + between**2 + table["standard_error"].to_numpy() ** 2)
    reach, score = critical_value(estimate, level), float(ndtri((1 + level) / 2))
    # Normal parts dilute a skew by the cube of the share that is not theirs.
    skewed = within**3 / np.where(total > 0, total, 1.0) ** 2
    lower, upper = (
        mean + side * reach * total + noise.quantile(side * score) * skewed for side in (-1, 1)
    )
    if noise.negative <= (1 - level) / 2:
        lower = np.maximum(lower, np.minimum(mean, 0))
    return np.column_stack([lower, upper])

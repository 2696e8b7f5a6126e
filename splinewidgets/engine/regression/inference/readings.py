"""The methods of `Fit` that read something other than a height from its curve."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import one_of, real_number
from splinewidgets.engine.regression.data.new_rows import new_offset, new_terms
from splinewidgets.engine.regression.inference import combinations
from splinewidgets.engine.regression.inference.crossing import crossings
from splinewidgets.engine.regression.inference.predictions import (
    LIMITS,
    Predictions,
    answered,
    labelled,
)
from splinewidgets.engine.regression.inference.survival import (
    new_strata,
    read_times,
    survival_curves,
)


class Readings(Predictions):
    def crossing(
        self,
        level: float,
        covariates: Any = None,
        *,
        confidence: float = 0.95,
        conditional: bool = False,
        offset: Any = None,
        scale: str = "response",
    ) -> pd.DataFrame:
        """Each x at which the curve passes through a value, such as an ED50 or a threshold.

        Parameters
        ----------
        level : float
            The value of the curve.
        covariates : dict, optional
            One value for each. By default the typical ones, and with `by` each level in turn.
        confidence : float, default 0.95
        conditional, offset, scale
            As in `interval`.

        Returns
        -------
        DataFrame
            A row per crossing, with the columns estimate, lower, upper and direction. The limits
            are where the band stops holding the value, or else the end of the domain.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> fit = sw.fit([0, 1, 2, 3, 4], [0.1, 1.9, 4.2, 5.8, 8.0], degree=1)
        >>> fit.crossing(5).round(2).to_dict("records")
        [{'estimate': 2.51, 'lower': 2.38, 'upper': 2.65, 'direction': 'rising'}]
        """
        core, value = self._core, real_number(level, "level")
        if len(core.basis.margins) > 1:
            raise ValueError("crossing() is for a curve; a surface meets a value along a contour")
        options: dict[str, Any] = {
            "confidence": confidence,
            "conditional": conditional,
            "offset": offset,
            "scale": scale,
        }
        if core.has_centiles or (core.formula.by is not None and covariates is None):
            keys: Any = (
                self._levels
                if core.has_centiles
                else pd.Index(core.formula.levels, name=core.formula.by)
            )
            fits = core.centiles or map(core.of_level, range(len(keys)))
            return pd.concat(
                [type(self)(each).crossing(value, covariates, **options) for each in fits],
                keys=keys,
            )
        if one_of(scale, "scale", ("response", "link")) == "response":
            with np.errstate(divide="ignore", invalid="ignore"):
                value = float(core.family.link(np.array(value)))
            if not np.isfinite(value):
                raise ValueError(f"The mean of a {core.family.name} model never reaches {level:g}")
        about = core.description
        values = new_terms(
            about, None, "typical" if about.covariates and covariates is None else covariates, 1
        )
        value -= float(new_offset(about, None, offset, 1)[0])

        def band(x: Floats) -> Floats:
            ask = partial(combinations.at_points, x=x[:, None], values=values)
            table = answered(core, ask, "nan", confidence, conditional=conditional)
            return table[LIMITS].to_numpy() - value

        return crossings(core.basis.margins[0], about.ranges[0], band)

    def survival(
        self,
        times: Any,
        rows: Any,
        covariates: Any = None,
        *,
        strata: Any = None,
        offset: Any = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """A Cox model's chance of having had no event, at some times, for some new rows.

        It needs the fit's own rows, so a fit from a file cannot give it.

        Parameters
        ----------
        times : array_like
        rows : array_like or table
            Values of x, or a table that may also hold the covariates and the strata.
        covariates, offset
            As in `predict`.
        strata : label or array_like, optional
        level : float, default 0.95

        Returns
        -------
        DataFrame
            Indexed by row and time, with the columns estimate, lower and upper. They are NaN after
            the last time of follow-up. ``.estimate.unstack("row")`` has a column for each curve.

        Examples
        --------
        >>> import splinewidgets as sw
        >>> x, time = [1, 0, 1, 0, 0, 1], [1, 2, 3, 4, 5, 6]
        >>> fit = sw.fit(x, time, degree=1, family="cox", event=[1] * 6)
        >>> fit.survival([2, 4], [0]).estimate.round(2).tolist()
        [0.67, 0.36]
        """
        core = self._core
        if not core.family.is_relative:
            raise ValueError(f'survival() is for family="cox", not for a {core.family.name} model')
        points, values, _ = combinations.read_new_rows(core, rows, covariates)
        times, shifts = read_times(times), new_offset(core.description, rows, offset, len(points))
        codes = new_strata(core, rows, strata, len(points))
        curves = survival_curves(core, times, points, values, codes, shifts, level)
        labels = labelled(pd.DataFrame(points), rows).index.to_flat_index()
        index = pd.MultiIndex.from_product([labels, times], names=["row", "time"])
        return pd.DataFrame(curves.reshape(3, -1).T, index, LIMITS)

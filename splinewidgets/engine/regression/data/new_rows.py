"""The covariates, offsets and weights of the rows at which users ask for predictions."""

from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import shown
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import (
    as_frame,
    check_aligned,
    column,
    is_table,
    with_text_headers,
)
from splinewidgets.engine.inputs.variables import named_columns
from splinewidgets.engine.regression.data.description import Description
from splinewidgets.engine.regression.families import FAMILIES


def new_terms(description: Description, x: Any, covariates: Any, n_rows: int) -> Floats:
    """The covariate terms of new rows, in the fit's coding."""
    coding = description.covariates
    names = [covariate.name for covariate in coding]
    if not coding and covariates is not None:
        raise ValueError("The fit has no covariates")
    if not coding or (isinstance(covariates, str) and covariates == "typical"):
        return description.formula.typical
    if covariates is None and not is_table(x):
        raise ValueError(
            f"The fit has the covariates {', '.join(map(shown, names))}. Pass a table with their "
            'columns, or covariates={name: value}, or covariates="typical" for means and '
            "reference levels; fit.spline(x) gives the spline alone"
        )
    source = x if covariates is None else covariates
    if is_table(source):
        frame = with_text_headers(source)
        columns = [column(frame, name) for name in names]
    else:
        columns = [series for _, series in named_columns(source, "covariates", n_rows)]
    if len(columns) != len(coding):
        raise ValueError(f"covariates has {len(columns)} columns, but the fit has {len(coding)}")
    return np.hstack([each.encode(cells) for each, cells in zip(coding, columns, strict=True)])


def new_offset(description: Description, x: Any, offset: Any, n_rows: int) -> Floats:
    """The offset of new rows."""
    return _new_column(description, "offset", x, offset, n_rows, 0.0)


def new_weights(description: Description, x: Any, weights: Any, n_rows: int) -> Floats:
    """The weights of new rows, for their prediction intervals."""
    if not FAMILIES[description.family].is_squares or description.fitter:
        raise ValueError(
            "Prediction intervals need a built-in Gaussian model; for other y, fit with "
            "quantile=[0.025, 0.975]"
        )
    values = _new_column(description, "weights", x, weights, n_rows, 1.0)
    if np.any(values <= 0):
        raise ValueError("A prediction interval needs weights above 0")
    return values


def _new_column(
    description: Description, role: str, x: Any, given: Any, n_rows: int, neutral: float
) -> Floats:
    """Values for new rows: those given, or else the column of their table that the fit used."""
    name = description.arguments.columns.get(role)
    if given is None and name is not None and is_table(x) and name in as_frame(x).columns:
        given = column(as_frame(x), name).to_numpy()
    if given is None and (name is not None or role in description.arguments.arrays):
        raise ValueError(
            f"The fit has {'an offset' if role == 'offset' else role}; pass {role}= for the new "
            f"rows, or {role}={neutral:g} for one unit"
        )
    check_aligned({"x": x, role: given})
    values = read_numbers(neutral if given is None else given, role).ravel()
    if len(values) not in (1, n_rows):
        raise ValueError(f"{role} has {len(values):,} values, but x has {n_rows:,} rows")
    return values

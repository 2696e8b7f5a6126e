"""Three charts that check a fit's quantile residuals, each with what a right model would give."""

from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.diagnostics import (
    Residuals,
    autocorrelations,
    quantile_residuals,
)
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Bars, Chart, Layer, Lines, Points, Rules
from splinewidgets.views.cloud import cloud
from splinewidgets.views.regression.reach import scale_of

NAMES = "check along x", "check of shape", "check of neighbours"
_NORMAL, _LAGS, _BINS, _RANKS = 1.96, 12, 10, 60
_SMALL: dict[str, Any] = {"grid": False, "height": 0.7, "minor": True}


def check_charts(fit: Fit, margin: int = 0) -> dict[str, Chart]:
    """By `NAMES`. Each envelope holds 95% of what it surrounds."""
    found = quantile_residuals(fit, margin)
    if not np.isfinite(found.values).all():  # An exact fit leaves nothing to check.
        found = found._replace(values=np.zeros(len(found.x)))
    reach = max(3.3, 1.08 * float(np.abs(found.values).max()))
    up = Scale("Residual", -reach, reach)
    charts = _along(found, scale_of(fit, margin), up), _shape(found.values, up), _neighbours(found)
    return dict(zip(NAMES, charts, strict=True))


def _along(found: Residuals, across: Scale, up: Scale) -> Chart:
    order, ends = np.argsort(found.x, kind="stable"), [across.low, across.high]
    bins = np.array_split(order, int(np.clip(len(order) // 8, 1, _BINS)))
    x, means = ([each[rows].mean() for rows in bins] for each in found[:2])
    limits = _NORMAL / np.sqrt(list(map(len, bins)))
    layers: dict[str, Layer] = {
        "rows' envelope": Band(ends, [-_NORMAL] * 2, [_NORMAL] * 2, opacity=0.12),
        "residuals": cloud(found.x, found.values, across, up, label=""),
        "means' envelope": Band(x, -limits, limits, opacity=0.3),
        "means": Lines(x, means, role="ink", width=1.5),
    }
    return Chart(across, up, layers, title="Residuals", **_SMALL)


def _shape(values: Floats, up: Scale) -> Chart:
    count = len(values)
    ranks = np.arange(1, count + 1)
    expected = ndtri((ranks - 0.375) / (count + 0.25))
    some = np.searchsorted(expected, np.linspace(expected[0], expected[-1], _RANKS)).clip(
        0, count - 1
    )
    low, high = (ndtri(betaincinv(some + 1, count - some, share)) for share in (0.025, 0.975))
    layers: dict[str, Layer] = {
        "envelope": Band(expected[some], low, high, opacity=0.3),
        "residuals": Points(expected, np.sort(values), role="ink", size=3, opacity=0.7),
    }
    across = Scale.covering("Expected", expected, [-1, 1])
    return Chart(across, up, layers, title="Quantiles", **_SMALL)


def _neighbours(found: Residuals) -> Chart:
    count = int(np.clip(len(found.x) // 4, 1, _LAGS))
    lags, limit = np.arange(1, count + 1), _NORMAL / np.sqrt(len(found.x))
    seen, expected = autocorrelations(found, count)
    edges, centres = (lags[:, None] + [-0.5, 0.5]).ravel(), expected.repeat(2)
    layers: dict[str, Layer] = {
        "envelope": Band(edges, centres - limit, centres + limit, opacity=0.3),
        "zero": Rules([0], horizontal=True, role="ink", dash="solid", opacity=0.5),
        "correlations": Bars(lags, seen, width=0.35, role="ink"),
    }
    across = Scale("Rows apart", 0.5, count + 0.5, "integer")
    up = Scale.covering("Correlation", seen, centres - 1.5 * limit, [1.5 * limit], pad=0.1)
    return Chart(across, up, layers, title="Autocorrelation", **_SMALL)

"""The error curve of a reduction path, with other models as points against it."""

from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Kind, Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines, Points, Rules
from splinewidgets.views.regression.fit import Pins

_ERRORS = ("rse", "rss", "deviance", "cv")
#: A held-out error may be this many times the least before it leaves the chart.
_HELD_OUT_RANGE = 1e3
#: Smaller differences are not magnified: a share of a mean error, and a change in likelihood.
_LEAST_SHARE, _LEAST_LIKELIHOOD = 1e-4, 0.5
#: A path of one model is drawn among errors within this share of its own.
_LONE_SHARE = 0.1


def metrics(fit: Fit) -> dict[str, str]:
    """The statistics that can rank such fits, with their labels. The elbow uses the first."""
    is_least_squares = fit.description.is_least_squares
    errors = {"rse": "RSE", "rss": "RSS"} if is_least_squares else {"deviance": "Deviance"}
    return errors | {"loglik": "Log-likelihood", "aic": "AIC", "bic": "BIC", "cv": "CV error"}


def counterpart(fit: Fit, metric: str) -> str:
    """The metric, or the fit's own error in place of another kind of fit's."""
    labels = metrics(fit)
    return next(iter(labels)) if metric in _ERRORS and metric not in labels else metric


def count_knots(fit: Fit) -> int:
    """The knots of all margins, protected ones included."""
    return sum(len(margin.knot_values) for margin in fit.margins)


class ErrorCurve:
    """Draws one path's statistics against its `counts` of knots.

    These include the `n_fixed` knots that the path cannot drop, which its steps leave out.
    """

    def __init__(self, path: ReductionPath) -> None:
        self._path = path
        self.counts = range(count_knots(path.fits[0]), count_knots(path.fits[-1]) + 1)
        self.n_fixed = self.counts.start - path.counts.start
        self._curves: dict[str, Floats] = {}

    def chart(
        self,
        metric: str | None = None,
        *,
        current: int | None = None,
        suggested: int | None = None,
        edited: Fit | None = None,
        pinned: Pins = (),
        held_out: pd.DataFrame | None = None,
    ) -> Chart:
        """One of `metrics`, with the steps `current` and `suggested`, and fits off the path.

        "cv" draws `held_out`, the table of `cross_validate`, above the training error. Fits off
        the path have only a training error.
        """
        labels = metrics(self._path.fits[0])
        metric = one_of(metric or next(iter(labels)), "metric", tuple(labels))
        counts, curve = np.array(self.counts, dtype=float), self._curve(metric)
        others = {
            f"pinned {number}": self._point(fit, metric, role=role, marker="square")
            for number, (_, fit, role) in enumerate(pinned)
        }
        if edited is not None:
            look: dict[str, Any] = {"role": "control", "marker": "diamond"}
            # One more key would wrap the long legend, and shift the chart as a drag starts.
            look["label"] = "" if metric == "cv" else "Edited"
            others["edited"] = self._point(edited, metric, size=10, **look)
        layers: dict[str, Layer] = {}
        if suggested is not None:
            suggested += self.n_fixed
            label = f"Suggested: {suggested}"
            layers["suggested"] = Rules([suggested], role="reference", width=1.5, label=label)
        width = 1.8 if len(counts) < 30 else 1.0
        label, extent = "", curve
        if metric == "cv":
            held_out = self._path.cross_validate() if held_out is None else held_out
            training, curve, label = curve, held_out["error"].to_numpy(), "Held out ± SE"
            spread = held_out["standard_error"].to_numpy()
            edges = np.array([curve - spread, curve + spread])
            extent = np.append(training, edges.clip(curve.min() / 2, _HELD_OUT_RANGE * curve.min()))
            layers["spread"] = Band(counts, *edges)
            if np.isfinite(training).any():
                layers["training"] = Lines(counts, training, role="data", label="Training")
        layers["path"] = Lines(counts, curve, width=width, markers=True, pickable=True, label=label)
        if current is not None:
            height = curve[current - self._path.counts.start]
            layers["current"] = Points(
                [current + self.n_fixed], [height], role="ink", size=13, hollow=True
            )
        every = np.concatenate([counts, *(np.ravel(point.x) for point in others.values())])
        across = Scale("Knots", every.min(), max(every.max(), every.min() + 1), "integer")
        heights = [point.y for point in others.values()]
        shown = (extent, _least_span(metric, curve), *heights)
        up = Scale.covering(labels[metric], *shown, kind=_kind(metric, extent), pad=0.1)
        if metric in _ERRORS and not any(map(np.any, (curve, *heights))):
            up = Scale(up.label, -0.05, 1)  # Exact fits. No error is negative.
        return Chart(across, up, layers | others)

    def _curve(self, metric: str) -> Floats:
        if metric not in self._curves:
            self._curves[metric] = np.array([_statistic(fit, metric) for fit in self._path])
        return self._curves[metric]

    def _point(self, fit: Fit, metric: str, size: float = 8, **look: Any) -> Points:
        return Points([count_knots(fit)], [_statistic(fit, metric)], size=size, **look)


def _statistic(fit: Fit, metric: str) -> float:
    """For "cv", the training error: the mean deviance, which a random intercept lacks."""
    if metric != "cv":
        return getattr(fit, metric)
    if fit.description.n_groups:
        return np.nan
    rows = fit.rows
    return fit.deviance / (fit.n_rows if rows.weights is None else rows.weights.sum())


def _least_span(metric: str, curve: Floats) -> Floats:
    """Heights that keep a path flat if its models all but agree, as under a stiff penalty."""
    known = curve[np.isfinite(curve)]
    if not known.size:
        return known
    share = _LEAST_SHARE if known.size > 1 else _LONE_SHARE
    reach = share * known[0] if metric in ("rse", "rss", "cv") else _LEAST_LIKELIHOOD
    middle = max(known[0], reach) if metric in _ERRORS else known[0]
    return middle + np.array([-reach, reach]) if np.ptp(known) < reach else known


def _kind(metric: str, curve: Floats) -> Kind:
    """Logarithmic where the first steps would otherwise flatten all the later ones."""
    known = curve[np.isfinite(curve)]
    is_steep = known.size > 0 and 0 < 10 * known.min() < known.max()
    return "log" if metric in _ERRORS and is_steep else "linear"

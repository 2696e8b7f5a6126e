"""The rows behind a regression's pictures. All work that grows with them is done once."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Dots, Layer
from splinewidgets.views.cloud import cloud

_SAMPLE_SIZE = 2000
_MOST_SEARCHED = 100_000  # Rows that a net's slices choose from.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def spread_indices(count: int, size: int) -> Ints:
    """At most `size` of `count` places, spread out with no period that a grid could share."""
    if count <= size:
        return np.arange(count)
    offsets = np.arange(size) * _GOLDEN_RATIO % 1
    return np.unique(((np.arange(size) + offsets) * count / size).astype(np.intp))


def sample(rows: Rows, size: int = _SAMPLE_SIZE) -> Rows:
    """The rows, or as many of them as can be redrawn during a drag."""
    return rows if len(rows) <= size else rows.take(spread_indices(len(rows), size))


def sample_note(shown: int, total: int) -> str:
    """What a legend adds when only some rows are drawn."""
    return f" ({shown:,} of {total:,})" if shown < total else ""


class Observations:
    """A fit's y on the "response" or "link" scale, moved to typical covariates and no offset."""

    def __init__(self, fit: Fit, scale: str) -> None:
        rows = fit._core.require_model().rows
        self._fit, self._scale = fit, scale
        self._rows = rows if len(fit.margins) == 1 else sample(rows, _MOST_SEARCHED)
        self._is_working = scale == "link" and fit.family.name != "gaussian"
        self._is_adjusted = bool(fit._core.description.terms) or fit._core.description.has_offset
        self._layers: dict[str, tuple[object, Any]] = {}

    def suit(self, fit: Fit) -> bool:
        """Whether another fit to the same rows has the same observations."""
        return fit is self._fit or not (self._is_working or fit._core.description.terms)

    @cached_property
    def values(self) -> Floats:
        """A value per row."""
        fit, rows = self._fit, self._rows
        if self._is_working:
            return fit._core.adjusted(rows)
        if not self._is_adjusted:
            return rows.y
        shift = fit._core.linear_predictor(rows) - fit.spline.at(rows.x) - fit._core.typical_shift
        with np.errstate(divide="ignore"):
            return fit.family.inverse(fit.family.link(rows.y) - shift)

    @cached_property
    def extent(self) -> Floats:
        """The range to show. A long tail of counts or working residuals would flatten the curve."""
        values = self.values[np.isfinite(self.values)]
        whole = np.array([values.min(), values.max()]) if values.size else np.empty(0)
        if self._fit.family.name == "gaussian" or values.size < 200:
            return whole
        bulk = np.quantile(values, [0.01, 0.99])
        return bulk if 0 < np.ptp(bulk) < 0.4 * np.ptp(whole) else whole

    def flat(self, margin: int, held: Mapping[int, float], across: Scale, up: Scale) -> Layer:
        """The rows near the held values, along one margin."""
        key = (margin, held, across, up)
        if self._layers.get("flat", (None,))[0] != key:
            chosen = self._near(held, 0.02)
            x, y = self._rows.x[chosen, margin], self.values[chosen]
            label = f"{self._name} nearby" if held else self._name
            if outside := np.count_nonzero(np.abs(up.to_shares(y) - 0.5) > 0.5):
                label += f", {outside:,} off the chart"
            self._layers["flat"] = key, cloud(x, y, across, up, label=label)
        return self._layers["flat"][1]

    def spatial(self, margins: tuple[int, int], held: Mapping[int, float], up: Scale) -> Dots:
        """A sample of the rows near the held values, over two margins."""
        key = (margins, held, up)
        if self._layers.get("spatial", (None,))[0] != key:
            near = np.arange(len(self._rows))[self._near(held, 0.08)]
            total = len(near) if held else self._fit.n_rows
            near = near[np.abs(up.to_shares(self.values[near]) - 0.5) <= 0.5]
            chosen = near[spread_indices(len(near), _SAMPLE_SIZE)]
            x, y = self._rows.x[chosen][:, margins].T
            label = self._name + " nearby" * bool(held) + sample_note(len(chosen), total)
            size = float(np.interp(len(chosen), [100, 2000], [5.0, 3.0]))
            self._layers["spatial"] = key, Dots(x, y, self.values[chosen], label=label, size=size)
        return self._layers["spatial"][1]

    @property
    def _name(self) -> str:
        if self._is_working or (self._is_adjusted and self._fit.family.name == "gaussian"):
            return "Partial residuals"
        return "Adjusted data" if self._is_adjusted else "Data"

    def _near(self, held: Mapping[int, float], share: float) -> Bools | slice:
        """Rows within a share of each held margin's domain, or else the nearest, as on a grid."""
        if not held or not len(self._rows):
            return slice(None)
        spans = [np.ptp(self._fit.margins[place].bounds) for place in held]
        distances = (np.abs(self._rows.x[:, list(held)] - list(held.values())) / spans).max(axis=1)
        on_grid = all(len(self._rows.distinct[place]) ** 2 <= 4 * len(distances) for place in held)
        return distances <= max(0.0 if on_grid else share, distances.min() * (1 + 1e-9))

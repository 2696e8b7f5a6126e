"""The rows behind a regression's pictures. All work that grows with them is done once."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.links import IDENTITY, LOGIT
from splinewidgets.engine.regression.partial import (
    linear_predictor,
    partial_residuals,
    typical_predictor,
)
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Dots, Layer, Points
from splinewidgets.views.cloud import cloud
from splinewidgets.views.regression.models.bins import binned_means, needs_bins

SAMPLE_SIZE = 2000
_MOST_SEARCHED = 100_000  # Rows that a net's slices choose from.
_GROSS = 6  # Times the size of most residuals.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def spread_indices(count: int, size: int) -> Ints:
    """At most `size` of `count` places, spread out with no period that a grid could share."""
    if count <= size:
        return np.arange(count)
    offsets = np.arange(size) * _GOLDEN_RATIO % 1
    return np.unique(((np.arange(size) + offsets) * count / size).astype(np.intp))


def sample(rows: Rows, size: int = SAMPLE_SIZE) -> Rows:
    """The rows, or as many of them as can be redrawn during a drag."""
    return rows if len(rows) <= size else rows.take(spread_indices(len(rows), size))


def sample_note(shown: int, total: int) -> str:
    """What a legend adds when only some rows are drawn."""
    return f" ({shown:,} of {total:,})" if shown < total else ""


class Observations:
    """A fit's y on the "response" or "link" scale, moved to typical covariates and no offset.

    A curve's rows stay with their own level of `by`, and take its colour.
    """

    def __init__(self, fit: Fit, scale: str) -> None:
        rows = fit.rows
        self._fit = fit
        self._rows = rows if len(fit.margins) == 1 else sample(rows, _MOST_SEARCHED)
        self._is_working = scale == "link" and fit.family.link is not IDENTITY
        about, is_curve = fit.description, len(fit.margins) == 1
        self._is_grouped = is_curve and fit.by is not None
        has_terms = len(about.covariates) > self._is_grouped
        self._is_adjusted = has_terms or about.has_offset
        self._is_binned = needs_bins(fit, self._rows)
        self._is_share = fit.family.link is LOGIT
        self._depends = has_terms or (self._is_binned and self._is_adjusted)
        self._layers: dict[str, tuple[object, Any]] = {}

    def suit(self, fit: Fit) -> bool:
        """Whether another fit to the same rows has the same observations."""
        return fit is self._fit or not (self._is_working or self._depends)

    @cached_property
    def values(self) -> Floats:
        """A value per row."""
        return self.heights(self._rows)

    @property
    def are_rows(self) -> bool:
        """Whether each row is drawn by itself, along one x."""
        return len(self._fit.margins) == 1 and not self._is_binned

    @cached_property
    def left_out(self) -> Rows:
        """The rows that the fit leaves out by choice."""
        rows = self._fit.all_rows
        return rows.at(np.flatnonzero(np.isin(rows.places, self._fit.left_out)))

    def heights(self, rows: Rows) -> Floats:
        """Where any rows of the table are drawn."""
        fit = self._fit
        if not len(rows):
            return rows.y
        if not (self._is_working or self._is_adjusted):
            return rows.y
        if self._is_working:
            return partial_residuals(fit, rows)
        shift = linear_predictor(fit, rows) - typical_predictor(fit, rows)
        with np.errstate(divide="ignore"):
            return fit.family.inverse(fit.family.link(rows.y) - shift)

    @cached_property
    def extent(self) -> Floats:
        """The range to show. A long tail of counts or working residuals would flatten the curve."""
        if self._is_binned and len(self._fit.margins) == 1:
            return self._extent_of_bins()
        values = np.append(self.values, self.heights(self.left_out))
        values = values[np.isfinite(values)]
        whole = np.array([values.min(), values.max()]) if values.size else np.empty(0)
        if self._fit.family.is_robust and values.size:  # Gross errors are not shown.
            sizes = np.abs(self._rows.y - linear_predictor(self._fit, self._rows))
            near = self.values[sizes <= _GROSS * np.nanquantile(sizes, 0.8)]
            bulk = np.array([near.min(), near.max()])
            return bulk if 0 < np.ptp(bulk) < 0.6 * np.ptp(whole) else whole
        if self._fit.family.link is IDENTITY or values.size < 200:
            return whole
        bulk = np.quantile(values, [0.01, 0.99])
        return bulk if 0 < np.ptp(bulk) < 0.4 * np.ptp(whole) else whole

    def _extent_of_bins(self) -> Floats:
        """Round the bins and the curve, which goes on past their means; with room for a band."""
        family, curve = self._fit.family, typical_predictor(self._fit, self._rows)
        values = np.append(self._bins[1], curve if self._is_working else family.inverse(curve))
        low, high = (end(values[np.isfinite(values)]) for end in (np.min, np.max))
        extent = np.array([low, high]) + (high - low) * np.array([-0.3, 0.3])
        return extent if self._is_working else extent.clip(0, 1 if self._is_share else None)

    def flat(self, margin: int, held: Mapping[int, float], across: Scale, up: Scale) -> Layer:
        """The rows near the held values, along one margin."""
        key = (margin, held, across, up)
        if self._layers.get("flat", (None,))[0] != key:
            self._layers["flat"] = key, self._flat(margin, held, across, up)
        return self._layers["flat"][1]

    def _flat(self, margin: int, held: Mapping[int, float], across: Scale, up: Scale) -> Layer:
        chosen, label = self._near(held, 0.02), self._name
        if self._is_binned:
            noun = "shares" if self._is_share else "binned means"
            label = ("adjusted " * self._is_adjusted + noun).capitalize()
            x, y, levels = self._binned(margin, chosen) if held else self._bins
        else:
            x, y, levels = self._rows.x[chosen, margin], self.values[chosen], self._levels[chosen]
        label += " nearby" * bool(held)
        if outside := np.count_nonzero(np.abs(up.to_shares(y) - 0.5) > 0.5):
            label += f", {outside:,} off the chart"
        layer = cloud(x, y, across, up, label=label)
        if self._is_grouped and isinstance(layer, Points):  # Grey dots would not match the key.
            return replace(layer, role=levels.tolist(), opacity=0.6 * layer.opacity, label="")
        return layer

    @cached_property
    def _levels(self) -> Ints:
        if not self._is_grouped:
            return np.broadcast_to(np.intp(0), len(self._rows))
        rows = self._rows
        return self._fit.description.formula.points(rows.x, rows.covariates)[:, 0].astype(np.intp)

    @cached_property
    def _bins(self) -> tuple[Floats, Floats, Ints]:
        return self._binned(0, slice(None))

    def _binned(self, margin: int, chosen: Bools | slice) -> tuple[Floats, Floats, Ints]:
        """The x, the height and the level of each bin."""
        places, parts = np.arange(len(self._rows))[chosen], []
        for level in np.unique(self._levels):
            rows = self._rows.take(places[self._levels[places] == level])
            x, means = binned_means(self._fit, rows, margin)
            with np.errstate(divide="ignore"):
                y = self._fit.family.link(means) if self._is_working else means
            parts.append((x, y, np.full(len(x), level)))
        x, y, levels = map(np.concatenate, zip(*parts, strict=True))
        return x, y, levels

    def spatial(self, margins: tuple[int, int], held: Mapping[int, float], up: Scale) -> Dots:
        """A sample of the rows near the held values, over two margins."""
        key = (margins, held, up)
        if self._layers.get("spatial", (None,))[0] != key:
            near = np.arange(len(self._rows))[self._near(held, 0.08)]
            total = len(near) if held else self._fit.n_rows
            near = near[np.abs(up.to_shares(self.values[near]) - 0.5) <= 0.5]
            chosen = near[spread_indices(len(near), SAMPLE_SIZE)]
            x, y = self._rows.x[chosen][:, margins].T
            label = self._name + " nearby" * bool(held) + sample_note(len(chosen), total)
            size = float(np.interp(len(chosen), [100, 2000], [5.0, 3.0]))
            self._layers["spatial"] = key, Dots(x, y, self.values[chosen], label=label, size=size)
        return self._layers["spatial"][1]

    @property
    def _name(self) -> str:
        if self._is_working or (self._is_adjusted and self._fit.family.link is IDENTITY):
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

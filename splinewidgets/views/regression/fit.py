"""Pictures of a regression: its curve or surface, slices, residuals and derivatives."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.partial import (
    NO_LIMITS,
    Estimates,
    Limits,
    linear_predictor,
    section,
)
from splinewidgets.engine.regression.reporting import centile_name
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.geometry import stretches
from splinewidgets.scenes.palette import Role
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import (
    Band,
    Chart,
    Labels,
    Layer,
    Lines,
    Net,
    Points,
    Rules,
    Sheet,
    Spans,
    Surface,
    Trace,
)
from splinewidgets.views.bases.control import polygon_vertices, sheet_grid
from splinewidgets.views.cloud import cloud
from splinewidgets.views.regression.bands import Smooths, band_label, estimates, leaving
from splinewidgets.views.regression.contours import contour_layers, under_labels
from splinewidgets.views.regression.data import (
    SAMPLE_SIZE,
    Observations,
    sample,
    sample_note,
    spread_indices,
)
from splinewidgets.views.regression.nearness import Nearness
from splinewidgets.views.regression.reach import all_knots, every_knot, grid_of, scale_of
from splinewidgets.views.regression.values import (
    conditions,
    has_heights,
    height_label,
    held_margins,
    on_scale,
)

PARTS = ("data", "band", "spline", "polygon", "knots", "slice")
SCALES = ("response", "link")
#: Fits to compare with, each with its name and colour.
Pins = Iterable[tuple[str, Fit, Role]]
_PAD = 0.08
#: How far the limits may go beyond the data for control points, as a share of the data's range.
POLYGON_ROOM, _NET_ROOM = 0.6, 0.12
_FLAT_POINTS = 110


class FitViews:
    """Draws any fit to the same rows, and keeps what does not change between them.

    Parameters
    ----------
    first : Fit
        The fit whose rows are drawn.
    still : bool, default False
        Give chosen knots the band of their smooth, which holds still while they move.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> fit = sw.fit("longitude", "elevation", data=sw.datasets.andes(), n_knots=4)
    >>> FitViews(fit).curve(fit).x.label
    'longitude'
    """

    def __init__(self, first: Fit, *, still: bool = False) -> None:
        self._still = still
        self._first, self._is_near = first, Nearness(first)
        self._smooth = Smooths()
        self._observations: dict[str, Observations] = {}
        self._heights: dict[tuple[str, float], Scale] = {}

    def curve(
        self,
        fit: Fit,
        *,
        show: Collection[str] = PARTS,
        scale: str = "response",
        pinned: Pins = (),
        margin: int = 0,
        at: Sequence[float] | None = None,
        dragging: bool = False,
    ) -> Chart:
        """The spline along one margin with its polygon, and the `pinned` fits.

        Parameters
        ----------
        fit : Fit
            The fit to draw.
        pinned : list of (str, Fit, role)
            Fits to compare with, each with its name and colour.
        margin : int
            The margin along which to draw.
        show : collection of str
            Any of "data", "band", "spline", "polygon", "knots", "slice" and "smooth". With
            "simultaneous", the band holds for the whole curve at once.
        scale : {"response", "link"}
            The scale of the heights.
        at : list of float, optional
            A number per margin, at which those that are not drawn are held.
        dragging : bool
            Whether to leave out all work that grows with the rows.

        Returns
        -------
        Chart
        """
        basis, held = fit.margins[margin], held_margins(fit, [margin], at)
        across = scale_of(fit, margin)

        def drawn(found: Estimates) -> Estimates:
            near = self._is_near({**held, margin: found.x})
            lines = (np.where(near, on_scale(fit, scale, line), np.nan) for line in found[1:])
            return Estimates(found.x, *lines)

        at_once = "simultaneous" in show
        is_still = "band" in show and self._still and fit.chosen
        has_own_band = "band" in show and not is_still
        own = estimates(fit, margin, held, Limits("own", at_once) if has_own_band else NO_LIMITS)
        x, mean, *_ = support = drawn(own)
        if is_still:
            support = drawn(self._smooth(fit, margin, held, 0, at_once))
        band = Band(support.x, support.low, support.high, label=band_label(at_once, is_still))
        near = self._is_near({**held, margin: x})
        sites, coef = polygon_vertices(basis, section(fit, held))
        corners = on_scale(fit, scale, coef)
        corners = np.where(self._is_near({**held, margin: sites}), corners, np.nan)
        layers = _shaded("gaps", x, near & np.isnan(mean), label="Not determined")
        layers |= _shaded("far", x, ~near, label="No data", opacity=0.1)
        if "data" in show and has_heights(fit):
            line = None if held or "polygon" in show else mean
            up = self._data_heights(fit, scale, dragging, _NET_ROOM if held else POLYGON_ROOM, line)
            layers["data"] = self._data(fit, scale, dragging).flat(margin, held, across, up)
        else:
            extras = [support.low, support.high] * ("band" in show) + [corners] * (
                "polygon" in show
            )
            up = _heights(height_label(fit, scale), mean, extras, room=1.0)
        if "knots" in show:
            layers["knots"] = every_knot(basis)
        name = "" if held else _curve_name(fit)  # A title names a slice.
        if len(fit.quantiles) > 1 and "spline" in show:
            found = [section(fit.at_quantile(q), {**held, margin: x}) for q in fit.quantiles]
            lines = np.where(near, np.sort(found, axis=0), np.nan)
            mean = lines[len(lines) // 2]
            layers |= _centile_layers(x, lines, fit.quantiles, up)
        if "band" in show:
            layers["band"] = band
        if "smooth" in show:
            smooth = drawn(self._smooth(fit, margin, held, 0, at_once))
            layers["smooth"] = Lines(smooth.x, smooth.mean, role="ink", width=1.5, label="Smooth")
        layers |= self._pinned(pinned, scale, margin, held)
        if "polygon" in show:
            width = 1.4 if len(sites) < 40 else 1.0
            label = "" if held else _net_label("polygon", fit, scale)
            layers["polygon"] = Lines(
                sites, corners, width=width, markers=True, role="control", label=label
            )
        if "spline" in show:
            layers["spline"] = Lines(x, mean, width=2.5, label=name)
            if is_still:
                layers["leaving"] = leaving(x, mean, band, up)
        return Chart(across, up, layers, title=conditions(fit, held), grid=False)

    def surface(
        self,
        fit: Fit,
        *,
        margins: tuple[int, int] = (0, 1),
        at: Sequence[float] | None = None,
        show: Collection[str] = PARTS,
        scale: str = "response",
        dragging: bool = False,
    ) -> Surface:
        """The spline over two margins with its net, and the slice along the first of them.

        Parameters
        ----------
        fit : Fit
            The fit to draw.
        margins : pair of int
            The margins over which to draw.
        show : collection of str
            Any of "data", "band", "spline", "polygon", "knots", "slice" and "smooth".
        scale : {"response", "link"}
            The scale of the heights.
        at : list of float, optional
            A number per margin, at which those that are not drawn are held.
        dragging : bool
            Whether to leave out all work that grows with the rows.

        Returns
        -------
        Surface
        """
        held = held_margins(fit, margins, at)
        bases = [fit.margins[place] for place in margins]

        x, y = (_sheet_grid(fit, place) for place in margins)
        sheet = self._over(fit, scale, held, margins, x, y)
        up, colours = self._surface_scales(fit, scale, sheet, dragging)
        layers: dict[str, Layer] = {}
        if "spline" in show:
            layers["spline"] = Sheet(x, y, _boxed(sheet, up))
        if "data" in show and has_heights(fit):
            layers["data"] = self._data(fit, scale, dragging).spatial(margins, held, up)
        if "polygon" in show:
            orders = [np.argsort(basis.greville_values, kind="stable") for basis in bases]
            u, v = (np.sort(basis.greville_values) for basis in bases)
            corners = on_scale(fit, scale, section(fit, held))
            corners = (corners.T if margins[0] > margins[1] else corners)[np.ix_(*orders)]
            near = self._is_near({**held, margins[0]: u[:, None], margins[1]: v})
            corners = np.where(near, corners, np.nan)
            boxed, label = _boxed(corners, up), _net_label("net", fit, scale)
            label += ", partly off the chart" * bool((np.isnan(boxed) & np.isfinite(corners)).any())
            layers["net"] = Net(u, v, boxed, label=label)
        if "slice" in show:
            cut = held_margins(fit, margins[:1], at)[margins[1]]
            line = self._over(fit, scale, held, margins, x, np.array([cut]))[:, 0]
            layers["slice"] = Trace(x, cut, _boxed(line, up), role="ink", label="Slice")
        across, back = (scale_of(fit, place) for place in margins)
        return Surface(across, back, up, layers, title=conditions(fit, held), colours=colours)

    def from_above(
        self,
        fit: Fit,
        *,
        margins: tuple[int, int] = (0, 1),
        at: Sequence[float] | None = None,
        show: Collection[str] = PARTS,
        scale: str = "response",
        dragging: bool = False,
    ) -> Chart:
        """The contours over two margins. The layers "knots 0" and so on can be dragged."""
        held = held_margins(fit, margins, at)
        across, back = (scale_of(fit, place) for place in margins)
        x, y = (np.linspace(each.low, each.high, _FLAT_POINTS) for each in (across, back))
        sheet = self._over(fit, scale, held, margins, x, y)
        up, colours = self._surface_scales(fit, scale, sheet, dragging)
        layers = contour_layers(across, back, sheet, colours) if "spline" in show else {}
        if "data" in show and has_heights(fit):
            dots = self._data(fit, scale, dragging).spatial(margins, held, up)
            layers["data"] = Points(
                dots.x, dots.y, role="data", size=3, opacity=0.6, label=dots.label
            )
        if "slice" in show:
            cut = held_margins(fit, margins[:1], at)[margins[1]]
            look: dict[str, Any] = {"horizontal": True, "width": 2.5, "dash": "solid"}
            layers["slice"] = Rules([cut], role="fit", label="Slice", draggable=True, **look)
        for place in margins if "knots" in show else ():
            layers[f"knots {place}"] = Rules(
                all_knots(fit.margins[place]),
                horizontal=place == margins[1],
                role="ink",
                width=1.5,
                label="Knots",
                draggable=True,
            )
        title = ". ".join(filter(None, [f"Contours of {up.label}", conditions(fit, held)]))
        key = colours if "spline" in show else None
        return Chart(across, back, layers, title=title, grid=False, colours=key, height=1.35)

    def residuals(self, fit: Fit, *, margin: int = 0) -> Chart:
        """Residuals along a margin, of a labelled sample if the rows are many.

        They are Pearson's, scaled by weight and variance, unless that changes nothing; for a Cox
        model they are the martingale residuals.
        """
        rows, family = self._sample, fit.family
        if family.is_relative:  # Each row's depends on all the others.
            whole, name = fit.rows, "Martingale resid."
            residuals = family.residuals(whole, linear_predictor(fit, whole))
            residuals = residuals[spread_indices(len(whole), SAMPLE_SIZE)]
        else:
            eta, name = linear_predictor(fit, rows), "Residual"
            residuals = family.residuals(rows, eta)
            if family.link.name != "identity" or (family.is_squares and rows.weights is not None):
                scores, weights = family.working(rows, eta)
                residuals, name = scores / np.sqrt(weights), "Pearson resid."
        across = scale_of(fit, margin)
        up = Scale.covering(name, residuals, 0, pad=0.1)
        note = sample_note(len(rows), fit.n_rows)
        layers: dict[str, Layer] = {
            "residuals": cloud(
                rows.x[:, margin], residuals, across, up, label=note and f"Rows{note}"
            ),
            "zero": Rules([0], horizontal=True, role="fit", dash="solid", width=1.5),
        }
        return Chart(across, up, layers, grid=False, height=0.45)

    def derivative(
        self, fit: Fit, *, order: int = 1, margin: int = 0, at: Sequence[float] | None = None
    ) -> Chart:
        """A derivative along one margin on the link scale, with its band."""
        basis, held = fit.margins[margin], held_margins(fit, [margin], at)
        order, is_still = whole_number(order, "order"), self._still and fit.chosen
        limits = NO_LIMITS if is_still else Limits()
        x, mean, *_ = support = estimates(fit, margin, held, limits, order)
        if is_still:
            support = self._smooth(fit, margin, held, order)
        label = "Slope" if order == 1 else f"Derivative {order}"
        link = fit.family.link.name
        label += "" if link == "identity" else f" of {link}"
        label += {"number": "", "log": f" in log {basis.axis.name}"}.get(
            basis.axis.kind, " per day"
        )
        layers: dict[str, Layer] = {
            "zero": Rules([0], horizontal=True, dash="solid"),
            "band": Band(support.x, support.low, support.high),
            "derivative": Lines(x, mean),
        }
        up = _heights(label, np.append(mean, 0), [support.low, support.high], room=0.5)
        return Chart(scale_of(fit, margin), up, layers, grid=False, height=0.45)

    @cached_property
    def _sample(self) -> Rows:
        return sample(self._first.rows)

    def _data(self, fit: Fit, scale: str, dragging: bool) -> Observations:
        known = self._observations.get(scale)
        if known is None or not (dragging or known.suit(fit)):
            known = self._observations[scale] = Observations(fit, scale)
        return known

    def _over(
        self,
        fit: Fit,
        scale: str,
        held: Mapping[int, float],
        margins: tuple[int, int],
        x: Floats,
        y: Floats,
    ) -> Floats:
        """The heights on a grid over two margins, and NaN far from the data."""
        eta = section(fit, {**held, margins[0]: x, margins[1]: y})
        near = self._is_near({**held, margins[0]: x[:, None], margins[1]: y})
        return np.where(
            near, on_scale(fit, scale, eta.T if margins[0] > margins[1] else eta), np.nan
        )

    def _pinned(
        self, pinned: Pins, scale: str, margin: int, held: Mapping[int, float]
    ) -> dict[str, Layer]:
        layers: dict[str, Layer] = {}
        for number, (name, fit, role) in enumerate(pinned):
            at: dict[int, Floats | float] = {**held, margin: grid_of(fit, margin)}
            y = on_scale(fit, scale, section(fit, at))
            x, (own, shown) = (
                np.asarray(at[margin]),
                (f.margins[margin].axis for f in (fit, self._first)),
            )
            x = x if own.kind == shown.kind else shown.to_numbers(own.to_user(x))
            y = np.where(self._is_near({**held, margin: x}), y, np.nan)
            layers[f"pinned {number}"] = Lines(x, y, role=role, dash="dashed", label=name)
        return layers

    def _surface_scales(
        self, fit: Fit, scale: str, sheet: Floats, dragging: bool
    ) -> tuple[Scale, Scale]:
        """The limits of a surface's box, and those of its colours."""
        if not has_heights(fit):
            up, extent = Scale.covering(height_label(fit, scale), sheet, pad=_NET_ROOM), sheet
        else:
            up = self._data_heights(fit, scale, dragging, _NET_ROOM)
            extent = self._data(fit, scale, dragging).extent
        return up, Scale.covering(up.label, extent, pad=0)

    def _data_heights(
        self, fit: Fit, scale: str, dragging: bool, room: float, line: Floats | None = None
    ) -> Scale:
        """Limits round the data, and a `line` or else the control points. They seldom move."""
        now = self._heights.get((one_of(scale, "scale", SCALES), room))
        if now is not None and dragging:
            return now
        extent = self._data(fit, scale, dragging).extent
        corners = on_scale(fit, scale, section(fit, {}))
        wanted = _heights(
            height_label(fit, scale), extent, [corners if line is None else line], room
        )
        if now is not None:
            low, high = now.to_shares([wanted.low, wanted.high])
            if low > -_PAD / 2 and high < 1 + _PAD / 2 and high - low > 0.6:
                return now
        self._heights[scale, room] = wanted
        return wanted


def _heights(label: str, core: Floats, extras: list[Floats], room: float) -> Scale:
    """Limits round `core`, widened for `extras` by at most the share `room` at each end."""
    inner = Scale.covering(label, core, pad=room)
    tamed = [extra.clip(inner.low, inner.high) for extra in extras]
    return Scale.covering(label, core, *tamed, pad=_PAD)


def _curve_name(fit: Fit) -> str:
    middle = fit.description.middle
    return f"{centile_name(middle)} quantile" if fit.quantiles else "Spline"


def _centile_layers(
    x: Floats, lines: Floats, levels: Sequence[float], up: Scale
) -> dict[str, Layer]:
    """The curves beside the middle one, each with its name on it."""
    others = np.delete(np.arange(len(lines)), len(lines) // 2).tolist()
    spots = []
    for place in others:  # Neighbours take turns further left, so that their names do not meet.
        at = int(np.searchsorted(x, x[0] + (0.96 - 0.06 * (place % 3)) * np.ptp(x)))
        if 0 < up.to_shares(lines[place, at]) < 1:
            spots.append((x[at], lines[place, at], centile_name(levels[place])))
    across, heights, texts = zip(*spots, strict=True) if spots else ((), (), ())
    shares = np.column_stack([(np.array(across) - x[0]) / np.ptp(x), up.to_shares(heights)])
    is_hidden = under_labels((x - x[0]) / np.ptp(x), up.to_shares(lines), shares, texts)
    return {
        "centiles": Lines(x, np.where(is_hidden, np.nan, lines)[others], width=1.4),
        "centile names": Labels(across, heights, texts, role="ink"),
    }


def _sheet_grid(fit: Fit, place: int) -> Floats:
    margin, observed = fit.margins[place], fit.ranges[place]
    return np.union1d(sheet_grid(margin), observed) if margin.ends.straight else sheet_grid(margin)


def _boxed(heights: Floats, up: Scale) -> Floats:
    """NaN for the heights outside a surface's box, where nothing would clip them."""
    return np.where(np.abs(up.to_shares(heights) - 0.5) <= 0.5, heights, np.nan)


def _shaded(name: str, x: Floats, flags: Bools, **look: Any) -> dict[str, Layer]:
    starts, stops = stretches(flags)
    return {name: Spans(x[starts], x[stops - 1], **look)} if len(starts) else {}


def _net_label(noun: str, fit: Fit, scale: str) -> str:
    is_bent = scale == "response" and fit.family.link.name != "identity"
    return f"Control {noun}" + " (transformed)" * is_bent

"""Pictures of images, and of what is made from them. The first margin is drawn upwards."""

from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.editing import on_bsplines
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.functional.images.projection import ImageProjection
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.knots.greedy.images import ImageKnotPath
from splinewidgets.engine.summary import share_text
from splinewidgets.scenes.palette import height_tints
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import (
    Chart,
    Heatmap,
    Layer,
    Lines,
    Net,
    Points,
    Rules,
    Sheet,
    Surface,
)
from splinewidgets.views.bases.spline import net, sheet
from splinewidgets.views.functional.errors import amse_chart
from splinewidgets.views.functional.fpca import score_chart, scree_chart
from splinewidgets.views.functional.outliers import outlier_chart

EIGENIMAGES = 4
_MOST_PIXELS = 200


def shades(label: str, *values: Floats, signed: bool = False) -> Scale:
    """A colour scale. Zero is clear if the values reach it, as a dark background does."""
    whole = Scale.covering(label, *values, pad=0)
    reach = max(-whole.low, whole.high)
    is_near = signed or (whole.low < 0.05 * reach and whole.high > -0.05 * reach)
    return Scale(label, -reach, reach) if is_near else whole


def image_chart(
    cells: Cells, values: Floats, colours: Scale, title: str, basis: TensorBasis | None = None
) -> Chart:
    """One image, under the knots of `basis` as lines that can be dragged."""
    up, across = (Scale.along(*pair) for pair in zip(cells.axes, cells.bounds, strict=True))
    (rows, tall), (columns, wide) = map(_pixels, cells.numbers)
    tint = height_tints(colours.to_shares(values[np.ix_(rows, columns)]))
    layers: dict[str, Layer] = {"image": Heatmap(tint, wide, tall)}
    if not cells.is_whole:
        layers["holes"] = Heatmap(0.35 * np.isnan(tint), wide, tall, role="muted")
    for place, margin in enumerate(basis.margins if basis else ()):
        layers[f"knots {place}"] = Rules(
            margin.knot_values, horizontal=not place, role="ink", opacity=0.4, draggable=True
        )
    is_square = bool(np.isclose(up.high - up.low, across.high - across.low, rtol=0.05, atol=0))
    return Chart(across, up, layers, title=title, grid=False, square=is_square, colours=colours)


def _pixels(numbers: Floats) -> tuple[Any, tuple[float, float]]:
    """The cell under each of some equally wide pixels, and where those begin and end."""
    order = numbers.argsort()
    grid, steps = numbers[order], np.diff(numbers[order])
    if len(grid) <= _MOST_PIXELS and np.ptp(steps) < 1e-3 * steps[0]:
        return order, (grid[0] - steps[0] / 2, grid[-1] + steps[0] / 2)
    centres = grid[0] + (np.arange(_MOST_PIXELS) + 0.5) * np.ptp(grid) / _MOST_PIXELS
    return order[np.searchsorted(grid[:-1] + steps / 2, centres)], (grid[0], grid[-1])


def images_scenes(images: Images) -> dict[str, Chart]:
    """The mean and the first three, in the same colours."""
    some = images.take(slice(3))
    colours = shades(images.name, some.values, images.mean())
    titles = ["Mean", *(f"Image {each}" for each in some.ids)]
    names = ["mean", *(f"image {row}" for row in range(len(some)))]
    pictures = zip(names, [images.mean(), *some.values], titles, strict=True)
    return {name: image_chart(images.cells, each, colours, title) for name, each, title in pictures}


def image_projection_scenes(projection: ImageProjection, image: int = 0) -> dict[str, Chart]:
    """One image, its projection under the knots, and their difference in the same colours."""
    row = whole_number(image, "image", most=len(projection.coef) - 1)
    cells, fitted = projection.cells, projection.on_grid(projection.coef[row])
    seen = fitted if projection.curves is None else projection.curves.take(row).values[0]
    colours = shades(projection.name, seen)
    own = {"projection": image_chart(cells, fitted, colours, "Projection", projection.basis)}
    if projection.curves is None:
        return own
    # Against a fixed scale, better knots show as a paler picture.
    reach = (colours.high - colours.low) / 10
    misses = Scale("Image − projection", -reach, reach)
    return {
        "image": image_chart(cells, seen, colours, f"Image {projection.roster.ids[row]}"),
        **own,
        "difference": image_chart(cells, seen - fitted, misses, "Difference, ×5"),
    }


def projection_surface(projection: ImageProjection, row: int) -> Surface:
    """One image's projection with its control net, where the images have values."""
    spline, cells = on_bsplines(projection.function(projection.coef[row])), projection.cells
    up = Scale.covering(projection.name, projection.on_grid(projection.coef[row]), pad=0.25)

    def seen(layer: Any) -> tuple[Any, ...]:
        pairs = zip(cells.numbers, (layer.x, layer.y), strict=True)
        nearest = np.ix_(*(np.abs(own[:, None] - at).argmin(axis=0) for own, at in pairs))
        is_inside = cells.present[nearest] & (np.abs(up.to_shares(layer.z) - 0.5) <= 0.5)
        return layer.y, layer.x, np.where(is_inside, layer.z, np.nan).T

    layers = {
        "spline": Sheet(*seen(sheet(spline))),
        "polygon": Net(*seen(net(spline)), label="Control net", opacity=0.6),
    }
    deep, across = (Scale.along(*pair) for pair in zip(cells.axes, cells.bounds, strict=True))
    return Surface(across, deep, up, layers, title="Projection")


def steps_chart(
    counts: Floats, errors: Floats, chosen: int, at: tuple[int, float], is_step: bool
) -> Chart:
    """The AMSE of learned and of equally spaced knots by their number, with that on screen."""
    mark: dict[str, Any] = {"role": "ink", "size": 12, "hollow": True}
    mark = mark if is_step else {"marker": "diamond", "size": 10}
    layers: dict[str, Layer] = {
        "stop": Rules([chosen], role="reference", width=1.5),
        "even": Lines(counts, errors[1], role="muted", width=1.4, dash="dashed", label="Even"),
        "learned": Lines(counts, errors[0], width=1.8, label="Learned"),
        "current": Points([at[0]], [at[1]], **mark),
    }
    is_wide = 0 < 10 * np.nanmin(errors) < np.nanmax(errors) < 1e12 * np.nanmin(errors)
    up = Scale.covering("AMSE", errors, [at[1]], kind="log" if is_wide else "linear", pad=0.08)
    return Chart(
        Scale("Knots", counts[0], max(counts[-1], at[0], counts[0] + 1), "integer"), up, layers
    )


def image_path_scenes(path: ImageKnotPath) -> dict[str, Chart]:
    """The errors along a path, and the knots at its elbow over the mean image."""
    stop, cells = path.choose("elbow"), path.cells
    mean = cells.filled * 0 if path.data is None else path.data.curves.mean()
    chart = image_chart(cells, mean, shades("Mean", mean), f"The first {stop} knots")
    lines = {
        f"knots {place}": Rules(knots, horizontal=not place, role="ink", opacity=0.6)
        for place, knots in enumerate(path.knot_values(stop))
    }
    return {
        "amse": amse_chart(path, stop=stop),
        "knots": replace(chart, layers={**chart.layers, **lines}),
    }


def eigenimage_charts(result: FPCA) -> dict[str, Chart]:
    """The first few, each times the standard deviation of its scores."""
    projection: Any = result.projection
    coef = (result.component_coef.T * np.sqrt(result.eigenvalues)).T[:EIGENIMAGES]
    parts = zip(result.names, projection.on_grid(coef), result.explained, strict=False)
    return {
        name: image_chart(
            projection.cells, each, shades("", each, signed=True), f"{name}, {share_text(share)}"
        )
        for name, each, share in parts
    }


def mixed_chart(result: FPCA, scores: Floats, title: str) -> Chart:
    """The image with these scores, in colours that suit any."""
    projection: Any = result.projection
    ends = [each(result.scores[:, :1], axis=0) for each in (np.min, np.max)]
    colours = shades(projection.name, projection.on_grid(result.coef_of(np.array(ends))))
    return image_chart(projection.cells, projection.on_grid(result.coef_of(scores)), colours, title)


def image_fpca_scenes(
    result: FPCA, colour_by: str | None = None, outliers: bool = False
) -> dict[str, Chart]:
    """The eigenimages, the scree plot, and the scores or outliers."""
    pair = 0, min(1, result.n_components - 1)
    scatter = outlier_chart(result.outliers()) if outliers else None
    return eigenimage_charts(result) | {
        "scree": scree_chart(result, EIGENIMAGES),
        "scores": scatter or score_chart(result, pair, colour_by=colour_by),
    }

"""One function of a tensor splinet, beside the two of which it is the product."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Chart, Lines
from splinewidgets.views.bases.lines import check_drawable, domain_scale, grid, knot_rules
from splinewidgets.views.functional.images import image_chart, shades

_PIXELS = 160


def read_function(basis: TensorBasis, function: object) -> tuple[int, ...]:
    """A function's number on each margin; by default the middle ones."""
    if len(basis.margins) != 2:
        raise ValueError(f"Only two margins can be drawn, not {len(basis.margins)}")
    listed = (
        [n // 2 for n in basis.shape] if function is None else per_margin(function, 2, "function")
    )
    pairs = zip(listed, basis.shape, strict=True)
    return tuple(whole_number(each, "function", most=count - 1) for each, count in pairs)


def tensor_splinet_scenes(
    basis: TensorBasis, function: Sequence[int] | None = None
) -> dict[str, Chart]:
    """The product from above, and each margin's functions with its factor in bold."""
    chosen, scenes = read_function(basis, function), {}
    numbers = tuple(np.linspace(each.bounds[0], each.bounds[1], _PIXELS) for each in basis.margins)
    factors = []
    for place, (margin, index) in enumerate(zip(basis.margins, chosen, strict=True)):
        check_drawable(margin)
        x = grid(bsplines := basis.bsplines.margins[place])
        values = margin.design(x).toarray().T
        layers = {
            "knots": knot_rules(bsplines),
            "functions": Lines(x, values, role="muted", width=1, opacity=0.6),
            "chosen": Lines(x, values[index], width=3),
        }
        up = replace(Scale.covering("Value", values), names=())
        title = f"Function {index} of {margin.axis.name}"
        scenes[f"margin {place}"] = Chart(domain_scale(margin), up, layers, title=title, grid=False)
        factors.append(margin.design(numbers[place]).toarray()[:, index])
    product = np.outer(*factors)
    cells = Cells(tuple(each.axis for each in basis.margins), numbers, np.ones(product.shape))
    colours = shades("Value", product, signed=True)
    return {"product": image_chart(cells, product, colours, "Their product", basis), **scenes}

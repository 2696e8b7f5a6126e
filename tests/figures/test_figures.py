import io
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from matplotlib.text import Text
from scipy import ndimage

import splinewidgets as sw
from splinewidgets import figures
from splinewidgets.scenes.palette import BLUE, channels
from splinewidgets.views import (
    Band,
    Bars,
    Chart,
    Dots,
    Heatmap,
    Net,
    Scale,
    Sheet,
    Spans,
    Surface,
    Trace,
)

MARKUP = r'<img src=x> "a" $b$ $\broken{$'
X = np.linspace(0, 10, 60)
POINTS = np.random.default_rng(0).uniform(size=(300, 2))


def curves():
    return sw.Curves(X, np.random.default_rng(0).normal(size=(12, 2)) @ [np.sin(X), np.cos(X)])


def basis(**options):
    return sw.BSplineBasis([2, 4, 6, 8], domain=(0, 10), **options)


VALUES = {
    "basis": basis,
    "tensor basis": lambda: sw.TensorBasis(basis(), basis(degree=1)),
    "fourier": lambda: sw.FourierBasis(5, domain=(0, 1)),
    "splinet": lambda: sw.Splinet([2, 4, 6, 8], domain=(0, 10)),
    "spline": lambda: sw.Spline(basis(), np.arange(8) % 3),
    "fit": lambda: sw.fit(X, np.sin(X), n_knots=3),
    "exact fit": lambda: sw.fit(X, np.full(60, 7), n_knots=3),
    "periodic fit": lambda: sw.fit(X, np.sin(X), basis(boundary="periodic")),
    "steps": lambda: sw.fit(X, np.sin(X), basis(degree=0)),
    "net": lambda: sw.fit(POINTS, POINTS.prod(axis=1), n_knots=1),
    "path": lambda: sw.reduce_knots(sw.fit(X, np.sin(X), n_knots=5)),
    "exact path": lambda: sw.reduce_knots(sw.fit(X, np.full(60, 7), n_knots=3)),
    "stability": lambda: sw.knot_stability(sw.fit(X, np.sin(X), n_knots=2), n_resamples=2),
    "curves": curves,
    "knot path": lambda: sw.select_knots(curves(), max_knots=6),
    "projection": lambda: sw.project(curves(), basis()),
    "fpca": lambda: sw.fpca(curves(), basis()),
}


def pixels(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=60)
    buffer.seek(0)
    return np.rint(imread(buffer)[..., :3] * 255)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", VALUES)
def test_every_kind_of_value_has_a_figure_with_colour_in_it(kind):
    image = pixels(sw.plot(VALUES[kind]()))
    assert np.count_nonzero(np.ptp(image, axis=-1) > 40) > 100


@pytest.mark.parametrize("margins", [1, 2])
def test_names_are_drawn_as_typed(margins):
    names = [f"{MARKUP}{place}" for place in range(margins)]
    data = pd.DataFrame(POINTS[:, :margins], columns=names)
    data[MARKUP], data["arm"] = POINTS.sum(axis=1) ** 2, [MARKUP, "z"] * 150
    with mpl.rc_context({"text.parse_math": True}):
        figure = sw.plot(sw.fit(names, MARKUP, data=data, n_knots=1, covariates=["arm"]))
        pixels(figure)  # Mathtext would fail on the open brace.
    texts = {text.get_text() for text in figure.findobj(Text)}
    assert {*names, MARKUP} <= texts


@pytest.mark.parametrize(
    "layer",
    [
        Heatmap([[0, 1], [0, 0]], (0, 4), (0, 4)),
        Bars([3], [2], width=2),
        Band([0, 1, 2, 4], [0, np.nan, 0, 0], [2, 2, 2, 2], opacity=1),
    ],
)
def test_a_filled_layer_lands_in_its_quarter(layer):
    figure = figures.draw(Chart(Scale("x", 0, 4), Scale("y", 0, 4), {"it": layer}, grid=False))
    image, (axes,) = pixels(figure), figure.axes

    def is_blue(x, y):
        across, up = figure.transFigure.inverted().transform(axes.transData.transform((x, y)))
        return (image[-int(up * len(image)), int(across * image.shape[1])] == channels(BLUE)).all()

    assert [is_blue(3, 1), is_blue(1, 1), is_blue(1, 3), is_blue(3, 3)] == [True] + [False] * 3


def test_charts_that_share_x_are_stacked_and_keep_the_data_coordinates():
    figure = sw.plot(VALUES["fit"](), show=["spline", "residuals"], size=(5, 4))
    pixels(figure)
    top, bottom = figure.axes
    assert (top.get_label(), bottom.get_label()) == ("fit", "residuals")
    assert top.get_position().y0 > bottom.get_position().y1
    assert top.get_xlim() == (0, 10)
    assert tuple(figure.get_size_inches()) == (5, 4)


def test_what_cannot_be_drawn_is_named():
    with pytest.raises(TypeError, match="Cannot draw a list"):
        sw.plot([1, 2])
    with pytest.raises(TypeError, match="colour"):
        sw.plot(VALUES["fit"](), colour="red")
    unit = Scale("x", 0, 1)
    with pytest.raises(TypeError, match="put it in a Surface"):
        sw.plot(Chart(unit, unit, {"a": Spans([], []), "b": Sheet([0, 1], [0, 1], np.eye(2))}))


def test_a_figure_needs_neither_pyplot_nor_widgets():
    script = (
        "import sys, splinewidgets as sw; sw.plot(sw.fit(range(9), range(9), n_knots=1));"
        "print([name for name in ('matplotlib.pyplot', 'ipywidgets') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("kind", ["spline", "fit", "net", "path"])
def test_the_control_polygon_is_drawn_only_on_request(kind):
    def drawn(**options):
        return {artist.get_gid() for artist in sw.plot(VALUES[kind](), **options).findobj()}

    assert "spline" in drawn()
    assert not {"polygon", "net"} & drawn()
    assert {"polygon", "net"} & drawn(show=["spline", "polygon"])


def test_nothing_is_drawn_outside_a_surfaces_box():
    unit, sites = Scale("x", 0, 1), np.linspace(0, 1, 5)
    heights = np.full((5, 5), 0.5)
    heights[2, 2], heights[0, 0] = 3, -2
    layers = {
        "sheet": Sheet(sites, sites, heights),
        "net": Net(sites, sites, heights),
        "dots": Dots([0.5, 1.6], [0.5, 0.5], [1.8, 0.5], size=9),
        "trace": Trace(sites, 0.5, heights[2]),
    }
    box = {str(z): Sheet([0, 1], [0, 1], np.full((2, 2), z)) for z in np.linspace(0, 1, 9)}
    ours, filled = (pixels(sw.plot(Surface(unit, unit, unit, each))) for each in (layers, box))
    is_coloured, is_box = np.ptp(ours, axis=-1) > 40, np.ptp(filled, axis=-1) > 20
    assert is_coloured.sum() > 1000
    assert not (is_coloured & ~ndimage.binary_dilation(is_box, iterations=8)).any()


def test_a_figure_has_no_key_to_what_it_does_not_show():
    x = np.linspace(0, 6, 200)
    y = np.sin(x) + np.random.default_rng(0).normal(0, 0.3, 200)
    for degree, is_outside in ((1, True), (5, False)):
        explorer = sw.explore(x, y, degree=degree, knots=[])
        legend = explorer.figure().axes[0].get_legend()
        explorer.close()
        assert ("Leaves the band" in [text.get_text() for text in legend.texts]) == is_outside


def test_a_figure_takes_matplotlibs_own_calls():
    x = np.geomspace(0.1, 1000, 60)
    figure = sw.plot(sw.fit(x, np.log(x), n_knots=2), show=["data", "spline", "residuals"])
    top, low = figure.axes
    top.set_xscale("log")
    figure.savefig(io.BytesIO())
    assert low.get_xscale() == "log"
    assert all(label.get_parse_math() for label in low.get_xticklabels())


def test_a_fit_on_a_log_scale_is_drawn_at_the_users_values():
    x = np.geomspace(0.1, 1000, 60)
    (axes,) = sw.plot(sw.fit(x, np.log(x), n_knots=2, x_scale="log")).axes
    assert (axes.get_xscale(), axes.get_xlim()) == ("log", pytest.approx((0.1, 1000)))


def test_an_unknown_option_is_named_with_those_that_exist():
    with pytest.raises(TypeError, match="no option 'colour'; it has show, scale"):
        sw.plot(sw.fit(np.arange(20), np.arange(20) % 3), colour="red")

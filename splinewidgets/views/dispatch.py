"""The one list of the kinds of value that can be drawn and explored."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from splinewidgets.engine.answers.calibration.result import Calibration
from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.images.projection import ImageProjection
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.knots.greedy.images import ImageKnotPath
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.stability import KnotStability
from splinewidgets.engine.regression.result import Fit, Smooth
from splinewidgets.scenes.scene import Scene
from splinewidgets.views.answers.calibration import calibration_scenes
from splinewidgets.views.answers.groups import comparison_scenes
from splinewidgets.views.answers.images import image_calibration_scenes
from splinewidgets.views.bases.basis import basis_scenes
from splinewidgets.views.bases.spline import spline_scenes
from splinewidgets.views.bases.splinet import splinet_scenes
from splinewidgets.views.bases.tensor_splinet import tensor_splinet_scenes
from splinewidgets.views.functional.curves import curves_scenes, projection_scenes
from splinewidgets.views.functional.errors import knot_path_scenes
from splinewidgets.views.functional.fpca import fpca_scenes
from splinewidgets.views.functional.images import (
    image_fpca_scenes,
    image_path_scenes,
    image_projection_scenes,
    images_scenes,
)
from splinewidgets.views.regression.pictures import (
    fit_scenes,
    path_scenes,
    smooth_scenes,
    stability_scenes,
)


class Kind(NamedTuple):
    """A type of value, its default pictures, and its explorer if it has one.

    The explorer is named by its path under `widgets.explorers`, so that it loads only when wanted.
    """

    type: type
    pictures: Callable[..., Mapping[str, Scene]]
    explorer: str | None = None
    only_if: Callable[[Any], bool] = lambda value: True


_REGRESSION = "regression.explorer.RegressionExplorer"
_CURVES = "curves.explorer.CurvesExplorer"
_IMAGES = "images.explorer.ImagesExplorer"
_TENSOR_SPLINET = "bases.tensor_splinet.TensorSplinetPlayground"
_PLAYGROUND = "playground.explorer.Playground"
_FOURIER = "bases.fourier.FourierPlayground"

#: All that `sw.plot`, `sw.explore` and `%load_ext splinewidgets` take. The first match counts.
KINDS = (
    Kind(Smooth, smooth_scenes, _REGRESSION),
    Kind(Fit, fit_scenes, _REGRESSION),
    Kind(ReductionPath, path_scenes, _REGRESSION),
    Kind(KnotStability, stability_scenes),
    Kind(Images, images_scenes, _IMAGES),
    Kind(ImageKnotPath, image_path_scenes, _IMAGES),
    Kind(ImageProjection, image_projection_scenes, _IMAGES),
    Kind(FPCA, image_fpca_scenes, _IMAGES, lambda result: isinstance(result.basis, TensorBasis)),
    Kind(Calibration, image_calibration_scenes, None, lambda model: len(model.basis.margins) > 1),
    Kind(Curves, curves_scenes, _CURVES),
    Kind(KnotPath, knot_path_scenes, _CURVES),
    Kind(Projection, projection_scenes, _CURVES),
    Kind(FPCA, fpca_scenes, "fpca.explorer.FPCAExplorer"),
    Kind(Calibration, calibration_scenes, "calibration.explorer.CalibrationExplorer"),
    Kind(GroupComparison, comparison_scenes),
    Kind(Spline, spline_scenes, _FOURIER, lambda spline: isinstance(spline.basis, FourierBasis)),
    Kind(Spline, spline_scenes, _PLAYGROUND),
    Kind(Splinet, splinet_scenes, "bases.splinet.SplinetExplorer"),
    Kind(BSplineBasis, basis_scenes, _PLAYGROUND),
    Kind(TensorBasis, tensor_splinet_scenes, _TENSOR_SPLINET, lambda of: of.bsplines is not of),
    Kind(TensorBasis, basis_scenes, _PLAYGROUND),
    Kind(FourierBasis, basis_scenes, _FOURIER),
)


def kind_of(value: object) -> Kind | None:
    """The entry of `KINDS` that a value belongs to."""
    return next((k for k in KINDS if isinstance(value, k.type) and k.only_if(value)), None)


def _check_options(value: object, kind: Kind, options: Mapping[str, Any]) -> None:
    """A function that takes further options hands them to that of fits."""
    listed = list(inspect.signature(kind.pictures).parameters.values())[1:]
    if listed and listed[-1].kind is listed[-1].VAR_KEYWORD:
        listed[-1:] = list(inspect.signature(fit_scenes).parameters.values())[1:]
    names = list(dict.fromkeys(each.name for each in listed))
    if unknown := [name for name in options if name not in names]:
        raise TypeError(
            f"A picture of a {type(value).__name__} has no option {unknown[0]!r}; "
            f"it has {', '.join(names) or 'none'}"
        )


def scenes(value: object, **options: Any) -> dict[str, Scene]:
    """The pictures of a value by name, for `sw.plot`, a `ChartPlot` or a `SurfacePlot`.

    Parameters
    ----------
    value : object
        A basis, a spline or any result. A scene, or a dict of scenes, is passed through.
    **options
        A spline takes `show`, of "spline" and "polygon". A polygon is drawn only on request.
        A projection takes the explorer's `view` and `curve`, and an FPCA `colour_by`.
        A projection of images takes `image`, and a tensor splinet `function`, a pair.
        Fits take these, and reduction paths also `n_knots` and `metric`:

        - show: any of "data", "band", "spline", "polygon", "knots", "slice", "smooth", "tests",
          "residuals", "derivative", "difference" (between groups), "terms" (the `smooths`),
          "influence" (the rows that move a curve most), "checks" (of the residuals),
          "survival" (a Cox model's curves) and "simultaneous" (a band for the whole curve at once).
        - scale: "response", "link" or "ratio", which is the default for a Cox model.
        - versus: the x at which a ratio is 1. By default the median.
        - held: values for covariates, as ``{"age": 60}``. By default the typical ones.
        - contrast: the two groups of the difference.
        - view: "space", or "flat" for a surface from above, which is the default for scattered x.
        - margins, at: for a net, those that are drawn, and where the others are held.

    Returns
    -------
    dict of str to Chart or Surface

    Examples
    --------
    >>> list(scenes(Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])))
    ['spline']
    """
    if kind := kind_of(value):
        _check_options(value, kind, options)
        return dict(kind.pictures(value, **options))
    named: dict[str, Any] = dict(value) if isinstance(value, Mapping) else {"scene": value}
    if not all(isinstance(scene, Scene) for scene in named.values()):
        kinds = ", ".join(dict.fromkeys(kind.type.__name__ for kind in KINDS))
        raise TypeError(
            f"Cannot draw a {type(value).__name__}; pass one of {kinds}, or scenes. "
            "An explorer has its own figure()"
        )
    if options:
        raise TypeError(f"Scenes take no options, but got {', '.join(options)}")
    return named

"""The default pictures of each kind of value."""

from collections.abc import Callable, Mapping
from typing import Any

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.fourier import FourierBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.reduction.path import ReductionPath
from splinewidgets.engine.knots.stability import KnotStability
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scene import Scene
from splinewidgets.views.bases.basis import basis_scenes
from splinewidgets.views.bases.spline import spline_scenes
from splinewidgets.views.bases.splinet import splinet_scenes
from splinewidgets.views.functional.curves import curves_scenes, projection_scenes
from splinewidgets.views.functional.errors import knot_path_scenes
from splinewidgets.views.functional.fpca import fpca_scenes
from splinewidgets.views.regression.pictures import fit_scenes, path_scenes, stability_scenes

_PICTURES: dict[type, Callable[..., Mapping[str, Scene]]] = {
    Fit: fit_scenes,
    ReductionPath: path_scenes,
    KnotStability: stability_scenes,
    Curves: curves_scenes,
    KnotPath: knot_path_scenes,
    Projection: projection_scenes,
    FPCA: fpca_scenes,
    Spline: spline_scenes,
    Splinet: splinet_scenes,
    BSplineBasis: basis_scenes,
    TensorBasis: basis_scenes,
    FourierBasis: basis_scenes,
}


def scenes(value: object, **options: Any) -> dict[str, Scene]:
    """The pictures of a value by name, for `sw.plot`, a `ChartPlot` or a `SurfacePlot`.

    Fits take the options `show`, `scale`, `margins` and `at`. Reduction paths also take `n_knots`
    and `metric`. A scene, or a dict of scenes, is passed through.

    >>> list(scenes(Spline(BSplineBasis([1], degree=1, domain=(0, 2)), [0, 1, 0])))
    ['spline']
    """
    for kind, pictures in _PICTURES.items():
        if isinstance(value, kind):
            return dict(pictures(value, **options))
    named: dict[str, Any] = dict(value) if isinstance(value, Mapping) else {"scene": value}
    if not all(isinstance(scene, Scene) for scene in named.values()):
        kinds = ", ".join(kind.__name__ for kind in _PICTURES)
        raise TypeError(
            f"Cannot draw a {type(value).__name__}; pass one of {kinds}, or scenes. "
            "An explorer has its own figure()"
        )
    if options:
        raise TypeError(f"Scenes take no options, but got {', '.join(options)}")
    return named

"""One call that opens the right explorer."""

from importlib import import_module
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
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.settings import Settings


def explore(x: Any, y: Any = None, *, settings: Settings | None = None, **options: Any) -> Any:
    """Open an explorer. Leave it as a cell's last value, or `display` it, to see it.

    With `x` and `y`, this explores a regression: `options` are those of `fit` and of
    `RegressionExplorer.update`. With no knots given, it reduces from a generous start and shows
    the suggested model. Otherwise `x` is a fit, a reduction path, curves, a knot path, a
    projection, an FPCA, a basis or a spline.

    `settings` are those of an earlier explorer of the same data.

    >>> import splinewidgets as sw
    >>> explorer = explore("longitude", "elevation", data=sw.datasets.andes())
    >>> explorer.update(knots=[-72, -70, -66], degree=2)
    >>> explorer.result.knots
    array([-72., -70., -66.])
    >>> explorer.close()
    """
    values = (x,) if y is None else (x, y)
    module, name = _home(*values)
    explorer = getattr(import_module(f"splinewidgets.widgets.explorers.{module}"), name)(
        *values, **options
    )
    if settings is not None:
        try:
            explorer.restore(settings)
        except BaseException:
            explorer.close()
            raise
    return explorer


def _home(value: Any, y: Any = None) -> tuple[str, str]:
    """The module and the class of the explorer. Only that one is loaded."""
    match value:
        case _ if y is not None or isinstance(value, Fit | ReductionPath):
            return "regression.explorer", "RegressionExplorer"
        case Curves() | KnotPath() | Projection():
            return "curves.explorer", "CurvesExplorer"
        case FPCA():
            return "fpca.explorer", "FPCAExplorer"
        case Splinet():
            return "bases.splinet", "SplinetExplorer"
        case FourierBasis() | Spline(basis=FourierBasis()):
            return "bases.fourier", "FourierPlayground"
        case BSplineBasis() | TensorBasis() | Spline():
            return "playground.explorer", "Playground"
    raise TypeError(
        f"Cannot explore a {type(value).__name__} alone. For a regression pass x and y, as in "
        'sw.explore("day", "level", data=table); for a sample of curves, make sw.Curves first'
    )

"""Jupyter widgets for seeing and choosing spline knots.

Names load on first use, so a script that only fits never imports the widget stack.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__version__ = "0.1.0"

_HOMES = {
    "BSplineBasis": "engine.bases.bspline",
    "FourierBasis": "engine.bases.fourier",
    "Spline": "engine.bases.spline",
    "Splinet": "engine.bases.splinet.basis",
    "TensorBasis": "engine.bases.tensor",
    "ConvergenceError": "engine.regression.solvers.estimate",
    "Fit": "engine.regression.result",
    "Fitter": "engine.regression.solvers.plugin",
    "GapWarning": "engine.regression.gaps",
    "ReductionPath": "engine.knots.reduction.path",
    "fit": "engine.regression.fitting",
    "knot_influence": "engine.knots.reduction.influence",
    "reduce_knots": "engine.knots.reduction.reduce",
    "Curves": "engine.functional.curves",
    "FPCA": "engine.functional.fpca.analysis",
    "KnotPath": "engine.knots.greedy.path",
    "Projection": "engine.functional.projection",
    "fpca": "engine.functional.fpca.analysis",
    "project": "engine.functional.projection",
    "select_knots": "engine.knots.greedy.selection",
    "KnotStability": "engine.knots.stability",
    "knot_stability": "engine.knots.stability",
    "optimize_knots": "engine.knots.optimize.optimize",
    "Settings": "engine.settings",
    "load": "saving",
    "save": "saving",
    "plot": "figures",
    "SplineRegressor": "sklearn",
    "CurveTransformer": "sklearn",
    "challenge": "widgets.explorers.challenge.explorer",
    "explore": "widgets.explore",
    "KnotSlider": "widgets.controls",
    "OrderSelector": "widgets.controls",
    "StepScrubber": "widgets.controls",
    "ChartPlot": "widgets.plots",
    "SurfacePlot": "widgets.plots",
}
_SUBPACKAGES = ("datasets", "simulate", "views")


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBPACKAGES])


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Open bases, fits, paths, curves and FPCA in their explorers when a cell returns them."""
    import_module(f"{__name__}.extension").load(shell)


def unload_ipython_extension(shell: "InteractiveShell") -> None:
    """Go back to HTML summaries."""
    import_module(f"{__name__}.extension").unload(shell)

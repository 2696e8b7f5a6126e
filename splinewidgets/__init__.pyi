# The public names. Editors read this list, and `__init__.py` loads each name from it on first use.

from . import datasets as datasets
from . import simulate as simulate
from . import views as views
from .engine.bases.bspline import BSplineBasis as BSplineBasis
from .engine.bases.fourier import FourierBasis as FourierBasis
from .engine.bases.spline import Spline as Spline
from .engine.bases.splinet.basis import Splinet as Splinet
from .engine.bases.tensor import TensorBasis as TensorBasis
from .engine.functional.curves import Curves as Curves
from .engine.functional.default.choice import default_basis as default_basis
from .engine.functional.fpca.analysis import FPCA as FPCA
from .engine.functional.fpca.analysis import fpca as fpca
from .engine.functional.projection import Projection as Projection
from .engine.functional.projection import project as project
from .engine.knots.greedy.path import KnotPath as KnotPath
from .engine.knots.greedy.selection import select_knots as select_knots
from .engine.knots.optimize.optimize import optimize_knots as optimize_knots
from .engine.knots.reduction.influence import knot_influence as knot_influence
from .engine.knots.reduction.path import ReductionPath as ReductionPath
from .engine.knots.reduction.reduce import reduce_knots as reduce_knots
from .engine.knots.stability import KnotStability as KnotStability
from .engine.knots.stability import knot_stability as knot_stability
from .engine.regression.fitting import fit as fit
from .engine.regression.fitting import smooth as smooth
from .engine.regression.gaps import GapWarning as GapWarning
from .engine.regression.result import Fit as Fit
from .engine.regression.result import Smooth as Smooth
from .engine.regression.solvers.estimate import ConvergenceError as ConvergenceError
from .engine.regression.solvers.plugin import Fitter as Fitter
from .engine.settings import Settings as Settings
from .figures import plot as plot
from .saving import load as load
from .saving import save as save
from .sklearn import CurveTransformer as CurveTransformer
from .sklearn import SplineRegressor as SplineRegressor
from .widgets.controls import KnotSlider as KnotSlider
from .widgets.controls import OrderSelector as OrderSelector
from .widgets.controls import StepScrubber as StepScrubber
from .widgets.explore import explore as explore
from .widgets.explorers.challenge.explorer import challenge as challenge
from .widgets.plots import ChartPlot as ChartPlot
from .widgets.plots import SurfacePlot as SurfacePlot

__version__: str

"""What a challenge needs from a regression, or from a sample of curves."""

from abc import ABC, abstractmethod
from typing import Generic

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.knots.greedy.selection import select_knots
from splinewidgets.engine.knots.optimize.optimize import Model, optimize_knots
from splinewidgets.engine.knots.reduction.reduce import reduce_knots
from splinewidgets.engine.regression.result import Fit
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.challenge import CurveSample
from splinewidgets.views.regression.fit import FitViews
from splinewidgets.widgets.explorers.bases.script import basis_source, imports
from splinewidgets.widgets.explorers.regression.scripts import fit_script

ALGORITHMS = {"optimise": "Optimiser", "greedy": "Greedy"}
_LEAST_REDUCTION_START = 30


class Contest(ABC, Generic[Model]):
    """Models of one data set that differ only in their knots. `even` has equally spaced ones."""

    score_name: str
    #: Whether a perfect model scores zero, so that scores compare as shares.
    has_zero = True

    def __init__(self, basis: BSplineBasis) -> None:
        self.basis = basis
        self.even: Model = self.model(basis.knot_values)
        self._rivals: dict[str, Model] = {}

    def rival(self, algorithm: str, progress: Progress | None = None) -> Model:
        """An algorithm's model, which owes nothing to the player's knots."""
        if algorithm not in self._rivals:
            self._rivals[algorithm] = (
                self.model(self._greedy_knots(progress))
                if algorithm == "greedy"
                else optimize_knots(self.even, progress=progress)
            )
        return self._rivals[algorithm]

    @abstractmethod
    def model(self, knots: Floats | tuple[float, ...]) -> Model:
        """The model on these knots, given as numbers."""

    @abstractmethod
    def score(self, model: Model) -> float:
        """What the player and the algorithms try to make small."""

    @abstractmethod
    def charts(self, mine: Model, rival: Model | None, dragging: bool) -> tuple[Chart, Chart]:
        """The data with the models over it, and the player's residuals."""

    @abstractmethod
    def script(self, model: Model) -> str:
        """Code that leaves the model in `result`."""

    @abstractmethod
    def _greedy_knots(self, progress: Progress | None) -> Floats:
        """The knots of the published method."""


class RegressionContest(Contest[Fit]):
    """Scored by the RSS, or by the deviance of models other than least squares."""

    def __init__(self, fit: Fit, basis: BSplineBasis) -> None:
        self._fit = fit
        self.score_name = "RSS" if fit.description.is_least_squares else "Deviance"
        self.has_zero = not (fit.description.n_groups or fit.description.fitter)
        super().__init__(basis)
        self._views = FitViews(self.even)

    def model(self, knots: Floats | tuple[float, ...]) -> Fit:
        return self._fit.refit(self.basis.with_knots(knots))

    def score(self, model: Fit) -> float:
        return model.deviance

    def charts(self, mine: Fit, rival: Fit | None, dragging: bool) -> tuple[Chart, Chart]:
        pinned = [("Algorithm", rival, "reference")] if rival else []
        show = ("data", "knots", "spline")
        chart = self._views.curve(mine, show=show, pinned=pinned, dragging=dragging)
        return chart, self._views.residuals(mine)

    def script(self, model: Fit) -> str:
        return fit_script(model)

    def _greedy_knots(self, progress: Progress | None) -> Floats:
        count, distinct = len(self.basis.knot_values), self._fit.require_model().rows.distinct[0]
        start = max(count, min(max(4 * count, _LEAST_REDUCTION_START), len(distinct) // 3))
        path = reduce_knots(self.model(self._fit.quantile_knots(0, start)), progress=progress)
        return path[count].margins[0].knot_values


class CurvesContest(Contest[Projection]):
    """Scored by the AMSE of all the curves."""

    score_name = "AMSE"

    def __init__(self, curves: Curves, basis: BSplineBasis) -> None:
        self._curves = curves
        super().__init__(basis)
        self._sample = CurveSample(curves)

    def model(self, knots: Floats | tuple[float, ...]) -> Projection:
        return project(self._curves, self.basis.with_knots(knots))

    def score(self, model: Projection) -> float:
        return model.amse

    def charts(
        self, mine: Projection, rival: Projection | None, dragging: bool
    ) -> tuple[Chart, Chart]:
        return self._sample.fits(mine, rival), self._sample.residuals(mine)

    def script(self, model: Projection) -> str:
        made = f"{imports(model.basis)}# Expects: curves\nbasis = {basis_source(model.basis)}\n"
        return f"{made}result = sw.project(curves, basis)\n"

    def _greedy_knots(self, progress: Progress | None) -> Floats:
        # A polynomial piece needs more samples than the constants that the method places knots for.
        count, samples = len(self.basis.knot_values), max(self.basis.degree, 2)
        path = select_knots(
            self._curves, max_knots=count, min_samples=samples, validation=None, progress=progress
        )
        return path.knot_values(len(path) - 1)

"""A game: place knots by hand, then see where an algorithm puts as many."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.optimize.optimize import optimize_knots
from splinewidgets.engine.regression.fitting import fit
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.summary import counted, short_number
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.challenge import CurveSample, RowSample, scores_chart, with_players
from splinewidgets.widgets.controls import Action, Choice, KnotSlider, Toolbar
from splinewidgets.widgets.explorers.bases.script import basis_source, imports
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import Frame, panel
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.regression.scripts.python import fit_script
from splinewidgets.widgets.plots import ChartPlot

ALGORITHMS = {"optimise": "Optimiser", "greedy": "Greedy"}
MAX_CHALLENGE_KNOTS = 100


def challenge(
    x: Any,
    y: Any = None,
    *,
    n_knots: int = 5,
    algorithm: str = "optimise",
    knots: Any = None,
    revealed: bool = False,
    **options: Any,
) -> "Challenge":
    """Place `n_knots` knots by hand, then reveal those of an algorithm.

    Parameters
    ----------
    x, y : array or column name
        As in `fit`, with one x variable. Or give `Curves` alone as `x`.
    n_knots : int, default 5
        How many knots each player has.
    algorithm : {"optimise", "greedy"}, default "optimise"
        The opponent: `optimize_knots`, or the published method.
    knots : array, optional
        The player's knots to begin with; by default equally spaced.
    revealed : bool, default False
        Whether the algorithm's knots and score are on show.
    **options
        Those of `fit`, such as `data`. With curves, `degree` and `boundary`.

    Returns
    -------
    Challenge
        Leave it as a cell's last value to play.

    Examples
    --------
    >>> x = np.linspace(0, 10, 101)
    >>> game = challenge(x, np.abs(x - 7), n_knots=1, degree=1)
    >>> game.update(knots=[6])
    >>> game.reveal()
    >>> game.algorithm_score < game.score < game.scores["Equal spacing"]
    True
    >>> game.close()
    """
    n_knots = whole_number(n_knots, "n_knots", least=1, most=MAX_CHALLENGE_KNOTS)
    one_of(algorithm, "algorithm", ALGORITHMS)
    if "basis" in options:
        raise TypeError("A challenge takes n_knots, not basis; the player places the knots")
    play = {"algorithm": algorithm, "revealed": revealed}
    play |= {} if knots is None else {"knots": knots}
    if isinstance(x, Curves) != (y is None):
        raise TypeError("A challenge takes x and y, or Curves alone")
    if isinstance(x, Curves):
        basis = BSplineBasis(even_knots(x.bounds, n_knots), domain=x.bounds, axis=x.axis, **options)
        game = Challenge(project(x, basis), CurveSample(x), _projection_script, **play)
    else:
        first = fit(x, y, n_knots=n_knots, **options)
        if not isinstance(first.basis, BSplineBasis):
            raise ValueError(
                "A challenge takes one x variable; sw.explore places the knots of a net"
            )
        even = first.refit(first.basis.with_knots(even_knots(first.basis.bounds, n_knots)))
        game = Challenge(even, RowSample(even), fit_script, **play)
    game._keeper.opened(sys._getframe(1), challenge, (x,) if y is None else (x, y))
    return game


def _projection_script(projection: Projection) -> str:
    made = f"{imports(projection.basis)}basis = {basis_source(projection.basis)}"
    return f"{made}\nresult = sw.project(curves, basis)\n"


@dataclass(frozen=True)
class Parameters:
    """The player's knots, and whom they are up against."""

    knots: tuple[float, ...]
    algorithm: str
    revealed: bool = False


class Challenge(Explorer[Parameters, Any]):
    """Made by `challenge`. `update` takes `knots`, `algorithm` and `revealed`.

    `result` is the player's Fit or Projection. Lower scores are better.
    """

    kind = "challenge"
    _instead_of_knots = ()

    def __init__(
        self, even: Fit | Projection, sample: Any, script: Callable[[Any], str], **options: Any
    ) -> None:
        self._even, self._sample, self._script = knotted(even), sample, script
        self._basis, self._allowed = self._even.margins[0], self._even.counts[0]
        self._rivals: dict[str, Any] = {}
        super().__init__(self._revise(Parameters(self._even.knots[0], "optimise"), **options))

    @property
    def score(self) -> float:
        """The RSS, deviance or AMSE of the player's knots."""
        return knotted(self.outcome).loss

    @property
    def algorithm_result(self) -> Any:
        """The algorithm's Fit or Projection. Reading it reveals nothing on screen."""
        return self._rival(self.parameters.algorithm)

    @property
    def algorithm_score(self) -> float:
        """The score of `algorithm_result`."""
        return knotted(self.algorithm_result).loss

    @property
    def scores(self) -> dict[str, float | None]:
        """The scoreboard as it is on screen: the algorithm's is None until it is revealed."""
        return {
            "Equal spacing": self._even.loss,
            "Yours": self.score,
            "Algorithm": self.algorithm_score if self.parameters.revealed else None,
        }

    def reveal(self) -> None:
        """Show the algorithm's knots and score."""
        self.update(revealed=True)

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        if "knots" in changes:
            numbers = self._basis.axis.to_numbers(changes["knots"], "knots")
            changes["knots"] = tuple(self._basis.with_knots(numbers).knot_values.tolist())
        return self._replaced(parameters, changes)

    def _compute(
        self, parameters: Parameters, previous: Snapshot[Parameters, Any] | None, progress: Progress
    ) -> Any:
        if len(parameters.knots) > self._allowed:
            raise ValueError(
                f"This challenge allows {counted(self._allowed, 'knot')}; move one instead"
            )
        if not isinstance(parameters.revealed, bool):
            raise TypeError("revealed must be True or False")
        algorithm = one_of(parameters.algorithm, "algorithm", ALGORITHMS)
        if parameters.revealed:
            self._rival(algorithm, progress)
        return self._even.refit((parameters.knots,)).model

    def _rival(self, algorithm: str, progress: Progress | None = None) -> Any:
        """An algorithm's model, which owes nothing to the player's knots."""
        if algorithm not in self._rivals:
            self._rivals[algorithm] = (
                self._even.refit(self._even.greedy(progress)).model
                if algorithm == "greedy"
                else optimize_knots(self._even.model, progress=progress)
            )
        return self._rivals[algorithm]

    def _build(self) -> Frame:
        self.knot_slider = KnotSlider.for_basis(self._basis, label="Yours")
        self.opponent = Choice("Against", ALGORITHMS, hint="The method whose knots you try to beat")
        reveal = Action(
            "Reveal",
            lambda: self._edit(lambda old: replace(old, revealed=not old.revealed)),
            hint="Show or hide the algorithm's knots and score",
        )
        self.toolbar = Toolbar(reveal=reveal)
        self._bind(self.knot_slider, "knots")
        self._bind(self.opponent, "algorithm")
        heights = {"fit": 295, "residuals": 135, "scores": 432}
        self.plots = {name: ChartPlot(height=height) for name, height in heights.items()}
        return Frame(
            tools=[self.opponent, self.toolbar],
            main=panel(self.plots["fit"], self.knot_slider, self.plots["residuals"]),
            sides=[panel(self.plots["scores"])],
        )

    def _render(self, dragging: bool) -> None:
        rival = self.algorithm_result if self.parameters.revealed else None
        chart = self._sample.fits(self.outcome, rival, dragging)
        self.knot_slider.bounds = chart.x.low, chart.x.high  # Rows may lie beyond natural ends.
        self._charts = {
            "fit": with_players(chart, rival and rival.basis.knot_values),
            "residuals": self._sample.residuals(self.outcome),
            "scores": scores_chart(self._even.loss_name, self.scores, self._even.has_zero),
        }
        for name, scene in self._charts.items():
            self.plots[name].show(scene, hold=dragging and name != "scores")
        self.toolbar.pressed = ["reveal"] if rival else []

    def _scenes(self) -> Mapping[str, Chart]:
        return self._charts

    def _scripts(self) -> Mapping[str, str]:
        return {"Python": self._script(self.outcome)}

    def _given_options(self) -> dict[str, str]:
        return {"x": self._basis.axis.name}

    def _facts(self) -> Mapping[str, str]:
        facts = {
            "Knots placed": f"{len(self.parameters.knots)} of {self._allowed}",
            f"Your {self._even.loss_name}": short_number(self.score),
        }
        if self.parameters.revealed:
            mine, theirs = self.score, self.algorithm_score
            winner = "You" if mine < theirs else "The algorithm"
            tied = np.isclose(mine, theirs, rtol=1e-4, atol=1e-12 * abs(self._even.loss))
            facts |= {"Algorithm's": short_number(theirs), "Ahead": "Neither" if tied else winner}
        else:
            facts["Try:"] = "drag the knots to lower your score, then reveal"
        return facts

    def _notes(self) -> Sequence[str]:
        if not self.parameters.revealed:
            return self.outcome.notes
        found = knotted(self.algorithm_result).counts[0]
        short = f"The algorithm finds a use for only {found} of the {self._allowed} knots."
        return (*self.outcome.notes, *[short] * (found < self._allowed))

"""A game: place knots by hand, then see where an algorithm puts as many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from ipywidgets import Widget

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.regression.fitting import fit
from splinewidgets.engine.summary import counted
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.challenge import scores_chart, with_players
from splinewidgets.widgets.controls import Action, Choice, KnotSlider, Toolbar
from splinewidgets.widgets.explorers.challenge.contests import (
    ALGORITHMS,
    Contest,
    CurvesContest,
    RegressionContest,
)
from splinewidgets.widgets.explorers.core.explorer import Explorer
from splinewidgets.widgets.explorers.core.frame import column, row
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.plots import ChartPlot

MAX_CHALLENGE_KNOTS = 100


def challenge(
    x: Any, y: Any = None, *, n_knots: int = 5, algorithm: str = "optimise", **options: Any
) -> "Challenge":
    """Place `n_knots` knots by hand, then reveal those of an algorithm.

    Give `x` and `y` with any options of `fit`, such as `data`; or give `Curves` alone, with
    `degree` and `boundary` if wanted. `algorithm` is "optimise" or the published "greedy" method.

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
    if given := {"knots", "basis"} & set(options):
        raise TypeError(
            f"A challenge takes n_knots, not {given.pop()}; the player places the knots"
        )
    if isinstance(x, Curves) != (y is None):
        raise TypeError("A challenge takes x and y, or Curves alone")
    if isinstance(x, Curves):
        basis = BSplineBasis(even_knots(x.bounds, n_knots), domain=x.bounds, axis=x.axis, **options)
        return Challenge(CurvesContest(x, basis), algorithm)
    first = fit(x, y, n_knots=n_knots, **options)
    if not isinstance(first.basis, BSplineBasis):
        raise ValueError("A challenge takes one x variable; sw.explore places the knots of a net")
    basis = first.basis.with_knots(even_knots(first.basis.bounds, n_knots))
    return Challenge(RegressionContest(first, basis), algorithm)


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

    def __init__(self, contest: Contest[Any], algorithm: str) -> None:
        self._contest, self._even_score = contest, contest.score(contest.even)
        super().__init__(Parameters(tuple(contest.basis.knot_values.tolist()), algorithm))

    @property
    def score(self) -> float:
        """The RSS, deviance or AMSE of the player's knots."""
        return self._contest.score(self.outcome)

    @property
    def algorithm_result(self) -> Any:
        """The algorithm's Fit or Projection. Reading it reveals nothing on screen."""
        return self._contest.rival(self.parameters.algorithm)

    @property
    def algorithm_score(self) -> float:
        """The score of `algorithm_result`."""
        return self._contest.score(self.algorithm_result)

    @property
    def scores(self) -> dict[str, float | None]:
        """The scoreboard as it is on screen: the algorithm's is None until it is revealed."""
        return {
            "Equal spacing": self._even_score,
            "Yours": self.score,
            "Algorithm": self.algorithm_score if self.parameters.revealed else None,
        }

    def reveal(self) -> None:
        """Show the algorithm's knots and score."""
        self.update(revealed=True)

    def _revise(self, parameters: Parameters, /, **changes: Any) -> Parameters:
        if "knots" in changes:
            basis = self._contest.basis
            numbers = basis.axis.to_numbers(changes["knots"], "knots")
            changes["knots"] = tuple(basis.with_knots(numbers).knot_values.tolist())
        return self._replaced(parameters, changes)

    def _compute(
        self, parameters: Parameters, previous: Snapshot[Parameters, Any] | None, progress: Progress
    ) -> Any:
        allowed = len(self._contest.basis.knot_values)
        if len(parameters.knots) > allowed:
            raise ValueError(f"This challenge allows {counted(allowed, 'knot')}; move one instead")
        if not isinstance(parameters.revealed, bool):
            raise TypeError("revealed must be True or False")
        algorithm = one_of(parameters.algorithm, "algorithm", ALGORITHMS)
        if parameters.revealed:
            self._contest.rival(algorithm, progress)
        return self._contest.model(parameters.knots)

    def _build(self) -> tuple[Sequence[Widget], Sequence[Widget]]:
        self.knot_slider = KnotSlider.for_basis(self._contest.basis, label="Yours")
        self.opponent = Choice("Against", ALGORITHMS)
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
        fits = self.plots["fit"], self.knot_slider, self.plots["residuals"]
        body = row(column(*fits, width=480, grow=8), column(self.plots["scores"], width=340))
        return [self.opponent, self.toolbar], [body]

    def _render(self, dragging: bool) -> None:
        rival = self.algorithm_result if self.parameters.revealed else None
        chart, residuals = self._contest.charts(self.outcome, rival, dragging)
        self._charts = {
            "fit": with_players(chart, rival and rival.basis.knot_values),
            "residuals": residuals,
            "scores": scores_chart(self._contest.score_name, self.scores, self._contest.has_zero),
        }
        for name, scene in self._charts.items():
            self.plots[name].show(scene, hold=dragging and name != "scores")
        self.toolbar.pressed = ["reveal"] if rival else []

    def _scenes(self) -> Mapping[str, Chart]:
        return self._charts

    def _scripts(self) -> Mapping[str, str]:
        return {"Python": self._contest.script(self.outcome)}

    def _facts(self) -> Mapping[str, str]:
        allowed = len(self._contest.basis.knot_values)
        facts = {
            "Knots placed": f"{len(self.parameters.knots)} of {allowed}",
            f"Your {self._contest.score_name}": f"{self.score:.6g}",
        }
        if self.parameters.revealed:
            mine, theirs = self.score, self.algorithm_score
            winner = "You" if mine < theirs else "The algorithm"
            tied = np.isclose(mine, theirs, rtol=1e-4, atol=1e-12 * abs(self._even_score))
            facts |= {"Algorithm's": f"{theirs:.6g}", "Ahead": "Neither" if tied else winner}
        else:
            facts["Try:"] = "drag the knots to lower your score, then reveal"
        return facts

    def _notes(self) -> Sequence[str]:
        return self.outcome.notes

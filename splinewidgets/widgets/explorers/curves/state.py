"""What the curves explorer holds, and the pure function from its parameters to its outcome."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.ends import BOUNDARIES, ENDS
from splinewidgets.engine.functional.coverage import UndeterminedError
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.functional.rivals import rival_errors
from splinewidgets.engine.inputs.arguments import one_of, real_number, whole_number
from splinewidgets.engine.knots.greedy.path import DEFAULT_THRESHOLDS, RULES, KnotPath
from splinewidgets.views.functional.curves import VIEWS
from splinewidgets.widgets.explorers.bases.controls import revised
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.curves.basis import Template, form_of
from splinewidgets.widgets.explorers.search.explorer import Pins

_ENOUGH_KNOTS = 12


@dataclass(frozen=True)
class Parameters:
    """`start` holds the path's starting knots. `curve` is a row; None shows the worst fitted."""

    knots: tuple[float, ...] = ()
    degree: int = 3
    boundary: str = "free"
    rule: str = "elbow"
    threshold: float | None = None
    start: tuple[float, ...] = ()
    view: str = "curves"
    curve: int | None = None
    pins: Pins = ()


class Outcome(NamedTuple):
    """`edited` is the training and validation AMSE of knots that are not a step of `path`."""

    projection: Projection
    rivals: Mapping[str, float]
    path: KnotPath
    stop: int
    edited: tuple[float, float | None] | None


class Study:
    """One sample of curves and its split, on which the explorer tries bases."""

    def __init__(self, path: KnotPath, template: Template) -> None:
        self.template = template
        self.curves = path.require_data().curves
        self._first = path
        self._paths = {path.search.start: path}
        self._stops: dict[object, int] = {}
        self._rivals: dict[object, Mapping[str, float]] = {}

    def compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Outcome] | None,
        progress: Progress,
    ) -> Outcome:
        one_of(parameters.view, "view", VIEWS)
        if parameters.curve is not None:
            whole_number(parameters.curve, "curve", most=len(self.curves) - 1)
        path = self.path(parameters.start, progress)
        stop = self._stop(parameters, progress)
        unmoved = previous and form_of(previous.parameters) == form_of(parameters)
        if previous and unmoved and previous.outcome.path is path:
            return previous.outcome._replace(stop=stop)
        projection = project(self.curves, self.template.basis(parameters), progress=progress)
        knots = np.sort(parameters.knots)
        on_path = np.array_equal(knots, path.knot_values(len(knots)))
        edited = None if on_path else path.errors_at(knots)
        return Outcome(projection, self._rival_errors(parameters, progress), path, stop, edited)

    def revise(self, parameters: Parameters, changes: dict[str, Any]) -> Parameters:
        """Apply the changes to the basis and the rule, in users' units, and remove them."""
        if "start" in changes:
            start = self.template.axis.to_numbers(changes.pop("start"), "start").ravel()
            parameters = replace(parameters, start=tuple(start.tolist()))
        if "step" in changes:
            if "knots" in changes or "n_knots" in changes:
                raise ValueError("Give one of step, knots and n_knots")
            path = self.path(parameters.start)
            step = whole_number(changes.pop("step"), "step", most=len(path) - 1)
            changes["knots"] = path[step]
        basis = revised(self.template.bsplines(parameters), changes)
        rule = one_of(changes.pop("rule", parameters.rule), "rule", RULES)
        usual = parameters.threshold if rule == parameters.rule else self._usual_threshold(rule)
        threshold = changes.pop("threshold", usual)
        if threshold is not None:
            threshold = real_number(threshold, "threshold", above=0)
        if changes.get("curve") is not None:
            changes["curve"] = whole_number(changes["curve"], "curve")
        return replace(parameters, **form_of(basis), rule=rule, threshold=threshold)

    def opening(self, options: dict[str, Any]) -> tuple[Parameters, str]:
        """The first parameters, and a note if sparse curves forced a smaller basis."""
        start = Parameters(start=self._first.search.start)
        rule: dict[str, Any] = {
            name: options.pop(name) for name in ("rule", "threshold", "start") if name in options
        }
        start = self.revise(start, dict(rule))
        if {"knots", "n_knots", "step"} & options.keys():
            return self.revise(start, options), ""
        form = {name: options.pop(name) for name in ("degree", "boundary") if name in options}
        step = self._stop(start, None) if rule else self._first_step()
        ends = ENDS[one_of(form.get("boundary", start.boundary), "boundary", BOUNDARIES)]
        step = max(step, ends.min_knots(whole_number(form.get("degree", start.degree), "degree")))
        wanted = self.revise(start, form | {"step": step})
        try:
            project(self.curves, self.template.bsplines(wanted))
        except UndeterminedError as error:
            for smaller in self._smaller(wanted, "degree" in form):
                with suppress(ValueError):
                    project(self.curves, self.template.bsplines(smaller))
                    return smaller, f"Opened on a small basis. {error}."
        return wanted, ""

    def path(self, start: tuple[float, ...], progress: Progress | None = None) -> KnotPath:
        """The greedy path from these knots, on the same split of the data."""
        if start not in self._paths:
            self.template.bsplines(Parameters(start, degree=0))
            search = self._first.search
            search = replace(search, start=start, max_knots=max(search.max_knots, len(start) + 10))
            self._paths[start] = KnotPath.grow(self._first.require_data(), search, progress)
        return self._paths[start]

    def greedy_knots(self, count: int, progress: Progress) -> tuple[float, ...] | None:
        """The first knots of the search, if it finds that many."""
        path = self._first
        if count > path.search.max_knots:
            path = KnotPath.grow(
                path.require_data(), replace(path.search, max_knots=count), progress
            )
        return tuple(path.knot_values(count).tolist()) if count < len(path) else None

    def _first_step(self) -> int:
        """The elbow, which comes early on smooth curves, or more knots if they are not noise."""
        path, useful = self._first, min(_ENOUGH_KNOTS, len(self._first) - 1)
        with suppress(ValueError):  # There may be no held-out data to test on.
            useful = min(useful, path.choose("noise"))
        return max(path.choose("elbow"), useful)

    def _smaller(self, wanted: Parameters, keep_degree: bool) -> list[Parameters]:
        path, count = self.path(wanted.start), len(wanted.knots)
        counts = [count >> halvings for halvings in range(1, count.bit_length() + 1)]
        fewer = [replace(wanted, knots=tuple(path.knot_values(k).tolist())) for k in counts]
        degrees = () if keep_degree else range(wanted.degree - 1, -1, -1)
        return fewer + [replace(wanted, knots=(), degree=degree) for degree in degrees]

    def _usual_threshold(self, rule: str) -> float | None:
        if rule == "absolute":
            return float(f"{self._first.train_amse[0] / 100:.1g}") or 0.01
        return DEFAULT_THRESHOLDS.get(rule)

    def _stop(self, parameters: Parameters, progress: Progress | None) -> int:
        start, rule, threshold = key = parameters.start, parameters.rule, parameters.threshold
        if key not in self._stops:
            self._stops[key] = self.path(start).choose(rule, threshold, progress=progress)
        return self._stops[key]

    def _rival_errors(self, parameters: Parameters, progress: Progress) -> Mapping[str, float]:
        # The rivals depend on the size alone, so a drag does not pay for them.
        size = len(parameters.knots), parameters.degree, parameters.boundary
        if size not in self._rivals:
            self._rivals[size] = rival_errors(
                self.curves, self.template.bsplines(parameters), progress
            )
        return self._rivals[size]

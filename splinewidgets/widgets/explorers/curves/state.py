"""What the curves explorer holds, and the pure function from its parameters to its outcome."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.bspline import even_knots
from splinewidgets.engine.functional.coverage import UndeterminedError
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.choice import default_sequence, plain_basis
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.functional.rivals import rival_errors
from splinewidgets.engine.inputs.arguments import one_of, real_number, whole_number
from splinewidgets.engine.knots.greedy import path as greedy
from splinewidgets.engine.knots.greedy.path import DEFAULT_THRESHOLDS, KnotPath
from splinewidgets.engine.knots.greedy.selection import select_knots
from splinewidgets.views.functional.curves import VIEWS
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.curves.basis import Form, Template, form_of
from splinewidgets.widgets.explorers.curves.groups import Grouping
from splinewidgets.widgets.explorers.search.explorer import Pins

RULES = ("default", *greedy.RULES)


@dataclass(frozen=True)
class Parameters(Form):
    """`start` holds the path's starting knots. `curve` is a row; None shows the worst fitted.

    `fpca` holds those of that page's own parameters that are not the usual, by name.
    """

    rule: str = "default"
    threshold: float | None = None
    start: tuple[float, ...] = ()
    view: str = "curves"
    curve: int | None = None
    colour_by: str | None = None
    pins: Pins = ()
    page: str = "knots"
    fpca: tuple[tuple[str, Any], ...] = ()


class Outcome(NamedTuple):
    """`steps` are what the scrubber walks: the default's sequence, or else the greedy path.

    For knots that are none of them, `edited` is their share lost, or their two AMSEs on the path.
    """

    projection: Projection
    rivals: Mapping[str, float]
    steps: KnotSequence | KnotPath
    stop: int
    edited: Any
    grouping: Grouping | None = None
    #: Found only once the FPCA page is in use.
    analysis: FPCA | None = None


class Study:
    """One sample of curves, on which the explorer tries bases.

    `search` is the greedy path, or the options with which to find it once it is wanted.
    """

    def __init__(
        self, curves: Curves, template: Template, search: KnotPath | dict[str, Any]
    ) -> None:
        self.curves, self.template = curves, template
        self._search = search
        self._paths: dict[tuple[float, ...], KnotPath] = {}
        self._sequences: dict[object, KnotSequence] = {}
        self._stops: dict[object, int] = {}
        self._rivals: dict[object, Mapping[str, float]] = {}

    def compute(
        self,
        parameters: Parameters,
        previous: Snapshot[Parameters, Outcome] | None,
        progress: Progress,
    ) -> Outcome:
        one_of(parameters.view, "view", VIEWS)
        one_of(parameters.page, "page", ("knots", "fpca"))
        if parameters.curve is not None:
            whole_number(parameters.curve, "curve", most=len(self.curves) - 1)
        if previous and form_of(previous.parameters) == form_of(parameters):
            projection = previous.outcome.projection
        else:
            projection = self.template.project(self.curves, parameters, progress)
        rivals, lost = self._rival_errors(parameters, projection, progress), projection.lost
        knots = np.sort(parameters.knots)
        if one_of(parameters.rule, "rule", RULES) == "default":
            sequence = self.sequence(parameters, progress)
            is_step = np.array_equal(knots, sequence.knots.get(len(knots), [np.nan]))
            return Outcome(projection, rivals, sequence, sequence.chosen, None if is_step else lost)
        path, stop = self.path(parameters.start, progress), self._stop(parameters, progress)
        if (
            previous
            and previous.outcome.projection is projection
            and previous.outcome.steps is path
        ):
            return previous.outcome._replace(stop=stop)
        is_step = np.array_equal(knots, path.knot_values(len(knots)))
        return Outcome(projection, rivals, path, stop, None if is_step else path.errors_at(knots))

    def revise(self, parameters: Parameters, changes: dict[str, Any]) -> Parameters:
        """Apply the changes to the basis and the rule, in users' units, and remove them."""
        if "start" in changes:
            start = self.template.axis.to_numbers(changes.pop("start"), "start").ravel()
            if len(start) and parameters.rule == "default":
                changes.setdefault("rule", "elbow")
            parameters = replace(parameters, start=tuple(start.tolist()))
        if "step" in changes:
            if "knots" in changes or "n_knots" in changes:
                raise ValueError("Give one of step, knots and n_knots")
            path = self.path(parameters.start)
            changes["knots"] = path[whole_number(changes.pop("step"), "step", most=len(path) - 1)]
            if parameters.rule == "default":  # The step is one of the greedy path, so show that.
                changes.setdefault("rule", "elbow")
        rule = one_of(changes.pop("rule", parameters.rule), "rule", RULES)
        usual = parameters.threshold if rule == parameters.rule else self._usual_threshold(rule)
        if (threshold := changes.pop("threshold", usual)) is not None:
            threshold = real_number(threshold, "threshold", above=0)
            if rule == "default":
                raise ValueError('A threshold needs a rule, such as rule="relative"')
        if changes.get("curve") is not None:
            changes["curve"] = whole_number(changes["curve"], "curve")
        return replace(self.template.revised(parameters, changes), rule=rule, threshold=threshold)

    def opening(self, options: dict[str, Any], most: int | None, progress: Progress) -> Parameters:
        """The first parameters: on the knots given, or else where the rule stops, up to `most`."""
        start = Parameters()
        if isinstance(self._search, KnotPath):
            start = Parameters(rule="elbow", start=self._search.search.start)
        if {"knots", "n_knots", "step"} & options.keys():
            return self.revise(start, options)
        boundary = options.get("boundary", start.boundary)
        plain = plain_basis(self.curves, options.get("degree", start.degree), boundary)
        options.update({"degree": plain.degree, "n_knots": plain.min_knots} | options)
        start = self.revise(start, options)
        if start.rule == "default":
            sequence = self.sequence(start, progress)
            counts = [
                n for n in sequence.knots if n <= sequence.chosen and (most is None or n <= most)
            ]
            return replace(
                start,
                knots=tuple(sequence.knots[max(counts, default=min(sequence.knots))].tolist()),
            )
        path = self.path(start.start, progress)
        stop = min(max(self._stop(start, progress), plain.min_knots), len(path) - 1)
        for count in range(stop, plain.min_knots - 1, -1):
            found = replace(start, knots=tuple(path.knot_values(count).tolist()))
            with suppress(UndeterminedError):  # Steps may need fewer samples than a cubic does.
                self.template.project(self.curves, found, progress)
                return found
        return start

    def sequence(self, form: Form, progress: Progress | None = None) -> KnotSequence:
        """The default's knots for this degree, these ends and this domain."""
        basis = self.template.bsplines(form)
        plain = basis.with_knots(even_knots(basis.bounds, basis.min_knots))
        if plain not in self._sequences:
            self._sequences[plain] = default_sequence(self.curves, plain, progress=progress)
        return self._sequences[plain]

    def path(self, start: tuple[float, ...], progress: Progress | None = None) -> KnotPath:
        """The greedy path from these knots, always on the same split of the data."""
        if start not in self._paths:
            first = self._first_path(progress)
            self.template.bsplines(Form(start, degree=0))
            most = max(first.search.max_knots, len(start) + 10)
            search = replace(first.search, start=start, max_knots=most)
            if start not in self._paths:
                self._paths[start] = KnotPath.grow(first.require_data(), search, progress)
        return self._paths[start]

    def greedy_knots(self, count: int, progress: Progress) -> tuple[float, ...] | None:
        """The first knots of the search, if it finds that many."""
        path = self._first_path(progress)
        if count > path.search.max_knots:
            search = replace(path.search, max_knots=count)
            path = KnotPath.grow(path.require_data(), search, progress)
        return tuple(path.knot_values(count).tolist()) if count < len(path) else None

    def _first_path(self, progress: Progress | None = None) -> KnotPath:
        if not self._paths:
            path = self._search
            if not isinstance(path, KnotPath):
                path = select_knots(self.curves, **path, progress=progress)
            self._paths[path.search.start] = path
        return next(iter(self._paths.values()))

    def _usual_threshold(self, rule: str) -> float | None:
        if rule == "absolute":
            return float(f"{self._first_path().train_amse[0] / 100:.1g}") or 0.01
        return DEFAULT_THRESHOLDS.get(rule)

    def _stop(self, parameters: Parameters, progress: Progress | None) -> int:
        start, rule, threshold = key = parameters.start, parameters.rule, parameters.threshold
        if key not in self._stops:
            self._stops[key] = self.path(start).choose(rule, threshold, progress=progress)
        return self._stops[key]

    def _rival_errors(
        self, form: Form, projection: Projection, progress: Progress
    ) -> Mapping[str, float]:
        # Without a penalty the rivals depend on the size alone, so a drag does not pay for them.
        size = len(form.knots), form.degree, form.boundary, form.period
        key = size, projection.penalty, projection.edf, projection.usual_samples
        if key not in self._rivals:
            self._rivals[key] = rival_errors(projection, progress)
        return self._rivals[key]

"""What the curves explorer holds, and the pure function from its parameters to its outcome."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.functional.coverage import UndeterminedError
from splinewidgets.engine.functional.curves import Curves, new_curves
from splinewidgets.engine.functional.default.choice import plain_basis
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.default.sparse import held_out_error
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
from splinewidgets.widgets.explorers.curves.preparing import Preparation, preparation_of, with_steps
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

    For knots that are none of them, `edited` is the sequence's measure of them, or their two AMSEs
    on the path.
    """

    projection: Projection
    rivals: Mapping[str, float]
    steps: KnotSequence | KnotPath
    stop: int
    edited: Any
    #: The sequence's measure of the projection, whether it is edited or not.
    measure: float = np.nan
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
        self._paths: dict[Preparation, dict[tuple[float, ...], KnotPath]] = {}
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
        is_same = previous and form_of(previous.parameters) == form_of(parameters)
        kept = previous.outcome if previous and is_same else None
        projection = kept.projection if kept else self.template.project(parameters, progress)
        rivals, measure = self._rival_errors(parameters, projection, progress), projection.lost
        knots = np.sort(parameters.knots)
        if one_of(parameters.rule, "rule", RULES) == "default":
            sequence = self.template.sequence(parameters, progress)
            if kept and kept.steps is sequence:
                return kept
            is_step = np.array_equal(knots, sequence.knots.get(len(knots), [np.nan]))
            if sequence.lost is None and len(self.curves) > 1:
                curves, basis = projection.require_curves(), self.template.bsplines(parameters)
                measure = held_out_error(curves, basis, projection.penalty)
            edited = None if is_step and not projection.penalty else measure
            return Outcome(projection, rivals, sequence, sequence.chosen, edited, measure)
        path, stop = self.path(parameters, progress), self._stop(parameters, progress)
        if kept and kept.steps is path:
            return kept._replace(stop=stop)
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
            path = self.path(with_steps(parameters, dict(changes), self.template.axis))
            changes["knots"] = path[whole_number(changes.pop("step"), "step", most=len(path) - 1)]
            if parameters.rule == "default":  # The step is one of the greedy path, so show that.
                changes.setdefault("rule", "elbow")
        rule = one_of(changes.pop("rule", parameters.rule), "rule", RULES)
        usual = (
            parameters.threshold
            if rule == parameters.rule
            else self._usual_threshold(parameters, rule)
        )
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
            sequence = self.template.sequence(start, progress)
            counts = [
                n for n in sequence.knots if n <= sequence.chosen and (most is None or n <= most)
            ]
            return replace(
                start,
                knots=tuple(sequence.knots[max(counts, default=min(sequence.knots))].tolist()),
            )
        path = self.path(start, progress)
        stop = min(max(self._stop(start, progress), plain.min_knots), len(path) - 1)
        for count in range(stop, plain.min_knots - 1, -1):
            found = replace(start, knots=tuple(path.knot_values(count).tolist()))
            with suppress(UndeterminedError):  # Steps may need fewer samples than a cubic does.
                self.template.project(found, progress)
                return found
        return start

    def path(self, parameters: Parameters, progress: Progress | None = None) -> KnotPath:
        """The greedy path from those of `start` that a crop leaves, always on the same split."""
        first, paths = self._first_path(parameters, progress), self._paths_of(parameters)
        low, high = parameters.crop or (-np.inf, np.inf)
        start = tuple(knot for knot in parameters.start if low < knot < high)
        if start not in paths:
            self.template.bsplines(Form(start, degree=0, crop=parameters.crop))
            most = max(first.search.max_knots, len(start) + 10)
            search = replace(first.search, start=start, max_knots=most)
            paths[start] = KnotPath.grow(first.require_data(), search, progress)
        return paths[start]

    def greedy_knots(self, form: Form, progress: Progress) -> tuple[float, ...] | None:
        """As many of the first knots of the search as the form has, if it finds that many."""
        path, count = self._first_path(form, progress), len(form.knots)
        if count > path.search.max_knots:
            search = replace(path.search, max_knots=count)
            path = KnotPath.grow(path.require_data(), search, progress)
        return tuple(path.knot_values(count).tolist()) if count < len(path) else None

    def _paths_of(self, form: Form) -> dict[tuple[float, ...], KnotPath]:
        return self._paths.setdefault(preparation_of(form), {})

    def _first_path(self, form: Form, progress: Progress | None = None) -> KnotPath:
        if not (paths := self._paths_of(form)):
            path = self._searched(self.template.curves(form), progress)
            paths[path.search.start] = path
        return next(iter(paths.values()))

    def _searched(self, curves: Curves, progress: Progress | None) -> KnotPath:
        options = self._search
        if isinstance(options, KnotPath):
            if curves is self.curves:
                return options
            search, groups = options.search, options.require_data().groups
            options = {"max_knots": search.max_knots, "min_samples": search.min_samples}
            options["groups"] = groups
        if isinstance(held := options.get("validation"), Curves) and curves is not self.curves:
            options = options | {"validation": new_curves(held, curves.steps, curves.bounds)}
        return select_knots(curves, **options, progress=progress)

    def _usual_threshold(self, form: Form, rule: str) -> float | None:
        if rule == "absolute":
            return float(f"{self._first_path(form).train_amse[0] / 100:.1g}") or 0.01
        return DEFAULT_THRESHOLDS.get(rule)

    def _stop(self, parameters: Parameters, progress: Progress | None) -> int:
        rule, threshold = parameters.rule, parameters.threshold
        if (key := (path := self.path(parameters), rule, threshold)) not in self._stops:
            self._stops[key] = path.choose(rule, threshold, progress=progress)
        return self._stops[key]

    def _rival_errors(
        self, form: Form, projection: Projection, progress: Progress
    ) -> Mapping[str, float]:
        # Without a penalty the rivals depend on the size alone, so a drag does not pay for them.
        size = len(form.knots), form.degree, form.boundary, form.period
        key = (
            size,
            preparation_of(form),
            projection.penalty,
            projection.edf,
            projection.usual_samples,
        )
        if key not in self._rivals:
            self._rivals[key] = rival_errors(projection, progress)
        return self._rivals[key]

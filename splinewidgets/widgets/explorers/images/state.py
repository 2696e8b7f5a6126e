"""What the images explorer holds, and the pure function from its parameters to its outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.bspline import even_knots
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.default.choice import image_sequence
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.images.projection import ImageProjection, project_images
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.greedy.selection import select_knots
from splinewidgets.engine.knots.models.base import Knots, as_knots
from splinewidgets.engine.knots.models.images import KnottedImages
from splinewidgets.views.functional.colours import colour_options
from splinewidgets.widgets.explorers.bases.margins import Margins, with_margins
from splinewidgets.widgets.explorers.fpca.components import analysed, make_plain
from splinewidgets.widgets.explorers.search.pins import Pins

VIEWS = {"flat": "From above", "space": "3-D"}
RULES = {"default": "Default", "greedy": "Greedy"}
MOST_SCORES = 6
_MOST_STEPS = 40


@dataclass(frozen=True)
class Parameters(Margins):
    """`image` is a row. `scores` are None while they are its own."""

    rule: str = "default"
    image: int = 0
    view: str = "flat"
    page: str = "knots"
    n_components: int | None = None
    flipped: tuple[int, ...] = ()
    scores: tuple[float, ...] | None = None
    colour_by: str | None = None
    outliers: bool = False
    pins: Pins = ()


class Steps(NamedTuple):
    """What the scrubber walks, by the number of knots on both margins together."""

    knots: Mapping[int, Knots]
    chosen: int
    #: The greedy path; or else some counts, with the AMSE of their knots and of even ones on the
    #: sampled images.
    errors: KnotPath | Floats


class Outcome(NamedTuple):
    projection: ImageProjection
    steps: Steps
    #: The AMSE of as many equally spaced knots, and on the greedy path that of these.
    even: float
    edited: tuple[float, float | None] | None
    analysis: FPCA | None


class Study:
    """One sample of images, on which the explorer tries bases like `like`."""

    def __init__(self, images: Images, like: TensorBasis, path: KnotPath | None) -> None:
        self.images, self.like, self._path = images, like, path
        self.outliers = lru_cache(1)(FPCA.outliers)
        self._steps: dict[object, Steps] = {}
        self._evens: dict[object, float] = {}

    def project(self, margins: Margins, progress: Progress | None = None) -> ImageProjection:
        return project_images(self.images, margins.basis(self.like), progress=progress)

    def revise(self, old: Parameters, changes: dict[str, Any]) -> Parameters:
        """Apply the changes to the basis, and make the others plain values."""
        if "step" in changes and {"knots", "n_knots"} & changes.keys():
            raise ValueError("Give one of step, knots and n_knots")
        new = with_margins(old, self.like, changes)
        new = replace(new, rule=one_of(changes.pop("rule", old.rule), "rule", RULES))
        if "step" in changes:
            knots = self.steps(new, None).knots
            step = whole_number(changes.pop("step"), "step", least=min(knots), most=max(knots))
            new = replace(new, knots=knots[nearest_step(step, knots)])
        make_plain(changes, ("image", "n_components"), ("flipped",))
        return replace(new, scores=None) if "image" in changes else new

    def compute(self, new: Parameters, last: Any, progress: Progress) -> Outcome:
        """`last` is the snapshot before, if there is one."""
        self._check(new)
        is_same = last and last.parameters.basis(self.like) == new.basis(self.like)
        projection = last.outcome.projection if is_same else self.project(new, progress)
        _ = projection.lost  # It is measured here, where slow work belongs.
        steps, edited, analysis = self.steps(new, progress), None, None
        if isinstance(steps.errors, KnotPath) and not is_step(new, steps):
            edited = steps.errors.errors_at(new.knots)  # type: ignore[arg-type]
        if new.page == "fpca":
            if is_same and _analysed(last.parameters) == _analysed(new):
                analysis = last.outcome.analysis
            else:
                analysis = analysed(projection, new)
            if new.outliers:
                self.outliers(analysis)
        if (key := (tuple(map(len, new.knots)), new.degree, new.boundary)) not in self._evens:
            self._evens[key] = _even_amse(projection)
        return Outcome(projection, steps, self._evens[key], edited, analysis)

    def steps(self, parameters: Parameters, progress: Progress | None) -> Steps:
        is_greedy = parameters.rule == "greedy"
        if (key := is_greedy or (parameters.degree, parameters.boundary)) not in self._steps:
            found = self._greedy(progress) if is_greedy else self._default(parameters, progress)
            self._steps[key] = found
        return self._steps[key]

    def _greedy(self, progress: Progress | None) -> Steps:
        path = self._path or select_knots(self.images, progress=progress)
        knots = {count: as_knots(path.knot_values(count)) for count in range(len(path))}
        return Steps(knots, path.choose("elbow"), path)

    def _default(self, parameters: Parameters, progress: Progress | None) -> Steps:
        plain = parameters.basis(self.like).bsplines
        plain = TensorBasis(
            *(m.with_knots(even_knots(m.bounds, m.min_knots)) for m in plain.margins)
        )
        found = image_sequence(self.images, plain, progress=progress)
        stride = -(-len(found.knots) // _MOST_STEPS)
        knots = {count: as_knots(each) for count, each in found.knots.items()}
        counts = sorted({*list(knots)[::stride], found.chosen, max(knots)})
        some, errors = self.images.take(self.images.sampled_rows), []
        for done, count in enumerate(counts):
            if progress:
                progress(done, len(counts))
            projection = project_images(some, plain.with_knots(knots[count]))
            errors.append((count, projection.amse, _even_amse(projection)))
        return Steps(knots, found.chosen, np.array(errors).T)

    def _check(self, parameters: Parameters) -> None:
        one_of(parameters.view, "view", VIEWS)
        one_of(parameters.page, "page", ("knots", "fpca"))
        whole_number(parameters.image, "image", most=len(self.images) - 1)
        if parameters.colour_by is not None:
            one_of(parameters.colour_by, "colour_by", colour_options(self.images.roster))
        if not isinstance(parameters.outliers, bool):
            raise TypeError("outliers must be True or False")
        if len(scores := parameters.scores or ()) > MOST_SCORES or not np.isfinite(scores).all():
            raise ValueError(f"scores must be at most {MOST_SCORES} numbers, with none missing")


def nearest_step(count: int, steps: Mapping[int, Knots]) -> int:
    """The step that is nearest to a number of knots."""
    return min(steps, key=lambda each: abs(each - count))


def is_step(parameters: Parameters, steps: Steps) -> bool:
    return steps.knots.get(sum(map(len, parameters.knots))) == parameters.knots


def shown_scores(parameters: Parameters, analysis: FPCA) -> Floats:
    """One for each slider."""
    own = analysis.scores[parameters.image, :MOST_SCORES]
    given = own if parameters.scores is None else np.pad(parameters.scores, (0, MOST_SCORES))
    return np.array(given[: len(own)], dtype=float)


def _analysed(parameters: Parameters) -> tuple[object, ...]:
    return parameters.page, parameters.n_components, parameters.flipped


def _even_amse(projection: ImageProjection) -> float:
    model = KnottedImages(projection)
    try:
        return model.refit(model.even()).loss
    except ValueError:
        return np.nan

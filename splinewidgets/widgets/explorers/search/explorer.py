"""Optimising knots, their stability, and pinned models, for explorers of a fit or a projection."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import count
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.optimize.optimize import improvements
from splinewidgets.engine.knots.stability import knot_stability
from splinewidgets.engine.summary import short_number
from splinewidgets.scenes.palette import Role, colour
from splinewidgets.widgets.controls import Action, KnotSlider, ModelTable, Toolbar
from splinewidgets.widgets.explorers.core.explorer import Explorer, P, R
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.search.glide import glide

#: The parameters that define a model, as (name, value) pairs.
Form = tuple[tuple[str, Any], ...]
#: The parameter `pins`: each model's name and form.
Pins = tuple[tuple[str, Form], ...]

ON_SCREEN = "On screen"
_PIN_ROLES: tuple[Role, ...] = ("reference", "extra", "highlight", 4, "warning", "muted")
_STRIP_BINS = 160


class Pinned(NamedTuple):
    """A pinned model, with the colour role in which to draw it."""

    name: str
    model: Any
    role: Role


class KnotSearchExplorer(Explorer[P, R]):
    """An explorer whose `result` is a fit or a projection, and whose parameters include `pins`.

    A subclass gives `_defining`, `_model` and `_placed`, puts what `_search_widgets` returns in
    its layout, and overlays `pinned` on its plots. All else goes through `knotted`.
    """

    #: The parameters that `_model` reads. A pin holds these.
    _defining: ClassVar[tuple[str, ...]]

    def __init__(self, parameters: P) -> None:
        self._pinned_model = lru_cache(4 * len(_PIN_ROLES))(
            lambda form: self._model(replace(parameters, **dict(form)))
        )
        self._strips: dict[object, list[Any]] = {}
        super().__init__(parameters)

    def optimize(self) -> None:
        """Move the knots to the best places that can be found for their number."""
        self._run("Optimising", partial(self._optimising, animated=False), self._show_frame)

    def show_stability(self, *, n_resamples: int = 40, rng: Any = 0) -> None:
        """Draw where this many knots fall in resamples of the data, under the knot slider."""
        work = partial(self._resampling, n_resamples=n_resamples, rng=rng)
        self._run("Resampling", work, self._keep_strips)

    def pin(self, name: str | None = None) -> None:
        """Keep the model on screen, drawn under later ones and listed in the table."""
        self._change(lambda old: self._pinning(old, name))

    def unpin(self, name: str) -> None:
        """Forget a pinned model."""
        self._change(lambda old: _without(old, one_of(name, "name", _forms(old))))

    def compare(self) -> pd.DataFrame:
        """Pin equally spaced, greedy and optimised knots of this count; return `comparison`."""
        self._run("Comparing", self._comparing, self._show)
        return self.comparison

    @property
    def pinned(self) -> list[Pinned]:
        """The pinned models, in the order of the table."""
        pins = zip(_forms(self.parameters).items(), _PIN_ROLES, strict=False)
        return [Pinned(name, self._pinned_model(form), role) for (name, form), role in pins]

    @property
    def comparison(self) -> pd.DataFrame:
        """The table of the model on screen and the pinned ones."""
        rows = {each.name: self._row(each.model) for each in self._listed()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    # What a subclass gives. These may run on a thread, and must touch no widget.

    def _model(self, parameters: P) -> Any:
        """The fit or projection that the `_defining` parameters describe."""
        raise NotImplementedError

    def _placed(self, parameters: P, knots: Knots) -> P:
        """The parameters that put these knots on screen."""
        raise NotImplementedError

    def _using(self, parameters: P, form: Form) -> P:
        """The parameters that put a pinned model on screen."""
        return replace(parameters, **dict(form))

    def _greedy(self, progress: Progress) -> Knots | None:
        """The published method's knots, as many as are on screen, if it gives that many."""
        return knotted(self.result).greedy(progress)

    def _protected(self) -> Knots:
        """The knots that optimising must not move."""
        return ((),) * len(self.result.basis.margins)

    def _search_widgets(self, sliders: Sequence[KnotSlider]) -> tuple[Toolbar, ModelTable]:
        """The buttons and the table. `sliders`, one per margin, get the stability strips."""
        self._sliders = sliders
        self.search_bar = Toolbar(
            optimise=Action(
                "Optimise",
                lambda: self._start("Optimising", self._optimising, self._show_frame),
                "optimise",
                "Move the knots to the best places for their number",
            ),
            stability=Action(
                "Stability",
                lambda: self._start("Resampling", self._resampling, self._keep_strips),
                "stability",
                "Show where this many knots fall when the data are resampled",
            ),
            pin=Action(
                "Pin", lambda: self._edit(self._pinning), "pin", "Keep this model for comparison"
            ),
            compare=Action(
                "Compare",
                lambda: self._start("Comparing", self._comparing, self._show),
                "compare",
                "Pin equally spaced, greedy and optimised knots, as many as are on screen",
            ),
        )
        self.table = ModelTable(
            {
                "use": lambda name: self._edit(lambda p: self._using(p, _forms(p)[name])),
                "unpin": lambda name: self._edit(lambda p: _without(p, name)),
            }
        )
        return self.search_bar, self.table

    def _keep(self) -> list[Any]:
        return knotted(self.result).in_user_units(self._protected())

    def _improvements(self, progress: Progress) -> Iterator[Any]:
        for model in improvements(self.result, keep=self._keep()):
            yield model
            progress(0, 0)

    def _optimising(
        self, progress: Progress, animated: bool = True
    ) -> Iterator[tuple[Snapshot[P, R], Snapshot[P, R] | None]]:
        """Snapshots on the way to the best knots, each with the best so far if more follow."""
        parameters, fixed, best = self.parameters, self._protected(), knotted(self.result)

        def snapshot(knots: Knots) -> Snapshot[P, R]:
            return self._computed(self._placed(parameters, knots), lambda done, total: None)

        goal = snapshot(best.knots)
        for model in self._improvements(progress):
            before, best = best, knotted(model)
            goal = goal if best.knots == before.knots else snapshot(best.knots)
            for knots in glide(before, best, fixed) if animated else ():
                with suppress(ValueError):  # Knots in passing need not make a valid model.
                    yield snapshot(knots), goal
            if best.knots != before.knots:
                yield goal, goal
        yield goal, None

    def _show_frame(self, frame: tuple[Snapshot[P, R], Snapshot[P, R] | None]) -> None:
        snapshot, goal = frame
        self._show(snapshot, dragging=goal is not None, rest=goal)

    def _resampling(self, progress: Progress, n_resamples: int = 40, rng: Any = 0) -> Iterator[Any]:
        model, keep = self.result, self._keep()
        found = knot_stability(
            model, n_resamples=n_resamples, rng=rng, keep=keep, progress=progress
        )
        pairs = zip(found.knot_values, model.basis.margins, strict=True)
        strips = [np.histogram(knots, _STRIP_BINS, margin.bounds)[0] for knots, margin in pairs]
        yield self._strip_key, strips

    @property
    def _strip_key(self) -> object:
        """What stability depends on: all that defines the model, but only its knots' count."""
        form = self._form(self._placed(self.parameters, ((),) * len(self._protected())))
        return form, knotted(self.result).counts, self._protected()

    def _keep_strips(self, found: tuple[object, list[Any]]) -> None:
        self._strips[found[0]] = found[1]
        self._draw(dragging=False)

    def _comparing(self, progress: Progress) -> Iterator[Snapshot[P, R]]:
        *_, best = self.result, *self._improvements(progress)
        rivals = {
            "Equal spacing": knotted(self.result).even(),
            "Greedy": self._greedy(progress),
            "Optimised": knotted(best).knots,
        }
        pins = _forms(self.parameters) | {
            name: knots and self._form(self._placed(self.parameters, knots))
            for name, knots in rivals.items()
        }
        yield self._computed(_with_pins(self.parameters, pins), progress)

    def _form(self, parameters: P) -> Form:
        return tuple((name, getattr(parameters, name)) for name in self._defining)

    def _pinning(self, parameters: P, name: str | None = None) -> P:
        pins = _forms(parameters)
        if name is None:
            name = next(f"Pin {number}" for number in count(1) if f"Pin {number}" not in pins)
        if not isinstance(name, str) or name == ON_SCREEN:
            raise ValueError(f"A pin's name must be text other than {ON_SCREEN!r}")
        return _with_pins(parameters, pins | {name: self._form(self._lasting())})

    def _computed(self, parameters: P, progress: Progress) -> Snapshot[P, R]:
        pins = _forms(parameters)
        if len(pins) > len(_PIN_ROLES):
            raise ValueError(f"At most {len(_PIN_ROLES)} models can be pinned; unpin some first")
        snapshot = super()._computed(parameters, progress)
        for form in pins.values():
            self._pinned_model(form)  # One that cannot be fitted fails the edit.
        return snapshot

    def _listed(self) -> list[Pinned]:
        return [Pinned(ON_SCREEN, self.result, "fit"), *self.pinned]

    def _row(self, model: Any) -> dict[str, float]:
        return {"Knots": sum(knotted(model).counts), **knotted(model).scores()}

    def _draw(self, dragging: bool) -> None:
        strips = self._strips.get(self._strip_key, [()] * len(self._sliders))
        for slider, strip in zip(self._sliders, strips, strict=True):
            slider.stability = strip
        self.search_bar.disabled = ["optimise", "stability", "compare"] * (
            not any(knotted(self.result).counts)
        )
        rows = [
            {
                "name": name,
                "colour": colour(role),
                "cells": list(map(short_number, self._row(model).values())),
                "pinned": name != ON_SCREEN,
            }
            for name, model, role in (self._listed() if self.pinned else ())
        ]
        self.table.show(columns=tuple(self._row(self.result)), rows=rows)
        super()._draw(dragging)


def _forms(parameters: Any) -> dict[str, Form]:
    return dict(parameters.pins)


def _with_pins(parameters: P, pins: Mapping[str, Form | None]) -> P:
    return replace(parameters, pins=tuple((name, form) for name, form in pins.items() if form))


def _without(parameters: P, name: str) -> P:
    return _with_pins(parameters, {**_forms(parameters), name: None})

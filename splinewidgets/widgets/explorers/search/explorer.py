"""Optimising knots, their stability, and pinned models, for explorers of a fit or a projection."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import Knots
from splinewidgets.engine.knots.optimize.optimize import improvements
from splinewidgets.engine.knots.stability import knot_stability
from splinewidgets.engine.summary import short_number
from splinewidgets.scenes.palette import colour
from splinewidgets.widgets.controls import Action, KnotSlider, ModelTable, Toolbar
from splinewidgets.widgets.explorers.core.explorer import Explorer, P, R
from splinewidgets.widgets.explorers.core.history import Snapshot
from splinewidgets.widgets.explorers.core.settings import in_units
from splinewidgets.widgets.explorers.search.glide import glide
from splinewidgets.widgets.explorers.search.pins import (
    EVEN,
    GREEDY,
    ON_SCREEN,
    OPTIMISED,
    PIN_ROLES,
    RIVALS,
    Form,
    Pinned,
    Pins,
    check_room,
    differing,
    forms,
    pinning,
    unpinning,
    with_pins,
)
from splinewidgets.widgets.plots.plot import themed

__all__ = ["Form", "KnotSearchExplorer", "Pinned", "Pins"]

_STRIP_BINS = 160


class KnotSearchExplorer(Explorer[P, R]):
    """An explorer whose `result` is a fit or a projection, and whose parameters include `pins`.

    A subclass gives `_defining`, `_model` and `_placed`, puts what `_search_widgets` returns in
    its layout, and overlays `pinned` on its plots. All else goes through `knotted`.
    """

    #: The parameters that `_model` reads. A pin holds these.
    _defining: ClassVar[tuple[str, ...]]
    _instead_of_knots: ClassVar[tuple[str, ...]] = ("n_knots", "step", "placement")

    def __init__(self, parameters: P, pins: Mapping[str, Any] | None = None) -> None:
        self._pinned_model = lru_cache(4 * len(PIN_ROLES))(
            lambda form: self._model(replace(parameters, **dict(form)))
        )
        self._strips: dict[object, list[Any]] = {}
        super().__init__(parameters)
        if pins is not None:
            try:
                self.update(pins=pins)
            except BaseException:
                self.close()
                raise
            self._machine.begin_here()

    def update(self, **changes: Any) -> None:
        """Change parameters from Python, as one step. A failure raises and changes nothing.

        Parameters
        ----------
        **changes
            New values, in the data's own units. The explorer's class lists the keywords. `pins`
            replaces the pinned models by a dict from name to keywords, such as
            `{"Mine": {"knots": [1, 2]}}`; what these leave out is as on screen after the changes.
        """
        if (pins := changes.pop("pins", None)) is not None:
            self.stop()
        self._change(lambda old: self._with_given(self._revise(old, **changes), pins))

    def optimize(self) -> None:
        """Move the knots to the best places that can be found for their number.

        Protected knots stay where they are. The result is that of `optimize_knots`.
        """
        self._run("Optimising", partial(self._optimising, animated=False), self._show_frame)

    def show_stability(self, *, n_resamples: int = 40, rng: Any = 0) -> None:
        """Draw where this many knots fall in resamples of the data, under the knot slider.

        Parameters
        ----------
        n_resamples, rng
            As in `knot_stability`.
        """
        work = partial(self._resampling, n_resamples=n_resamples, rng=rng)
        self._run("Resampling", work, self._keep_strips)

    def pin(self, name: str | None = None) -> None:
        """Keep the model on screen, drawn under later ones and listed in the table.

        Parameters
        ----------
        name : str, optional
            By default "Pin 1" and so on. A pin of the same name is replaced.
        """
        self._change(lambda old: self._pinning(old, name))

    def unpin(self, name: str) -> None:
        """Forget a pinned model.

        Parameters
        ----------
        name : str
        """
        self._change(lambda old: unpinning(old, one_of(name, "name", forms(old))))

    def compare(self) -> pd.DataFrame:
        """Pin equally spaced, greedy and optimised knots, as many as are on screen.

        Returns
        -------
        pandas.DataFrame
            The new `comparison`.
        """
        self._run("Comparing", self._comparing, self._machine.show)
        return self.comparison

    @property
    def pinned(self) -> list[Pinned]:
        """The pinned models, in the order of the table."""
        pins = zip(forms(self.parameters).items(), PIN_ROLES, strict=False)
        return [Pinned(name, self._pinned_model(form), role) for (name, form), role in pins]

    @property
    def comparison(self) -> pd.DataFrame:
        """The table of the model on screen and the pinned ones."""
        return pd.DataFrame.from_dict(self._rows(), orient="index").rename_axis("model")

    # What a subclass gives. These may run on a thread, and must touch no widget.

    @property
    def _searched(self) -> Any:
        """The fit or projection whose knots are on screen."""
        return self.result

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
        return knotted(self._searched).greedy(progress)

    def _compared(self, parameters: P) -> P:
        """The parameters with whatever else Compare shows beside its pins."""
        return parameters

    def _listed(self) -> list[Pinned]:
        """The models in the table."""
        return [Pinned(ON_SCREEN, self._searched, "fit"), *self.pinned]

    def _rows(self) -> dict[str, dict[str, Any]]:
        """The table's cells by label, for each of `_listed` by name."""
        models = {ON_SCREEN: knotted(self._searched)} | {
            p.name: knotted(p.model) for p in self.pinned
        }
        traits = {name: model.traits() for name, model in models.items()}
        labels = differing(list(traits.values()))
        return {
            name: {"Knots": sum(model.counts)}
            | {label: traits[name].get(label, "") for label in labels}
            | model.scores()
            for name, model in models.items()
        }

    def _protected(self) -> Knots:
        """The knots that optimising must not move."""
        return ((),) * len(self._searched.basis.margins)

    def _options(self, parameters: P) -> dict[str, Any]:
        options = super()._options(parameters)
        if "start" in options:
            options["start"] = in_units(self._searched, options["start"])
        options["pins"] = {}
        for name, form in forms(parameters).items():
            own = [
                key for key, value in form if key == "knots" or value != getattr(parameters, key)
            ]
            pinned = self._options(with_pins(replace(parameters, **dict(form)), {}))
            options["pins"][name] = {key: pinned[key] for key in own}
        return options

    def _needed(self, changed: set[str]) -> Collection[str]:
        if changed <= {"pins", *self._display_only(self.parameters)}:
            return ()
        # Given knots, an explorer opens on the plainest model that has them.
        return ["knots", *(n for n in self._defining if not _is_plain(getattr(self.parameters, n)))]

    def _search_widgets(self, sliders: Sequence[KnotSlider]) -> tuple[Toolbar, ModelTable]:
        """The main buttons and the table. `stability_bar` is for the Search menu.

        `sliders`, one per margin, get the stability strips.
        """
        self._sliders = sliders
        self.search_bar = Toolbar(
            optimise=Action(
                "Optimise",
                lambda: self._start("Optimising", self._optimising, self._show_frame),
                "optimise",
                "Move the knots to the best places for their number",
            ),
            pin=Action(
                "Pin", lambda: self._edit(self._pinning), "pin", "Keep this model for comparison"
            ),
            compare=Action(
                "Compare",
                lambda: self._start("Comparing", self._comparing, self._machine.show),
                "compare",
                "Pin equally spaced, greedy and optimised knots, as many as are on screen",
            ),
        )
        self.stability_bar = Toolbar(
            stability=Action(
                "Stability",
                lambda: self._start("Resampling", self._resampling, self._keep_strips),
                "stability",
                "Show where this many knots fall when the data are resampled",
            ),
        )
        self.table = ModelTable(
            {
                "use": lambda name: self._edit(lambda p: self._using(p, forms(p)[name])),
                "unpin": lambda name: self._edit(lambda p: unpinning(p, name)),
            }
        )
        return self.search_bar, self.table

    def _keep(self) -> list[Any]:
        return knotted(self._searched).in_user_units(self._protected())

    def _improvements(self, progress: Progress) -> Iterator[Any]:
        for model in improvements(self._searched, keep=self._keep()):
            yield model
            progress(0, 0)

    def _optimising(
        self, progress: Progress, animated: bool = True
    ) -> Iterator[tuple[Snapshot[P, R], Snapshot[P, R] | None]]:
        """Snapshots on the way to the best knots, each with the best so far if more follow."""
        parameters, fixed, best = self.parameters, self._protected(), knotted(self._searched)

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
        self._machine.show(snapshot, dragging=goal is not None, rest=goal)

    def _resampling(self, progress: Progress, n_resamples: int = 40, rng: Any = 0) -> Iterator[Any]:
        model, keep = self._searched, self._keep()
        spans = [slider.bounds for slider in self._sliders]
        found = knot_stability(
            model, n_resamples=n_resamples, rng=rng, keep=keep, progress=progress
        )
        pairs = zip(found.knot_values, spans, strict=True)
        strips = [np.histogram(knots, _STRIP_BINS, span)[0] for knots, span in pairs]
        yield self._strip_key, strips

    @property
    def _strip_key(self) -> object:
        """What stability depends on: all that defines the model, but only its knots' count."""
        form = self._form(self._placed(self.parameters, ((),) * len(self._protected())))
        return form, knotted(self._searched).counts, self._protected()

    def _keep_strips(self, found: tuple[object, list[Any]]) -> None:
        self._strips[found[0]] = found[1]
        self._machine.draw(dragging=False)

    def _comparing(self, progress: Progress) -> Iterator[Snapshot[P, R]]:
        check_room(self.parameters, RIVALS)
        *_, best = self._searched, *self._improvements(progress)
        rivals = {
            EVEN: knotted(self._searched).even(),
            GREEDY: self._greedy(progress),
            OPTIMISED: knotted(best).knots,
        }
        pins = forms(self.parameters) | {
            name: self._form(self._placed(self.parameters, knots)) if knots else None
            for name, knots in rivals.items()
        }
        yield self._computed(self._compared(with_pins(self.parameters, pins)), progress)

    def _form(self, parameters: P) -> Form:
        return tuple((name, getattr(parameters, name)) for name in self._defining)

    def _pinning(self, parameters: P, name: str | None = None) -> P:
        return pinning(parameters, self._form(self._lasting()), name)

    def _with_given(self, parameters: P, pins: Mapping[str, Mapping[str, Any]] | None) -> P:
        """The parameters with the keyword `pins`, whose models are changes to their own."""
        if pins is None:
            return parameters
        if not isinstance(pins, Mapping) or not all(isinstance(x, Mapping) for x in pins.values()):
            raise TypeError('pins takes keywords by name, as {"Mine": {"knots": [1, 2]}}')
        for keyword in (keyword for changes in pins.values() for keyword in changes):
            one_of(keyword, "Each keyword of a pin", self._defining)
        snapshot = self._computed(parameters, lambda done, total: None)
        with self._machine.supposing(snapshot):
            base = self._lasting()
            given = {name: self._form(self._revise(base, **each)) for name, each in pins.items()}
        return with_pins(snapshot.parameters, given)

    def _computed(self, parameters: P, progress: Progress) -> Snapshot[P, R]:
        check_room(parameters)
        snapshot = super()._computed(parameters, progress)
        for form in forms(parameters).values():
            self._pinned_model(form)  # One that cannot be fitted fails the edit.
        return snapshot

    def _draw(self, dragging: bool) -> None:
        strips = self._strips.get(self._strip_key, [()] * len(self._sliders))
        for slider, strip in zip(self._sliders, strips, strict=True):
            slider.stability = strip
        is_bare = not any(knotted(self._searched).counts)
        self.search_bar.disabled = ["optimise", "compare"] * is_bare
        self.stability_bar.disabled = ["stability"] * is_bare
        cells, pins = self._rows() if self.pinned else {}, forms(self.parameters)
        columns = tuple(cells.get(ON_SCREEN, ()))
        rows = [
            {
                "name": name,
                "colour": themed(colour(role)),
                "cells": [_text(cells[name].get(label, "")) for label in columns],
                "pinned": name in pins,
            }
            for name, _, role in (self._listed() if pins else ())
        ]
        self.table.show(columns=columns, rows=rows)
        super()._draw(dragging)


def _text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else short_number(cell)


def _is_plain(value: Any) -> bool:
    """Whether a parameter, on every margin, is a cubic's with free ends and nothing added."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value in (None, "free") or (value == 3 and isinstance(value, int))

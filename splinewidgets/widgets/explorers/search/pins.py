"""Pinned models: how parameters hold them, and their table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from splinewidgets.scenes.palette import Role
from splinewidgets.widgets.explorers.core.explorer import P

#: The parameters that define a model, as (name, value) pairs.
Form = tuple[tuple[str, Any], ...]
#: The parameter `pins`: each model's name and form.
Pins = tuple[tuple[str, Form], ...]

ON_SCREEN = "On screen"
#: What Compare pins. It replaces these when it runs again.
RIVALS = EVEN, GREEDY, OPTIMISED = "Equal spacing", "Greedy", "Optimised"
PIN_ROLES: tuple[Role, ...] = ("reference", "extra", "highlight", 4, "warning", "muted")


class Pinned(NamedTuple):
    """A model in the table, with the colour role in which to draw it."""

    name: str
    model: Any
    role: Role


def forms(parameters: Any) -> dict[str, Form]:
    """The pins, by name."""
    return dict(parameters.pins)


def with_pins(parameters: P, pins: Mapping[str, Form | None]) -> P:
    """The parameters with these pins; None stands for no pin."""
    if any(not isinstance(name, str) or name == ON_SCREEN for name in pins):
        raise ValueError(f"A pin's name must be text other than {ON_SCREEN!r}")
    return replace(parameters, pins=tuple((name, form) for name, form in pins.items() if form))


def pinning(parameters: P, form: Form, name: str | None) -> P:
    """The parameters with one more pin. With no name, a model is not pinned twice."""
    pins = forms(parameters)
    if name is None:
        if form in (pins[own] for own in pins if own not in RIVALS):
            return parameters
        name = next(f"Pin {number}" for number in count(1) if f"Pin {number}" not in pins)
    return with_pins(parameters, pins | {name: form})


def unpinning(parameters: P, name: str) -> P:
    """The parameters without one pin."""
    return with_pins(parameters, {**forms(parameters), name: None})


def check_room(parameters: Any, more: Sequence[str] = ()) -> None:
    """Refuse more pins than there are colours, counting those about to come."""
    if (excess := len({*forms(parameters), *more}) - len(PIN_ROLES)) > 0:
        needs = f"Compare pins {len(more)}, and at" if more else "At"
        raise ValueError(
            f"{needs} most {len(PIN_ROLES)} models can be pinned; unpin {excess} first"
        )


def differing(traits: Sequence[Mapping[str, str]]) -> list[str]:
    """The labels of the traits that tell some models apart."""
    labels = dict.fromkeys(label for each in traits for label in each)
    return [label for label in labels if len({each[label] for each in traits if label in each}) > 1]

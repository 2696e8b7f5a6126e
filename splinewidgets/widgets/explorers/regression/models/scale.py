"""The option `x_scale`. Whatever lies along x keeps its place in x's own units."""

from collections.abc import Iterable
from dataclasses import replace

from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.regression.edits import by_hand
from splinewidgets.widgets.explorers.regression.parameters import Layout, Parameters


def on_x_scale(parameters: Parameters, shown: Fit, scales: tuple[str, ...]) -> Parameters:
    """`shown` is the model on screen."""
    if scales == parameters.x_scale:
        return parameters
    # A multiplier is in the units of x.
    penalty = "reml" if isinstance(parameters.penalty, tuple) else parameters.penalty
    other = shown.refit(x_scale=list(scales), penalty=penalty)
    held = by_hand(parameters, Layout.of(shown).knots)

    def moved(place: int, numbers: Iterable[float]) -> tuple[float, ...]:
        values = shown.margins[place].axis.to_user(list(numbers))
        return tuple(other.margins[place].axis.to_numbers(values).tolist())

    def inside(place: int, number: float) -> float:
        old, new = shown.margins[place].bounds, other.margins[place].bounds
        return min(max(moved(place, [max(number, old[0])])[0], new[0]), new[1])

    knots = {
        name: tuple(moved(*each) for each in enumerate(getattr(held, name)))
        for name in ("knots", "keep", "start", "start_keep", "grid")
    }
    probes = held.probes
    return replace(
        held,
        **knots,  # type: ignore[arg-type]
        x_scale=scales,
        domain=Layout.of(other).domain,
        at=tuple(inside(*each) for each in enumerate(held.at)),
        held=tuple(
            (name, inside(shown.terms[0].index(name), value) if name in shown.terms[0] else value)
            for name, value in held.held
        ),
        versus=None if held.versus is None else inside(0, held.versus),
        probes=probes
        if isinstance(probes, int)
        else tuple(moved(*each) for each in enumerate(probes)),
        penalty=penalty,
    )

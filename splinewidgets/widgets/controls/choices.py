"""Controls that pick from a list."""

from collections.abc import Iterable, Mapping
from typing import Any

import traitlets

from splinewidgets.engine.inputs.arguments import shown, whole_number
from splinewidgets.engine.inputs.limits import MAX_DEGREE
from splinewidgets.widgets.controls.control import Control
from splinewidgets.widgets.frontend import bundle

Options = Mapping[Any, str] | Iterable[str]

_DEGREE_NAMES = ("Constant", "Linear", "Quadratic", "Cubic", "Quartic", "Quintic")


class _Listed(Control):
    _css = bundle("styles/labelled.css")
    _options = traitlets.Any(()).tag(sync=True)

    @property
    def options(self) -> dict[Any, str]:
        """The text shown for each possible value."""
        return dict(self._options)

    @options.setter
    def options(self, options: Options) -> None:
        self._options = _pairs(options)


class Choice(_Listed):
    """A menu. `options` maps each value, a string or a number, to its text, or lists texts."""

    _esm = bundle("controls/choice.js")
    value = traitlets.Any().tag(sync=True)

    def __init__(self, label: str, options: Options, value: Any = None, **traits: Any) -> None:
        pairs = _pairs(options)
        value = pairs[0][0] if value is None else _listed(value, pairs)
        super().__init__(label=label, _options=pairs, value=value, **traits)

    @traitlets.validate("value")
    def _validate_value(self, proposal: Mapping[str, Any]) -> Any:
        return _listed(proposal["value"], self._options)


class OrderSelector(Choice):
    """A menu whose `value` is the degree. It shows the order too, as authors differ on the word.

    Parameters
    ----------
    degree : int, default 3
        The first value.
    label : str, default "Order"
        The text beside the menu.
    **traits
        Other traits of the widget.

    Examples
    --------
    >>> OrderSelector().options[3]
    'Cubic: degree 3, order 4'
    """

    def __init__(self, degree: int = 3, *, label: str = "Order", **traits: Any) -> None:
        degree = whole_number(degree, "degree", most=MAX_DEGREE)
        options = {option: _degree_text(option) for option in range(MAX_DEGREE + 1)}
        hint = "The polynomial between knots. A higher one joins more smoothly and reaches further"
        super().__init__(label, options, degree, **{"hint": hint} | traits)


class Toggles(_Listed):
    """Buttons that stay pressed. `value` is the tuple of those that are."""

    _esm = bundle("controls/toggles.js")
    value = traitlets.Any(()).tag(sync=True)
    #: What each option does, in plain words, shown on hover.
    hints = traitlets.Dict().tag(sync=True)

    def __init__(
        self, label: str, options: Options, value: Iterable[str] = (), **traits: Any
    ) -> None:
        super().__init__(label=label, _options=_pairs(options), value=tuple(value), **traits)

    @traitlets.validate("value")
    def _validate_value(self, proposal: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(_listed(value, self._options) for value in proposal["value"])


def _pairs(options: Options) -> tuple[tuple[Any, str], ...]:
    if isinstance(options, Mapping):
        return tuple(options.items())
    return tuple((text, text) for text in options)


def _listed(value: Any, pairs: Iterable[tuple[Any, str]]) -> Any:
    values = [option for option, _ in pairs]
    if value not in values:
        raise ValueError(f"The value must be one of {values}, not {shown(value)}")
    return values[values.index(value)]


def _degree_text(degree: int) -> str:
    text = f"degree {degree}, order {degree + 1}"
    return f"{_DEGREE_NAMES[degree]}: {text}" if degree < len(_DEGREE_NAMES) else text.capitalize()

"""Between an explorer's parameters and its `Settings` or its options."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from splinewidgets.engine.settings import Settings


def settings_of(kind: str, parameters: Any, given: Mapping[str, str]) -> Settings:
    """The settings of an explorer that was opened with the `given` options."""
    model = {"model": dict(given)} if given else {}
    return Settings(kind, _nested(asdict(parameters), list) | model)


def values_in(settings: Settings, kind: str, given: Mapping[str, str]) -> dict[str, Any]:
    """The parameters in `settings` by name, if they suit an explorer of this kind and options."""
    if not isinstance(settings, Settings):
        raise TypeError(
            f"settings must come from explorer.settings or sw.load, "
            f"not be a {type(settings).__name__}"
        )
    if settings.explorer != kind:
        raise ValueError(
            f"These settings are of a {settings.explorer} explorer, not a {kind} explorer"
        )
    values = dict(settings.values)
    for option, text in dict(values.pop("model", {})).items():
        if text != given.get(option):
            raise ValueError(
                f"These settings are for a model with {option}: {text}, but this one has "
                f"{given.get(option)}. Open the explorer with the same {option}="
            )
    return _nested(values, tuple)


def in_units(result: Any, numbers: Any) -> Any:
    """Coordinates on the margins of a result as users give them: a curve's are not nested."""
    margins = getattr(result, "basis", result).margins
    if not numbers or not isinstance(numbers[0], tuple):
        return margins[0].axis.to_user(numbers)
    lists = [margin.axis.to_user(each) for margin, each in zip(margins, numbers, strict=True)]
    return per_margin_option(lists)


def per_margin_option(values: Any) -> Any:
    """A value for each margin, or a curve's only one."""
    return values[0] if len(values) == 1 else values


def _nested(value: Any, sequence: type) -> Any:
    """`value` with each list or tuple in it made a `sequence`."""
    if isinstance(value, dict):
        return {key: _nested(item, sequence) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return sequence(_nested(item, sequence) for item in value)
    return value

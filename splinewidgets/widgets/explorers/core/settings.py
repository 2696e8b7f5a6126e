"""Between an explorer's parameters and its `Settings` or its options."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from splinewidgets.engine.settings import Settings
from splinewidgets.widgets.explorers.core.pending import P

#: The options that give knots and the other settings their meaning. The rest may differ.
_BINDING = ("x", "t", "y", "family", "boundary", "domain", "by", "smooths")


def settings_of(kind: str, parameters: Any, given: Mapping[str, str]) -> Settings:
    """The settings of an explorer that was opened with the `given` options."""
    model = {"model": dict(given)} if given else {}
    return Settings(kind, _nested(asdict(parameters), list) | model)


def values_in(
    settings: Settings, kind: str, given: Mapping[str, str]
) -> tuple[dict[str, Any], str]:
    """The parameters in `settings` by name, if they suit an explorer of this kind and options.

    With them comes a note on the options that differ, and so make it another model.
    """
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
    made_for = dict(values.pop("model", {}))
    others = {name: text for name, text in made_for.items() if text != given.get(name, "none")}
    for option in filter(others.__contains__, _BINDING):
        raise ValueError(
            f"These settings are for a model with {option}: {others[option]}, but this one has "
            f"{given.get(option, 'another')}. Open the explorer with the same {option}="
        )
    changes = [f"{name}: {text} (now {given.get(name, 'none')})" for name, text in others.items()]
    note = f"These settings were tuned with {'; '.join(changes)}." * bool(changes)
    return _nested(values, tuple), note


def replaced(kind: str, parameters: P, changes: Mapping[str, Any]) -> P:
    """The parameters of an explorer of this kind with some changed, by name."""
    names = [each.name for each in fields(parameters)]
    if unknown := [name for name in changes if name not in names]:
        raise TypeError(
            f"The {kind} explorer has no setting {unknown[0]!r}; it has {', '.join(names)}"
        )
    return replace(parameters, **changes)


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

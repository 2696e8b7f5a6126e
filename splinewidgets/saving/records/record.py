"""How a class is written, and how a record of an older format is changed."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Record(NamedTuple):
    """A class and its fields in a file, each as `name` or, if they differ, `name=attribute`.

    Only these are written, so data that a value carries cannot reach a file by accident. The class
    is rebuilt from its attributes, unless `build` is given; that takes the file's names.
    """

    kind: type
    fields: str
    build: Callable[..., Any] | None = None

    @property
    def attributes(self) -> dict[str, str]:
        """The attribute that holds each field."""
        return {each.split("=")[0]: each.split("=")[-1] for each in self.fields.split()}

    def rebuilt(self, fields: dict[str, Any]) -> Any:
        if self.build:
            return self.build(**fields)
        return self.kind(**{held: fields[name] for name, held in self.attributes.items()})


class Stored(dict[str, Any]):
    """A record's `type` and fields, as read but not yet built. Records within it are `Stored`."""


#: Changes a record in place, after the records within it have been changed.
Migration = Callable[[Stored], None]


def renaming(**names: str) -> Migration:
    """The step that renames fields, given as `old="new"`."""
    return lambda record: record.update({new: record.pop(old) for old, new in names.items()})

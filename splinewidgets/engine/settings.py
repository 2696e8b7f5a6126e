"""An explorer's settings as a plain value, so that saving needs no widgets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from splinewidgets.engine.summary import Summarised


@dataclass(frozen=True, repr=False)
class Settings(Summarised):
    """What was tuned in an explorer, without the data.

    `explorer` names the kind of explorer. `values` holds only what JSON can hold.
    """

    explorer: str
    values: Mapping[str, Any]

    def facts(self) -> Mapping[str, str]:
        return {"explorer": self.explorer, "settings": ", ".join(self.values)}

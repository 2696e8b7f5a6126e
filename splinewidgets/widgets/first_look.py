"""When a regression shows its data ahead of its explorer. It loads no widget library."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from operator import length_hint
from typing import Any

from splinewidgets.engine.knots.opening import has_knots
from splinewidgets.scenes.scene import Chart
from splinewidgets.views.glimpse import glimpse

_MANY_ROWS = 50_000


def first_look(
    x: Any, y: Any, options: Mapping[str, Any], *, has_settings: bool
) -> Callable[[], Chart | None] | None:
    """What to show meanwhile, if opening will be slow: a search for knots, or many rows."""
    data, family = options.get("data"), options.get("family")
    columns = [y, *(data.values() if isinstance(data, Mapping) else [data])]
    if y is None or (has_knots(options) and max(map(length_hint, columns)) < _MANY_ROWS):
        return None
    shown = options.get("show", ["data"])
    may_hide_rows = has_settings or not (isinstance(shown, Collection) and "data" in shown)
    if may_hide_rows or family == "cox":  # Survival times mean little without their events.
        return lambda: None
    is_log = options.get("x_scale") == "log"
    return partial(glimpse, x, y, data, is_yes_no=family == "binomial", is_log=is_log)

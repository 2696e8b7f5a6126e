"""Explorers' settings in files."""

from collections.abc import Callable
from typing import Any

from splinewidgets.engine.settings import Settings
from splinewidgets.saving.records.record import Migration, Record, Stored

RESULTS = {"Settings": Record(Settings, "explorer values")}
PARTS: dict[str, Record] = {}


def _regression_from_1(values: dict[str, Any]) -> None:
    model = values["model"]
    form: dict[str, Any] = {"penalty": None, "boundary": model["boundary"].split(", "), "shape": []}
    # Other domains are known only as text, and `restore` checks that the explorer has them.
    if set(model["domain"].split(", ")) == {"the range of x"}:
        form["domain"] = [None] * len(values["degree"])
    values.update(form, placement="distinct")
    values["pins"] = [
        [
            name,
            [
                ["degree", degrees],
                ["knots", knots],
                ["keep", [[] for _ in knots]],
                *map(list, form.items()),
            ],
        ]
        for name, degrees, knots in values["pins"]
    ]


def _curves_from_1(values: dict[str, Any]) -> None:
    values.update(period=None, penalty=None)
    rest = [[name, values[name]] for name in ("boundary", "period", "penalty")]
    values["pins"] = [
        [name, [["knots", knots], ["degree", degree], *rest]]
        for name, (degree,), (knots,) in values["pins"]
    ]


def _fpca_from_1(values: dict[str, Any]) -> None:
    # Every score that was set counted, whatever the rank.
    values.update(period=None, penalty=None, rank=max(values["rank"], len(values["scores"] or ())))
    values.update(left_out=[])


#: By kind of explorer, what changes the `values` of format 1 in place. An explorer keeps its own
#: value of a setting that is not named, so one that alters the model must be added here.
_VALUES_FROM_1: dict[str, Callable[[dict[str, Any]], None]] = {
    "regression": _regression_from_1,
    "curves": _curves_from_1,
    "fpca": _fpca_from_1,
}


def _settings_from_1(settings: Stored) -> None:
    if step := _VALUES_FROM_1.get(settings["explorer"]):
        step(settings["values"])


def _regression_from_2(values: dict[str, Any]) -> None:
    """Its other terms had no shape. The noise and the band were as they are by default."""
    added: dict[str, Any] = {"correlation": "auto", "left_out": []}
    added["x_scale"] = ["linear"] * len(values["degree"])
    if family := values.get("model", {}).pop("family", None):  # It could not be changed then.
        added |= {"family": family, "quantile": []}
    values.update(added, chosen=True, waiting=[])
    for _, form in values["pins"]:
        form += map(list, added.items())
    forms = [values, *(dict(form) for _, form in values["pins"])]
    for term in (term for form in forms for term in form.get("smooths", ())):
        term.append(None)


def _settings_from_2(settings: Stored) -> None:
    values = settings["values"]
    if settings["explorer"] == "regression":
        values.get("model", {}).pop("x", None)  # It counted the margins, and now names them.
        _regression_from_2(values)
    if settings["explorer"] == "curves":
        own = values.get("fpca", {})
        shared = own.pop("colour_by", None) or values.get("colour_by")
        pairs = sorted(map(list, own.items()))
        values.update(page=values.get("page", "knots"), fpca=pairs, colour_by=shared)
    if settings["explorer"] in ("curves", "fpca", "calibration"):
        unprepared = {"crop": None, "without_baseline": False, "snv": False, "derivative": 0}
        values.update(unprepared)
        for _, form in values.get("pins", ()):
            form[:0] = map(list, unprepared.items())


FROM_1: dict[str, Migration] = {"Settings": _settings_from_1}
FROM_2: dict[str, Migration] = {"Settings": _settings_from_2}

"""What a regression adds to the table of models: the smooth, and a verdict."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from splinewidgets.engine.knots.models import knotted
from splinewidgets.engine.knots.models.base import as_knots
from splinewidgets.engine.knots.models.fits import KnottedFit
from splinewidgets.engine.knots.verdict import FIXED, REDUCED, SEARCHED, charged_aic
from splinewidgets.engine.regression.result import Fit
from splinewidgets.widgets.explorers.search.pins import GREEDY, Pinned

SMOOTH, CHARGED = "Smooth", "Charged AIC"
# Fitting one model again can move its score by a little, through the search for its penalty.
_TIED = 0.01


def judged(
    rows: Mapping[str, dict[str, Any]], listed: Sequence[Pinned], pinned: Sequence[Pinned]
) -> dict[str, dict[str, Any]]:
    """The table's `rows` with each model's charged AIC, and a row for the smooth if it is listed.

    The smooth has no count of knots, and so none of the figures that compare models of one size.
    A pin of another family or other rows has none that could be compared with those on screen.
    The `pinned` have in focus the term whose knots they were made for.
    """
    greedy = [each.model.basis for each in pinned if each.name == GREEDY]
    return {
        name: rows.get(name, {})
        | {
            "edf": round(fit.edf, 1),
            CHARGED: charged_aic(fit, _price(fit, greedy) * (name in rows), listed[0].model),
        }
        if is_comparable(fit, listed[0].model)
        else {
            label: cell for label, cell in rows[name].items() if label not in knotted(fit).scores()
        }
        | {"edf": round(fit.edf, 1)}
        for name, fit, _ in listed
    }


def is_comparable(one: Fit, other: Fit) -> bool:
    """Whether two fits' figures measure the same thing."""
    first, second = (each.description for each in (one, other))
    return all(getattr(first, n) == getattr(second, n) for n in ("family", "middle", "left_out"))


def verdict(rows: Mapping[str, Mapping[str, Any]]) -> str | None:
    """The first model with the least charged AIC, if there is a likelihood to go by."""
    scores = {
        name: row[CHARGED]
        for name, row in rows.items()
        if not math.isnan(row.get(CHARGED, math.nan))
    }
    least = min(scores.values(), default=math.nan)
    return next((name for name, score in scores.items() if score <= least + _TIED), None)


def _price(fit: Fit, greedy: Sequence[object]) -> float:
    """The mean over the knots of all terms, so it does not matter which term is being tuned."""
    terms = [fit, *(fit.term(names[0]) for names in fit.terms[1:])]
    counts = [sum(knotted(term).counts) for term in terms]
    spent = sum(count * _own_price(term, greedy) for count, term in zip(counts, terms, strict=True))
    return spent / max(sum(counts), 1)


def _own_price(fit: Fit, greedy: Sequence[object]) -> float:
    """It follows from the knots, so that one model has one score under any name."""
    model = KnottedFit(fit)
    if model.knots == model.even():
        return FIXED
    with suppress(ValueError):  # There may be more knots than quantiles to put them at.
        counts = enumerate(model.counts)
        if model.knots == as_knots(model.placed(*each, "rows") for each in counts):
            return FIXED
    return REDUCED if fit.basis in greedy else SEARCHED

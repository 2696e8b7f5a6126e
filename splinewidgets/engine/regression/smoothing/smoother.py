"""The smooth of a model."""

from dataclasses import replace

from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.smoothing.bounds import within_likelihood
from splinewidgets.engine.regression.smoothing.bridging import bridged
from splinewidgets.engine.regression.smoothing.curve import smooth_curve
from splinewidgets.engine.regression.smoothing.grid import count_apart, outline_of
from splinewidgets.engine.regression.smoothing.penalised import smooth_by_penalty
from splinewidgets.engine.regression.smoothing.result import Smoothing, figures_at
from splinewidgets.engine.regression.terms.formula import Margins
from splinewidgets.engine.threads import one_blas_thread

_FEWEST_SPARE_ROWS = 5


def smoothing(model: Model, margins: Margins) -> Smoothing:
    """Found once for each domain and kind of ends, since knots and degrees have no say in it."""
    # Every move of a drag asks, so the key is made without building a basis.
    key = tuple((each.boundary, each.boundary == "natural" or each.bounds) for each in margins)
    outlines = map(outline_of, margins, model.rows.ranges)
    return model.remembered(("smoothing", key), lambda: bridged(_found(model, tuple(outlines))))


def _found(model: Model, outlines: Margins) -> Smoothing:
    rows, family = model.rows, model.family
    start = family.start(rows)
    can_be_noisier = family.is_squares or family.dispersion(rows, start, 1) is not None
    with one_blas_thread(True):
        if family.is_squares or family.is_survival or model.fitter is not None:
            return _by_best_method(model, outlines, can_be_noisier)
        # Half an event or so, shared among all rows, leaves no outcome for a curve to separate.
        softened = replace(rows, y=rows.y + (family.inverse(start) - rows.y) / len(rows))
        found = _by_best_method(model.on_rows(softened), outlines, can_be_noisier)
        model = replace(found.model, rows=rows, index=model.index)
        design, estimate = model.design(found.margins), found.estimate
        eta = design.linear_predictor(design.centred(estimate.coef))
        estimate = figures_at(model, eta, estimate.freedom, estimate)
        return within_likelihood(replace(found, model=model, estimate=estimate))


def _by_best_method(model: Model, outlines: Margins, can_be_noisier: bool) -> Smoothing:
    rows, formula = model.rows, model.formula
    is_plain_curve = (
        len(outlines) == 1
        and not (formula.levels or formula.smooths or formula.shape)
        and model.fitter is None
        and not model.family.is_survival
    )
    has_room = (
        count_apart(rows.ordered[0]) > 2 and len(rows) - len(formula.labels) >= _FEWEST_SPARE_ROWS
    )
    if is_plain_curve and has_room:
        return smooth_curve(model, outlines[0], can_be_noisier)
    return smooth_by_penalty(model, outlines, can_be_noisier)

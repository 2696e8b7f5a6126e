"""A fit's values for drawing: for typical covariates, and NaN where the data decide nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.inputs.arguments import whole_number
from splinewidgets.engine.regression.inference import Combinations, band_multiple
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.estimate import UNDETERMINED, Estimate

# More covariates than this would fill a title.
_MOST_NAMED = 3


def held_margins(fit: Fit, free: Sequence[int], at: Sequence[float] | None) -> dict[int, float]:
    """The margins that are not `free`, each at its place in `at`, or else midway."""
    places = [place for place in range(len(fit.margins)) if place not in free]
    return {p: float(np.mean(fit.margins[p].bounds) if at is None else at[p]) for p in places}


def line_estimates(
    fit: Fit, x: Floats, margin: int, held: Mapping[int, float], order: int, simultaneous: bool
) -> tuple[Floats, Floats, float]:
    """A derivative of the link-scale mean along one margin, its errors, and the band's multiple."""
    order = whole_number(order, "order")
    terms = fit._core.typical_columns * (order == 0)
    rows = Combinations(
        fit.margins[margin].design(x, order),
        np.broadcast_to(terms, (len(x), len(terms))),
        np.ones(len(x), dtype=bool),
    )
    estimate = _held_estimate(fit, held) if held else fit._core.estimate
    errors = rows.errors(estimate)
    return rows.values(estimate), errors, band_multiple(rows, errors, estimate, 0.95, simultaneous)


def _held_estimate(fit: Fit, held: Mapping[int, float]) -> Estimate:
    """The estimate of the curve that is left when all margins but one are held."""
    whole, n_basis = fit._core.estimate, fit.basis.n_basis
    columns = np.column_stack([whole.coef, whole.covariance_root, whole.null_space])
    columns = np.vstack([_evaluated(fit, columns, held), columns[n_basis:]])
    coef, root, null_space = np.hsplit(columns, [1, 1 + whole.covariance_root.shape[1]])
    # A robust root is the one that intervals use, whatever the model.
    return replace(whole, coef=coef[:, 0], robust_root=root, null_space=null_space)


def section(fit: Fit, at: Mapping[int, Floats | float]) -> Floats:
    """The coefficients after evaluating some margins, on a grid or at one number, which drops it.

    Evaluating none gives the control net, and evaluating all gives the link-scale mean. Both are
    for typical covariates.
    """
    # The directions that the data leave loose ride along behind the coefficients.
    values = _evaluated(
        fit, np.column_stack([fit._core.estimate.coef, fit._core.estimate.null_space]), at
    )
    loose = np.abs(values[..., 1:]).max(axis=-1, initial=0.0) > UNDETERMINED
    return np.where(loose, np.nan, values[..., 0] + fit._core.typical_shift)


def _evaluated(fit: Fit, columns: Floats, at: Mapping[int, Floats | float]) -> Floats:
    values = columns[fit._core.drawn].reshape(*fit.basis.shape, -1)
    for place in sorted(at, key=lambda place: np.size(at[place])):
        values = fit.margins[place].combine(values, np.atleast_1d(at[place]), place)
    return values.squeeze(tuple(place for place in at if np.ndim(at[place]) == 0))


def on_scale(fit: Fit, scale: str, eta: Floats) -> Floats:
    """Link-scale values on the "link" or "response" scale."""
    return eta if scale == "link" else fit.family.inverse(eta)


def has_heights(fit: Fit) -> bool:
    """Whether there are rows to draw beside the curve. A time to an event has no place there."""
    return fit._core.rows is not None and not fit.family.is_relative


def height_label(fit: Fit, scale: str) -> str:
    """The name of y on a scale."""
    if fit.family.is_relative:
        return "Relative hazard" if scale == "response" else "log(relative hazard)"
    is_plain = scale == "response" or fit.family.link.name == "identity"
    return fit.response if is_plain else f"{fit.family.link.name}({fit.response})"


def conditions(fit: Fit, held: Mapping[int, float]) -> str:
    """The values at which margins, covariates and the offset are held, in words."""
    axes = [margin.axis for margin in fit.margins]
    texts = [f"{axes[place].name} = {axes[place].format(at)}" for place, at in held.items()]
    chosen = dict(fit._core.formula.held)
    spans = {basis.axis.name: float(np.ptp(basis.bounds)) for basis in fit.smooths}
    covariates = fit._core.description.covariates
    unnamed = [each for each in covariates if each.name not in chosen] * (
        len(covariates) > _MOST_NAMED
    )
    for each in (each for each in covariates if each not in unnamed):
        value = chosen.get(each.name, each.mean)
        if each.name not in chosen:
            value = (
                float(f"{value:.4g}")
                if each.axis.kind == "number"
                else each.axis.rounded(value, spans.get(each.name, 0) / 500)
            )
        text = each.levels[int(value)] if each.levels else each.axis.format(value)
        texts.append(f"{each.name} = {text}")
    texts += [f"typical values of {'the other ' * bool(chosen)}covariates"] * bool(unnamed)
    texts += ["offset = 0"] * fit._core.description.has_offset
    text = ", ".join(
        filter(None, [fit._core.description.whose, "at " * bool(texts) + ", ".join(texts)])
    )
    return text[:1].upper() + text[1:]

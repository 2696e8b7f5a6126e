"""What a picture of a fit holds still, and the scale and the name of its heights."""

from collections.abc import Mapping, Sequence

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.result import Fit

# More covariates than this would fill a title.
_MOST_NAMED = 3


def held_margins(fit: Fit, free: Sequence[int], at: Sequence[float] | None) -> dict[int, float]:
    """The margins that are not `free`, each at its place in `at`, or else midway."""
    places = [place for place in range(len(fit.margins)) if place not in free]
    return {p: float(np.mean(fit.margins[p].bounds) if at is None else at[p]) for p in places}


def on_scale(fit: Fit, scale: str, eta: Floats) -> Floats:
    """Link-scale values on the "link" or "response" scale."""
    return eta if scale == "link" else fit.family.inverse(eta)


def has_heights(fit: Fit) -> bool:
    """Whether there are rows to draw beside the curve. A time to an event has no place there."""
    return fit.has_rows and not fit.family.is_relative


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
    chosen = dict(fit.description.formula.held)
    spans = {basis.axis.name: float(np.ptp(basis.bounds)) for basis in fit.smooths}
    covariates = fit.description.covariates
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
    texts += ["offset = 0"] * fit.description.has_offset
    text = ", ".join(filter(None, [fit.description.whose, "at " * bool(texts) + ", ".join(texts)]))
    return text[:1].upper() + text[1:]

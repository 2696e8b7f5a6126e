"""A smooth as the engine holds it."""

import math
from dataclasses import dataclass, replace

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.regression.model import Model
from splinewidgets.engine.regression.solvers.estimate import (
    ConvergenceError,
    Estimate,
    gaussian_loglik,
)
from splinewidgets.engine.regression.terms.formula import Formula, Margins


@dataclass(frozen=True, eq=False)
class Smoothing:
    """An estimate on a fine basis. `model` may have finer `smooths` than the one it came from."""

    model: Model
    margins: Margins
    estimate: Estimate
    #: For a curve: places along x, and the chance that each holds a knot.
    density: tuple[Floats, Floats] | None = None
    #: The logarithm of the SD of a row of weight 1, where that changes along x.
    noise: Spline | None = None


def figures_at(model: Model, eta: Floats, edf: float, like: Estimate) -> Estimate:
    """`like`, with the statistics of the model's own rows at a linear predictor."""
    rows, family = model.rows, replace(model.family, theta=like.theta).tuned(model.rows, eta)
    rss = float(rows.weights_or_ones @ family.residuals(rows, eta) ** 2)
    spare_rows = max(len(rows) - edf, 1.0)
    like = replace(like, rss=rss, edf=edf)
    if rows.groups is not None:
        about = replace(rows, offset=eta, covariates=rows.covariates[:, :0], clusters=None)
        constant = tuple(BSplineBasis(degree=0, domain=ends) for ends in rows.ranges)
        try:
            found = Model(about, family, Formula(), slopes=model.slopes).estimate(constant)
        except ConvergenceError:  # The curve and the groups' effects fit exactly.
            return like
        names = "scale", "deviance", "loglik", "group_sd", "slopes"
        return replace(like, **{name: getattr(found, name) for name in names})
    if family.is_squares:
        loglik = gaussian_loglik(rss, len(rows), rows.log_weights)
        return replace(like, scale=math.sqrt(rss / spare_rows), deviance=rss, loglik=loglik)
    deviance = family.deviance(rows, eta)
    return replace(
        like,
        deviance=family.loss(rows, deviance),
        loglik=family.loglik(rows, deviance),
        dispersion=family.dispersion(rows, eta, spare_rows),
        theta=family.theta,
    )

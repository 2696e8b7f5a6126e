"""Fits for the moves of a drag, where a likelihood on many rows cannot keep up."""

from dataclasses import replace

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.regression.families import FAMILIES
from splinewidgets.engine.regression.model import MANY_ROWS, Model
from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.regression.solvers.marginal import linearised
from splinewidgets.engine.regression.solvers.mixed import less_effects


def needs_drafts(fit: Fit) -> bool:
    """Whether refits are slow, and `Drafts` would be quick."""
    model = fit._core.require_model()
    is_plain = not (model.family.is_squares or model.family.is_relative or model.fitter)
    return is_plain and model.correlation != "ar1" and len(model.rows) * model.effort > MANY_ROWS


class Drafts:
    """One Newton step from an exact fit. That is least squares, which rereads only moved cells."""

    def __init__(self, fit: Fit) -> None:
        self.exact, exact = fit, fit._core
        model = exact.require_model()
        rows, design = model.rows, model.design(exact.basis.margins)
        eta = design.linear_predictor(design.centred(exact.estimate.coef))
        working = linearised(exact.family, rows, eta, exact.estimate)
        scores, weights = less_effects(working, rows, exact.estimate), working.weights
        self._pearson = float(scores @ (scores / weights))
        pseudo = replace(
            rows, y=eta + scores / weights, weights=weights, clusters=None, groups=None
        )
        self._model = Model(pseudo, FAMILIES["gaussian"], model.formula)
        self._others = [Drafts(Fit(each)) for each in exact.centiles]

    def on(self, basis: BSplineBasis | TensorBasis) -> Fit:
        """Nearly the fit on another basis, with the exact fit's multipliers."""
        exact = self.exact._core.estimate
        step = self._model.estimate(basis.margins, exact.multipliers or None)
        rise = step.rss - self._pearson
        estimate = replace(
            step,
            scale=exact.scale,
            df=exact.df,
            rss=exact.rss,
            deviance=exact.deviance + rise * self.exact.family.loss_unit,
            loglik=exact.loglik - rise / 2 / exact.scale**2,
            n_variances=exact.n_variances,
            dispersion=exact.dispersion,
            theta=exact.theta,
            group_sd=exact.group_sd,
        )
        others = tuple(each.on(basis)._core for each in self._others)
        return Fit(replace(self.exact._core, basis=basis, estimate=estimate, kept_centiles=others))

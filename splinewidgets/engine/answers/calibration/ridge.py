"""Ridge regression on local averages: of a number, of a yes or no, and of classes' scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from splinewidgets.engine.answers.calibration import penalties
from splinewidgets.engine.answers.calibration.averages import averaging, widths
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.penalised.coordinates import Coordinates, Minimum
from splinewidgets.engine.penalised.irls import Dense, irls
from splinewidgets.engine.penalised.quadratic import Quadratic

#: The prior precision of the constant and of each covariate, per standard deviation. On the logit
#: scale it keeps finite the coefficient of a level in which all outcomes are alike.
_VAGUE, _VAGUE_LOGIT = 1e-12, 1 / 25
#: Penalties are no longer tried once the loss is this far above its least.
_HOPELESS = 8.0
_SETTLED = 1e-3
#: Stands in for 0, as the share of a class that a fold lacks or as a variance within classes.
_NONE = 1e-12


@dataclass(frozen=True, eq=False)
class Ridge:
    """A fitted model. Its columns are a constant, the covariates' terms and the local averages."""

    basis: BSplineBasis
    centre: Floats
    coef: Floats
    #: Times its transpose, the posterior covariance of `coef`.
    root: Floats
    #: The standard deviation of the outcome about its mean; 0 for a yes or no, and for classes.
    scale: float
    edf: float
    #: For classes, `coef` has a column for each, and `root` is to be multiplied by its spread.
    spreads: Floats | None = None

    def parts(self) -> list["Ridge"]:
        """The model of each class's log odds, or else this one."""
        if self.spreads is None:
            return [self]
        return [
            replace(self, coef=coef, root=self.root * spread, spreads=None)
            for coef, spread in zip(self.coef.T, self.spreads, strict=True)
        ]

    def link(self, grid: Floats, values: Floats, terms: Floats) -> tuple[Floats, Floats]:
        """The linear predictor of some curves, and its variance."""
        columns = _columns(self.basis, grid, values, terms) - self.centre
        return columns @ self.coef, np.sum((columns @ self.root) ** 2, axis=1)

    @property
    def spline_coef(self) -> Floats:
        """The coefficient function, on `basis`."""
        return self.coef[-self.basis.n_basis :] / widths(self.basis)

    def weights(self, grid: Floats) -> Floats:
        """What each sample of a whole curve on `grid` adds to the linear predictor."""
        return averaging(self.basis, grid) @ self.coef[-self.basis.n_basis :]

    def function(self, numbers: Floats) -> tuple[Floats, Floats]:
        """The coefficient function at some numbers, and its variance."""
        design = self.basis.design(numbers)
        root = self.root[-self.basis.n_basis :] / widths(self.basis)[:, None]
        return design @ self.spline_coef, np.sum((design @ root) ** 2, axis=1)


def fit_ridge(sample: Sample, basis: BSplineBasis) -> Ridge:
    """The model on given knots."""
    columns = _columns(basis, sample.grid, sample.values, sample.terms)
    centre = np.append(0, np.average(columns[:, 1:], axis=0, weights=sample.weights))
    spreads = np.append(1, sample.terms.std(axis=0))
    columns, spreads = columns - centre, spreads + (spreads == 0)
    if sample.family == "multinomial":
        return _discriminant(sample, basis, centre, columns, spreads)
    fit = _logistic if sample.family == "binomial" else _least_squares
    best, scale = fit(sample, basis, columns, spreads)
    return Ridge(basis, centre, best.place, best.root * (scale or 1.0), scale, best.edf)


def _columns(basis: BSplineBasis, grid: Floats, values: Floats, terms: Floats) -> Floats:
    return np.column_stack([np.ones(len(values)), terms, values @ averaging(basis, grid)])


def _prior(sample: Sample, basis: BSplineBasis, spreads: Floats) -> Coordinates:
    penalty = penalties.ranked([penalties.weigh(sample, basis)])[0].penalty
    return Coordinates.ridge(np.append(_VAGUE * spreads**2, np.full(basis.n_basis, penalty)))


def _least_squares(
    sample: Sample, basis: BSplineBasis, columns: Floats, spreads: Floats
) -> tuple[Minimum, float]:
    level = np.average(sample.y, weights=sample.weights)
    quadratic = Quadratic.of_rows(columns, sample.y - level, sample.weights)
    best = _prior(sample, basis, spreads).minimum(quadratic, (1.0,))
    residuals = sample.y - level - columns @ best.place
    squares = sample.weights @ residuals**2 + best.penalty(best.place)
    best.place[0] += level
    return best, float(np.sqrt(squares / sample.df_resid) or np.finfo(float).eps)


def _discriminant(
    sample: Sample, basis: BSplineBasis, centre: Floats, columns: Floats, spreads: Floats
) -> Ridge:
    """Penalised discriminant analysis, by optimal scoring (Hastie, Buja and Tibshirani).

    With θₖ the scores of class k, f their ridge regression and M its products with them, the log
    odds of that class are θₖᵀ(I − M)⁻¹(f − Mθₖ / 2) + log shareₖ.
    """
    prior, weights, targets = _prior(sample, basis, spreads), sample.weights, sample.targets
    minima = [prior.minimum(Quadratic.of_rows(columns, y, weights), (1.0,)) for y in targets.T]
    coef, scores = np.column_stack([each.place for each in minima]), sample.class_scores.T
    explained = (targets.T * weights) @ columns @ coef / weights.sum()
    loadings = np.linalg.solve((1 + _NONE) * np.eye(len(scores)) - explained, scores)
    coef = coef @ loadings
    coef[0] += np.log(sample.shares + _NONE) - np.sum(loadings * (explained @ scores), axis=0) / 2
    sizes = np.sqrt(np.abs(np.sum(loadings * scores, axis=0)))
    return Ridge(basis, centre, coef, minima[0].root, 0.0, minima[0].edf, sizes)


def _logistic(
    sample: Sample, basis: BSplineBasis, columns: Floats, spreads: Floats
) -> tuple[Minimum, float]:
    """Down the penalties, each fit starting from the last, by Laplace's approximation."""

    def deviance(eta: Floats) -> float:
        return float(2 * sample.weights @ np.logaddexp(0, (1 - 2 * sample.y) * eta))

    def working(eta: Floats) -> tuple[Floats, Floats]:
        variances = np.maximum(expit(eta) * expit(-eta), 1e-12)
        return sample.weights * (sample.y - expit(eta)), sample.weights * variances

    likelihood = Dense(columns, deviance, working)
    averages = columns[:, len(spreads) :] * np.sqrt(sample.weights / 4)[:, None]
    unit = np.linalg.norm(averages, 2) ** 2 or 1.0
    coef, fits, losses, errors = np.zeros(columns.shape[1]), [], [], []
    for penalty in penalties.PENALTIES[::5]:
        prior = np.append(_VAGUE_LOGIT * spreads**2, np.full(basis.n_basis, penalty * unit))
        best, _, eta = irls(likelihood, Coordinates.ridge(prior), coef, columns @ coef, _SETTLED)
        coef, volume, misfit = best.place, best.log_det - np.log(prior).sum(), deviance(eta)
        fits.append(best)
        losses.append(misfit + best.penalty(coef) + volume + penalties.log_prior(penalty))
        errors.append(misfit + 2 * penalties.EDF_COST * best.edf)  # Akaike's stands in for GCV.
        kept = penalties.unrefuted(np.array(losses), np.array(errors), min(errors))
        # Smaller penalties can predict better only by as much as the deviance that is left.
        if losses[-1] > kept.min() + _HOPELESS and misfit < errors[-1] - min(errors) + 1:
            break
    return fits[kept.argmin()], 0.0

"""How the size of the noise changes from row to row.

Where the family has a scale, log SD is a sum of random walks, one along the rank of each spline's
variable and one along that of the fitted mean, and of a random effect for each level of each
categorical variable. It is a gamma regression of the squared residuals (Smyth 1989, JRSS B 51,
47–60), whose dispersion is estimated, so that heavy tails are not taken for changing variance. Nor
is changing variance taken for heavy tails: they are measured about a regression of the squares'
logarithms (Harvey 1976, Econometrica 44, 461–465).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import nnls

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.penalised.coordinates import Coordinates, Minimum, Penalty
from splinewidgets.engine.penalised.irls import Dense, irls
from splinewidgets.engine.penalised.quadratic import Quadratic
from splinewidgets.engine.penalised.reml import RemlFit, posterior_mode
from splinewidgets.engine.regression.terms.base import Variables

# A walk has its corners at these quantiles. The ends have more, for a variance that is a power.
_CORNERS = np.r_[0, 1 / 256, 1 / 64, np.arange(1, 16) / 16, 63 / 64, 255 / 256, 1]
#: Residuals are cut at so many SDs, which normal noise passes once in 2,000 rows.
WINSOR = 3.5
# The prior of each part's log precision: a variance seldom changes, but then it may change much.
_PRECISION, _PRECISION_SD = 4.0, 4.0
# No row is taken to have less than this share of the mean variance.
_LEAST_RATIO = 1e-3
_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class VarianceFunction:
    """The log SD of a row of weight 1, as a sum of parts."""

    constant: float = 0.0
    #: In the variables that their axes name, and in the linear predictor.
    curves: tuple[Spline, ...] = ()
    of_mean: Spline | None = None
    #: By a categorical variable's name, the effect of each level after the first.
    effects: Mapping[str, Floats] = field(default_factory=dict)

    def __call__(self, variables: Variables, eta: Floats) -> Floats:
        """The variances of some rows."""
        logs = np.full(len(eta), self.constant)
        for curve in self.curves:
            logs += _within(curve, np.hstack([variables[axis.name] for axis in curve.axes]))
        if self.of_mean is not None:
            logs += _within(self.of_mean, eta[:, None])
        for name, effects in self.effects.items():
            logs += variables[name] @ effects
        return np.exp(2 * logs)

    def at_level(self, name: str, place: int) -> "VarianceFunction":
        """For rows that all have one level of a variable."""
        effects = dict(self.effects)
        own = np.append(0.0, effects.pop(name))[place] if name in effects else 0.0
        return replace(self, constant=self.constant + float(own), effects=effects)


def _within(curve: Spline, points: Floats) -> Floats:
    """Level beyond its ends. Files of format 2 may hold a constant, or a net."""
    first, *others = curve.basis.margins
    if isinstance(first, BSplineBasis) and first.degree == 1 and not others:
        return np.interp(np.nan_to_num(points[:, 0]), first.breakpoints, curve.coef)
    bounds = np.transpose([margin.bounds for margin in curve.basis.margins])
    return curve.at(np.clip(np.nan_to_num(points), *bounds))


def winsorised(standard: Floats, padding: float = 0.0) -> Floats:
    """Residuals of equal variance, cut at a multiple of their SD. `padding` adds to its square."""
    kept = np.delete(standard, np.argmax(np.abs(standard)))
    for _ in range(2):  # Outliers swell the first SD, even with the largest left out.
        limit = WINSOR * np.sqrt(kept @ kept / len(kept) + padding)
        kept = standard.clip(-limit, limit)
    return kept


def tails_of(squares: Floats) -> float:
    """The relative variance of squared residuals, and at least the 2 of normal noise."""
    return max(float(np.var(squares / (squares.mean() + 1e-100))), 2.0)


def fit_variance(
    squares: Floats,
    weights: Floats,
    numbers: Sequence[tuple[Axis, Floats]],
    eta: Floats,
    categories: Variables,
    tails: str = "whole",
) -> VarianceFunction:
    """From squared residuals, each worth `weights` of an independent one.

    `numbers` are the splines' variables, and `categories` the coded categorical ones. The
    dispersion is that of the "whole" `tails`, or of those that are "cut". If they are "ignored", it
    is the first regression alone, which gives the usual square and not the mean.
    """
    walks = [_walk(axis, values) for axis, values in (*numbers, (Axis("mean"), eta))]
    blocks = [columns for _, _, columns in walks]
    blocks += [np.column_stack([1 - each.sum(axis=1), each]) for each in categories.values()]
    columns = np.column_stack([*blocks, np.ones(len(eta))])
    edges, identity = np.cumsum([each.shape[1] for each in blocks]), np.eye(columns.shape[1])
    penalty = Penalty(np.split(identity, edges)[:-1], None)
    coordinates = Coordinates(identity, int(edges[-1]), identity[:, :0], penalty)
    logs = np.log(squares / np.median(squares) + _LEAST_RATIO)
    quadratic = Quadratic.of_rows(columns, logs, weights / (np.pi**2 / 2))
    place = coordinates.minimum(quadratic, _multipliers(coordinates, quadratic)).place
    mean = float(np.median(squares))
    if tails != "ignored":
        pilot = np.exp(columns @ place)
        cut = pilot * winsorised(np.sqrt(squares / pilot)) ** 2
        mean = float(np.average(cut, weights=weights))
        shapes = weights / tails_of((cut if tails == "cut" else squares) / pilot)
        place = _gamma_regression(
            np.maximum(cut / mean, _LEAST_RATIO), shapes, columns, coordinates
        )
    *parts, constant = np.split(place / 2, edges)
    *curves, of_mean = (
        None if basis is None else Spline(basis, summing @ part)
        for (basis, summing, _), part in zip(walks, parts, strict=False)
    )
    levels = dict(zip(categories, parts[len(walks) :], strict=True))
    return VarianceFunction(
        float(constant[0] + np.log(mean) / 2 + sum(each[0] for each in levels.values())),
        tuple(curve for curve in curves if curve is not None),
        of_mean,
        {name: each[1:] - each[0] for name, each in levels.items()},
    )


def _gamma_regression(
    ratios: Floats, shapes: Floats, columns: Floats, coordinates: Coordinates
) -> Floats:
    likelihood = _Gamma(
        columns,
        lambda logs: 2 * float(shapes @ (ratios * np.exp(-logs) + logs)),
        # Halfway from Fisher's weights, which overshoot at an outlier, to Newton's, which fade.
        lambda logs: (
            shapes * (ratios * np.exp(-logs) - 1),
            shapes * (ratios * np.exp(-logs) + 1) / 2,
        ),
    )
    start = np.zeros(coordinates.size), np.zeros(len(ratios))
    return irls(likelihood, coordinates, *start, _TOLERANCE)[0].place


def _walk(axis: Axis, values: Floats) -> tuple[BSplineBasis | None, Floats, Floats]:
    """A polygon on quantiles; the map from its steps to its corners; and the steps' columns."""
    corners = np.unique(axis.snap(np.quantile(values, _CORNERS)))
    corners = corners[np.diff(corners, prepend=-np.inf) > 1e-9 * np.abs(corners).max()]
    if len(corners) < 2:
        return None, np.empty((0, 0)), np.empty((len(values), 0))
    basis = BSplineBasis(corners[1:-1], degree=1, domain=(corners[0], corners[-1]), axis=axis)
    count = len(corners) - 1
    # Half of a step's variance goes by its rows and half by its length, so a thin tail can differ.
    sizes = np.sqrt((1 / count + np.diff(corners) / np.ptp(corners)) / 2)
    summing = (np.tri(count + 1, count, -1) - 0.5) * sizes
    return basis, summing, basis.design(values.clip(*basis.bounds)) @ summing


@dataclass(frozen=True, eq=False)
class _Gamma(Dense):
    def multipliers(
        self, coordinates: Coordinates, quadratic: Quadratic, eta: Floats, last: Minimum | None
    ) -> tuple[float, ...]:
        return _multipliers(coordinates, quadratic)


def _multipliers(coordinates: Coordinates, quadratic: Quadratic) -> tuple[float, ...]:
    """Each part's precision, at its posterior mode."""
    count = len(coordinates.roots)
    loadings = _PRECISION_SD * np.eye(count)[coordinates.by_row(range(count)).astype(int)]
    fit, offsets = RemlFit(coordinates, quadratic, ()), np.full(len(loadings), _PRECISION)
    amounts = posterior_mode(fit, offsets, loadings, np.zeros(count))[1]
    return tuple(np.exp(_PRECISION + _PRECISION_SD * amounts).tolist())


def overdispersion(squares: Floats, weights: Floats) -> tuple[float, float]:
    """The a and b in variances of 1 + a + b · weight: quasi-Poisson and negative-binomial counts.

    Rows count by their information. Pearson's statistic counts them alike, and takes a few events
    after a short exposure for overdispersion.
    """
    terms, variances = np.column_stack([np.ones(len(weights)), weights]), np.ones(len(weights))
    for _ in range(4):
        expected = variances * weights
        scales = weights / np.sqrt(expected * (variances**2 + 2 * expected))
        amounts = nnls(terms * scales[:, None], (squares - 1) * scales)[0]
        variances = 1 + terms @ amounts
    return float(amounts[0]), float(amounts[1])

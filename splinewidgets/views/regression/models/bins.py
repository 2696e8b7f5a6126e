"""Yes/no data and rare counts as means in bins along x, since rows of dots show nothing."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.links import LOG, LOGIT
from splinewidgets.engine.regression.partial import linear_predictor, typical_predictor
from splinewidgets.engine.regression.result import Fit

_FEWEST_BINS, _MOST_BINS = 4, 25
_MANY_COUNTS = 200


def needs_bins(fit: Fit, rows: Rows) -> bool:
    """Whether each row's trials all went the same way, or most of many counts are zero."""
    if fit.family.link is LOGIT:
        return bool(((rows.y == 0) | (rows.y == 1)).all())
    return fit.family.link is LOG and len(rows) >= _MANY_COUNTS and float(np.median(rows.y)) == 0


def binned_means(fit: Fit, rows: Rows, margin: int) -> tuple[Floats, Floats]:
    """The mean x and y in bins of about equal counts, which keep tied values together.

    On the link scale, a bin moves by as much as the model does when its covariates become typical.
    """
    x, weights, family = rows.x[:, margin], rows.weights_or_ones, fit.family
    if not len(x):
        return x, x
    count = int(np.clip(np.sqrt(weights.sum()) / 2, _FEWEST_BINS, _MOST_BINS))
    edges = np.unique(x)
    if len(edges) > count:
        edges = np.quantile(x, np.arange(1, count + 1) / count, method="inverted_cdf")
    bins = np.unique(np.searchsorted(edges, x), return_inverse=True)[1]

    def means(values: Floats) -> Floats:
        return np.bincount(bins, weights * values) / np.bincount(bins, weights)

    expected = means(family.inverse(linear_predictor(fit, rows)))
    typical = means(family.inverse(typical_predictor(fit, rows)))
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = np.nan_to_num(family.link(typical) - family.link(expected))
        return means(x), family.inverse(family.link(means(rows.y)) + shift)

"""Yes/no data as the share of yes in bins along x, since two rows of dots show nothing."""

import numpy as np

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.core import FitCore
from splinewidgets.engine.regression.data.rows import Rows

_FEWEST_BINS, _MOST_BINS = 4, 25


def is_yes_no(core: FitCore, rows: Rows) -> bool:
    """Whether each row is one trial or more that all went the same way."""
    return core.family.name == "binomial" and bool(((rows.y == 0) | (rows.y == 1)).all())


def binned_shares(core: FitCore, rows: Rows, margin: int) -> tuple[Floats, Floats]:
    """The mean x and the share in bins of about equal counts, which keep tied values together.

    A bin's odds are moved by as much as the model's are when its covariates become typical.
    """
    x, weights, family = rows.x[:, margin], rows.weights_or_ones, core.family
    if not len(x):
        return x, x
    count = int(np.clip(np.sqrt(weights.sum()) / 2, _FEWEST_BINS, _MOST_BINS))
    edges = np.unique(x)
    if len(edges) > count:
        edges = np.quantile(x, np.arange(1, count + 1) / count, method="inverted_cdf")
    bins = np.unique(np.searchsorted(edges, x), return_inverse=True)[1]

    def means(values: Floats) -> Floats:
        return np.bincount(bins, weights * values) / np.bincount(bins, weights)

    expected = means(family.inverse(core.linear_predictor(rows)))
    typical = means(family.inverse(core.drawn_at(rows) + core.typical_shift))
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = np.nan_to_num(family.link(typical) - family.link(expected))
        return means(x), family.inverse(family.link(means(rows.y)) + shift)

"""Whether a Cox model's hazards are proportional (Grambsch and Therneau 1994, Biometrika 81).

It is the score test for adding each column times g(t), where g is 1 less the Kaplan–Meier curve
just before t. That is the global test of R's survival::cox.zph.
"""

import numpy as np
from scipy.special import chdtrc

from splinewidgets.engine.arrays import Floats
from splinewidgets.engine.regression.data.rows import Rows
from splinewidgets.engine.regression.families.cox import Hazards
from splinewidgets.engine.regression.hypotheses.wald import Test
from splinewidgets.engine.regression.solvers.design import summing

NAME = "proportional hazards"


def proportional_hazards(rows: Rows, eta: Floats, columns: Floats) -> Test:
    """For a fit with this linear predictor. The `columns` may be redundant."""
    sets, hazards = rows.risk_sets, Hazards(rows, eta)
    columns = columns - columns.mean(axis=0)
    columns = columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)
    left, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    columns = left[:, sizes > 1e-9 * sizes.max(initial=0.0)]
    if not (count := columns.shape[1]):
        return Test("score")
    means = np.transpose([hazards.sums(each) for each in columns.T]) / hazards.totals[:, None]
    g = _failed_before(rows, rows.y[sets.events])[:, None]
    g -= g.mean()
    # Each row's share of the scores: for the columns as they are, and then times g.
    shares = np.hstack([hazards.score_residuals(columns, means, each) for each in (g**0, g)])
    blocks = [
        (columns * hazards.expected(g**power)).T @ columns
        - (means * g**power).T * sets.weights @ means
        for power in range(3)
    ]
    # What is left of the second scores once the fit has used the first.
    left_over = np.vstack([-np.linalg.lstsq(blocks[0], blocks[1])[0], np.eye(count)])
    shares, variance = shares @ left_over, np.hstack(blocks[1:]) @ left_over
    if rows.clusters is not None:
        shares = summing(rows.clusters, np.ones(len(rows))) @ shares
        variance = shares.T @ shares
    score = shares.sum(axis=0)
    solved, _, df, _ = np.linalg.lstsq(variance, score, rcond=1e-10)
    statistic = float(score @ solved)
    return Test("score", statistic, int(df), float(chdtrc(df, statistic))) if df else Test("score")


def _failed_before(rows: Rows, times: Floats) -> Floats:
    """1 less the Kaplan–Meier curve of all rows, just before some times of events."""
    distinct, which, counts = np.unique(times, return_inverse=True, return_counts=True)
    at_risk = len(rows) - np.searchsorted(np.sort(rows.y), distinct)
    if rows.entry is not None:
        at_risk -= len(rows) - np.searchsorted(np.sort(rows.entry), distinct)
    return 1 - np.append(1.0, np.cumprod(1 - counts / at_risk))[which]

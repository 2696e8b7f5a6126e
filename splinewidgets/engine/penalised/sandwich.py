"""What independent subjects' own scores say about a penalised fit (Liang and Zeger 1986).

`design_effect` works in the coordinates of a root of the penalised curvature's inverse. There
`meat` is the sum of the scores' outer products, and `shrinkage` the penalty's share of curvature.
"""

import numpy as np

from splinewidgets.engine.arrays import Floats


def design_effect(meat: Floats, shrinkage: Floats, information: Floats | None = None) -> float:
    """The scores' variance over the `information`, where the penalty has a say."""
    information = np.eye(len(meat)) - shrinkage if information is None else information
    expected = np.sum(information * shrinkage)
    return float(np.sum(meat * shrinkage) / expected) if expected > 1e-9 else 1.0


def square_root(covariance: Floats) -> Floats:
    """A root. Few subjects leave directions with no variance, which tests must see as such."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(np.where(values > 1e-14 * values.max(initial=0.0), values, 0.0))

"""The elbow of an error curve."""

from collections.abc import Sequence

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints


def elbow(counts: Sequence[int] | Ints, errors: Sequence[float] | Floats) -> int:
    """The knot count at which the best continuous two-piece line through the errors bends.

    Only a bend that slows the fall counts. With none, the fewest knots that reach the least error
    win. Undefined errors are left out.

    >>> elbow([0, 1, 2, 3, 4, 5], [9.0, 5.0, 1.0, 0.9, 0.8, 0.7])
    2
    >>> elbow([0, 1, 2, 3, 4], [9.0, 9.0, 7.0, 1.0, 1.0])
    3
    """
    defined = np.isfinite(errors)
    if not defined.any():
        return int(counts[0])
    x, y = np.asarray(counts, dtype=float)[defined], np.asarray(errors)[defined]
    if len(x) < 3 or np.ptp(y) <= 1e-12 * np.abs(y).max():
        return int(x[np.argmax(y <= y.min() + 1e-12 * np.abs(y).max())])
    y = (y - y.min()) / np.ptp(y)
    line = np.linalg.qr(np.column_stack([np.ones_like(x), x]))[0]
    hinges = np.maximum(x[:, None] - x[1:-1], 0.0)
    hinges -= line @ (line.T @ hinges)
    # Signed, so that the foot of a cliff beats its top.
    gain = (y @ hinges) / np.linalg.norm(hinges, axis=0)
    return int(x[1 + np.argmax(gain)] if gain.max() > 1e-9 else x[np.argmin(y)])

"""The bases among which the default is chosen."""

from collections.abc import Mapping
from dataclasses import dataclass

from splinewidgets.engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class KnotSequence:
    """Sorted knots by their number, how well each number does, and the number that is `chosen`."""

    knots: Mapping[int, Floats]
    chosen: int
    #: The shares lost of the curves' variation, and of the mean's; None for sparse curves.
    lost: tuple[Floats, Floats] | None = None
    #: For sparse curves instead, the mean squared error of held-out samples; NaN if not tried.
    errors: Floats | None = None
    #: Whether even the most knots that the method tries lose more than is tolerated.
    falls_short: bool = False

"""The default basis of images: each margin's knots are those of its lines, taken as curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.coverage import UndeterminedError
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.images.cells import side
from splinewidgets.engine.functional.images.least_squares import lost_share, solve
from splinewidgets.engine.functional.images.sample import Images

_MOST_LINES = 2000
_TOLERATED = 0.01
#: With missing cells, all the functions are solved for together.
_MOST_KNOTS_WITH_GAPS = 40


def lines_of(images: Images, place: int) -> Curves:
    """Some lines along one margin.

    The mean image is shrunk until it varies no more than the images do about it. Otherwise its own
    features would hide what a basis loses of their differences.
    """
    cells, mean = images.cells, images.mean()
    flat = np.nansum(cells.weights * mean)
    spread = np.nansum(cells.weights * (mean - flat) ** 2)
    kept = min(np.sqrt(images.variation / spread), 1) if images.variation and spread else 1.0
    values = images.take(images.sampled_rows).values - (1 - kept) * (mean - flat)
    lines = np.moveaxis(values, place + 1, -1)[:, cells.present.any(axis=place)]
    numbers, axis = cells.numbers[place], cells.axes[place]
    lines = np.random.default_rng(0).permutation(lines.reshape(-1, len(numbers)))[:_MOST_LINES]
    return Curves(axis.to_user(numbers), lines, t_name=axis.name)


def joined(images: Images, plain: TensorBasis, sides: Sequence[KnotSequence]) -> KnotSequence:
    """Pairs of knots by their total. The margins gain knots in proportion to what each needs.

    From the margins' own choices, the default goes on until the images lose little as a whole.
    """
    counts = [min(each.knots) for each in sides]
    steps: dict[int, Any] = {sum(counts): [each.knots[min(each.knots)] for each in sides]}
    later = ((n / (s.chosen + 0.5), at, n) for at, s in enumerate(sides) for n in list(s.knots)[1:])
    chosen, full = sum(counts), set()
    for share, place, count in sorted(later):
        if place in full or not _is_decided(images, plain, place, sides[place].knots[count]):
            full.add(place)
            continue
        counts[place] = count
        steps[sum(counts)] = [each.knots[n] for each, n in zip(sides, counts, strict=True)]
        chosen = sum(counts) if share < 1 else chosen
    some = images.take(images.sampled_rows)
    for total in [total for total in steps if total >= chosen][:: 1 + chosen // 50]:
        chosen, basis = total, plain.with_knots(steps[total])
        if lost_share(some, basis, *solve(some, basis)) < _TOLERATED:
            break
    return KnotSequence(steps, chosen)


def _is_decided(images: Images, plain: TensorBasis, place: int, knots: Any) -> bool:
    try:
        side(images.cells, place, plain.margins[place].with_knots(knots))
    except UndeterminedError:
        return False
    return images.cells.is_whole or len(knots) <= _MOST_KNOTS_WITH_GAPS

"""Data-driven knots for a sample of curves."""

from typing import Any

from splinewidgets.engine.arrays import Ints, Progress
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.functional.curves import Curves, as_curves
from splinewidgets.engine.functional.images.sample import Images, as_images
from splinewidgets.engine.inputs.arguments import (
    one_of,
    read_rng,
    read_seed,
    real_number,
    whole_number,
)
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_SELECTED_KNOTS
from splinewidgets.engine.knots.greedy.holdout import (
    CurveHoldout,
    Holdout,
    PointHoldout,
    held_count,
    read_groups,
    split_curves,
)
from splinewidgets.engine.knots.greedy.images import ImageKnotPath
from splinewidgets.engine.knots.greedy.path import KnotPath, PathData
from splinewidgets.engine.knots.greedy.search import Search


def select_knots(
    curves: Curves | Images,
    *,
    max_knots: int = 50,
    min_samples: int = 2,
    min_spacing: Any = None,
    knots: Any = (),
    validation: float | Curves | Images | None = 0.4,
    split: str = "curves",
    groups: Any = None,
    rng: Any = 0,
    progress: Progress | None = None,
) -> KnotPath:
    """Add knots one at a time, each where it most lowers the error of piecewise-constant curves.

    A knot lies midway between two samples. The path ends at `max_knots`, or sooner when no knot
    helps.

    Parameters
    ----------
    curves : Curves or Images
        For images, each knot goes to the margin on which it gains most, and `path[k]` is a pair of
        arrays. They take no `knots`, `min_spacing` or `split`.
    max_knots : int
        The most knots, starting ones included.
    min_samples : int
        The fewest grid points in an interval.
    min_spacing : float or duration, optional
        The shortest interval.
    knots : array-like
        Starting knots, which are the first steps of the path.
    validation : float, Curves or None
        The share to hold out, other curves, or nothing.
    split : {"curves", "points"}
        Hold out whole curves, or points of each. A single curve is always split by points.
    groups : label name or array-like, optional
        Curves of one group stay on the same side. By default, curves with the same id do.
    rng : int or Generator
        Seeds the split.
    progress : callable, optional
        Called with (done, total).

    Returns
    -------
    KnotPath

    Examples
    --------
    >>> import numpy as np
    >>> step = np.repeat([0.0, 1.0], [13, 17])
    >>> path = select_knots(Curves(np.arange(30), [step, -step, 2 * step]), max_knots=5)
    >>> len(path), path[1]
    (2, array([12.5]))
    """
    max_knots = whole_number(max_knots, "max_knots", most=MAX_SELECTED_KNOTS)
    if isinstance(curves, Images):
        if min_spacing is not None or split != "curves" or (knots is not None and len(knots)):
            raise ValueError("For images, select_knots takes no knots, min_spacing or split")
        search = Search(max_knots, whole_number(min_samples, "min_samples", least=1), 0.0, ())
        return ImageKnotPath.of(
            curves, _split_images(curves, validation, groups, rng), search, progress
        )
    curves = as_curves(curves)
    search = Search(
        max_knots,
        whole_number(min_samples, "min_samples", least=1),
        _read_spacing(curves.axis, min_spacing),
        _read_start(curves, knots, max_knots),
    )
    codes = read_groups(curves, groups)
    by_points = one_of(split, "split", ("curves", "points")) == "points" or len(curves) == 1
    holdout = _hold_out(curves, validation, by_points, codes, read_seed(rng))
    return KnotPath.grow(PathData(curves, codes, holdout), search, progress)


def _split_images(images: Any, validation: Any, groups: Any, rng: Any) -> PathData:
    codes = read_groups(images, groups)
    held: Any = as_images(validation, images.cells) if isinstance(validation, Images) else None
    holdout = CurveHoldout(images, held)
    if held is None and validation is not None and codes.any():
        share = real_number(validation, "validation (a share, Images or None)", above=0, below=1)
        holdout = split_curves(images, codes, share, read_rng(rng))
    return PathData(images, codes, holdout)


def _hold_out(curves: Curves, validation: Any, by_points: bool, groups: Ints, seed: Any) -> Holdout:
    if isinstance(validation, Curves):
        if validation.axis.kind != curves.axis.kind:
            raise TypeError("The validation curves' t is not of the same kind as the curves'")
        if validation.bounds[0] >= curves.bounds[1] or validation.bounds[1] <= curves.bounds[0]:
            raise ValueError("The validation curves lie outside the curves' domain")
        return CurveHoldout(curves, validation)
    if validation is None:
        return CurveHoldout(curves, None)
    share = real_number(validation, "validation (a share, Curves or None)", above=0, below=1)
    rng = read_rng(seed)
    if by_points:
        return PointHoldout.draw(curves, groups, range(held_count(share, len(curves.grid))), rng)
    return split_curves(curves, groups, share, rng)


def _read_spacing(axis: Axis, spacing: Any) -> float:
    if spacing is None:
        return 0.0
    lengths = Axis(axis.name, "timedelta" if axis.is_time else "number")
    length = lengths.to_numbers(spacing, "min_spacing")
    if length.ndim or not length >= 0:
        raise ValueError("min_spacing must be one length, zero or more")
    return float(length)


def _read_start(curves: Curves, knots: Any, max_knots: int) -> tuple[float, ...]:
    if knots is None or (isinstance(knots, tuple) and not knots):
        return ()
    numbers = curves.axis.to_numbers(knots, "knots")
    if numbers.size > max_knots:
        raise ValueError(f"There are {numbers.size:,} starting knots, but max_knots is {max_knots}")
    if numbers.size:
        # The steps of the search are splines of degree 0, which check their knots.
        BSplineBasis(numbers, degree=0, domain=curves.bounds, axis=curves.axis)
    return tuple(numbers.ravel().tolist())

"""The default basis of a sample of curves."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.basis import read_domain
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.ends import BOUNDARIES, ENDS
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.curves import Curves, as_curves
from splinewidgets.engine.functional.default.dense import MOST_KNOTS, dense_sequence
from splinewidgets.engine.functional.default.images import joined, lines_of
from splinewidgets.engine.functional.default.peaked import peaked_sequence
from splinewidgets.engine.functional.default.pilot import pilot_of
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.default.sketch import is_long_and_sparse, sketch_of
from splinewidgets.engine.functional.default.sparse import sparse_sequence
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.inputs.arguments import one_of, whole_number
from splinewidgets.engine.inputs.limits import MAX_DEGREE
from splinewidgets.engine.inputs.points import per_margin
from splinewidgets.engine.threads import one_blas_thread


def default_basis(
    curves: Curves | Images,
    *,
    degree: int = 3,
    boundary: str = "free",
    domain: Any = None,
    min_functions: int = 1,
    progress: Progress | None = None,
) -> Any:
    """The basis that `project`, `fpca`, `explore` and `CurveTransformer` use if given none.

    It has the fewest well-placed knots that lose under 1 % of the variation between held-out
    curves, white noise aside, and that follow the mean: tens of thousands, if complete curves have
    so many peaks. Curves with a few samples each get the fewest knots that predict held-out curves
    as well as any number does.

    Parameters
    ----------
    curves : Curves or Images
        For images, `degree`, `boundary` and `domain` may be given for each margin, in a list.
    degree : int
        The degree of the pieces. It is lowered if the grid has too few points for it.
    boundary : str
        The ends, as for `BSplineBasis`.
    domain : pair, optional
        By default the ends of the grid. Periodic ends add one step to it, so that monthly
        curves have a period of 12.
    min_functions : int
        The fewest functions, as far as the grid can decide them.
    progress : callable, optional
        Called with (done, total).

    Returns
    -------
    Splinet
        For images, a `TensorBasis` of two.

    Examples
    --------
    >>> t = np.linspace(0, 10, 101)
    >>> kinks = Curves(t, np.outer([1, 2, 4], np.abs(t - 7)))
    >>> default_basis(kinks, degree=1).knots
    array([7.])
    """
    least = whole_number(min_functions, "min_functions")
    return chosen_basis(curves, False, (degree, boundary, domain), least, progress)


def chosen_basis(
    curves: Curves | Images,
    modest: bool,
    form: tuple[Any, Any, Any] = (3, "free", None),
    least: int = 1,
    progress: Progress | None = None,
) -> Any:
    """`default_basis`. A `modest` one is small enough for dense matrices, as under a penalty."""
    if isinstance(curves, Images):
        tensor = plain_margins(curves, *form)
        found = image_sequence(curves, tensor, least, progress)
        tensor = tensor.with_knots(list(found.knots[found.chosen]))
        return TensorBasis(*map(Splinet.from_bsplines, tensor.margins))
    plain = plain_basis(curves, *form)
    sequence = default_sequence(curves, plain, least, progress, modest)
    return Splinet.from_bsplines(plain.with_knots(sequence.knots[sequence.chosen]))


def image_sequence(
    images: Images, plain: TensorBasis, min_functions: int = 1, progress: Progress | None = None
) -> KnotSequence:
    """`default_sequence` for images. Each step has the knots of both margins."""
    least = math.ceil(math.sqrt(min_functions))
    sides = [
        default_sequence(lines_of(images, place), margin, least, progress, modest=True)
        for place, margin in enumerate(plain.margins)
    ]
    return joined(images, plain, sides)


def plain_margins(
    images: Images, degree: Any = 3, boundary: Any = "free", domain: Any = None
) -> TensorBasis:
    """`plain_basis` for each margin of images."""
    options = {"degree": degree, "boundary": boundary, "domain": domain}
    lines = (
        Curves(t, np.zeros((1, len(t))), t_name=axis.name)
        for t, axis in zip(images.t, images.cells.axes, strict=True)
    )
    forms = (per_margin(value, 2, name) for name, value in options.items())
    return TensorBasis(*map(plain_basis, lines, *forms))


def default_sequence(
    curves: Curves,
    plain: BSplineBasis,
    min_functions: int = 1,
    progress: Progress | None = None,
    modest: bool = False,
) -> KnotSequence:
    """The knots that are considered for a basis like `plain`, which has the fewest."""
    fewest = knots_for(plain, min_functions)
    with one_blas_thread():
        if not is_long_and_sparse(curves):
            if (pilot := pilot_of(curves)) is None:
                return sparse_sequence(curves, plain, fewest, progress)
            sequence = dense_sequence(pilot, plain, fewest, progress)
            if modest or not sequence.falls_short or not curves.is_complete:
                return sequence
        sequence = peaked_sequence(sketch_of(curves), plain, fewest, progress)
    most = min(sequence.chosen, MOST_KNOTS) if modest else sequence.chosen
    counts = [count for count in sequence.knots if count <= most]
    return replace(sequence, chosen=max(counts, default=min(sequence.knots)))


def plain_basis(curves: Curves, degree: int, boundary: str, domain: Any = None) -> BSplineBasis:
    """The basis of these curves that has the fewest knots."""
    ends = ENDS[one_of(boundary, "boundary", BOUNDARIES)]
    pilot = None if is_long_and_sparse(as_curves(curves)) else pilot_of(curves)
    n_points = len(curves.grid if pilot is None else pilot.grid)
    degree = min(whole_number(degree, "degree", most=MAX_DEGREE), n_points - 1)
    bounds = default_bounds(curves, ends.periodic, domain)
    knots = even_knots(bounds, ends.min_knots(degree))
    plain = BSplineBasis(knots, degree=degree, domain=bounds, boundary=boundary, axis=curves.axis)
    plain.check_inside(curves.grid, "give a domain that holds all the samples")
    return plain


def knots_for(plain: BSplineBasis, n_functions: int) -> int:
    """The fewest knots that give such a basis at least so many functions."""
    return max(n_functions - plain.n_basis + len(plain.knot_values), plain.min_knots)


def default_bounds(curves: Curves, periodic: bool, domain: Any = None) -> tuple[float, float]:
    """The user's domain as numbers, or else the grid's ends, a step further apart if periodic."""
    if domain is not None:
        return read_domain(domain, curves.axis)[0]
    low, high = as_curves(curves).bounds
    return low, high + float(np.median(np.diff(curves.grid))) * periodic

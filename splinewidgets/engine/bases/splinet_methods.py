"""The three ways to orthonormalise B-splines, from their banded Gram matrix alone.

Each finds P with PᵀGP = I. The B-splines are first scaled to norm one, which makes G well
conditioned whatever the knots.
"""

from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis

Method = Literal["dyadic", "gram_schmidt", "two_sided"]
METHODS: tuple[Method, ...] = ("dyadic", "gram_schmidt", "two_sided")

#: Coefficients decay geometrically away from a function's centre. Dropping those this far below
#: rounding error makes time and storage linear, and keeps slow subnormal numbers out.
NEGLIGIBLE = np.finfo(np.float64).eps ** 2

#: Some columns of a sparse matrix: their places and lengths, then their entries' values and rows.
_Columns = tuple[Ints, Ints, Floats, NDArray[np.int32]]


def orthonormalise(bsplines: BSplineBasis, method: Method) -> sparse.csc_array:
    """Find the coefficients of a splinet on the B-splines as they stand, unscaled."""
    gram = bsplines.sparse_gram()
    scale = gram.diagonal() ** -0.5
    gram.data *= np.repeat(scale, np.diff(gram.indptr)) * scale[gram.indices]
    transform = _orthonormalise_unit(gram, bsplines, method)
    transform.data *= scale[transform.indices]
    return transform


def _orthonormalise_unit(
    gram: sparse.csr_array, bsplines: BSplineBasis, method: Method
) -> sparse.csc_array:
    if bsplines.degree == 0:
        return sparse.csc_array(sparse.eye_array(bsplines.n_basis))
    if method == "gram_schmidt":
        return _pruned(np.linalg.inv(np.linalg.cholesky(gram.toarray(), upper=True)))
    inside = _n_unwrapped(bsplines)
    inner = gram[:inside, :inside] if bsplines.periodic else gram
    if method == "two_sided":
        transform = _pruned(_symmetric(inner.toarray()))
    else:
        transform = _dyadic(inner, bsplines.degree)
    return _with_wrapping_level(transform, gram) if bsplines.periodic else transform


def finishing_order(bsplines: BSplineBasis, method: Method) -> tuple[Ints, Ints]:
    """Each function's level, from 1, and a rank that also orders the pairs within a tuplet."""
    size, degree, inside = bsplines.n_basis, bsplines.degree, _n_unwrapped(bsplines)
    levels, turns = np.ones(size, dtype=np.intp), np.zeros(size, dtype=np.intp)
    if degree > 0 and method == "gram_schmidt":
        levels += np.arange(size)
    elif degree > 0:
        if method == "two_sided":
            levels[:inside] += _outside_in(inside)
        else:
            tuplet, member = np.divmod(np.arange(inside) + _net(inside, degree)[1], degree)
            levels[:inside] += np.bitwise_count(tuplet & ~(tuplet + 1))  # trailing ones
            turns[:inside] = _outside_in(degree)[member]
        levels[inside:] += levels[:inside].max(initial=0)
        turns[inside:] = _outside_in(size - inside)
    return levels, levels * (degree + 1) + turns


def _n_unwrapped(bsplines: BSplineBasis) -> int:
    return max(bsplines.n_basis - bsplines.degree, 0) if bsplines.periodic else bsplines.n_basis


def _net(size: int, degree: int) -> tuple[int, int]:
    """The levels of the least full net with room for `size`, and its empty slots on the left."""
    n_levels = max(-(-size // degree), 1).bit_length()
    return n_levels, ((2**n_levels - 1) * degree - size) // 2


def _dyadic(gram: sparse.csr_array, degree: int) -> sparse.csc_array:
    """Finish every other tuplet of `degree` functions, subtract those from the rest, and repeat."""
    size = gram.shape[0]
    n_levels, padding = _net(size, degree)
    # Up to half of the net's tuplets are empty, and are left out.
    first, padding = divmod(padding, degree)
    n_tuplets = max(-(-(padding + size) // degree), 1)
    within, between = _tuplet_blocks(gram, degree, n_tuplets, padding)
    # Each unfinished tuplet is a window of B-spline coefficients, centred on its own slots.
    windows = np.tile(np.eye(degree), (n_tuplets, 1, 1))
    slots = np.arange(n_tuplets * degree).reshape(n_tuplets, degree) - padding
    columns = []
    for level in range(n_levels):
        # Empty ones stand in at the ends, so that each waiting tuplet has two finished neighbours.
        ends, first = (first % 2, (first + len(slots) - 1) % 2), first // 2
        within, between = _flanked(within, np.eye(degree), ends), _flanked(between, 0.0, ends)
        windows, slots = _flanked(windows, 0.0, ends), _flanked(slots, -1, ends)
        mixing = _symmetric(within[::2])
        finished = _trimmed(windows[::2] @ mixing)
        columns.append(_columns(finished, slots[::2], size))
        on_left = mixing[:-1].mT @ between[::2]
        on_right = mixing[1:].mT @ between[1::2].mT
        windows = windows[1::2]
        # Tuplets far enough apart no longer overlap, and their windows need not widen.
        if np.abs([on_left, on_right]).max(initial=0.0) > NEGLIGIBLE:
            parts = finished[:-1] @ on_left, finished[1:] @ on_right
            windows = _subtracted(windows, *parts, degree << level)
        within = within[1::2] - on_left.mT @ on_left - on_right.mT @ on_right
        between = -on_right[:-1].mT @ on_left[1:]
        slots = slots[1::2]
    return _joined(columns, size)


def _flanked(stack: NDArray[Any], filler: Any, counts: tuple[int, int]) -> NDArray[Any]:
    """`stack` with so many fillers before it and after it."""
    if not any(counts):
        return stack
    before, after = (np.full((count, *stack.shape[1:]), filler) for count in counts)
    return np.concatenate([before, stack, after])


def _with_wrapping_level(inner: sparse.csc_array, gram: sparse.csr_array) -> sparse.csc_array:
    """Add the periodic functions that cross the ends, as one more tuplet on top."""
    inside = inner.shape[0]
    n_wrapping = gram.shape[0] - inside
    overlaps = inner.T @ gram[:inside, inside:].toarray()
    residuals = np.vstack([-inner @ overlaps, np.eye(n_wrapping)])
    top = residuals @ _symmetric(gram[inside:, inside:].toarray() - overlaps.T @ overlaps)
    below = sparse.vstack([inner, sparse.csc_array((n_wrapping, inside))])
    return sparse.csc_array(sparse.hstack([below, _pruned(top)]))


def _symmetric(grams: Floats) -> Floats:
    """Orthonormalise each of a stack of tuplets in pairs, from the outside in.

    Gram–Schmidt in the order first, last, second, ... gives each pair the right plane. A rotation
    in that plane then treats its two members alike.
    """
    size = grams.shape[-1]
    order, place = _pairing(size)
    upper = np.linalg.cholesky(grams[..., order[:, None], order], upper=True)
    mixing = np.linalg.inv(upper)
    first, second = slice(0, size - 1, 2), slice(1, size, 2)
    pairs = upper.diagonal(1, -2, -1)[..., ::2], upper.diagonal(0, -2, -1)[..., second]
    angle = np.arctan2(*pairs)[..., None, :] / 2
    cos, sin, left, right = np.cos(angle), np.sin(angle), mixing[..., first], mixing[..., second]
    mixing[..., first], mixing[..., second] = cos * left - sin * right, sin * left + cos * right
    return mixing[..., place[:, None], place]


@cache
def _pairing(size: int) -> tuple[Ints, Ints]:
    """The order first, last, second, ..., and its inverse."""
    order = np.argsort(_outside_in(size), kind="stable")
    return order, np.argsort(order)


def _outside_in(size: int) -> Ints:
    return np.minimum(np.arange(size), np.arange(size)[::-1])


def _pruned(dense: NDArray[np.floating]) -> sparse.csc_array:
    return sparse.csc_array(np.where(np.abs(dense) > NEGLIGIBLE, dense, 0.0))


def _tuplet_blocks(
    gram: sparse.csr_array, degree: int, n_tuplets: int, padding: int
) -> tuple[Floats, Floats]:
    """Each tuplet's Gram matrix with itself and with the next. Empty slots hold unit vectors."""
    rows = np.repeat(np.arange(gram.shape[0]), np.diff(gram.indptr))
    tuplet, row = np.divmod(rows + padding, degree)
    other, column = np.divmod(gram.indices + padding, degree)
    blocks = np.zeros((3, n_tuplets, degree, degree))
    blocks[0] = np.eye(degree)
    blocks[other - tuplet, tuplet, row, column] = gram.data
    return blocks[0], blocks[1, :-1]


def _trimmed(windows: Floats) -> Floats:
    """Cut equally from both ends what is negligible in every window."""
    matters = np.abs(windows).max(axis=0).max(axis=1) > NEGLIGIBLE
    cut = int(np.argmax(matters | matters[::-1]))
    return windows[:, cut : len(matters) - cut]


def _subtracted(windows: Floats, left: Floats, right: Floats, distance: int) -> Floats:
    """Take from each window the two that are centred `distance` slots to its left and right."""
    width = left.shape[1]
    total = max(width + 2 * distance, windows.shape[1])
    result = np.zeros((len(windows), total, windows.shape[2]))
    own, other = (total - windows.shape[1]) // 2, (total - width) // 2
    result[:, own : own + windows.shape[1]] = windows
    for part, start in ((left, other - distance), (right, other + distance)):
        result[:, start : start + width] -= part
    return result


def _columns(windows: Floats, slots: Ints, size: int) -> _Columns:
    """The columns of P for finished tuplets, without the empty slots."""
    real = (slots >= 0) & (slots < size)
    values, width = windows.mT[real], windows.shape[1]
    tops = slots[np.nonzero(real)[0], :1] - (width - slots.shape[1]) // 2
    rows, kept = tops.astype(np.int32) + np.arange(width, dtype=np.int32), abs(values) > NEGLIGIBLE
    return slots[real], kept.sum(axis=1), values[kept], rows[kept]


def _joined(levels: list[_Columns], size: int) -> sparse.csc_array:
    places, counts, values, rows = map(np.concatenate, zip(*levels, strict=True))
    levels.clear()  # Or the coefficients would be held three times over.
    starts = np.append(0, counts.cumsum()).astype(np.int32)
    by_level = sparse.csc_array((values, rows, starts), shape=(size, size))
    return by_level[:, np.argsort(places, kind="stable")]

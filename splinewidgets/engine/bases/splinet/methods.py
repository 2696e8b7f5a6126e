"""Orthonormalising B-splines, from their banded Gram matrix alone.

Every method is Gram–Schmidt in its own order, with a rotation of each pair that ties. The result
is P with PᵀGP = I. The B-splines are first scaled to norm one, which makes G well conditioned
whatever the knots.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from splinewidgets.engine.arrays import Floats, Ints, entry_rows
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.order import Method, dyadic_net, n_unwrapped, outside_in
from splinewidgets.engine.threads import one_blas_thread

#: Coefficients decay geometrically away from a function's centre. Dropping those this far below
#: rounding error makes time and storage linear, and keeps slow subnormal numbers out.
NEGLIGIBLE = np.finfo(np.float64).eps ** 2
# Up to this many functions, one dense factorisation is quicker than going level by level.
_MOST_AT_ONCE = 256

#: Some columns of a sparse matrix: their places and lengths, then their entries' values and rows.
_Columns = tuple[Ints, Ints, Floats, NDArray[np.int32]]


def orthonormalise(bsplines: BSplineBasis, method: Method, ranks: Ints) -> sparse.csc_array:
    """Find the coefficients of a splinet on the B-splines as they stand, unscaled."""
    gram, size = bsplines.sparse_gram(), bsplines.n_basis
    scale = gram.diagonal() ** -0.5
    gram.data *= scale[entry_rows(gram)] * scale[gram.indices]
    if not np.isfinite(gram.data).all():
        raise ValueError("Some knots are too close together for floating point; rescale x")
    if bsplines.degree == 0:
        transform = sparse.csc_array(sparse.eye_array(size))
    elif method != "dyadic" or size <= _MOST_AT_ONCE:
        transform = _at_once(gram, ranks)
    elif bsplines.periodic:
        inside = n_unwrapped(bsplines)
        transform = _with_wrapping_level(_dyadic(gram[:inside, :inside], bsplines.degree), gram)
    else:
        transform = _dyadic(gram, bsplines.degree)
    transform.data *= scale[transform.indices]
    return transform


def _at_once(gram: sparse.csr_array, ranks: Ints) -> sparse.csc_array:
    order = np.argsort(ranks, kind="stable")
    place, ordered = np.argsort(order), np.zeros(gram.shape, order="F")
    ordered[place[entry_rows(gram)], place[gram.indices]] = gram.data
    with one_blas_thread(len(ranks) <= _MOST_AT_ONCE):
        upper = linalg.cholesky(ordered, overwrite_a=True, check_finite=False)
        mixing = linalg.lapack.dtrtri(upper, overwrite_c=True)[0]
    # Functions of one rank from different tuplets never overlap, so their entry is exactly zero.
    _rotate_pairs(mixing, np.flatnonzero((np.diff(ranks[order]) == 0) & (mixing.diagonal(1) != 0)))
    return _pruned(mixing.T.take(place, axis=0).take(place, axis=1).T)


def _symmetric(grams: Floats) -> Floats:
    """Orthonormalise each of a stack of tuplets in pairs, from the outside in."""
    size = grams.shape[-1]
    order, place = _pairing(size)
    mixing = np.linalg.inv(np.linalg.cholesky(grams[..., order[:, None], order], upper=True))
    _rotate_pairs(mixing, np.arange(0, size - 1, 2))
    return mixing[..., place[:, None], place]


def _rotate_pairs(mixing: Floats, firsts: Ints) -> None:
    """Turn each of these columns of the inverse of a Cholesky factor, in place, with the next.

    Gram–Schmidt gives a pair the right plane. The rotation then treats its two members alike.
    """
    seconds = firsts + 1
    angle = np.arctan2(-mixing[..., firsts, seconds], mixing[..., firsts, firsts])[..., None, :] / 2
    cos, sin, left, right = np.cos(angle), np.sin(angle), mixing[..., firsts], mixing[..., seconds]
    mixing[..., firsts], mixing[..., seconds] = cos * left - sin * right, sin * left + cos * right


@cache
def _pairing(size: int) -> tuple[Ints, Ints]:
    """The order first, last, second, ..., and its inverse."""
    order = np.argsort(outside_in(size), kind="stable")
    return order, np.argsort(order)


def _pruned(dense: Floats) -> sparse.csc_array:
    kept = np.abs(dense.T) > NEGLIGIBLE
    rows = np.broadcast_to(np.arange(len(dense), dtype=np.int32), kept.shape)
    starts = np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32)
    return sparse.csc_array((dense.T[kept], rows[kept], starts), shape=dense.shape)


def _dyadic(gram: sparse.csr_array, degree: int) -> sparse.csc_array:
    """Finish every other tuplet of `degree` functions, subtract those from the rest, and repeat."""
    size = gram.shape[0]
    n_levels, padding = dyadic_net(size, degree)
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


def _tuplet_blocks(
    gram: sparse.csr_array, degree: int, n_tuplets: int, padding: int
) -> tuple[Floats, Floats]:
    """Each tuplet's Gram matrix with itself and with the next. Empty slots hold unit vectors."""
    tuplet, row = np.divmod(entry_rows(gram) + padding, degree)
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

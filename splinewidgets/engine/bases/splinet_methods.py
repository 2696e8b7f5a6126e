"""The three ways to orthonormalise B-splines, from their banded Gram matrix alone.

Each method takes the Gram matrix G of B-splines scaled to norm one, which is well conditioned
whatever the knots, and returns P with PᵀGP = I.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.bspline import BSplineBasis

Method = Literal["dyadic", "gram_schmidt", "two_sided"]
METHODS: tuple[Method, ...] = ("dyadic", "gram_schmidt", "two_sided")

#: Coefficients decay geometrically away from a function's centre. Dropping those this far below
#: rounding error makes time and storage linear, and keeps slow subnormal numbers out.
NEGLIGIBLE = np.finfo(np.float64).eps ** 2


class Orthonormalised(NamedTuple):
    """P, and when each function was finished: its level, from 1, and its turn in its tuplet."""

    transform: sparse.csc_array
    levels: Ints
    turns: Ints


def orthonormalise(bsplines: BSplineBasis, method: Method) -> Orthonormalised:
    """Find the coefficients of a splinet on the B-splines as they stand, unscaled."""
    gram, degree = bsplines.sparse_gram(), bsplines.degree
    scale = sparse.diags_array(gram.diagonal() ** -0.5, format="csc")
    gram = sparse.csr_array(scale @ gram @ scale)
    if degree == 0:
        levels = np.ones(bsplines.n_basis, dtype=np.intp)
        return Orthonormalised(sparse.csc_array(scale), levels, np.zeros_like(levels))
    if method == "gram_schmidt":
        result = _gram_schmidt(gram)
    else:
        inside = max(bsplines.n_basis - degree, 0) if bsplines.periodic else bsplines.n_basis
        block = gram[:inside, :inside]
        result = _dyadic(block, degree) if method == "dyadic" else _two_sided(block)
        if bsplines.periodic:
            result = _with_wrapping_level(result, gram)
    return result._replace(transform=scale @ result.transform)


def _dyadic(gram: sparse.csr_array, degree: int) -> Orthonormalised:
    """Finish every other tuplet of `degree` functions, subtract those from the rest, and repeat."""
    size = gram.shape[0]
    n_levels = max(-(-size // degree), 1).bit_length()
    n_tuplets = 2**n_levels - 1
    padding = (n_tuplets * degree - size) // 2
    within, between = _tuplet_blocks(gram, degree, n_tuplets, padding)
    # Each unfinished tuplet is a window of B-spline coefficients, centred on its own slots.
    windows = np.tile(np.eye(degree), (n_tuplets, 1, 1))
    slots = np.arange(n_tuplets * degree).reshape(n_tuplets, degree) - padding
    levels = np.empty(size, dtype=np.intp)
    entries = []
    for level in range(1, n_levels + 1):
        mixing = _symmetric(within[::2])
        finished = _trimmed(windows[::2] @ mixing, degree)
        entries.append(_entries(finished, slots[::2], size))
        levels[slots[(slots >= 0) & (slots < size)]] = level
        on_left = mixing[:-1].mT @ between[::2]
        on_right = mixing[1:].mT @ between[1::2].mT
        windows = _subtracted(
            windows[1::2], finished[:-1] @ on_left, finished[1:] @ on_right, degree << (level - 1)
        )
        within = within[1::2] - on_left.mT @ on_left - on_right.mT @ on_right
        between = -on_right[:-1].mT @ on_left[1:]
        slots = slots[1::2]
    values, rows, columns = (np.concatenate(part) for part in zip(*entries, strict=True))
    transform = sparse.csc_array((values, (rows, columns)), shape=(size, size))
    return Orthonormalised(
        transform, levels, _outside_in(degree)[(np.arange(size) + padding) % degree]
    )


def _gram_schmidt(gram: sparse.csr_array) -> Orthonormalised:
    """Work from left to right, one function a level."""
    upper = np.linalg.cholesky(gram.toarray(), upper=True)
    levels = np.arange(1, len(upper) + 1)
    return Orthonormalised(_pruned(np.linalg.inv(upper)), levels, np.zeros_like(levels))


def _two_sided(gram: sparse.csr_array) -> Orthonormalised:
    """Work from both ends to the middle, one pair a level."""
    levels = _outside_in(gram.shape[0]) + 1
    return Orthonormalised(_pruned(_symmetric(gram.toarray())), levels, np.zeros_like(levels))


def _with_wrapping_level(inner: Orthonormalised, gram: sparse.csr_array) -> Orthonormalised:
    """Add the periodic functions that cross the ends, as one more tuplet on top."""
    inside = len(inner.levels)
    n_wrapping = gram.shape[0] - inside
    overlaps = inner.transform.T @ gram[:inside, inside:].toarray()
    residuals = np.vstack([-inner.transform @ overlaps, np.eye(n_wrapping)])
    top = residuals @ _symmetric(gram[inside:, inside:].toarray() - overlaps.T @ overlaps)
    below = sparse.vstack([inner.transform, sparse.csc_array((n_wrapping, inside))])
    return Orthonormalised(
        sparse.csc_array(sparse.hstack([below, _pruned(top)])),
        np.append(inner.levels, np.full(n_wrapping, inner.levels.max(initial=0) + 1)),
        np.append(inner.turns, _outside_in(n_wrapping)),
    )


def _symmetric(grams: Floats) -> Floats:
    """Orthonormalise each of a stack of tuplets in pairs, from the outside in.

    Gram–Schmidt in the order first, last, second, ... gives each pair the right plane. A rotation
    in that plane then treats its two members alike.
    """
    size = grams.shape[-1]
    order = np.argsort(_outside_in(size), kind="stable")
    upper = np.linalg.cholesky(grams[..., order[:, None], order], upper=True)
    mixing = np.linalg.inv(upper)
    first = np.arange(0, size - 1, 2)
    second = first + 1
    angle = np.arctan2(upper[..., first, second], upper[..., second, second])[..., None, :] / 2
    left, right = mixing[..., first], mixing[..., second]
    mixing[..., first] = np.cos(angle) * left - np.sin(angle) * right
    mixing[..., second] = np.sin(angle) * left + np.cos(angle) * right
    place = np.argsort(order)
    return mixing[..., place[:, None], place]


def _outside_in(size: int) -> Ints:
    return np.minimum(np.arange(size), np.arange(size)[::-1])


def _pruned(dense: Floats) -> sparse.csc_array:
    return sparse.csc_array(np.where(np.abs(dense) > NEGLIGIBLE, dense, 0.0))


def _tuplet_blocks(
    gram: sparse.csr_array, degree: int, n_tuplets: int, padding: int
) -> tuple[Floats, Floats]:
    """Each tuplet's Gram matrix with itself and with the next. Empty slots hold unit vectors."""
    entries = gram.tocoo()
    tuplet, row = np.divmod(entries.row + padding, degree)
    other, column = np.divmod(entries.col + padding, degree)
    blocks = np.zeros((3, n_tuplets, degree, degree))
    blocks[0] = np.eye(degree)
    blocks[other - tuplet, tuplet, row, column] = entries.data
    return blocks[0], blocks[1, :-1]


def _trimmed(windows: Floats, degree: int) -> Floats:
    """Cut equally from both ends what is negligible in every window."""
    matters = (np.abs(windows) > NEGLIGIBLE).any(axis=0).any(axis=1)
    cut = int(np.argmax(matters | matters[::-1]))
    return windows[:, cut : len(matters) - cut]


def _subtracted(windows: Floats, left: Floats, right: Floats, distance: int) -> Floats:
    """Take from each window the two that are centred `distance` slots to its left and right."""
    width = left.shape[1]
    total = max(width + 2 * distance, windows.shape[1])
    result = np.zeros((len(windows), total, windows.shape[2]))
    for part, shift in ((windows, 0), (-left, -distance), (-right, distance)):
        start = (total - part.shape[1]) // 2 + shift
        result[:, start : start + part.shape[1]] += part
    return result


def _entries(windows: Floats, slots: Ints, size: int) -> tuple[Floats, Ints, Ints]:
    """The values, rows and columns of P for finished tuplets, without the empty slots."""
    real = (slots >= 0) & (slots < size)
    tuplet, member, offset = np.nonzero((np.abs(windows.mT) > NEGLIGIBLE) & real[:, :, None])
    reach = (windows.shape[1] - slots.shape[1]) // 2
    return windows[tuplet, offset, member], slots[tuplet, 0] - reach + offset, slots[tuplet, member]

"""Least squares of images on a tensor basis.

An image X has the products UᵀXV with the margins' functions, so no tensor design is formed. XV
serves any U, so moving the knots of one margin reads no image again.
"""

from functools import partial

import numpy as np

from splinewidgets.engine.arrays import Floats, Ints, Progress
from splinewidgets.engine.bases.tensor import TensorBasis, spans_constants
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.images.cells import metric, pair_products, side
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.functional.quadrature import nearest_constant
from splinewidgets.engine.functional.storage.streams import LocalStream, Stream
from splinewidgets.engine.inputs.limits import MAX_FILLED_CELLS

_Piece = tuple[Ints, Floats]
_REMEMBERED = 3


def solve(
    images: Images, basis: TensorBasis, progress: Progress | None = None
) -> tuple[Floats, Floats]:
    """Each image's coefficients, and its weighted squared error on the cells that are present."""
    cells = images.cells
    _, back, stiffness = metric(cells, basis)
    place, level = _place_to_move(images, basis), _level(images, basis)
    weighted = side(cells, place, basis.margins[place]).weighted / cells.share
    products = np.empty((len(images), *basis.shape))
    pieces = halves(images, basis, place, progress)
    for rows, part in pieces.collect(partial(_along, weighted.T), progress):
        products[rows] = part.swapaxes(1, 2) if place else part
    coordinates = products.reshape(len(images), -1) @ back.T
    coef, errors = coordinates @ back, images.squares(level) - np.vecdot(coordinates, coordinates)
    if stiffness is not None:
        errors -= np.vecdot(coef @ stiffness, coef)
    return coef + level * _constant(basis), errors.clip(0)


def lost_share(images: Images, basis: TensorBasis, coef: Floats, errors: Floats) -> float:
    """The share of the variation between images that a basis loses, white noise aside."""
    cells = images.cells
    misses = images.mean() - cells.evaluate(basis, coef.mean(axis=0))
    left = errors.mean() - np.nansum(cells.weights * misses**2)
    left *= len(images) / max(len(images) - 1, 1)
    left -= images.noise * max(1 - basis.n_basis / len(cells), 0)
    real = images.variation - images.noise
    return float(np.clip(left / real, 0, 1)) if real > 0 else 0.0


def halves(
    images: Images, basis: TensorBasis, place: int, progress: Progress | None = None
) -> Stream[_Piece]:
    """(images, points along `place`, functions of the other margin): the products with those."""
    other, level = basis.margins[1 - place], _level(images, basis)
    if (known := images.remembered.get(key := (place, other, level))) is None:
        cells, weighted = images.cells, side(images.cells, 1 - place, other).weighted
        filled = cells.filled.T if place else cells.filled
        shift = level * filled @ weighted + images.level * (1 - filled) @ weighted
        pieces = images.pieces().then(partial(_across, place, weighted, shift))
        if len(images) * shift.size > MAX_FILLED_CELLS:
            return pieces
        known = np.empty((len(images), *shift.shape))
        for rows, part in pieces.collect(_same, progress):
            known[rows] = part
    images.remembered.pop(key, None)
    images.remembered[key] = known
    for old in [each for each in list(images.remembered) if each != "basis"][:-_REMEMBERED]:
        images.remembered.pop(old, None)
    return LocalStream([lambda: (np.arange(len(images)), known)], in_memory=True)


def marginal_curves(images: Images, basis: TensorBasis, coef: Floats, place: int) -> Curves:
    """A few curves whose AMSE changes with one margin's knots as that of the images does.

    They are the principal columns of all the XV. Missing cells count as their present fit, which
    keeps the slope of the AMSE.
    """
    cells = images.cells
    own, other = (side(cells, at, basis.margins[at]) for at in (place, 1 - place))
    work = partial(_gram, other.inverse_root, None)
    if not cells.is_whole:
        coef = (coef - _level(images, basis) * _constant(basis)).reshape(-1, *basis.shape)
        gaps = (1 - (cells.filled.T if place else cells.filled)) * cells.spacings[1 - place]
        unseen = (gaps @ pair_products(other.design)).reshape(len(gaps), *other.root.shape)
        fill = own.design, coef.swapaxes(1, 2) if place else coef, unseen
        work = partial(_gram, other.inverse_root, fill)
    squares, vectors = np.linalg.eigh(halves(images, basis, place).total(work) / len(images))
    kept = squares >= 1e-14 * max(squares[-1], 0)
    columns = vectors[:, kept] * np.sqrt(squares[kept].clip(0) * kept.sum())
    axis = cells.axes[place]
    return Curves(axis.to_user(cells.numbers[place]), columns.T, t_name=axis.name)


def _place_to_move(images: Images, basis: TensorBasis) -> int:
    """The margin to multiply last. Either gives the same result, up to rounding."""
    last, images.remembered["basis"] = images.remembered.get("basis"), basis
    for place in (0, 1):
        if (place, basis.margins[1 - place], _level(images, basis)) in images.remembered:
            return place
    return int(last is not None and last.margins[0] == basis.margins[0])


def _level(images: Images, basis: TensorBasis) -> float:
    return images.level if spans_constants(basis.margins) else 0.0


def _constant(basis: TensorBasis) -> Floats:
    return np.outer(*map(nearest_constant, basis.margins)).ravel()


def _across(place: int, weighted: Floats, shift: Floats, piece: _Piece) -> _Piece:
    rows, values = piece
    if place:
        return rows, (weighted.T @ values).swapaxes(1, 2) - shift
    return rows, (values.reshape(-1, len(weighted)) @ weighted).reshape(-1, *shift.shape) - shift


def _along(weighted: Floats, piece: _Piece) -> _Piece:
    return piece[0], weighted @ piece[1]


def _same(piece: _Piece) -> _Piece:
    return piece


def _gram(whitening: Floats, fill: tuple[Floats, ...] | None, piece: _Piece) -> Floats:
    lines = piece[1].swapaxes(0, 1)
    if fill is not None:
        design, coef, unseen = fill
        lines = lines + np.tensordot(design, coef[piece[0]], (1, 1)) @ unseen
    columns = (lines @ whitening).reshape(len(lines), -1)
    return np.asarray(columns @ columns.T)

"""Knots and components of images: Fashion-MNIST's test set, and simulated two-way spectra."""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

import splinewidgets as sw
from benchmarks.harness import MissingDataError, Table, against_peer, growth, seconds, verdict

_FASHION = Path("/usr/share/datasets/fashion-mnist")  # Where Debian's package puts it.
_COLUMNS = ("Images", "Optimised AMSE", "Target", "Met", "Shares' gap", "Target", "Met")
_METHOD = (
    "The AMSE of 10 + 10 cubic knots is a share of equal spacing's. The gap is the largest, in "
    "points, between the first four shares of the default FPCA and those of plain PCA. "
    "Fashion-MNIST is by Xiao, Rasul and Vollgraf, from Debian's `dataset-fashion-mnist`."
)


def _even(images: sw.Images) -> sw.TensorBasis:
    sides = (sw.Splinet(np.linspace(a, b, 12)[1:-1], domain=(a, b)) for a, b in images.domain)
    return sw.TensorBasis(*sides)


def _row(name: str, images: sw.Images, target: float | None = None) -> tuple[str, ...]:
    even = sw.project(images, _even(images))
    share = sw.optimize_knots(even).amse / even.amse
    plain = PCA(4).fit(images.values[:, images.cells.present]).explained_variance_ratio_
    gap = 100 * np.abs(sw.fpca(images).explained[:4] - plain).max()
    judged = (f"at most {target}", verdict(share <= target)) if target else ("", "")
    return name, f"{share:.3f}", *judged, f"{gap:.1f}", "at most 2", verdict(gap <= 2)


def _read(name: str, offset: int) -> np.ndarray:
    if not (file := _FASHION / f"t10k-{name}-ubyte.gz").exists():
        raise MissingDataError("install Debian's dataset-fashion-mnist")
    return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=offset)


def tables() -> Iterator[Table]:
    draw = partial(sw.simulate.two_way_spectra, 2500, n_points=128)
    values = np.concatenate([draw(rng=seed).images.values for seed in (0, 1)])
    images, flat = sw.Images(None, values), values.reshape(len(values), -1)
    basis, peer = _even(images), PCA(10, svd_solver="randomized", random_state=0)

    def ours(count: int = len(images)) -> None:  # A new selection remembers no products.
        sw.fpca(images[:count], basis, n_components=10)

    def from_the_array() -> None:
        sw.fpca(sw.Images(None, values), basis, n_components=10)

    own, whole, theirs = seconds(ours, from_the_array, partial(peer.fit_transform, flat), rounds=3)
    work = "Projection and FPCA of 5,000 images of 128 × 128"
    yield against_peer(work, "scikit-learn's randomised `PCA`", own, theirs, 8)
    work = "The same, with copying and checking the array"
    yield against_peer(work, "scikit-learn's randomised `PCA`", whole, theirs, 2)
    yield growth(
        "FPCA of 500 images of 128 × 128", "5,000 images", partial(ours, 500), ours, rounds=3
    )

    pixels, kinds = _read("images-idx3", 16).reshape(-1, 28, 28), _read("labels-idx1", 8)
    rows = [
        _row("Trousers", sw.Images(None, pixels[kinds == 1]), 0.45),
        _row("Sneakers", sw.Images(None, pixels[kinds == 7]), 0.57),
        _row("All ten classes", sw.Images(None, pixels)),
        _row("Two-way spectra", sw.simulate.two_way_spectra().images),
        _row("The same, less a scatter line", sw.simulate.two_way_spectra(scatter=True).images),
    ]
    yield Table("Images", _COLUMNS, rows, _METHOD)

"""Images as coefficients on a tensor basis."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from splinewidgets.engine.arrays import Floats, Progress
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.bases.tensor import TensorBasis, on_axis
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.images.cells import Cells, metric
from splinewidgets.engine.functional.images.least_squares import lost_share, marginal_curves, solve
from splinewidgets.engine.functional.images.sample import Images, as_images
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.inputs.limits import MAX_DENSE_CELLS, within_limit
from splinewidgets.engine.summary import share_text


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ImageProjection(Projection):
    """A `Projection` of images, which `curves` holds. Its `axis` is that of the first margin."""

    basis: TensorBasis  # type: ignore[assignment]
    cells: Cells
    curves: Images | None = None  # type: ignore[assignment]

    @classmethod
    def of(cls, basis: TensorBasis, cells: Cells, **rest: Any) -> "ImageProjection":
        first = {"axis": cells.axes[0], "t_values": cells.numbers[0], "usual_samples": len(cells)}
        return cls(basis=basis, cells=cells, **(first | rest))  # type: ignore[arg-type]

    def facts(self) -> Mapping[str, str]:
        facts = {"images": f"{len(self.coef):,}", "functions": self.basis.facts()["functions"]}
        facts["AMSE"] = f"{self.amse:.4g}"
        is_known = len(self.coef) > 1 and not np.isnan(self.lost)
        return facts | ({"lost by the basis": share_text(self.lost)} if is_known else {})

    @property
    def knots(self) -> Any:
        """Each margin's interior knots."""
        return self.basis.knots

    @property
    def t(self) -> Any:
        """The images' two coordinates."""
        return self.cells.t

    @cached_property
    def lost(self) -> float:
        """The share of the variation between images that the basis lost, white noise aside."""
        if self.curves is None:
            return self.kept_lost
        return lost_share(self.curves, self.basis, self.coef, self.errors)

    def require_curves(self) -> Any:
        if self.curves is None:
            raise ValueError("A loaded projection has no images; project them again on its basis")
        return self.curves

    def __call__(self, t: Any, derivative: Any = 0) -> Floats:
        """The (images, points) approximations at rows of two coordinates."""
        return self.coef @ self.basis(t, derivative).T

    def transform(self, curves: Any) -> "ImageProjection":
        """Project other images, on the same grid, in the same way."""
        return project_images(as_images(curves, self.cells), self.basis)

    def covariance(self, *_: Any, **__: Any) -> NoReturn:
        """Only curves have these."""
        raise TypeError("Images have no bands or covariances; only curves do")

    bands = covariance

    def marginal_curves(self, place: int) -> Curves:
        return marginal_curves(self.require_curves(), self.basis, self.coef, place)

    def function(self, coef: Floats) -> Spline:
        return Spline(self.basis, coef.reshape(self.basis.shape))

    def on_grid(self, coef: Floats) -> Floats:
        count = coef.size // self.basis.n_basis * self.cells.filled.size
        within_limit(count, MAX_DENSE_CELLS, "values", "work with the coefficients instead")
        return self.cells.evaluate(self.basis, coef)

    def probed(self, coef: Floats) -> Floats:
        coarse = tuple(slice(None, None, -max(size // 64, 1)) for size in self.cells.filled.shape)
        if not self.cells.present[coarse].any():
            coarse = (slice(None), slice(None))
        numbers = tuple(each[part] for each, part in zip(self.cells.numbers, coarse, strict=True))
        designs = (
            m.design(at).toarray() for m, at in zip(self.basis.margins, numbers, strict=True)
        )
        values = next(designs) @ coef.reshape(-1, *self.basis.shape) @ next(designs).T
        return np.asarray(values[:, self.cells.present[coarse]])

    def like(self, values: Floats) -> Any:
        names = [axis.name for axis in self.cells.axes]
        return Images(self.t, values, t_names=names, name=self.name)

    @property
    def index(self) -> pd.Index:
        return self.cells.index

    @property
    def extent(self) -> float:
        return self.cells.area

    @cached_property
    def orthonormal(self) -> tuple[Any, Any]:
        into, back, _ = metric(self.cells, self.basis)
        root = np.sqrt(self.extent)
        if isinstance(into, np.ndarray):
            return into * root, back / root
        return replace(into, first=into.first * root), replace(back, first=back.first / root)


def project_images(
    images: Images, basis: Any, penalty: Any = None, progress: Progress | None = None
) -> ImageProjection:
    """`project` for images."""
    basis = _checked(images, basis, penalty)
    coef, errors = solve(images, basis, progress)
    about = {"roster": images.roster, "name": images.name, "curves": images}
    return ImageProjection.of(basis, images.cells, coef=coef, errors=errors, **about)


def _checked(images: Images, basis: Any, penalty: Any) -> TensorBasis:
    """The basis with the images' names."""
    if penalty:
        raise ValueError("Images take no penalty; for a smoother projection, use fewer knots")
    if not isinstance(basis, TensorBasis) or len(basis.margins) != 2:
        raise TypeError(
            "Images need a basis for each of their two margins, as in "
            "TensorBasis(*(Splinet(knots, domain=ends) for ends in images.domain))"
        )
    advice = "build each margin on its own ends, which are in images.domain"
    sides = list(zip(basis.margins, images.cells.axes, images.cells.numbers, strict=True))
    for margin, axis, _ in sides:
        if (margin.axis.kind, not margin.axis.timezone) != (axis.kind, not axis.timezone):
            raise TypeError(f"{margin.domain_text} is not of the kind of {axis.name}; {advice}")
    basis = TensorBasis(*(on_axis(margin, axis) for margin, axis, _ in sides))
    for margin, (*_, numbers) in zip(basis.margins, sides, strict=True):
        margin.check_inside(numbers, advice)
    within_limit(len(images) * basis.n_basis, MAX_DENSE_CELLS, "coefficients", "use fewer knots")
    return basis

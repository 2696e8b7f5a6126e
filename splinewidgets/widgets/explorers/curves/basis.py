"""The spline basis that the curves and FPCA explorers let the user edit."""

from dataclasses import dataclass
from typing import Any, Protocol

from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.views.bases.lines import check_drawable
from splinewidgets.widgets.explorers.bases.script import basis_source, imports


class Form(Protocol):
    """The parameters that decide the basis."""

    @property
    def knots(self) -> tuple[float, ...]: ...
    @property
    def degree(self) -> int: ...
    @property
    def boundary(self) -> str: ...


@dataclass(frozen=True)
class Template:
    """What edits leave alone: the domain, and the splinet's method, which is None for B-splines."""

    axis: Axis
    bounds: tuple[float, float]
    method: str | None = "dyadic"

    @classmethod
    def of(cls, projection: Projection) -> "Template":
        basis = projection.basis
        method = None if isinstance(basis, BSplineBasis) else getattr(basis, "method", "dyadic")
        return cls(projection.axis, basis.bounds, method)

    def bsplines(self, form: Form) -> BSplineBasis:
        basis = BSplineBasis(
            form.knots,
            degree=form.degree,
            domain=self.bounds,
            boundary=form.boundary,
            axis=self.axis,
        )
        check_drawable(basis)
        return basis

    def basis(self, form: Form) -> Basis:
        bsplines = self.bsplines(form)
        return Splinet.from_bsplines(bsplines, self.method) if self.method else bsplines


def form_of(source: Any) -> dict[str, Any]:
    """The knots, degree and boundary of a spline basis or of parameters, as keywords."""
    knots = tuple(source.knot_values.tolist()) if hasattr(source, "knot_values") else source.knots
    return {"knots": knots, "degree": source.degree, "boundary": source.boundary}


def script_start(basis: Basis) -> str:
    """The lines that leave `basis` in a variable of that name."""
    return f"{imports(basis)}basis = {basis_source(basis)}\n"

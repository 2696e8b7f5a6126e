"""The spline basis and the penalty that the curves and FPCA explorers let the user edit."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeVar

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.choice import default_bounds
from splinewidgets.engine.functional.penalty import read_penalty
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.functional.rivals import bsplines_of
from splinewidgets.engine.inputs.arguments import real_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DEGREE
from splinewidgets.views.bases.lines import check_drawable
from splinewidgets.widgets.explorers.bases.controls import revised
from splinewidgets.widgets.explorers.bases.script import basis_source, imports


@dataclass(frozen=True)
class Form:
    """The parameters that decide a projection. Without a `period`, it is the domain's length."""

    knots: tuple[float, ...] = ()
    degree: int = 3
    boundary: str = "free"
    period: float | None = None
    penalty: float | str | None = None


F = TypeVar("F", bound=Form)
FORM_NAMES = tuple(each.name for each in fields(Form))


def form_of(parameters: Form) -> dict[str, Any]:
    """Those of some parameters that decide the projection, as keywords."""
    return {name: getattr(parameters, name) for name in FORM_NAMES}


def form_like(projection: Projection) -> dict[str, Any]:
    """The form of a projection; of one on a Fourier basis, only its penalty."""
    form = Form(penalty=projection.penalty or None)
    if basis := bsplines_of(projection.basis):
        knots = tuple(basis.knot_values.tolist())
        form = replace(form, knots=knots, degree=basis.degree, boundary=basis.boundary)
    return form_of(form)


@dataclass(frozen=True)
class Template:
    """What edits leave alone: the domain, and the splinet's method, which is None for B-splines."""

    axis: Axis
    bounds: tuple[float, float]
    #: The period that periodic ends start with, if it is not the domain's length.
    period: float | None = None
    method: str | None = "dyadic"

    @classmethod
    def around(cls, curves: Curves, domain: Any = None) -> Self:
        low, high = default_bounds(curves, True)
        period = high - low if domain is None else None
        return cls(curves.axis, default_bounds(curves, False, domain), period)

    @classmethod
    def of(cls, projection: Projection) -> Self:
        basis, curves = projection.basis, projection.curves
        method = None if isinstance(basis, BSplineBasis) else getattr(basis, "method", "dyadic")
        if curves is not None and basis.bounds == curves.bounds and not basis.periodic:
            return replace(cls.around(curves), method=method)
        return cls(projection.axis, basis.bounds, None, method)

    def bsplines(self, form: Form) -> BSplineBasis:
        basis = BSplineBasis(
            form.knots,
            degree=form.degree,
            domain=self._bounds(form.period),
            boundary=form.boundary,
            axis=self.axis,
        )
        check_drawable(basis)
        return basis

    def basis(self, form: Form) -> Basis:
        bsplines = self.bsplines(form)
        return Splinet.from_bsplines(bsplines, self.method) if self.method else bsplines

    def project(self, curves: Curves, form: Form, progress: Progress | None = None) -> Projection:
        return project(curves, self.basis(form), form.penalty, progress=progress)

    def revised(self, form: F, changes: dict[str, Any]) -> F:
        """`form` with the changes to it, which are in users' units and leave `changes`."""
        period = self._period_after(form, changes)
        if {"knots", "n_knots"} & changes.keys():
            form = replace(form, knots=())
        # Free ends take any knots, so only the basis that results is checked.
        loose = BSplineBasis(
            form.knots, degree=MAX_DEGREE, domain=self._bounds(period), axis=self.axis
        )
        changes.update({"degree": form.degree, "boundary": form.boundary} | changes)
        basis = revised(loose, changes)
        penalty = changes.pop("penalty", form.penalty)
        weight = read_penalty(penalty, basis)
        return replace(
            form,
            knots=tuple(basis.knot_values.tolist()),
            degree=basis.degree,
            boundary=basis.boundary,
            period=period,
            penalty="reml" if weight is None else weight or None,
        )

    def _period_after(self, form: Form, changes: dict[str, Any]) -> float | None:
        """The period once `changes` are made, which it leaves."""
        if changes.get("boundary", form.boundary) != "periodic":
            if changes.pop("period", None) is not None:
                raise ValueError('A period needs boundary="periodic"')
            return None
        period = changes.pop("period", form.period if form.boundary == "periodic" else self.period)
        if period is None:
            return None
        if self.axis.kind != "number" and not isinstance(period, int | float):
            period = Axis("period", "timedelta").to_numbers(period, "period").item()
        if (period := real_number(period, "period")) < (length := self.bounds[1] - self.bounds[0]):
            raise ValueError(f"The period must be at least {length:g}, the length of the domain")
        return period

    def _bounds(self, period: float | None) -> tuple[float, float]:
        return self.bounds if period is None else (self.bounds[0], self.bounds[0] + period)


def described(roster: CurveIndex, axis: Axis) -> dict[str, str]:
    """What the settings of a sample of curves depend on, in words."""
    return {"t": axis.name, "curves": f"{len(roster.ids):,}"}


def script_start(basis: Basis) -> str:
    """The lines that leave `basis` in a variable of that name."""
    return f"{imports(basis)}basis = {basis_source(basis)}\n"


def penalty_source(form: Form) -> str:
    """The argument that gives a script the penalty, after its comma."""
    return "" if form.penalty is None else f", penalty={form.penalty!r}".replace("'", '"')

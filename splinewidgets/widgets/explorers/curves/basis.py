"""The spline basis and the penalty that the curves and FPCA explorers let the user edit."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, TypeVar

from splinewidgets.engine.arrays import Progress
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import BSplineBasis, even_knots
from splinewidgets.engine.bases.ends import BOUNDARIES, ENDS
from splinewidgets.engine.bases.splinet.basis import Splinet
from splinewidgets.engine.bases.tensor import TensorBasis
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.default.choice import default_bounds, default_sequence
from splinewidgets.engine.functional.default.sequence import KnotSequence
from splinewidgets.engine.functional.penalty import read_penalty
from splinewidgets.engine.functional.projection import Projection, project
from splinewidgets.engine.functional.quadrature import bsplines_of
from splinewidgets.engine.inputs.arguments import one_of, real_number, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.inputs.limits import MAX_DEGREE, MAX_KNOTS
from splinewidgets.widgets.explorers.bases.controls import revised
from splinewidgets.widgets.explorers.bases.script import basis_source, imports
from splinewidgets.widgets.explorers.curves.preparing import (
    Preparation,
    preparation_of,
    preparer,
    with_steps,
)


@dataclass(frozen=True)
class Form(Preparation):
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


@dataclass(frozen=True, eq=False)
class Template:
    """What edits leave alone: the domain, and the splinet's method, which is None for B-splines."""

    axis: Axis
    bounds: tuple[float, float]
    #: The period that periodic ends start with, if it is not the domain's length.
    period: float | None = None
    method: str | None = "dyadic"
    #: Gives the curves after a form's steps. A loaded projection has none.
    prepared: Callable[[Preparation], Curves] | None = None
    _sequences: dict[object, KnotSequence] = field(default_factory=dict)

    @classmethod
    def around(cls, curves: Curves, domain: Any = None) -> Self:
        low, high = default_bounds(curves, True)
        period = high - low if domain is None else None
        return cls(
            curves.axis, default_bounds(curves, False, domain), period, prepared=preparer(curves)
        )

    @classmethod
    def of(cls, projection: Projection) -> Self:
        basis, curves = projection.basis, projection.curves
        method = None if isinstance(basis, BSplineBasis) else getattr(basis, "method", "dyadic")
        if curves is not None and basis.bounds == curves.bounds and not basis.periodic:
            return replace(cls.around(curves), method=method)
        return cls(
            projection.axis, basis.bounds, None, method, preparer(curves) if curves else None
        )

    def curves(self, form: Preparation) -> Curves:
        assert self.prepared is not None
        return self.prepared(form)

    def bsplines(self, form: Form) -> BSplineBasis:
        domain = self._within(form)._bounds(form.period)
        return BSplineBasis(
            form.knots, degree=form.degree, domain=domain, boundary=form.boundary, axis=self.axis
        )

    def basis(self, form: Form) -> Basis:
        bsplines = self.bsplines(form)
        return Splinet.from_bsplines(bsplines, self.method) if self.method else bsplines

    def project(self, form: Form, progress: Progress | None = None) -> Projection:
        return project(self.curves(form), self.basis(form), form.penalty, progress=progress)

    def sequence(self, form: Form, progress: Progress | None = None) -> KnotSequence:
        """The default's knots for these steps, this degree, these ends and this domain."""
        basis = self.bsplines(form)
        plain = basis.with_knots(even_knots(basis.bounds, basis.min_knots))
        if (key := (preparation_of(form), plain)) not in self._sequences:
            self._sequences[key] = default_sequence(self.curves(form), plain, progress=progress)
        return self._sequences[key]

    def revised(self, old: F, changes: dict[str, Any]) -> F:
        """`old` with the changes to it, which are in users' units and leave `changes`.

        Under other steps, the default's knots give way to the new default's. Others stay, as far
        as they lie within the crop.
        """
        form, given = with_steps(old, changes, self.axis), {"knots", "n_knots"} & changes.keys()
        own = self._within(form)
        if form.crop != old.crop:
            inside = [knot for knot in form.knots if own.bounds[0] < knot < own.bounds[1]]
            form = replace(form, knots=tuple(inside), period=own.period)
        if given or preparation_of(form) == preparation_of(old) or not self._is_default(old):
            return own._on_basis(form, changes)
        boundary = one_of(changes.get("boundary", form.boundary), "boundary", BOUNDARIES)
        degree = whole_number(changes.get("degree", form.degree), "degree", most=MAX_DEGREE)
        changes["n_knots"] = ENDS[boundary].min_knots(degree)
        sequence = self.sequence(form := own._on_basis(form, changes))
        return replace(form, knots=tuple(sequence.knots[sequence.chosen].tolist()))

    def _is_default(self, form: Form) -> bool:
        sequence = self.sequence(form)
        return form.knots == tuple(sequence.knots[sequence.chosen].tolist())

    def _within(self, form: Preparation) -> Self:
        """The template on the domain that a crop leaves."""
        if form.crop is None:
            return self
        cropped = self.around(self.curves(Preparation(crop=form.crop)))
        return replace(self, bounds=cropped.bounds, period=cropped.period)

    def _on_basis(self, form: F, changes: dict[str, Any]) -> F:
        period = self._period_after(form, changes)
        if {"knots", "n_knots"} & changes.keys():
            form = replace(form, knots=())
        # Free ends take any knots, so only the basis that results is checked.
        loose = BSplineBasis(
            form.knots, degree=MAX_DEGREE, domain=self._bounds(period), axis=self.axis
        )
        changes.update({"degree": form.degree, "boundary": form.boundary} | changes)
        basis = revised(loose, changes, MAX_KNOTS)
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


def script_start(basis: Basis | TensorBasis) -> str:
    """The lines that leave `basis` in a variable of that name."""
    return f"{imports(basis)}basis = {basis_source(basis)}\n"


def penalty_source(form: Form) -> str:
    """The argument that gives a script the penalty, after its comma."""
    return "" if form.penalty is None else f", penalty={form.penalty!r}".replace("'", '"')

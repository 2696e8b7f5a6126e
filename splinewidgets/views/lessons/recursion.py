"""The Cox–de Boor recursion, which builds one B-spline from boxes, a blend of two at a time."""

import numpy as np

from splinewidgets.engine.arrays import Bools, Floats
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.scenes.palette import SERIES
from splinewidgets.scenes.scale import Scale
from splinewidgets.scenes.scene import Band, Chart, Layer, Lines
from splinewidgets.views.bases.lines import Sampled, domain_scale, grid, knot_rules


def recursion_steps(degree: int) -> list[tuple[int, int]]:
    """The degree and place of what each step makes. The first makes all the boxes."""
    blends = [
        (level, place) for level in range(1, degree + 1) for place in range(degree + 1 - level)
    ]
    return [(0, 0), *blends]


class Triangle:
    """All the functions of lower degree that go into one B-spline."""

    def __init__(self, basis: BSplineBasis, function: int) -> None:
        self.basis, self.x = basis, grid(basis, 500)
        first = function + basis.ends.lost(basis.degree)[0]
        self.knots = basis.knot_vector[first : first + basis.degree + 2]
        period = (basis.bounds[1] - basis.bounds[0]) * basis.periodic
        self._unwrapped = np.where(self.x < self.knots[0], self.x + period, self.x)
        self.levels = [self._inside(0).astype(float)]
        for level in range(1, basis.degree + 1):
            rising = self._ramps(level)
            lower = self.levels[-1]
            self.levels.append(rising[:-1] * lower[:-1] + (1 - rising[1:]) * lower[1:])

    def _inside(self, level: int) -> Bools:
        starts, ends = self.knots[: -level - 1, None], self.knots[level + 1 :, None]
        return (starts <= self._unwrapped) & (self._unwrapped < ends)

    def _ramps(self, level: int) -> Floats:
        """For each function of degree `level` − 1, the line from 0 to 1 over its support."""
        widths = (self.knots[level:] - self.knots[:-level])[:, None]
        return (self._unwrapped - self.knots[:-level, None]) / np.where(widths > 0, widths, np.inf)

    def _drawn(self, level: int) -> Floats:
        inside = np.pad(self._inside(level), ((0, 0), (1, 1)))
        return np.where(
            inside[:, :-2] | inside[:, 1:-1] | inside[:, 2:], self.levels[level], np.nan
        )

    def step_chart(self, step: int) -> Chart:
        """Two functions, the ramps that weight them, the two products and their sum."""
        level, place = recursion_steps(self.basis.degree)[step]
        layers: dict[str, Layer] = {"knots": knot_rules(self.basis)}
        if level == 0:
            layers["made"] = Lines(self.x, self._drawn(0), role=range(len(SERIES)), width=3)
            title = "Degree 0: a box on each interval"
        else:
            layers |= self._blend_layers(level, place)
            title = f"Degree {level}: rising × left + falling × right"
        up = Scale("Value", -0.05, 1.08)
        return Chart(domain_scale(self.basis), up, layers, title=title, grid=False)

    def _blend_layers(self, level: int, place: int) -> dict[str, Layer]:
        pair, roles = slice(place, place + 2), ["control", "reference"]
        ramps = np.where(self._inside(level - 1), self._ramps(level), np.nan)[pair]
        ramps[1] = 1 - ramps[1]
        parents = self._drawn(level - 1)[pair]
        left, right = ramps * parents
        return {
            "left share": Band(self.x, 0.0, left, role=roles[0], label="Left", opacity=0.3),
            "right share": Band(self.x, 0.0, right, role=roles[1], label="Right", opacity=0.3),
            "parents": Lines(self.x, parents, role=roles),
            "ramps": Lines(self.x, ramps, role=roles, dash="dashed", width=1.5, label="Ramps"),
            "made": Lines(self.x, self._drawn(level)[place], width=4, label="Sum"),
        }

    def overview_chart(self, step: int) -> Chart:
        """The whole triangle with a row per degree, faint where it is still to be made."""
        degree = self.basis.degree
        level, place = recursion_steps(degree)[step]
        rows = [row + 0.85 * self._drawn(row) for row in range(degree + 1)]
        sampled = Sampled.of(self.x, np.vstack(rows))
        made = np.arange(sampled.count) <= degree + step
        layers: dict[str, Layer] = {
            "knots": knot_rules(self.basis),
            "to come": sampled.lines(~made, role="muted", opacity=0.35, width=1.5),
            "made": sampled.lines(made, role="muted", width=1.5),
        }
        if level:
            parents = rows[level - 1][place : place + 2]
            layers["parents"] = Lines(self.x, parents, role=["control", "reference"], width=2.5)
            layers["new"] = Lines(self.x, rows[level][place], width=3)
        else:
            layers["new"] = Lines(self.x, rows[0], role=range(len(SERIES)), width=3)
        names = tuple((row + 0.4, str(row)) for row in range(degree + 1))
        up = Scale("Degree", -0.1, degree + 0.95, names=names)
        title = "Everything that goes into this B-spline"
        return Chart(domain_scale(self.basis), up, layers, title=title, grid=False, height=0.8)

"""Whether and where groups of curves differ."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.answers.columns import per_curve, read_subjects, tidied
from splinewidgets.engine.answers.groups.means import ROUNDING, Units
from splinewidgets.engine.answers.groups.resampling import Layout
from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.engine.arrays import Floats, Ints
from splinewidgets.engine.bases.basis import Basis
from splinewidgets.engine.bases.bspline import even_knots
from splinewidgets.engine.functional.coverage import check_sampled
from splinewidgets.engine.functional.curves import Curves, as_curves
from splinewidgets.engine.functional.default.choice import chosen_basis
from splinewidgets.engine.functional.projection import check_match
from splinewidgets.engine.inputs.arguments import (
    read_rng,
    real_number,
    shown,
    shown_column,
    whole_number,
)
from splinewidgets.engine.inputs.labels import level_place, read_labels
from splinewidgets.engine.inputs.limits import MAX_RESAMPLES
from splinewidgets.engine.summary import counted

MOST_GROUPS = 12
_FEWEST_SUBJECTS = 3
_MOST_POINTS = 500
_MOST_COMPONENTS = 10
#: A component with less of the first's spread is rounding.
_LEAST_SPREAD = 1e-6
_SAMPLES_PER_PIECE, _FEWEST_PIECES, _MOST_PIECES = 3, 4, 24


def compare_groups(
    curves: Curves,
    by: Any,
    basis: Basis | None = None,
    *,
    groups: Any = None,
    reference: Any = None,
    level: float = 0.95,
    permutations: int = 1999,
    rng: Any = 0,
) -> GroupComparison:
    """Each group's mean curve, whether the groups differ, and where.

    Every subject counts once, however many curves it has, and a subject may be in several groups,
    as before and after a treatment. Incomplete curves count where they have samples, and
    may lack others for reasons that those samples show.

    Parameters
    ----------
    curves : Curves
        The curves of all the groups.
    by : str or array-like
        A label's name, or each curve's group. Curves without one are left out.
    basis : Basis, optional
        The basis of the means. By default that of `project`, with its widest intervals cut up.
    groups : str or array-like, optional
        Each curve's subject, or a label's name. By default a label with repeats that is headed
        "subject", "patient", "participant", "sample" or "specimen", or else the curves' ids.
    reference : optional
        The group that the others are compared with; by default the first in order.
    level : float
        The chance that the bands hold every true difference at every point at once.
    permutations : int
        How many random relabellings give the p-value, and random signs the band.
    rng : int or numpy.random.Generator
        Their seed.

    Returns
    -------
    GroupComparison

    Examples
    --------
    >>> t = np.linspace(0, 1, 30)
    >>> values = np.random.default_rng(0).normal(size=(20, 1)) + np.repeat([0 * t, 9 * t], 10, 0)
    >>> compare_groups(Curves(t, values), ["a"] * 10 + ["b"] * 10).p_value
    0.0005
    """
    level = real_number(level, "level", above=0, below=1)
    count = whole_number(permutations, "permutations", least=19, most=10 * MAX_RESAMPLES)
    generator, labels = read_rng(rng), per_curve(as_curves(curves), by, "by")
    name = str(labels.name)
    codes, levels = _read_levels(labels, reference)
    known = codes >= 0
    notes = curves.notes
    if not known.all():
        notes += (f"Left out {counted(int((~known).sum()), 'curve')} without {shown(name)}.",)
    subjects, subject_label = read_subjects(curves, groups, known, name)
    curves, codes = curves.take(known), codes[known]
    check_sampled(curves.roster, curves.n_samples)
    cells, units = np.unique(subjects * len(levels) + codes, return_inverse=True)
    layout = Layout(*np.divmod(cells, len(levels)))
    if layout.sizes.min() < _FEWEST_SUBJECTS:
        raise ValueError(
            f"The group {shown(levels[layout.sizes.argmin()])} of {shown(name)} has "
            f"{counted(layout.sizes.min(), 'subject')}, and each needs at least "
            f"{_FEWEST_SUBJECTS}; merge it with another, or leave it out with curves.take"
        )
    basis = _finer_default(curves) if basis is None else basis
    check_match(curves, basis)
    ranks = np.linspace(0, len(curves.grid) - 1, min(len(curves.grid), _MOST_POINTS))
    points = curves.grid[ranks.round().astype(int)]
    equations = Units.of(curves, units, basis, points)
    p_value, others = _test(equations, layout, count, generator)
    means, half_widths = _bands(equations, layout, level, others, count, generator)
    if np.isnan(half_widths).all(axis=1).any():
        raise ValueError(
            f"Nowhere along {curves.axis.name} do enough subjects of both "
            f"{shown(levels[0])} and {shown(levels[1 + np.isnan(half_widths).all(1).argmax()])} "
            "have samples; use a basis with fewer knots"
        )
    if np.isnan(half_widths).any():
        notes += ("Groups are not compared where too few of their subjects have samples.",)
    return GroupComparison(
        basis,
        curves.axis,
        curves.name,
        name,
        subject_label,
        levels,
        n_curves=tuple(np.bincount(codes).tolist()),
        n_subjects=tuple(layout.sizes.tolist()),
        points=points,
        mean_values=means,
        half_widths=half_widths,
        descending=bool((np.diff(curves.t_values) < 0).all()),
        level=level,
        p_value=p_value,
        permutations=count,
        notes=notes,
    )


def _read_levels(labels: pd.Series, reference: Any) -> tuple[Ints, tuple[Any, ...]]:
    """A code for each curve, −1 where missing, and the groups with the reference first."""
    what = shown_column(labels.name)
    codes, found = read_labels(labels, what)
    levels = tidied(found)
    if not 2 <= len(levels) <= MOST_GROUPS:
        advice = "; cut a number into bands with pandas.cut, or use regress" * (len(levels) > 1)
        raise ValueError(
            f"{what} has {counted(len(levels), 'value')}, but from 2 to {MOST_GROUPS} groups can "
            f"be compared{advice}"
        )
    first = 0 if reference is None else level_place(reference, levels, "the groups")
    order = [first, *np.delete(np.arange(len(levels)), first)]
    return np.append(np.argsort(order), -1)[codes], tuple(levels[place] for place in order)


def _finer_default(curves: Curves) -> Basis:
    """The default knots, and more in any wide interval.

    Too stiff a basis would spread a narrow difference over stretches in which there is none.
    """
    plain = chosen_basis(curves, modest=True).bsplines
    usual = int(np.median(curves.n_samples))
    pieces = min(max(usual // _SAMPLES_PER_PIECE, _FEWEST_PIECES), _MOST_PIECES)
    # Counted in points of the grid, so that no knot falls into a gap in it.
    ranks = np.arange(len(curves.grid))
    longest = max(len(ranks) / pieces, _SAMPLES_PER_PIECE)
    ends = np.interp(plain.breakpoints, curves.grid, ranks)
    added = [
        even_knots(pair, max(round((pair[1] - pair[0]) / longest) - 1, 0))
        for pair in pairwise(ends)
    ]
    return plain.with_knots(
        [*plain.knot_values, *np.interp(np.concatenate(added), ranks, curves.grid)]
    )


def _test(
    equations: Units, layout: Layout, count: int, rng: np.random.Generator
) -> tuple[float, Floats]:
    """The p-value, and the largest score of each relabelling that is not the true one again.

    Every pair of groups is compared, so that the reference does not matter. Beside the points, so
    are the principal components, which show what a varying baseline hides at each single point.
    """
    pooled = equations.mean(np.ones(len(layout.levels), dtype=bool))
    values = pooled.deviations * pooled.seen
    scores, spreads, _ = np.linalg.svd(values, full_matrices=False)
    scores = scores[:, spreads > _LEAST_SPREAD * spreads[0]][:, :_MOST_COMPONENTS]
    both = np.hstack([values, scores * np.abs(values).max()])
    largest = layout.relabelled(both, count, rng)
    own = layout.observed(both, every_pair=True).scores.max()
    same = np.isclose(largest, own, rtol=1e-6)
    return float(1 + np.sum(same | (largest > own))) / (1 + count), largest * ~same


def _bands(
    equations: Units,
    layout: Layout,
    level: float,
    relabelled: Floats,
    count: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The groups' means, and the half-widths of the bands round their differences.

    Random signs allow for unequal spreads, and relabelling for skewness; the wider band is taken.
    """
    means = [equations.mean(layout.levels == group) for group in range(len(layout.sizes))]
    deviations = np.empty((len(layout.levels), len(means[0].values)))
    for group, mean in enumerate(means):
        deviations[layout.levels == group] = mean.deviations * mean.seen
    seen = np.array([mean.seen for mean in means])
    compared = seen[1:] & seen[0]
    chance = [relabelled, layout.turned(deviations, compared, count, rng)]
    critical = np.quantile(chance, level, axis=1, method="higher").max()
    rounding = ROUNDING * np.abs(means[0].values).max()
    observed = layout.observed(deviations, np.array([mean.support for mean in means]))
    return (
        np.where(seen, [mean.values for mean in means], np.nan),
        np.where(compared, observed.reach(critical) + rounding, np.nan),
    )

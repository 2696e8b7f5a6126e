"""From the arguments of `regress` to what it learns from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from splinewidgets.engine.answers.calibration.filling import Filled, Filler
from splinewidgets.engine.answers.calibration.images import ImageReader
from splinewidgets.engine.answers.calibration.sample import Sample
from splinewidgets.engine.answers.columns import per_curve, read_subjects, tidied
from splinewidgets.engine.arrays import Bools, Floats, Ints
from splinewidgets.engine.functional.curves import Curves
from splinewidgets.engine.functional.images.sample import Images
from splinewidgets.engine.inputs.arguments import one_of, shown, shown_column
from splinewidgets.engine.inputs.covariates import Covariate, code_covariates, read_covariate
from splinewidgets.engine.inputs.events import read_events
from splinewidgets.engine.inputs.labels import read_labels
from splinewidgets.engine.inputs.limits import within_limit
from splinewidgets.engine.inputs.numbers import read_numbers
from splinewidgets.engine.inputs.tables import is_column
from splinewidgets.engine.inputs.variables import Arguments, named_columns
from splinewidgets.engine.subjects import assign_folds, count_subjects
from splinewidgets.engine.summary import counted

_FEWEST_SUBJECTS = 6
_FEWEST_OF_EACH = 3
_MOST_CLASSES = 50


@dataclass(frozen=True, eq=False)
class Study:
    """The curves that can be used, made whole, with their outcome, covariates and folds."""

    curves: Curves
    filler: Filler
    filled: Filled
    sample: Sample
    folds: Ints
    response: str
    #: What 0, 1 … stand for, if the outcome is a yes or no or a class.
    classes: tuple[Any, ...]
    covariates: tuple[Covariate, ...]
    subject_label: str | None
    notes: tuple[str, ...]
    #: How to pass the same again: `columns` holds the arguments that can be written out.
    arguments: Arguments
    #: The very objects that were passed, by which copied code finds the user's names for them.
    given: Mapping[str, Any]

    def on(self, curves: Curves) -> "Study":
        """The same study of the same curves, prepared otherwise."""
        given = {name: value for name, value in self.given.items() if name != "curves"}
        written = self.arguments.columns
        return read_study(curves, given, written.get("folds", 10), written.get("rng", 0))

    def splits(self) -> Iterator[tuple[Bools, Sample, Sample]]:
        """For each fold: its rows, the other curves, and its own."""
        for fold in range(self.folds.max() + 1):
            held = self.folds == fold
            yield held, self.sample.take(~held), self.sample.take(held)


def read_study(curves: Any, given: Mapping[str, Any], folds: int, seed: int) -> Study:
    """`given` holds the arguments y, covariates, groups and family."""
    passed = {**given, "curves": curves}
    outcome = per_curve(curves, given["y"], "y")
    response = str(outcome.name)
    y, classes, family = _read_outcome(outcome, given["family"])
    columns = [
        read_covariate(*pair[::-1]) for pair in covariate_columns(curves, given["covariates"])
    ]
    if response in {column.axis.name for column in columns}:
        raise ValueError(f"{shown(response)} is the outcome, so it cannot also be a covariate")
    used = ~np.isnan(y + sum(column.numbers for column in columns))
    if not used.any():
        raise ValueError(f"No curve has {shown(response)}{' and every covariate' * bool(columns)}")
    notes = curves.notes
    if not used.all():
        what = f"{shown(response)}{' or a covariate' * bool(columns)}"
        notes += (f"Left out {counted(int((~used).sum()), 'curve')} without {what}.",)
    covariates, terms = code_covariates(columns, used, {})
    subjects, subject_label = read_subjects(curves, given["groups"], used, response)
    curves, y = curves.take(used), y[used]
    _check_enough(y, classes, subjects, terms, response)
    _check_distinct(covariates, terms)
    filler: Any = ImageReader(curves.cells) if isinstance(curves, Images) else Filler.of(curves)
    filled = filler.fill(curves)
    subjects = _with_copies(subjects, filled.values, y)
    _check_enough(y, classes, subjects, terms, response)
    options = {name: value for name, value in given.items() if value is not None}
    written = {name: value for name, value in options.items() if _is_names(value, len(used), name)}
    written |= {"folds": folds} if folds != 10 else {}
    return Study(
        curves,
        filler,
        filled,
        Sample(filler.grid, filled.values, y, terms, subjects, family, len(classes)),
        assign_folds(subjects, folds, np.random.default_rng(seed)),
        response,
        classes,
        covariates,
        subject_label,
        notes,
        Arguments(
            written | ({"rng": seed} if seed else {}),
            tuple(name for name in options if name not in written),
        ),
        passed,
    )


def covariate_columns(curves: Curves, covariates: Any) -> list[tuple[str, pd.Series]]:
    """The name and values of each covariate, from labels' names or from values."""
    if covariates is None:
        return []
    if _is_names(covariates, len(curves), "covariates"):
        names = [covariates] if isinstance(covariates, str) else covariates
        return [(name, per_curve(curves, name, "covariates")) for name in names]
    # An index that the user gave must agree with the curves; one made here says nothing.
    indexed = isinstance(covariates, pd.DataFrame) or is_column(covariates)
    return [
        (name, per_curve(curves, cells if indexed else cells.array, name))
        for name, cells in named_columns(covariates, "covariates", len(curves))
    ]


def _is_names(value: Any, count: int, role: str) -> bool:
    if role != "covariates" or not isinstance(value, list | tuple):
        return isinstance(value, str)
    return all(isinstance(name, str) for name in value) and len(value) < count


def _read_outcome(cells: pd.Series, family: Any) -> tuple[Floats, tuple[Any, ...], str]:
    """The outcome as numbers, its classes and its family.

    Two words, or nothing but 0 and 1, are a yes or no. More words are classes.
    """
    what = shown_column(cells.name)
    family = family and one_of(family, "family", ("gaussian", "binomial", "multinomial"))
    codes, levels = read_labels(cells, what, known=True)
    amounts = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce")
    is_amount = 2 * amounts.count() > len(levels) and not amounts.isin([0, 1]).all()
    is_many = len({str(level).casefold() for level in levels}) > 2
    if family == "gaussian" or (family is None and is_amount):
        return read_numbers(cells, what), (), "gaussian"
    if family == "multinomial" or (family is None and is_many):
        codes, levels = read_labels(cells, what)
        within_limit(len(levels), _MOST_CLASSES, f"classes of {what}", "merge some")
        return np.where(codes < 0, np.nan, codes), tuple(tidied(levels)), "multinomial"
    if is_many:
        raise ValueError(
            f"{what} has {len(levels):,} values, but a yes or no has two; pass whether it is one "
            'of them, or family="multinomial"'
        )
    y = read_events(pd.Series(pd.Categorical.from_codes(codes, levels)), what)[0]
    classes = (tidied(levels[codes[y == code][:1]])[0] for code in (0, 1) if (y == code).any())
    return y, tuple(classes), "binomial"


def _check_enough(
    y: Floats, classes: tuple[Any, ...], subjects: Ints, terms: Floats, response: str
) -> None:
    count, needed = count_subjects(subjects), _FEWEST_SUBJECTS + 2 * terms.shape[1]
    if count < needed:
        raise ValueError(
            f"Cross-validation needs at least {needed} subjects, but the curves with "
            f"{shown(response)} come from {count}; replicates and exact copies count once"
        )
    if not np.ptp(y):
        raise ValueError(f"{shown_column(response)} is the same for every curve")
    for code, name in enumerate(classes):
        if (size := len(np.unique(subjects[y == code]))) < _FEWEST_OF_EACH:
            raise ValueError(
                f"{shown_column(response)} is {shown(name)} for only {counted(size, 'subject')}, "
                f"and each answer needs at least {_FEWEST_OF_EACH}"
            )


def _check_distinct(covariates: tuple[Covariate, ...], terms: Floats) -> None:
    centred = terms - terms[0] - (terms - terms[0]).mean(axis=0)
    left = np.abs(np.diag(np.linalg.qr(centred, "r")))
    names = [covariate.name for covariate in covariates for _ in covariate.terms]
    for place in np.flatnonzero(left <= 1e-8 * np.linalg.norm(centred, axis=0)):
        raise ValueError(
            f"Covariate {shown(names[place])} is constant, or follows from the others; remove it"
        )


def _with_copies(subjects: Ints, values: Floats, y: Floats) -> Ints:
    """The subjects, joined wherever two have the very same curve and outcome."""
    copies = np.unique(np.column_stack([values, y]), axis=0, return_inverse=True)[1].ravel()
    links = sparse.csr_array((np.ones(len(y)), (subjects, copies)))
    return connected_components(links @ links.T, directed=False)[1][subjects].astype(np.intp)

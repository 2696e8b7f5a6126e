"""Colouring the curves by a label, and comparing its groups on the knots on screen."""

from dataclasses import dataclass
from typing import Any

from splinewidgets.engine.answers.groups.compare import compare_groups
from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.threads import one_blas_thread
from splinewidgets.views.answers.groups import GroupPictures


@dataclass(frozen=True)
class Grouping:
    """A label's pictures, and the comparison of its groups or else why there is none."""

    pictures: GroupPictures
    #: The option `groups`, which says whose curves they are.
    subjects: Any
    comparison: GroupComparison | None = None
    note: str = ""

    @classmethod
    def of(
        cls, projection: Projection, label: str, subjects: Any, before: "Grouping | None"
    ) -> "Grouping":
        is_same = before is not None and before.pictures.label == label
        is_same &= before is not None and before.pictures.curves is projection.curves
        pictures = before.pictures if before and is_same else GroupPictures(projection, label)
        if not pictures.comparable:
            return cls(pictures, subjects)
        if before and is_same and before.comparison and before.comparison.basis is projection.basis:
            return before
        curves = projection.require_curves()
        try:
            with one_blas_thread():
                found = compare_groups(curves, label, projection.basis, groups=subjects)
        except ValueError as error:  # The colours are worth having all the same.
            return cls(pictures, subjects, note=f"{error}.")
        notes = [note for note in found.notes if note not in curves.notes]
        return cls(pictures, subjects, found, " ".join(notes))

    def facts(self) -> dict[str, str]:
        if self.comparison is None:
            return {}
        by = self.comparison.subject_label
        subjects = " + ".join(map(str, self.comparison.n_subjects)) + f" by {by}" * bool(by)
        return {"Subjects": subjects, "Groups differ": self.comparison.facts()["differ"]}

    def source(self, curves: str) -> str:
        """The line of a script that makes the comparison, given the source of the curves."""
        if self.comparison is None:
            return ""
        groups = repr(self.subjects) if isinstance(self.subjects, str) else "groups"
        option = f", groups={groups}" * (self.subjects is not None)
        return f"comparison = sw.compare_groups({curves}, {self.pictures.label!r}, basis{option})\n"

"""What is made from samples of curves, in files."""

from splinewidgets.engine.functional.borrowing.population import Population
from splinewidgets.engine.functional.curve_index import CurveIndex
from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.images.cells import Cells
from splinewidgets.engine.functional.images.projection import ImageProjection
from splinewidgets.engine.functional.projection import Borrowing, Projection
from splinewidgets.engine.knots.greedy.images import ImageKnotPath
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.greedy.search import Search
from splinewidgets.saving.records.record import Migration, Record, Stored, renaming

RESULTS = {
    # Subclasses come first, since the first record that fits is taken.
    "ImageKnotPath": Record(
        ImageKnotPath,
        "cells search added=added_values places train_amse validation_amse",
        lambda added, **fields: ImageKnotPath.on(added_values=added, **fields),
    ),
    "ImageProjection": Record(
        ImageProjection,
        "basis coef errors cells roster name lost",
        lambda lost, **fields: ImageProjection.of(kept_lost=lost, **fields),
    ),
    "KnotPath": Record(
        KnotPath, "axis domain=bounds search added=added_values train_amse validation_amse p_values"
    ),
    "Projection": Record(
        Projection,
        "basis coef errors axis t=t_values roster usual_samples name notes penalty borrowing lost "
        "steps",
        lambda t, lost, **fields: Projection(t_values=t, kept_lost=lost, **fields),
    ),
    "FPCA": Record(FPCA, "projection mean_coef component_coef eigenvalues total_variance scores"),
}
PARTS = {
    "Cells": Record(Cells, "axes numbers filled"),
    "Search": Record(Search, "max_knots min_samples min_spacing start"),
    "Roster": Record(CurveIndex, "ids labels"),
    "Borrowing": Record(Borrowing, "rows population doubt=conditional_covariance"),
    "Population": Record(Population, "mean root noise"),
}


def _projection_from_1(old: Stored) -> None:
    """It had no penalty, no curve borrowed, and what the basis lost was not measured."""
    del old["runaways"]
    t = old.pop("t_values")
    old.update(t=t, usual_samples=float(len(t)), penalty=0.0, borrowing=None, lost=float("nan"))


FROM_1: dict[str, Migration] = {
    "KnotPath": renaming(bounds="domain", added_values="added"),
    "Projection": _projection_from_1,
}
FROM_2: dict[str, Migration] = {"Projection": lambda old: old.update(steps=())}

"""Calibrations and comparisons of groups, in files."""

from splinewidgets.engine.answers.calibration.classes import Classification
from splinewidgets.engine.answers.calibration.filling import Filler
from splinewidgets.engine.answers.calibration.images import ImageReader
from splinewidgets.engine.answers.calibration.result import Calibration
from splinewidgets.engine.answers.calibration.ridge import Ridge
from splinewidgets.engine.answers.groups.result import GroupComparison
from splinewidgets.saving.records.record import Migration, Record

_CALIBRATION = (
    "ridge=_ridge filler=_filler roster response classes covariates subject_label n_subjects "
    "n_folds learned measured held_out weights t=t_values freedom=_df_resid inflation=_inflation "
    "search_variance=_search_variance usual_doubt=_usual_filling notes asked_knots "
    "steps"
)

RESULTS = {
    # A subclass comes first, since the first record that fits is taken.
    "Classification": Record(Classification, _CALIBRATION),
    "Calibration": Record(Calibration, _CALIBRATION),
    "GroupComparison": Record(
        GroupComparison,
        "basis axis name by subject_label levels n_curves n_subjects t=points means=mean_values "
        "half_widths descending level p_value permutations notes",
    ),
}
PARTS = {
    "ImageReader": Record(ImageReader, "grid"),
    "Ridge": Record(Ridge, "basis centre coef root scale edf spreads"),
    "Filler": Record(Filler, "grid shared centre basis population"),
}

FROM_1: dict[str, Migration] = {}
FROM_2: dict[str, Migration] = {
    "Calibration": lambda old: old.update(steps=()),
    "Ridge": lambda old: old.update(spreads=None),
}

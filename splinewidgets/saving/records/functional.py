"""What is made from samples of curves, in files."""

from splinewidgets.engine.functional.fpca.analysis import FPCA
from splinewidgets.engine.functional.projection import Projection
from splinewidgets.engine.functional.roster import Roster
from splinewidgets.engine.knots.greedy.path import KnotPath
from splinewidgets.engine.knots.greedy.search import Search
from splinewidgets.saving.records.record import Migration, Record, renaming

RESULTS = {
    "KnotPath": Record(
        KnotPath, "axis domain=bounds search added=added_values train_amse validation_amse p_values"
    ),
    "Projection": Record(
        Projection, "basis coef errors axis t=t_values roster name notes runaways"
    ),
    "FPCA": Record(FPCA, "projection mean_coef component_coef eigenvalues total_variance scores"),
}
PARTS = {
    "Search": Record(Search, "max_knots min_samples min_spacing start"),
    "Roster": Record(Roster, "ids labels"),
}

FROM_1: dict[str, Migration] = {
    "KnotPath": renaming(bounds="domain", added_values="added"),
    "Projection": renaming(t_values="t"),
}

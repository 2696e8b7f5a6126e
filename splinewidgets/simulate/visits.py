"""A study with repeated visits, in which ignoring the subjects gives the wrong curve."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from splinewidgets.engine.arrays import Bools, Floats, frozen
from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.inputs.arguments import read_flag, read_rng, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.summary import Summarised
from splinewidgets.simulate.sizes import check_size

_SCHEDULE = np.array([0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 7, 8, 9, 10])
_COURSE = Spline(
    BSplineBasis([1, 2.5, 6], domain=(0, 10), axis=Axis("years")),
    [1.0, 0.2, -0.2, 0.7, 0.6, 1.9, 2.2],
)
_EFFECTS = MappingProxyType({"age": 0.02, "arm": -0.4})
_SUBJECT_SD = 0.8
_NOISE_SD = 0.25


@dataclass(frozen=True, repr=False, eq=False)
class Study(Summarised):
    """A table of visits, and the model that made it.

    marker = spline(years) + effects["age"] · (age − 55) + effects["arm"] · (arm is "treated")
    + intercepts[subject] + noise.
    """

    data: pd.DataFrame
    spline: Spline
    effects: Mapping[str, float]
    intercepts: Floats
    subject_sd: float
    noise_sd: float

    def facts(self) -> Mapping[str, str]:
        return {"subjects": f"{len(self.intercepts):,}", "visits": f"{len(self.data):,}"}


def repeated_visits(n_subjects: int = 300, *, dropout: bool = True, rng: Any = 0) -> Study:
    """Follow a marker in people for ten years, at up to 14 visits each.

    Parameters
    ----------
    n_subjects : int
        How many people.
    dropout : bool
        Whether a high marker makes a visit likely to be the last, so that the late visits come
        from the healthier subjects.
    rng : int or Generator
        The seed.

    Returns
    -------
    Study
        `data`, with the columns subject, years, age, arm and marker, and the true `spline`,
        `effects` and `intercepts`.

    Examples
    --------
    >>> repeated_visits(10, dropout=False)
    <Study subjects: 10, visits: 140>
    """
    count = whole_number(n_subjects, "n_subjects", least=1)
    dropout = read_flag(dropout, "dropout")
    check_size(5 * count * len(_SCHEDULE))
    random = read_rng(rng)
    age = random.integers(35, 76, count)
    treated = random.permutation(count) % 2
    intercepts = random.normal(0, _SUBJECT_SD, count)
    years = _visit_times(count, random)
    level = _EFFECTS["age"] * (age - 55) + _EFFECTS["arm"] * treated + intercepts
    marker = _COURSE.at(years).reshape(years.shape) + level[:, None]
    marker += random.normal(0, _NOISE_SD, years.shape)
    attended = _attendance(marker, random) if dropout else np.ones(years.shape, dtype=bool)
    subject = np.nonzero(attended)[0]
    data = pd.DataFrame(
        {
            "subject": subject,
            "years": years[attended],
            "age": age[subject],
            "arm": pd.Categorical(np.array(["placebo", "treated"])[treated[subject]]),
            "marker": marker[attended],
        }
    )
    return Study(data, _COURSE, _EFFECTS, frozen(intercepts), _SUBJECT_SD, _NOISE_SD)


def _visit_times(count: int, random: np.random.Generator) -> Floats:
    """Each visit falls at random nearer to its place in the schedule than to any other."""
    edges = (_SCHEDULE[:-1] + _SCHEDULE[1:]) / 2
    earliest, latest = np.r_[0, edges], np.r_[0, edges[1:], _SCHEDULE[-1]]
    return random.uniform(earliest, latest, (count, len(_SCHEDULE))).round(3)


def _attendance(marker: Floats, random: np.random.Generator) -> Bools:
    # Leaving depends only on what was recorded, which a correct likelihood can allow for.
    leaves = random.random(marker.shape) < expit(2 * marker - 5)
    return np.cumsum(leaves, axis=1) - leaves == 0

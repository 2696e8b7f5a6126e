"""A cohort with a J-shaped hazard, which a straight line in the dose gets wrong."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from splinewidgets.engine.bases.bspline import BSplineBasis
from splinewidgets.engine.bases.spline import Spline
from splinewidgets.engine.inputs.arguments import read_rng, whole_number
from splinewidgets.engine.inputs.axis import Axis
from splinewidgets.engine.summary import Summarised
from splinewidgets.simulate.sizes import check_size

_LOG_HAZARD = Spline(
    BSplineBasis([12, 30], domain=(2, 70), boundary="natural", axis=Axis("dose")),
    [0.0, -0.75, 0.45, 0.9],
)
_EFFECTS = MappingProxyType({"age": 0.06, "sex": 0.35})
_WEIBULL_YEARS, _WEIBULL_SHAPE = 26.0, 1.4


@dataclass(frozen=True, repr=False, eq=False)
class Cohort(Summarised):
    """A table of people, and the model that made it.

    Attributes
    ----------
    data : DataFrame
        A row per person: dose, age, sex, the years of follow-up, and whether they died.
    spline : Spline
        The log hazard in the dose, up to a constant.
    effects : mapping
        The log hazard ratios of a year of "age" and of male "sex".
    """

    data: pd.DataFrame
    spline: Spline
    effects: Mapping[str, float]

    def facts(self) -> Mapping[str, str]:
        return {"people": f"{len(self.data):,}", "deaths": f"{self.data['died'].sum():,}"}


def dose_cohort(n_people: int = 3000, *, rng: Any = 0) -> Cohort:
    """Follow people with a skewed dose for 8 to 15 years, or until they die.

    The hazard is proportional, least at a dose near 15, and rises with age and in men. Times are
    rounded to a hundredth of a year, so some tie.

    Parameters
    ----------
    n_people : int
        The number of rows.
    rng : int or numpy.random.Generator
        The seed.

    Returns
    -------
    Cohort

    Examples
    --------
    >>> list(dose_cohort(10).data)
    ['dose', 'age', 'sex', 'years', 'died']
    """
    count = whole_number(n_people, "n_people", least=1)
    check_size(5 * count)
    random = read_rng(rng)
    dose = (100 * random.beta(1.2, 4.0, count)).round(1)
    age, male = random.integers(40, 76, count), random.integers(0, 2, count)
    log_hazard = _LOG_HAZARD.at(dose) + _EFFECTS["age"] * (age - 58) + _EFFECTS["sex"] * male
    life = _WEIBULL_YEARS * random.exponential(np.exp(-log_hazard)) ** (1 / _WEIBULL_SHAPE)
    watched = random.uniform(8, 15, count)
    data = pd.DataFrame(
        {
            "dose": dose,
            "age": age,
            "sex": pd.Categorical(np.array(["female", "male"])[male]),
            "years": np.ceil(100 * np.minimum(life, watched)) / 100,
            "died": (life <= watched).astype(int),
        }
    )
    return Cohort(data, _LOG_HAZARD, _EFFECTS)

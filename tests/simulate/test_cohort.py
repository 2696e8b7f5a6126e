"""The simulated cohort follows the truth that comes with it."""

import numpy as np
from statsmodels.duration.hazard_regression import PHReg

import splinewidgets as sw


def test_cox_regression_recovers_the_truth():
    cohort = sw.simulate.dose_cohort(6000, rng=1)
    data = cohort.data
    columns = np.column_stack([cohort.spline(data.dose), data.age, data.sex == "male"])
    found = PHReg(data.years, columns, data.died).fit()
    truth = [1, cohort.effects["age"], cohort.effects["sex"]]
    assert (np.abs(found.params - truth) < 3 * found.bse).all()
    assert (found.bse < 0.2 * np.array(truth)).all()


def test_the_hazard_is_least_near_15():
    doses = np.arange(100)
    assert doses[sw.simulate.dose_cohort(1).spline(doses).argmin()] == 15

"""A drag of a Cox model's knot beside statsmodels. It takes about 15 seconds."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.testing import assert_allclose
from statsmodels.duration.hazard_regression import PHReg

import splinewidgets as sw
from benchmarks.harness import Table, against_peer, seconds


def tables() -> Iterator[Table]:
    data = sw.simulate.dose_cohort(10_000).data
    model = {"family": "cox", "event": "died", "covariates": ["age", "sex"]}
    first = sw.fit("dose", "years", data=data, boundary="natural", placement="harrell", **model)
    explorer, knots, steps = sw.explore(first), first.knots.copy(), itertools.count(1)

    def drag() -> None:
        knots[1] = first.knots[1] + next(steps) * 0.618 % 1
        explorer.update(knots=knots)

    def peer() -> float:
        splines = explorer.result.basis(data.dose)[:, 1:]
        columns = np.column_stack([splines, data.age, data.sex == "male"])
        return float(PHReg(data.years, columns, data.died, ties="efron").fit().llf)

    times = seconds(drag, peer, rounds=5)
    assert_allclose(explorer.result.loglik, peer(), rtol=1e-9)
    explorer.close()
    work = "`explorer.update` moving one of five natural knots of a Cox model; 10⁴ rows"
    yield against_peer(work, "one `PHReg` fit", *times, target=10)

"""A column that Python was given as values is computed in R, or R stops and asks for it."""

import subprocess

import pytest
from numpy.testing import assert_allclose

from tests.widgets.explorers.test_r_term import needs_r

DATA = """
rng = np.random.default_rng(0)
pbc = sw.simulate.dose_cohort(200).data.rename(columns={"years": "time"})
pbc["bili"], pbc["status"] = rng.lognormal(size=200), rng.integers(3, size=200)
pbc["chol"] = np.where(np.arange(200) % 9, rng.uniform(1, 5, 200), np.nan)
other, scale = pbc.iloc[::-1].reset_index(drop=True), -2.5
"""
COX = 'family="cox", data=pbc'
COMPUTED = [
    f'np.log(pbc["bili"]), "time", event=pbc["status"] == 2, {COX}',
    f'"bili", "time", event=(pbc.status > 0) & ~(pbc.sex != "male"), strata=pbc.died, {COX}',
    "np.sqrt(pbc.chol).values, -(pbc.time - 1) ** 2 / scale, weights=1 / pbc.bili",
    '(pbc.chol - pbc.chol.mean()) / pbc.chol.std(), "time", by=pbc.sex, data=pbc',
    'pbc.age, (pbc.time > 5).astype(int), family="binomial", covariates=pbc[["sex", "chol"]]',
    '[pbc.age, np.log1p(pbc.bili)], pbc.status, family="poisson", offset=np.log(pbc.time)',
]
REFUSED = {
    "Supply bili in place of this stop(): in Python, pbc.bili.rank()": 'pbc.bili.rank(), "time"',
    "Supply bili in place": 'np.log(other.bili), "time"',
    "Supply x in place of this stop(), which Python had as x": 'rng.random(200), "time"',
    "Supply event in place": '"bili", "time", family="cox", event=pbc.chol > 2',
    "R needs another name for bili": 'np.log(pbc.bili), "time", covariates="bili"',
}


def in_r(cells, folder, calls):
    """Each call's fit, and what R gives on the second run: a log-likelihood, or an error."""
    cells.run(DATA)
    cells.names["pbc"].to_csv(folder / "pbc.csv", index=False)
    fits, script = [], 'data <- read.csv("pbc.csv")\n'
    for call in calls:
        cells.run(f"e = sw.explore({call}, n_knots=1); code = e.code('r')")
        fits.append(cells.names["e"].result)
        body = f"{cells.names['code'] * 2}format(c(logLik(fit)), digits = 15)"
        script += f"writeLines(tryCatch({{\n{body}}}, error = conditionMessage))\n"
    (folder / "fits.R").write_text(script)
    done = subprocess.run(["Rscript", "fits.R"], cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return fits, done.stdout.splitlines()


@needs_r
def test_r_computes_the_columns(cells, tmp_path):
    fits, found = in_r(cells, tmp_path, COMPUTED)
    assert_allclose(list(map(float, found)), [fit.loglik for fit in fits], rtol=1e-8)


@needs_r
def test_r_stops_for_a_column_that_it_cannot_compute(cells, tmp_path):
    _, found = in_r(cells, tmp_path, [f"{call}, data=pbc" for call in REFUSED.values()])
    assert [line[: len(text)] for line, text in zip(found, REFUSED, strict=True)] == list(REFUSED)


@pytest.mark.parametrize(("between", "is_known"), [("pass", True), ("x += 1", False)])
def test_a_variable_of_the_same_cell_is_followed_to_its_expression(cells, between, is_known):
    cells.run(DATA)
    cells.run(f"x = np.log(pbc.bili)\n{between}\ne = sw.explore(x, pbc.time, n_knots=1)")
    code = dict(cells.names["e"].session.scripts)["R"]
    assert ('bili = log(data[["bili"]])' in code, "stop(" not in code) == (is_known, is_known)

"""Copied code runs as it is, on the user's own data and on nothing else."""

import numpy as np
import pytest

DECOYS = """
data = andes.assign(elevation=0.0)
lon, height = andes["longitude"].to_numpy(), andes["elevation"].to_numpy()
x, y, block = lon[::-1], -height, np.arange(len(lon)) // 20
t = np.linspace(0, 1, 30)
spectra, curves = (sw.Curves(t, np.sin(k * t * np.arange(1, 7)[:, None])) for k in (1, 2))
basis = sw.BSplineBasis([0.5], domain=(0, 1))
"""
COLUMNS = '"longitude", "elevation", n_knots=1'


def copied(cells):
    return dict(cells.names["e"].session.scripts)["Python"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"e = sw.explore({COLUMNS}, data=andes)", "data=andes"),
        (f"e = sw.explore({COLUMNS}, data=andes.dropna())", "data=andes.dropna()"),
        (f"e = sw.challenge({COLUMNS}, data=sw.datasets.andes())", "data=sw.datasets.andes()"),
        (f"fit = sw.fit({COLUMNS}, data=andes)\ne = sw.explore(fit)", "data=andes"),
        ("e = sw.explore(lon, np.sqrt(height**2), n_knots=1)", "np.sqrt(height ** 2)"),
        ("fit = sw.fit(lon, height, cluster=block)\ne = sw.explore(fit)", "cluster=block"),
        (f"def f(t):\n    return sw.explore({COLUMNS}, data=t)\ne = f(andes)", "data=andes"),
        ("e = sw.explore(sw.reduce_knots(sw.fit(lon, abs(height), n_knots=1)))", "abs(height)"),
        ("e = sw.explore(sw.fpca(sw.project(spectra[:4], basis)))", "fpca(spectra[:4],"),
        ("e = sw.explore(spectra)", "project(spectra,"),
        ("e = sw.explore(sw.fpca(spectra, basis))", "fpca(spectra,"),
        ("p = sw.project(spectra[:4], basis)\ne = sw.explore(p)", "project(spectra[:4],"),
        ("p = sw.project(spectra, basis); del spectra\ne = sw.explore(p)", "project(p.curves,"),
    ],
)
def test_the_code_uses_the_users_names(cells, source, expected):
    cells.run(DECOYS)
    cells.run(source)
    code = copied(cells)
    assert expected in code
    cells.run(code)
    ours, theirs = (
        getattr(r, "projection", r) for r in (cells.names["e"].result, cells.names["result"])
    )
    np.testing.assert_allclose(theirs.coef, ours.coef, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize(
    "source",
    [
        f"e = sw.explore({COLUMNS}, data=andes.sample(100))",
        f"e = sw.explore({COLUMNS}, data=andes)\nandes = andes.iloc[:99]",
        f"e = sw.explore({COLUMNS}, data=andes)\nandes['elevation'] += 1",
        "e = sw.explore(lon, np.random.default_rng().normal(height), n_knots=1)",
        "def draw():\n    return height + 1\ne = sw.explore(lon, draw(), n_knots=1)",
        "e = sw.explore(spectra)\ndel spectra",
        "h = height + 0\ne = sw.explore(lon, np.abs(h), n_knots=1)\nh += 1",
        "h = height + 0\nfit = sw.fit(lon, h.clip(0), n_knots=1)\nh.sort()\ne = sw.explore(fit)",
    ],
)
def test_data_with_no_name_must_be_supplied(cells, source):
    cells.run(DECOYS)
    cells.run(source)
    assert "# Supply the " in copied(cells)
    with pytest.raises((TypeError, ValueError)):
        cells.run(copied(cells))


def test_a_table_that_is_loaded_again_keeps_its_name_and_a_caller_may_choose_one(cells):
    cells.run(f"e = sw.explore({COLUMNS}, data=andes)")
    cells.run("andes = andes.copy(); text = e.code()")
    assert "data=andes" in copied(cells)
    assert copied(cells) == cells.names["text"]
    assert "data=mine" in cells.names["e"].code(data="mine")
    with pytest.raises(ValueError, match="data must be a name or an expression"):
        cells.names["e"].code(data="my table")


def fresh(cells, *names):
    """The result of running the copied code twice with only these of the user's variables."""
    space = {name: cells.names[name] for name in names}
    for _ in range(2):
        exec(copied(cells), space)
    return space


def test_the_code_imports_what_the_users_expressions_need(cells):
    cells.run("import pandas as pd, scipy.special as sp\nfrom numpy import sqrt as root")
    x, y = 'np.log(-andes["longitude"])', 'pd.Series(root(sp.expit(andes["elevation"] / 900)))'
    cells.run(f"e = sw.explore({x}, {y}, n_knots=1)")
    np.testing.assert_allclose(fresh(cells, "andes")["result"].coef, cells.names["e"].result.coef)


@pytest.mark.parametrize("name", ["kept", "basis", "left_out", "row", "result", "outliers"])
def test_the_code_overwrites_none_of_its_own_inputs(cells, name):
    cells.run(DECOYS)
    cells.run(f"f = sw.fpca(spectra, basis); {name} = spectra; del spectra")
    cells.run("e = sw.explore(f, left_out=[1]); del f")
    space = fresh(cells, name)
    assert space[name] is cells.names[name]
    found = space["result_" if name == "result" else "result"]
    np.testing.assert_allclose(found.scores, cells.names["e"].result.scores)


@pytest.mark.parametrize(
    ("sources", "needed"),
    [
        (["e = sw.explore({})"], "gas"),
        (["model = {}\ne = sw.explore(model)"], "gas"),
        (["model = {}", "e = sw.explore(model)"], "model"),
    ],
)
def test_a_calibration_of_some_curves_has_them_by_name(cells, sources, needed):
    cells.run("gas = sw.Curves.from_wide(sw.datasets.tecator())")
    for source in sources:
        cells.run(source.format('sw.regress(gas.take(slice(20)), "fat", knots=[950], folds=2)'))
    found = fresh(cells, needed)["result"]
    np.testing.assert_allclose(found.held_out, cells.names["e"].result.held_out)

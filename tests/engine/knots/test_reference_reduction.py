"""Reduction against the values of R's cpr."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw

TOLERANCES = {"poisson": 1e-5, "binomial": 1e-5, "random intercept": 1e-3}


def assert_close(actual, expected, tolerance=1e-8):
    assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def net_path(x, y, case):
    knots = case["steps"][-1]["knots"]
    return sw.reduce_knots(sw.fit(x, y, knots=knots, degree=case["degree"], domain=case["domain"]))


def assert_net_steps(path, steps):
    assert len(path) == len(steps)
    for count, step in enumerate(steps):
        fit = path[count]
        assert [knots.tolist() for knots in fit.knots] == step["knots"]
        assert_close(fit.coef, np.reshape(step["coef"], fit.coef.shape, order="F"))
        assert_close([fit.rss, fit.rse, fit.loglik], [step["rss"], step["rse"], step["loglik"]])
        assert_close(sw.knot_influence(fit)["influence"], np.concatenate(step["influence"]))


@pytest.mark.parametrize("number", range(10))
def test_polygon_reduction_matches_at_every_step(reference, number):
    case = reference("polygon_reduction")[number]
    tolerance, data = TOLERANCES.get(case["name"], 1e-8), pd.DataFrame(case["data"])
    start = sw.fit(
        "x",
        "y",
        sw.BSplineBasis(case["steps"][-1]["knots"], degree=case["degree"], domain=case["domain"]),
        data=data,
        family=case["family"],
        covariates=["age", "arm"] if "age" in data else None,
        weights=data.get("weights"),
        groups=data.get("groups"),
    )
    path = sw.reduce_knots(start)
    assert len(path) == len(case["steps"])
    for count, step in enumerate(case["steps"]):
        fit, table = path[count], sw.knot_influence(path[count])
        assert fit.knots.tolist() == step["knots"]
        for name in step.keys() - {"knots"}:
            assert_close(
                table[name] if name in table else getattr(fit, name), step[name], tolerance
            )
    grid = case["grid"]
    assert_close(start.spline(grid["x"]), grid["value"], tolerance)
    assert_close(start.standard_error(grid["x"]), grid["se"], tolerance)
    assert_close(start.spline.control_net["x"], case["greville"])
    if "wiggle" in case:
        assert_close(start.wiggle, case["wiggle"], tolerance)


@pytest.mark.parametrize("number", range(3))
def test_net_reduction_matches_at_every_step(reference, number):
    case = reference("net_reduction")[number]
    assert_net_steps(net_path(case["x"], case["y"], case), case["steps"])


def test_vignette_surface(reference):
    case = reference("vignette_surface")
    x1, x2 = (grid.ravel() for grid in np.meshgrid(case["x1"], case["x2"]))
    path = net_path([x1, x2], (x1 - 0.5) ** 2 * np.sin(4 * np.pi * x2) - x1 * x2, case)
    assert_net_steps(path, case["steps"])
    table = path.summary()
    assert table["rank"].tolist() == [12, 15, 18, 21, 24, 32]
    published = [49.0631393, 48.9479832, 0.3912139, 0.3908179, 0.2678356, 0.2678356]
    assert table["rss"].round(7).tolist() == published
    assert table["next_knot"].tolist()[1:] == [0.582, 0.418, 0.84, 0.676, 0.234]
    assert path.choose("elbow") == 2
    on_edge = sw.knot_influence(path[5], probes=[[1], [1]]).query("margin == 1")["influence"]
    assert_allclose(on_edge, case["influence_on_upper_edge"], atol=1e-6)


def test_spdg_path(datasets):
    data = pd.read_csv(datasets / "spdg.csv.gz")
    case = json.loads((datasets / "spdg_reduction.json").read_text())
    options = {"n_knots": 50, "placement": "distinct", "domain": case["domain"]}
    path = sw.reduce_knots(sw.fit(data.day, np.log10(data.pdg), **options))
    assert len(path) == 51
    for fit, step in zip(path, case["steps"], strict=True):
        assert_close(fit.knots, step["knots"], 1e-12)
        assert_close(fit.rss, step["rss"], 1e-10)

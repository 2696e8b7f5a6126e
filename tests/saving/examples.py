"""One value of every kind that can be saved, and what users read from each.

`python -m tests.saving.examples FOLDER` writes the sample files of a new format version.
"""

import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import splinewidgets as sw

NEW_ROWS = pd.DataFrame(
    {
        "day": pd.to_datetime(["2025-03-10 06:00", "2025-04-20 00:00"]).tz_localize("Europe/Oslo"),
        "u": [0.2, 0.7],
        "v": [0.9, 0.4],
        "age": [41.0, 58.0],
        "arm": ["drug", "placebo"],
    }
)


def study(n=120):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((n, 2)), columns=["u", "v"])
    table["day"] = pd.date_range("2025-03-01", periods=n, freq="13h", tz="Europe/Oslo")
    table["age"], table["arm"] = rng.normal(50, 9, n), rng.choice(["placebo", "drug"], n)
    table["subject"] = [f"patient-{code}" for code in rng.integers(12, size=n)]
    level = table["subject"].map(len)
    table["y"] = np.sin(7 * table["u"]) + table["age"] / 20 + level + rng.normal(0, 0.3, n)
    return table.assign(count=rng.poisson(3 + 4 * table["u"]))


def spectra():
    rng, t = np.random.default_rng(0), np.linspace(1800, 1000, 30)
    values = rng.normal(size=(8, 30)).cumsum(axis=1)
    labels = {"fat": rng.random(8), "farm": pd.Categorical(list("abababab"), ["b", "a"])}
    return sw.Curves(t, values, ids=[f"{i:03}" for i in range(8)], labels=labels, t_name="cm⁻¹")


@cache
def images():
    return sw.simulate.two_way_spectra(8, n_points=(9, 7), scatter=True).images


def examples():
    data, curves = study(), spectra()
    bsplines = sw.BSplineBasis([0.3, 0.3, 0.6], degree=2, domain=(0, 1))
    tensor = sw.TensorBasis(bsplines, sw.BSplineBasis([0.5], domain=(0, 1), boundary="periodic"))
    splinet = sw.Splinet([1200, 1500], domain=curves.domain, method="two_sided")
    mixed = {"covariates": ["age", "arm"], "groups": "subject"}
    grouped = {"by": "arm", "smooths": ["v"], "groups": "subject", "slopes": True}
    plain = sw.fit("u", "y", data=data, n_knots=3)
    explorer = sw.explore(plain, degree=2)
    explorer.close()
    walks = np.random.default_rng(1).normal(size=(12, 30)).cumsum(axis=1)
    kinds = sw.Curves(curves.t, walks).crop(1100, 1700).snv()
    return {
        "bsplines": bsplines,
        "tensor": tensor,
        "splinet": splinet,
        "fourier": sw.FourierBasis(4, domain=pd.to_timedelta(["0h", "24h"])),
        "spline": sw.Spline(tensor, np.arange(12.0).reshape(6, 2) / 7),
        "mixed_fit": sw.fit("day", "y", data=data, n_knots=2, **mixed),
        "poisson_fit": sw.fit("u", "count", data=data, family="poisson", cluster="subject"),
        "net_fit": sw.fit(["u", "v"], "y", data=data, n_knots=1, degree=1),
        "smooth": sw.smooth("u", "y", data=data),
        "chosen_fit": sw.fit("u", "count", data=data, family="negative_binomial", chosen=True),
        "penalised_fit": sw.fit("u", "y", data=data, n_knots=5, penalty="reml", **grouped),
        "centiles": sw.fit("u", "y", data=data, n_knots=2, quantile=[0.25, 0.5, 0.75]),
        "tweedie_fit": sw.fit("u", "count", data=data, family="tweedie"),
        "reduction": sw.reduce_knots(plain, keep=plain.knots[:1], criterion="rss"),
        "knot_path": sw.select_knots(curves, max_knots=4),
        "projection": sw.project(curves, splinet),
        "fpca": sw.fpca(curves, splinet, n_components=2),
        "stability": sw.knot_stability(sw.fit("u", "y", data=data, n_knots=1), n_resamples=2),
        "calibration": sw.regress(curves, "fat", covariates="farm", n_knots=3, folds=2),
        "classification": sw.regress(kinds, list("abc") * 4, knots=[1400], folds=2),
        "comparison": sw.compare_groups(curves, "farm", splinet, permutations=99),
        "image_path": sw.select_knots(images(), max_knots=4),
        "image_projection": sw.project(images()),
        "image_fpca": sw.fpca(images(), n_components=2),
        "image_calibration": sw.regress(images(), "A", knots=[[], []], folds=2),
        "settings": explorer.settings,
    }


def observed(value, written=None):
    """Numbers that a user gets from a value, as they were when its format was `written`."""
    match value:
        case sw.Fit():
            table = value.interval(NEW_ROWS)
            if written == "format_2" and value.chosen:  # Its limits were those of its smooth.
                table[["lower", "upper"]] = sw.Fit(value._core.smooth).interval(NEW_ROWS)[
                    ["lower", "upper"]
                ]
            return [*table.to_numpy().ravel(), value.rss, value.bic, value.rank]
        case sw.ReductionPath():
            return [number for fit in value for number in observed(fit, written)] + [
                value.choose("bic")
            ]
        case sw.KnotPath() if isinstance(value[0], tuple):
            return [*np.concatenate(value[3]), *value.validation_amse]
        case sw.Projection(basis=sw.TensorBasis()):
            return [*value([[400, 300]]).ravel(), *value.to_frame()["A"], value.amse, value.lost]
        case sw.FPCA(basis=sw.TensorBasis()):
            return [*value.transform(images()).ravel(), *value.explained]
        case sw.Calibration(basis=sw.TensorBasis()):
            return [*value.interval(images()).to_numpy().ravel(), value.cv_error]
        case sw.KnotPath():
            return [*value[3], *value.validation_amse, value.choose("noise")]
        case sw.Projection():
            return [*value([1111.0]).ravel(), *value.to_frame()["fat"], value.amse]
        case sw.FPCA():
            return [*value.transform(spectra()).ravel(), *value.explained, *value.mean[:3]]
        case sw.Classification():
            tables = value.predict_proba(spectra()), value.coefficient_function([1333.0])
            return [*np.concatenate(tables).ravel(), value.cv_error]
        case sw.Calibration():
            gappy = sw.Curves(spectra().t[3:], spectra().values[:2, 3:])
            limits = value.interval(gappy, {"farm": "a"}), value.coefficient_function([1111.0])
            return [*np.concatenate(limits).ravel(), value.cv_error]
        case sw.GroupComparison():
            return [*value.difference().to_numpy(float).ravel(), value.p_value]
        case sw.Settings():
            explorer = sw.explore("u", "y", data=study(), n_knots=3, settings=value)
            explorer.close()
            return [*explorer.result.knots, explorer.result.degree]
        case sw.TensorBasis() | sw.Spline():
            return value([[0.31, 0.77]]).ravel().tolist()
        case sw.BSplineBasis() | sw.Splinet() | sw.FourierBasis():
            low, high = value.domain
            return value([low + 0.31 * (high - low)]).ravel().tolist()
    return value.summary()[["lower", "upper", "support"]].to_numpy().ravel().tolist()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, example in examples().items():
        sw.save(example, folder / f"{name}.json")
    expected = {name: list(map(float, observed(value))) for name, value in examples().items()}
    (folder / "expected.txt").write_text(json.dumps(expected, indent=0) + "\n", encoding="utf-8")

"""Pictures of ratios, groups, terms and shapes show what the fit's own methods give."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.views import Bars, Lines, scenes

DATA = sw.simulate.dose_cohort(800).data
NATURAL = {"boundary": "natural", "domain": (4, 60), "knots": [15, 30]}
COX = {"family": "cox", "event": "died"}


def fit_of(y, **options):
    return sw.fit("dose", y, data=DATA, **NATURAL | options)


def assert_shows(band, line, table):
    assert_allclose(np.transpose([line.y, band.low, band.high]), table, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("chosen", [False, True])
def test_a_hazard_model_is_drawn_as_ratios_over_all_its_rows(chosen):
    fit = fit_of("years", covariates=["age"], chosen=chosen, **COX)
    (chart,) = scenes(fit, versus=12).values()
    line = chart.layers["spline"]
    assert_shows(chart.layers["band"], line, fit.ratio(line.x, reference=12))
    assert (line.x[0], line.x[-1]) == (DATA.dose.min(), DATA.dose.max())
    assert (chart.y.kind, chart.y.label) == ("log", "Hazard ratio")
    assert (chart.layers["no effect"].at, chart.layers["reference"].at) == ([1], [12])
    assert chart.layers["knots"].at.tolist() == [4, 15, 30, 60]
    assert isinstance(chart.layers["data"], Bars)
    assert chart.title.startswith("P overall < 0.001, P non-linear ")


def test_few_rows_get_a_rug_and_the_reference_is_the_median():
    fit = sw.fit("dose", "died", data=DATA[:101], family="binomial", degree=1)
    layers = scenes(fit, scale="ratio")["fit"].layers
    assert isinstance(layers["data"], Lines)
    assert set(layers["data"].x) == set(DATA.dose[:101])
    assert layers["reference"].at == [round(DATA.dose[:101].median())]


def test_yes_and_no_are_binned():
    levels = DATA.assign(dose=DATA.dose.clip(0, 59) // 10)
    fit = sw.fit("dose", "died", data=levels, family="binomial")
    points = scenes(fit)["fit"].layers["data"]
    assert_allclose(points.y, levels.groupby("dose").died.mean())
    assert len(scenes(fit_of("died", family="binomial"))["fit"].layers["data"].x) == 14


@pytest.mark.parametrize("chosen", [False, True])
def test_covariates_can_be_held_at_chosen_values(chosen):
    fit = fit_of("died", family="binomial", covariates=["sex"], smooths=["age"], chosen=chosen)
    held = {"age": 70, "sex": "male"}
    found = scenes(fit, held=held)
    chart, term = found["fit"], found["term age"].layers["term"]
    line = chart.layers["spline"]
    assert_allclose(line.y, fit.predict(line.x, held))
    band = chart.layers["band"]
    assert_allclose(band.high, fit.interval(band.x, held).upper)
    assert chart.title == "At sex = male, age = 70"
    shares = chart.layers["data"]
    assert abs(np.mean(shares.y - fit.predict(shares.x, held))) < 0.02
    odds = np.exp(fit.predict(term.x * 0, {"sex": "male", "age": term.x}, scale="link"))
    assert_allclose(term.y, odds / np.exp(fit.predict(0, held, scale="link")))


def test_groups_are_overlaid_above_their_difference():
    fit = fit_of("years", by="sex", covariates=["age"])
    found = scenes(fit, contrast=("female", "male"))
    layers, gap = found["fit"].layers, found["difference"].layers
    for place, level in enumerate(["female", "male"]):
        line = layers[f"spline {place}"]
        assert (line.label, line.role) == (level, place)
        assert_shows(layers[f"band {place}"], line, fit.group(level).interval(line.x, "typical"))
    assert sum(layers["data"].role) == (DATA.sex == "male").sum()
    table = fit.group_difference(gap["band"].x, "female", "male")
    assert_shows(gap["band"], gap["difference"], table[["estimate", "lower", "upper"]])
    assert gap["difference"].label == "female − male"


def test_the_polygon_is_marked_where_a_shape_binds():
    x = np.arange(5.0).repeat(2)
    fit = sw.fit(x, np.repeat([0, 2, 1, 3, 4], 2), knots=[1, 2, 3], degree=1, shape="increasing")
    held = scenes(fit, show=["polygon"])["fit"].layers["binding"]
    assert_allclose([held.x[0], held.y[0]], [[1, 2], [1.5, 1.5]])
    assert len(held.x) == 1
    assert (
        "binding"
        not in scenes(sw.fit(x, x, degree=1, shape="increasing"), show=["polygon"])["fit"].layers
    )


@pytest.mark.parametrize(
    "options",
    [
        COX,
        COX | {"by": "sex", "chosen": True},
        {"smooths": ["age"]},
        {"by": "sex", "shape": "convex"},
    ],
)
def test_every_part_is_drawn_and_a_saved_fit_too(options, tmp_path):
    fit = fit_of("years", **options)
    parts = ["data", "band", "spline", "polygon", "knots", "tests", "derivative", "terms"]
    for scale in ("response", "link", None):
        drawn = scenes(fit, scale=scale, show=[*parts, "smooth", "residuals"])
        assert drawn["fit"].x == drawn["residuals"].x == drawn["derivative"].x
    sw.save(fit, tmp_path / "fit.json")
    assert len(sw.plot(sw.load(tmp_path / "fit.json")).axes) == len(scenes(fit))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": "ratio"}, "not for a gaussian model"),
        ({"held": {"height": 2}}, "the covariates are: 'sex'"),
        ({"held": {"sex": "other"}}, "has not seen"),
        ({"show": ["difference"]}, "by="),
        ({"contrast": ("male", "female")}, "by="),
    ],
)
def test_what_cannot_be_drawn_is_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        scenes(fit_of("years", covariates=["sex"]), **options)


@pytest.mark.parametrize("chosen", [False, True])
def test_a_simultaneous_band_is_drawn_on_request(chosen):
    fit = fit_of("died", family="binomial", chosen=chosen)
    band = scenes(fit, show="simultaneous")["fit"].layers["band"]
    assert_allclose(band.high, fit.interval(band.x, simultaneous=True).upper, rtol=1e-6)
    assert band.label == "95% band, simultaneous"
    arms = fit_of("died", family="binomial", by="sex", chosen=chosen)
    for name, layer in (("fit", "band 0"), ("difference", "band")):
        plain, wide = (
            np.log(scenes(arms, scale="ratio", show=[part, "difference"])[name].layers[layer].high)
            for part in ("band", "simultaneous")
        )
        assert (wide >= plain).all()
        assert np.median(wide - plain) > 0.05


@pytest.mark.parametrize("y", ["years", "died"])
def test_a_net_shows_the_level_that_is_held(y):
    family = "binomial" if y == "died" else "gaussian"
    fit = sw.fit(["dose", "age"], y, data=DATA, by="sex", degree=1, family=family)
    for sex in ("female", "male"):
        found = scenes(fit, held={"sex": sex}, at={"age": 60}, view="space")
        line, band = (found["slice"].layers[name] for name in ("spline", "band"))
        table = fit.interval({"dose": line.x, "age": 60 + 0 * line.x, "sex": [sex] * len(line.x)})
        near = np.isfinite(line.y)
        assert_allclose(np.transpose([line.y, band.low, band.high])[near], table[near])
        assert found["surface"].title == f"At sex = {sex}"


def test_rare_counts_are_drawn_as_rates_in_bins():
    levels = DATA.assign(dose=DATA.dose.clip(0, 59) // 20, time=np.log(DATA.years))
    levels["died"] &= levels.age > 65
    fit = sw.fit("dose", "died", data=levels, family="poisson", offset="time", degree=2)
    chart, totals = scenes(fit)["fit"], levels.groupby("dose")[["died", "years"]].sum()
    assert_allclose(chart.layers["data"].y, totals.died / totals.years)
    assert chart.y.high < 3 * chart.layers["data"].y.max()


def test_the_path_of_models_that_all_but_agree_is_flat():
    fit = sw.fit("dose", "died", data=DATA, family="binomial", n_knots=5, penalty=1e12)
    chart = scenes(sw.reduce_knots(fit))["path"]
    assert np.ptp(chart.y.to_shares(chart.layers["path"].y)) < 0.01


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("count", [1, 7])
def test_the_path_of_exact_fits_lies_along_the_bottom(family, count):
    fit = sw.fit(np.linspace(0, 1, 50), np.full(50, count), family=family, n_knots=3)
    chart = scenes(sw.reduce_knots(fit))["path"]
    assert (chart.y.to_shares(chart.layers["path"].y) < 0.1).all()


def test_the_reference_stays_near_the_median_of_a_very_skewed_x():
    x = np.exp(DATA.dose / 9)
    fit = sw.fit(x, DATA.died, family="binomial", degree=1)
    (reference,) = scenes(fit, scale="ratio")["fit"].layers["reference"].at
    assert reference == pytest.approx(x.median(), rel=0.1)

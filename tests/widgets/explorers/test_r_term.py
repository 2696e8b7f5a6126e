"""The copied R code, run in R, gives Python's fitted values and log-likelihood."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.widgets.explorers.regression.scripts.r_model import r_script

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

RNG = np.random.default_rng(1)
N = 240
NAMES = ['<b> "a" $b$\n`c` \\', "NA_real_", "repeat", "...", "..1", "a\rstop()\t\x07\u202e", "µg/l"]
# The hours cross New York's clock change, and include the one that it skips.
HOURS = pd.date_range("2025-03-04", periods=N, freq="h")
DATA = pd.DataFrame(
    {
        "x": RNG.uniform(0, 10, N),
        "u": RNG.uniform(0.5, 1, N),
        "y": RNG.normal(size=N) + np.arange(N) // 8 % 3,
        "count": RNG.poisson(4, N),
        "ill": RNG.integers(2, size=N),
        "said": np.resize(["No", "Yes", "No", "No", "Yes"], N),
        "spread": RNG.negative_binomial(2, 0.3, N),
        "arm": np.resize(["a", 'b"', "c"], N),
        "subject": np.arange(N) // 8,
        "clock": HOURS,
        "iso": HOURS.strftime("%Y-%m-%dT%H:%M:%S"),
        "parsed": HOURS - pd.Timedelta(days=30),
        "zoned": HOURS.tz_localize("UTC").tz_convert("Europe/Oslo"),
        "instant": HOURS.tz_localize("UTC").tz_convert("America/New_York"),
        "day": pd.date_range("2025-01-01", periods=N),
        "lag": pd.to_timedelta(np.arange(N), "min"),
        "holed": np.where(np.arange(N) % 9, RNG.random(N), np.nan),
    }
    | {name: RNG.random(N) for name in NAMES}
)
#: Some columns stay the text that was read; the others become R's own types.
PREAMBLE = """
options(warn = 2)
data <- read.csv("data.csv", check.names = FALSE, encoding = "UTF-8")
names(data) <- vapply(strsplit(names(data), "_"), function(name) intToUtf8(as.integer(name)), "")
data$parsed <- as.POSIXct(data$parsed)
data$instant <- as.POSIXct(sub(":00$", "00", data$instant), format = "%F %T%z")
data$day <- as.Date(data$day)
data$lag <- as.difftime(seq_len(nrow(data)) - 1, units = "mins")
"""
TIMES = ["clock", "iso", "parsed", "zoned", "instant", "day", "lag"]
MODELS = {
    "cubic": ("x", "y", {}),
    "no knots": ("x", "y", {"n_knots": 0}),
    "constant": ("x", "y", {"n_knots": 0, "degree": 0}),
    "steps with missing rows": ("holed", "y", {"degree": 0}),
    "steps on a row": ("clock", "y", {"n_knots": None, "knots": HOURS[[7, 101]], "degree": 0}),
    "net": (["x", "day"], "y", {"degree": [0, 2], "n_knots": [0, 1]}),
    "adjusted": ("x", "y", {"covariates": ["arm", "u", "day"], "weights": "u"}),
    "poisson": ("x", "count", {"family": "poisson", "offset": "u"}),
    "binomial": ("x", "ill", {"family": "binomial"}),
    "log": ("x", "y", {"x_scale": "log"}),
    "log net": (["x", "u"], "y", {"x_scale": ["linear", "log"], "n_knots": 1}),
    "left out": ("holed", "y", {"left_out": [1, 2, 100], "x_scale": "log"}),
    **{name: (name, "y", {}) for name in TIMES},
    **{name: (name, NAMES[place - 1], {}) for place, name in enumerate(NAMES)},
}


NATURAL = {"boundary": "natural", "domain": (2, 8)}
COX = {"family": "cox", "event": "ill"}
SEASON = {"boundary": "periodic", "domain": (0.1, 0.4), "n_knots": 2}
PUBLISHED = {
    "natural": ("x", "y", NATURAL | {"covariates": ["arm"]}),
    "line": ("x", "y", NATURAL | {"n_knots": 0}),
    **{f"natural {d}": ("x", "y", NATURAL | {"degree": d}) for d in (0, 1, 2, 5)},
    "natural dates": ("day", "y", {"boundary": "natural", "placement": "harrell"}),
    "zero": ("x", "y", {"boundary": "zero", "n_knots": 5, "covariates": ["arm"]}),
    **{f"periodic {d}": ("x", "y", SEASON | {"degree": d}) for d in (0, 1, 3)},
    "periodic net": (
        ["x", "u"],
        "y",
        {"boundary": ["periodic", "free"], "domain": [(0, 3), (0, 1)]},
    ),
    "subjects with no knots": ("x", "y", {"groups": "subject", "n_knots": 0}),
    "odds of a word": ("x", "said", NATURAL | {"family": "binomial"}),
    "cox": ("x", "count", NATURAL | COX | {"covariates": ["u"], "strata": "arm"}),
    "weighted cox": ("x", "count", COX | {"event": "said", "weights": "u", "cluster": "subject"}),
    "cox by group": ("x", "count", NATURAL | COX | {"by": "arm"}),
    "negative binomial": ("x", "spread", {"family": "negative_binomial", "offset": "u"}),
    "by": ("x", "y", {"by": "arm", "covariates": ["u"]}),
    "net by": (["x", "u"], "y", {"by": "said", "n_knots": 0, "degree": 1}),
    "smooths": ("x", "y", {"smooths": {"u": SEASON, "holed": {"boundary": "natural"}, "day": {}}}),
    "increasing": ("x", "y", {"shape": "increasing", "n_knots": 6}),
    "natural convex": ("x", "count", NATURAL | {"shape": "convex", "family": "poisson"}),
}
PENALISED = {
    "free": ("x", "wave", {"covariates": ["u"]}),
    "natural": ("x", "wave", NATURAL),
    "by hand": ("x", "wave", {"penalty": 3.0}),
    "additive": ("x", "wave", {"smooths": {"u": SEASON}, "penalty": [1.0, 0.001]}),
    "by": ("x", "wave", {"by": "arm"}),
    "clusters": ("x", "tilted", {"cluster": "subject"}),
    "poisson": ("x", "count", {"family": "poisson", "penalty": 5.0}),
}
DATA["amount"] = np.exp(DATA.y / 3)
DATA["early"] = DATA.amount * DATA.u * 0.9
DATA["wave"] = DATA.y + np.sin(DATA.x)
DATA["tilted"] = DATA.y + (DATA.x - 5) * np.sin(DATA.subject) / 2


def fits_of(models, **shared):
    return [sw.fit(x, y, data=DATA, **shared | rest) for x, y, rest in models.values()]


def fitted_in_r(fits, folder, zone="UTC", asked="fitted(fit)"):
    """The numbers that R gives for each fit."""
    headers = ["_".join(str(ord(letter)) for letter in name) for name in DATA]
    DATA.set_axis(headers, axis=1).to_csv(folder / "data.csv", index=False)
    script = PREAMBLE
    for fit in fits:
        script += f'{r_script(fit)}cat("=", format(c({asked}), digits = 15), "\\n")\n'
    (folder / "fits.R").write_text(script, encoding="utf-8")
    variables = os.environ | {"TZ": zone, "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        ["Rscript", "fits.R"], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    lines = [line.split() for line in done.stdout.splitlines() if line.startswith("=")]
    return [np.array(line[1:], dtype=float) for line in lines]


@needs_r
@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_r_gives_the_same_fitted_values(zone, tmp_path):
    fits = fits_of(MODELS, n_knots=3)
    for name, fit, found in zip(MODELS, fits, fitted_in_r(fits, tmp_path, zone), strict=True):
        assert_allclose(found, fit.fitted[~np.isnan(fit.fitted)], atol=1e-7, err_msg=name)


@needs_r
def test_r_gives_the_same_log_likelihood(tmp_path):
    fits = fits_of(PUBLISHED, n_knots=3)
    found = fitted_in_r(fits, tmp_path, asked="logLik(fit)")
    for name, fit, loglik in zip(PUBLISHED, fits, found, strict=True):
        assert_allclose(loglik, fit.loglik, rtol=1e-8, err_msg=name)


@needs_r
def test_mgcv_gives_the_same_penalised_fits(tmp_path):
    fits = fits_of(PENALISED, n_knots=8, penalty="reml")
    for name, fit, found in zip(PENALISED, fits, fitted_in_r(fits, tmp_path), strict=True):
        assert_allclose(found, fit.fitted, atol=3e-3, err_msg=name)


@needs_r
def test_r_gives_the_same_fits_under_correlation_sampling_and_zero_ends(tmp_path):
    zero = {"u": {"boundary": "zero", "n_knots": 4}}
    models = {
        "series": ("day", "y", {"correlation": "ar1"}),
        "weighted series": ("day", "y", {"correlation": "ar1", "weights": "u"}),
        "series by level": ("day", "y", {"correlation": "ar1", "by": "arm"}),
        "tied series": ("subject", "y", {"correlation": "ar1"}),
        "sampled": ("x", "y", {"sampling_weights": "u"}),
        "sampled counts": ("x", "count", {"sampling_weights": "u", "family": "poisson"}),
        "zero ends": ("x", "y", {"smooths": zero}),
        "zero ends twice": ("x", "y", {"smooths": zero, "boundary": "zero"}),
    }
    fits = fits_of(models, n_knots=4)
    for name, fit, found in zip(models, fits, fitted_in_r(fits, tmp_path), strict=True):
        assert_allclose(found, fit.fitted, atol=1e-3, err_msg=name)


@needs_r
def test_lme4_gives_the_same_random_effects(tmp_path):
    if subprocess.run(["Rscript", "-e", 'find.package("lme4")'], capture_output=True).returncode:
        pytest.skip("the R package lme4 is not installed")
    fits = [
        sw.fit("x", "tilted", data=DATA, n_knots=2, groups="subject", slopes=slopes)
        for slopes in (False, True)
    ]
    found = fitted_in_r(fits, tmp_path, asked="logLik(fit)")
    assert_allclose(np.ravel(found), [fit.loglik for fit in fits], atol=1e-4)


@needs_r
def test_r_gives_the_same_fits_of_other_outcomes(tmp_path):
    models = {
        "gamma": ("x", "amount", {"family": "gamma"}),
        "tweedie": ("x", "spread", {"family": "tweedie"}),
        "t": ("x", "y", {"family": "student_t", "covariates": ["u"]}),
        "quantile": ("x", "y", {"quantile": 0.81}),
        "intercepts": ("x", "count", {"family": "poisson", "groups": "subject"}),
        "entry": ("x", "amount", COX | {"entry": "early"}),
    }
    fits = fits_of(models, n_knots=2)
    asked = "if (isS4(fit)) predict(fit, re.form = NA) else predict(fit)"
    for name, fit, found in zip(
        models, fits, fitted_in_r(fits, tmp_path, asked=asked), strict=True
    ):
        assert_allclose(found, fit.predict(DATA, scale="link"), atol=2e-3, err_msg=name)


def test_a_hazard_model_reads_as_a_paper_would_write_it():
    fit = sw.fit("x", "count", data=DATA, knots=[5], covariates=["u"], **NATURAL | COX)
    assert "".join(r_script(fit).partition("\n")[2].split()).startswith(
        "library(survival)fit<-coxph(Surv(count,ill)~"
        "splines::ns(x,knots=c(5.0),Boundary.knots=c(2.0,8.0))+u,data=data)"
    )


def test_the_code_owns_up_to_what_r_cannot_match():
    script = r_script(sw.fit("x", "y", data=DATA, n_knots=4, degree=1, penalty=2))
    assert "no match for this penalty" in script
    assert "logLik" not in script

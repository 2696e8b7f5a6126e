"""The R term and its call, run in R, give Python's fitted values."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.widgets.explorers.regression.r_term import r_call, r_term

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
    **{name: (name, "y", {}) for name in TIMES},
    **{name: (name, NAMES[place - 1], {}) for place, name in enumerate(NAMES)},
}


def fitted_in_r(fits, folder, zone="UTC"):
    """The fitted values that R gives for each fit."""
    headers = ["_".join(str(ord(letter)) for letter in name) for name in DATA]
    DATA.set_axis(headers, axis=1).to_csv(folder / "data.csv", index=False)
    script = PREAMBLE
    for fit in fits:
        term = "\n".join(line for line in r_term(fit).split("\n") if not line.startswith("#"))
        assert f"# {r_call(fit)}\n" in r_term(fit)
        call = r_call(fit).replace("term", term, 1)
        script += f'cat(format(fitted({call}), digits = 15), "\\n")\n'
    (folder / "fits.R").write_text(script, encoding="utf-8")
    variables = os.environ | {"TZ": zone, "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        ["Rscript", "fits.R"], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [np.array(line.split(), dtype=float) for line in done.stdout.splitlines()]


@needs_r
@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_r_gives_the_same_fitted_values(zone, tmp_path):
    fits = [sw.fit(x, y, data=DATA, **{"n_knots": 3} | rest) for x, y, rest in MODELS.values()]
    for name, fit, found in zip(MODELS, fits, fitted_in_r(fits, tmp_path, zone), strict=True):
        assert_allclose(found, fit.fitted[~np.isnan(fit.fitted)], atol=1e-7, err_msg=name)


@needs_r
def test_lme4_gives_the_same_random_intercept_model(tmp_path):
    if subprocess.run(["Rscript", "-e", 'find.package("lme4")'], capture_output=True).returncode:
        pytest.skip("the R package lme4 is not installed")
    fit = sw.fit("x", "y", data=DATA, n_knots=2, groups="subject")
    (found,) = fitted_in_r([fit], tmp_path)
    # lme4 adds each subject's own intercept.
    spread = pd.Series(found - fit.predict(DATA.x)).groupby(DATA.subject).std()
    assert spread.max() < 1e-4


def test_the_term_names_the_same_basis():
    fit = sw.fit("x", "y", data=DATA, knots=[2.5, 7], degree=2, domain=(0, 10))
    assert "".join(r_term(fit).split("\n", 2)[2].split()) == (
        "splines::bs(x,knots=c(2.5,7.0),degree=2,Boundary.knots=c(0.0,10.0),intercept=TRUE)"
    )


def test_the_term_owns_up_to_other_ends():
    assert "no term matches" in r_term(sw.fit("x", "y", data=DATA, boundary="zero"))

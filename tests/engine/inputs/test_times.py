"""Dates in every spelling, zone and era."""

import datetime as dt
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from dateutil import tz
from numpy.testing import assert_allclose

import splinewidgets as sw

# They cross the clock change of 9 March.
HOURS = pd.date_range("2025-03-01", periods=400, freq="h", tz="America/New_York")
ZONED = {
    "text with one offset": HOURS[:48].astype(str),
    "typeset minus": HOURS[:48].astype(str).str.replace("-05:00", "−05:00"),
    "dateutil file": HOURS.tz_convert(tz.gettz("America/New_York")),
    "dateutil offset": HOURS.tz_convert(tz.tzoffset(None, -5 * 3600)),
    "python datetimes": list(HOURS.to_pydatetime()),
    "named offset": HOURS.tz_convert(dt.timezone(dt.timedelta(hours=-5), "Eastern")),
}


@pytest.mark.parametrize("x", ZONED.values(), ids=ZONED)
def test_a_time_without_a_zone_is_on_the_datas_clock(x):
    fit = sw.fit(x, np.arange(len(x)), degree=1)
    assert fit.predict("2025-03-01 12:00") == pytest.approx(12)


@pytest.mark.skipif(os.name == "nt", reason="Windows does not read TZ")
def test_the_machines_own_zone_gets_its_name():
    script = """
import dateutil.tz, pandas as pd, splinewidgets as sw
x = pd.date_range("2025-03-01", periods=400, freq="h", tz=dateutil.tz.tzlocal())
fit = sw.fit(x, range(400), degree=1)
print(fit.basis.axis.timezone, *fit.predict(["2025-03-01 12:00", "2025-03-10 00:00"]).round(6))
"""
    variables = os.environ | {"TZ": "America/New_York"}
    output = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert output.split() == ["America/New_York", "12.0", "215.0"]


def test_offsets_that_vary_by_no_named_rule_are_not_guessed(tmp_path):
    sw.save(sw.fit(HOURS.astype(str), np.arange(400), degree=1), tmp_path / "fit.json")
    fit = sw.load(tmp_path / "fit.json")
    assert fit.predict("2025-03-01 12:00-05:00") == pytest.approx(12)
    with pytest.raises(ValueError, match="several UTC offsets"):
        fit.predict("2025-03-01 12:00")


DAYS = pd.date_range("2024-01-03", periods=20, freq="5D")


@pytest.mark.parametrize(
    "form",
    [
        *("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%B %d, %Y"),
        *("%A, %d %B %Y", "%Y/%m/%d %I:%M %p", "%Y-%m-%dT%H:%M:%S.%f"),
    ],
)
def test_dates_as_people_type_them(form):
    fit = sw.fit(DAYS.strftime(form), np.arange(20), degree=1)
    assert fit.basis.domain == (DAYS[0], DAYS[-1])
    assert_allclose(fit.predict(["2024/2/2", "8 Jan 2024", "2024-01-13"]), [6, 1, 2])


@pytest.mark.parametrize("x", [DAYS.strftime("%d/%m/%Y"), ["2024-01-02", "03/01/2024"] * 10])
def test_a_day_and_a_month_that_could_change_places_are_refused(x):
    with pytest.raises(ValueError, match=r"'03/01/2024'.*either way round"):
        sw.fit(x, np.arange(20))


def test_a_clock_with_a_point_is_not_guessed():
    with pytest.raises(ValueError, match="to_datetime"):
        sw.fit(DAYS.strftime("%Y-%m-%d 12.30"), np.arange(20))


def test_dates_as_text_are_no_levels_but_months_are():
    x, y = np.random.default_rng(0).random((2, 20))
    days = sw.fit(x, y, covariates=np.resize(["3 Jan 2024", "4 Jan 2024", "9 Feb 2024"], 20))
    months = sw.fit(x, y, covariates=np.resize(["Jan 2024", "Feb 2024", "Mar 2024"], 20))
    assert (days.rank, months.rank) == (5, 6)


@pytest.mark.parametrize("start", ["-0500-01-01", "0000-12-01", "9999-12-30", "20000-01-01"])
def test_years_that_python_lacks_are_refused(start):
    with pytest.raises(ValueError, match="outside the years 1 to 9999"):
        sw.fit(np.datetime64(start) + np.arange(20), np.arange(20))


@pytest.mark.parametrize("start", ["0001-01-01", "1500-01-01", "9999-12-12"])
def test_the_first_and_last_years_fit_and_plot(start):
    x = np.datetime64(start) + np.arange(20)
    fit = sw.fit(x, np.arange(20) % 7, n_knots=1)
    assert start in repr(fit.basis)
    assert_allclose(fit.predict(x), fit.fitted)
    assert sw.plot(fit).axes

"""Small public-domain data sets, shipped in the package.

Each function returns a new DataFrame. `credit(name)` gives its source and terms.
"""

from importlib.resources import files

import numpy as np
import pandas as pd

from splinewidgets.engine.inputs.arguments import one_of

__all__ = [
    "andes",
    "co2",
    "credit",
    "doctor_visits",
    "hawaii",
    "sea_temperature",
    "tecator",
    "unemployment",
    "vignette_surface",
]

_FOLDER = files(__name__) / "data"


def credit(name: str) -> str:
    """The source and terms of the data set called `name`. Its table holds them in `attrs` too.

    Parameters
    ----------
    name : str
        The name of a function of `sw.datasets`.

    Returns
    -------
    str

    Examples
    --------
    >>> print(credit("andes").splitlines()[0])
    Sea floor and land along 23.5° S, from 76° W to 61° W.
    """
    one_of(name, "name", [known for known in __all__ if known != "credit"])
    return (_FOLDER / f"{name}.txt").read_text(encoding="utf-8")


def _read(name: str, dates: list[str] | None = None) -> pd.DataFrame:
    with (_FOLDER / f"{name}.csv").open(encoding="utf-8") as file:
        table = pd.read_csv(file, parse_dates=dates)
    table.attrs["credit"] = credit(name)
    return table


def andes() -> pd.DataFrame:
    """A section through the Atacama Trench and the Andes: flat ends and a steep middle.

    Returns
    -------
    DataFrame
        181 rows of `longitude` (degrees east) and `elevation` (metres).

    Examples
    --------
    >>> andes().shape
    (181, 2)
    """
    return _read("andes")


def hawaii() -> pd.DataFrame:
    """The islands of Hawaii and Maui from the sea floor up, on a 43 × 43 grid.

    Returns
    -------
    DataFrame
        1,849 rows of `longitude` (degrees east), `latitude` (degrees north) and `elevation`
        (metres).

    Examples
    --------
    >>> hawaii().shape
    (1849, 3)
    """
    return _read("hawaii")


def unemployment() -> pd.DataFrame:
    """The US unemployment rate from 1959 to 2009.

    Returns
    -------
    DataFrame
        203 rows of `date` (the first day of the quarter) and `rate` (per cent).

    Examples
    --------
    >>> unemployment().shape
    (203, 2)
    """
    return _read("unemployment", ["date"])


def co2() -> pd.DataFrame:
    """Weekly carbon dioxide at Mauna Loa from 1958 to 2001.

    Returns
    -------
    DataFrame
        2,284 rows of `date` and `co2` (parts per million, missing in 59 weeks).

    Examples
    --------
    >>> co2().shape
    (2284, 2)
    """
    return _read("co2", ["date"])


def sea_temperature() -> pd.DataFrame:
    """Sea surface temperature off Peru from 1950 to 2010: a periodic curve, or a curve per year.

    Returns
    -------
    DataFrame
        732 rows of `year`, `month` (1 to 12) and `temperature` (°C).

    Examples
    --------
    >>> sea_temperature().shape
    (732, 3)
    """
    return _read("sea_temperature")


def doctor_visits() -> pd.DataFrame:
    """Counts with covariates, from the RAND Health Insurance Experiment.

    Returns
    -------
    DataFrame
        20,190 rows of `visits`, `disease` (a score of chronic disease), `health` (self-rated:
        excellent, good, fair or poor) and `coinsurance` (the per cent of the bill that the patient
        pays). The source has no column that identifies a person.

    Examples
    --------
    >>> doctor_visits().shape
    (20190, 4)
    """
    table = _read("doctor_visits")
    table["health"] = pd.Categorical(table["health"], ["excellent", "good", "fair", "poor"])
    return table


def tecator() -> pd.DataFrame:
    """Near-infrared spectra of meat, recorded on a Tecator Infratec Food and Feed Analyzer.

    Returns
    -------
    DataFrame
        215 rows of `sample`, `water`, `fat` and `protein` (per cent), then 100 absorbances in
        columns named by wavelength (nm). 22 spectra are exact copies of others, as in the source.
        Pass the data on only with the permission note, `credit("tecator")`.

    Examples
    --------
    >>> tecator().shape
    (215, 104)
    """
    return _read("tecator")


def vignette_surface() -> pd.DataFrame:
    """The noiseless surface of the control net reduction vignette of the R package cpr.

    Returns
    -------
    DataFrame
        10,000 rows: every pair of the vignette's 100 values of `x1` and 100 of `x2`, with `z` = (x1
        − 0.5)² sin(4π x2) − x1 x2.

    Examples
    --------
    >>> vignette_surface().shape
    (10000, 3)
    """
    margins = _read("vignette_surface")
    x1, x2 = (grid.ravel() for grid in np.meshgrid(margins["x1"], margins["x2"]))
    z = (x1 - 0.5) ** 2 * np.sin(4 * np.pi * x2) - x1 * x2
    table = pd.DataFrame({"x1": x1, "x2": x2, "z": z})
    table.attrs = margins.attrs
    return table

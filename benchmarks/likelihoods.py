"""Other models beside least squares and beside mgcv. It takes about two minutes."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import splinewidgets as sw
from benchmarks.harness import MissingDataError, Table, at_most, growth, seconds

_BAM = """library(mgcv); rows <- read.csv("rows.csv")
time <- function() system.time(bam(yes ~ s(x, k = 24), binomial, rows, discrete = TRUE))[[3]]
cat(median(replicate(3, time())))"""

MODELS: dict[str, dict[str, Any]] = {
    "Logistic": {"y": "yes", "family": "binomial"},
    "Negative-binomial": {"y": "count", "family": "negative_binomial"},
    "Cox": {"y": "time", "family": "cox", "event": "yes"},
    "Penalised": {"y": "y", "penalty": "reml"},
    "Monotone": {"y": "y", "shape": "increasing"},
    "By-level and additive": {"y": "y", "by": "arm", "smooths": ["z"]},
    "Random-slope": {"y": "marker", "groups": "subject", "slopes": True},
}


def study(n_rows: int) -> pd.DataFrame:
    """Ten rows a subject, with a response for each family."""
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 10, n_rows))
    eta, subject = np.sin(x * x / 4), random.integers(n_rows // 10, size=n_rows)
    y = eta + random.normal(size=n_rows)
    columns = {"x": x, "y": y, "subject": subject, "z": random.uniform(size=n_rows)}
    return pd.DataFrame(columns).assign(
        arm=subject % 3,
        marker=y + random.normal(size=n_rows)[subject],
        yes=(random.logistic(size=n_rows) < eta).astype(float),
        count=random.poisson(np.exp(eta) * random.gamma(3, 1 / 3, n_rows)),
        time=random.exponential(np.exp(-eta)),
    )


def path(data: pd.DataFrame, **options: Any) -> Callable[[], object]:
    return lambda: sw.reduce_knots(sw.fit("x", data=data, n_knots=20, **options))


def bam_seconds(data: pd.DataFrame) -> float:
    if not shutil.which("Rscript"):
        raise MissingDataError("install R, with mgcv")
    with tempfile.TemporaryDirectory() as folder:
        data[["x", "yes"]].to_csv(Path(folder) / "rows.csv")
        (Path(folder) / "bam.R").write_text(_BAM)
        return float(subprocess.check_output(["Rscript", "bam.R"], cwd=folder))


def tables() -> Iterator[Table]:
    small, large = study(20_000), study(200_000)
    plain, logistic, mixed = seconds(
        path(large, y="y"),
        path(large, **MODELS["Logistic"]),
        path(large, y="marker", groups="subject"),
    )
    peer = "the Gaussian one"
    yield at_most("Logistic fit and 20-knot path; 200,000 rows", peer, logistic, plain, 30)
    yield at_most("The same with a random intercept; 20,000 groups", peer, mixed, plain, 15)
    for name, options in MODELS.items():
        fits = (partial(sw.fit, "x", data=rows, n_knots=20, **options) for rows in (small, large))
        yield growth(f"{name} fit", "200,000 rows", *fits, rounds=3)
    smooths = (partial(sw.smooth, "x", "y", data=rows) for rows in (small, large))
    yield growth("`sw.smooth`", "200,000 rows", *smooths, rounds=3)
    (opening,) = seconds(
        lambda: sw.explore("x", data=large, **MODELS["Logistic"]).close(), rounds=3
    )
    work, peer = (
        "Opening the logistic explorer; 200,000 rows",
        "one mgcv `bam(discrete = TRUE)` fit",
    )
    yield at_most(work, peer, opening, bam_seconds(large), 4)

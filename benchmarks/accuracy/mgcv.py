"""R's mgcv on the same problems."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.accuracy import cases
from benchmarks.harness import MissingDataError

_ADAPTIVE = """
for (g in split(d, d$part)) {
  took <- system.time(m <- gam(y ~ s(x, k = 40, bs = "ad"), data = g, method = "REML"))
  p <- predict(m, se.fit = TRUE)
  out <- rbind(out, data.frame(
    name = g$name[1], mse = mean((p$fit - g$truth)^2), width = mean(3.92 * p$se.fit),
    coverage = mean(abs(p$fit - g$truth) <= 1.96 * p$se.fit), seconds = took[["elapsed"]]))
}
"""
_HELD_OUT = """
form <- if (is.null(d$x2)) y ~ s(x1) else y ~ s(x1, x2)
family <- switch(d$family[1], poisson = quasipoisson(), binomial = binomial(), gaussian())
out <- data.frame(mean = numeric(nrow(d)))
for (k in 0:4) {
  m <- gam(form, family, d[d$fold != k, ], method = "REML")
  out$mean[d$fold == k] <- predict(m, d[d$fold == k, ], type = "response")
}
"""


def adaptive(truths: Mapping[str, Any], seeds: Iterable[int]) -> pd.DataFrame:
    """The adaptive smooth's error, coverage, width and time, as means for each truth."""
    draws = [(name, seed) for seed in seeds for name in truths]
    parts = [
        pd.DataFrame(
            dict(zip(("x", "y", "truth"), cases.draw(name, seed, truths), strict=True))
        ).assign(name=name, part=part)
        for part, (name, seed) in enumerate(draws)
    ]
    return _run(_ADAPTIVE, pd.concat(parts)).groupby("name").mean()


def held_out(name: str, tables: Mapping[str, Any]) -> float:
    """The plain smooth's held-out mean deviance on a table."""
    table, family = cases.load(name, tables), tables[name][-1]
    means = _run(_HELD_OUT, table.assign(family=family))["mean"]
    return float(cases.mean_deviance(table["y"], means, family))


def _run(script: str, data: pd.DataFrame) -> pd.DataFrame:
    if not shutil.which("Rscript"):
        raise MissingDataError("install R with its mgcv package")
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "in.csv"), index=False)
        start = 'library(mgcv); d <- read.csv("in.csv"); out <- NULL'
        Path(folder, "run.R").write_text(f'{start}{script}write.csv(out, "out.csv")', "utf-8")
        subprocess.run(["Rscript", "run.R"], cwd=folder, check=True, capture_output=True)
        return pd.read_csv(Path(folder, "out.csv"), index_col=0)

"""The smooths of other outcomes beside the audit's R models. It takes about a minute."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import splinewidgets as sw
from benchmarks.audit.designs import DESIGNS, generator
from benchmarks.harness import MissingDataError, Table, at_most, seconds

_DRAWS = 5
_TIMER = """suppressMessages(library(mgcv)); all = read.csv("rows.csv", stringsAsFactors = TRUE)
time = function() system.time(for (d in split(all, all$draw)) suppressWarnings({call}))[[3]]
cat(median(replicate(3, time())))"""
#: By design, the rival's name. qgam is last, since Debian lacks it.
_RIVALS = {
    "gamma costs": "mgcv's `Gamma`",
    "tweedie rainfall": "mgcv's `tw`",
    "gross errors": "mgcv's `scat`",
    "subjects' yes or no": "mgcv's random effects",
    "subjects' counts": "mgcv's random effects",
    "90% quantile": "qgam",
}


def tables() -> Iterator[Table]:
    if not shutil.which("Rscript"):
        raise MissingDataError("install R, with mgcv and qgam")
    for name, rival in _RIVALS.items():
        design, call = DESIGNS[name]
        draws = [design(generator(0, name, number)) for number in range(_DRAWS)]
        works = [partial(sw.smooth, "x", "y", data=each.data, **each.options) for each in draws]
        with tempfile.TemporaryDirectory() as folder:
            rows = pd.concat(each.data.assign(draw=k) for k, each in enumerate(draws))
            rows.to_csv(Path(folder) / "rows.csv")
            script = ["Rscript", "-e", _TIMER.format(call=call)]
            done = subprocess.run(script, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise MissingDataError(f"R could not fit {rival}: {done.stderr.strip()}")
        work, ours = (
            f"`sw.smooth` of {name}; {len(draws[0].data)} rows",
            sum(seconds(*works, rounds=3)),
        )
        yield at_most(work, rival, ours / _DRAWS, float(done.stdout) / _DRAWS, 1)

import shutil
import subprocess

import numpy as np
import pytest


@pytest.fixture
def in_r(tmp_path):
    """Runs R code on a table called d, and gives the numbers that its last line makes."""

    def run(data, *lines):
        if not shutil.which("Rscript"):
            pytest.skip("R is not installed")
        data.to_csv(tmp_path / "d.csv", index=False)
        *first, last = lines
        script = ['d <- read.csv("d.csv")', *first, f"cat(format({last}, digits = 12))"]
        command = ["Rscript", "-e", "; ".join(script)]
        printed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
        return np.array(printed.stdout.split(), dtype=float)

    return run

import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """Load a file of values from the R packages, by name."""
    folder = Path(__file__).parent / "reference"
    return lambda name: json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def datasets():
    """The folder of third-party data that may not be committed."""
    folder = os.environ.get("SPLINEWIDGETS_DATASETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set SPLINEWIDGETS_DATASETS to the folder of third-party data sets")
    return Path(folder)

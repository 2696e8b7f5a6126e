"""The stub is the list of public names, for editors and for Python alike."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import splinewidgets as sw


def test_a_star_import_gives_every_public_name():
    namespace = {}
    exec("from splinewidgets import *", namespace)
    assert set(namespace) - {"__builtins__"} == set(dir(sw)) >= {"fit", "explore", "datasets"}
    assert namespace["fit"] is sw.fit


def test_every_public_docstring_explains_its_parameters_and_result():
    script = Path(__file__).parents[1] / "scripts" / "api.py"
    assert list(runpy.run_path(str(script))["gaps"]()) == []


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'fitt'"):
        _ = sw.fitt


def test_without_scikit_learn_its_estimators_are_left_out_and_fitting_loads_no_widgets():
    script = """
import sys
sys.modules["sklearn"] = None
import splinewidgets as sw
assert "SplineRegressor" not in sw.__all__
sw.fit([0, 1, 2], [1, 3, 5], degree=1)
assert not {"ipywidgets", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

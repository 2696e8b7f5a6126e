"""Settings that earlier versions saved give the models that they gave then."""

import json
from pathlib import Path

import numpy as np
import pytest

import splinewidgets as sw
from tests.saving.tuned import CASES, model_numbers

SAMPLES = sorted(Path(__file__).parent.glob("format_*/settings/*.json"))


@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: f"{file.parts[-3]}-{file.stem}")
def test_saved_settings_restore_the_model_and_every_control(file):
    expected = json.loads(file.with_name("expected.txt").read_text(encoding="utf-8"))[file.stem]
    settings, explorer = sw.load(file), CASES[file.stem][0]()
    explorer.restore(settings)
    explorer.close()
    np.testing.assert_allclose(model_numbers(explorer), expected, rtol=1e-6, atol=1e-9)
    controls = {name: value for name, value in settings.values.items() if name != "model"}
    assert {name: explorer.settings.values[name] for name in controls} == controls


def test_every_case_has_a_sample():
    assert {file.stem for file in SAMPLES} == set(CASES)

"""Every notebook of the course runs from top to bottom, in an empty folder."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from splinewidgets.cli import shipped_notebooks

pytestmark = pytest.mark.parametrize("file", shipped_notebooks(), ids=lambda file: file.stem)

# What the text says about the results, in each notebook's own variables.
CLAIMS = {
    "01_tour": [
        "sorted(models, key=lambda name: -models[name].rse) == list(models)",
        "sw.optimize_knots(curve.result).rse < 500 < curve.result.rse",
    ],
    "02_bsplines": ["influence[5] < 1e-20", "3.5 < rows[-2][1] / rows[-1][1] < 4.5"],
    "03_study": [
        "path.choose('elbow') < path.choose('bic') < path.choose('aic')",
        "changes['estimate']['least squares'] < 1.2 * 2 / 3",
        "changes['lower']['random intercept'] < 1.2 < changes['upper']['random intercept']",
        "np.allclose(optimised.knots, [1, 2.5, 6], atol=0.5)",
    ],
    "04_control_nets": [
        "np.allclose(computed, published, rtol=1e-12, atol=0)",
        "path.choose('elbow') == 2",
    ],
    "05_splinets": ["set(years.ids[unusual]) == {1983, 1997}"],
    "06_spectra": [
        "np.mean(np.abs(model.knots - 925) < 20) > 0.3",
        "0.85 < model.cv_error / model.rivals()['PLS'] < 1.1",
        "np.diff(limits['upper'] - limits['lower']) > 1",
        "by_meat.group_comparison.difference()['differs'][925:935].all()",
        "0.03 < outliers['outlier'].mean() < 0.08",
        "path.choose('elbow') == 2 and path.choose('noise') > 20",
        "(errors['learned'] < errors['equal']).sum() == 1",
        "result.explained[2:4].sum() < 0.005 and explained_fat(4) - explained_fat(2) > 0.5",
    ],
    "07_knots_paper": [
        "(computed['9 true functions'] < computed['200 splinets']).all()",
        "medians.idxmin(axis=1)['oscillator'] == 'cubic, equal'",
        "0.8 < result.explained[:4].sum() < 0.9",
        "(stats.shapiro(standardised, axis=0).pvalue < 0.05).sum() == 2",
    ],
    "09_images": [
        "even.coef.shape[1] == 144 and seen.sum() == 3876",
        "best.amse < 0.3 * even.amse",
        "result.explained[:4].sum() > 0.99 and left_over.max() < 0.02",
        "model.cv_error < 0.01",
    ],
    "08_dose_response": [
        "table['straight line'][0] < 1 < min(table['estimate'][0], table['truth'][0])",
        "false_alarms['as if planned'] >= 0.15 and false_alarms['allowing for the search'] <= 0.1",
        "(g := by_sex.group_difference(range(90), 'male')).lower.max() < 0.35 < g.upper.min()",
        "np.diff(free.coef).min() < 0 and np.diff(rising.coef).min() > -1e-9",
    ],
}


def test_it_runs_without_warnings_and_its_text_is_true(file, tmp_path):
    notebook = nbformat.read(file, as_version=4)
    notebook.cells += [nbformat.v4.new_code_cell(f"assert {claim}") for claim in CLAIMS[file.stem]]
    NotebookClient(notebook, kernel_name="python3", timeout=600).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = {kind for output in outputs for kind in output.get("data", {})}
    assert "application/vnd.jupyter.widget-view+json" in shown


def test_it_is_stored_without_outputs(file):
    notebook = nbformat.read(file, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert "widgets" not in notebook.metadata


def test_it_ends_in_exercises_and_its_links_lead_somewhere(file):
    cells = nbformat.read(file, as_version=4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert "## Exercises" in text
    for target in re.findall(r"\]\(([^)]+)\)", text):
        assert (file.parent / target).is_file()

"""Every notebook of the course runs from top to bottom, in an empty folder."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from splinewidgets.cli import shipped_notebooks

pytestmark = pytest.mark.parametrize("file", shipped_notebooks(), ids=lambda file: file.stem)


def test_it_runs_without_errors_or_warnings(file, tmp_path):
    notebook = nbformat.read(file, as_version=4)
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

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import splinewidgets as sw
from tests.saving.examples import examples, spectra

WIDGET = "application/vnd.jupyter.widget-view+json"
EXPLORABLE = ["bsplines", "tensor", "splinet", "fourier", "spline", "fpca"]
NEED_DATA = ["mixed_fit", "net_fit", "reduction", "knot_path", "projection"]


@pytest.fixture
def shell(tmp_path):
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path))
    shell.run_line_magic("load_ext", "splinewidgets")
    yield shell
    if "_explorer" in shell.user_ns:
        shell.user_ns["_explorer"].close()
    InteractiveShell.clear_instance()


def shown(shell, value):
    """The kinds of output that a cell ending in `value` gives."""
    shell.user_ns["value"] = value
    with capture_output() as captured:
        shell.run_cell("value").raise_error()
    assert "Traceback" not in captured.stdout + captured.stderr
    return {kind for output in captured.outputs for kind in output.data}


@pytest.mark.parametrize("name", [*EXPLORABLE, *NEED_DATA, "curves"])
def test_a_value_opens_in_its_explorer(shell, name):
    assert WIDGET in shown(shell, spectra() if name == "curves" else examples()[name])


def test_the_explorer_starts_at_the_value_and_can_be_reached(shell):
    fit = examples()["mixed_fit"]
    shown(shell, fit)
    assert shell.user_ns["_explorer"].result.rss == pytest.approx(fit.rss)


@pytest.mark.parametrize("name", [*NEED_DATA, "fpca"])
def test_a_value_from_a_file_shows_a_picture(shell, name, tmp_path):
    sw.save(examples()[name], tmp_path / "value.json")
    kinds = shown(shell, sw.load(tmp_path / "value.json"))
    assert "image/png" in kinds
    assert kinds & {"text/html", WIDGET}


def test_unloading_brings_the_summary_back(shell):
    shell.run_line_magic("reload_ext", "splinewidgets")
    assert WIDGET in shown(shell, examples()["bsplines"])
    shell.run_line_magic("unload_ext", "splinewidgets")
    assert WIDGET not in shown(shell, examples()["bsplines"])
    bundle, _ = shell.display_formatter.format(examples()["bsplines"])
    assert set(bundle) == {"text/plain", "text/html"}

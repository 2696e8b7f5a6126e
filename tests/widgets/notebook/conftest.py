import builtins

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from splinewidgets import figures
from splinewidgets.widgets.notebook import lifetimes


class Cells:
    """A kernel's shell, with cells that have ids."""

    def __init__(self, shell):
        self.shell, self.names = shell, shell.user_ns

    def run(self, source, cell=None):
        """Run a cell, and return its outputs."""
        with capture_output() as captured:
            self.shell.run_cell(source, store_history=True, cell_id=cell).raise_error()
        assert "Traceback" not in captured.stdout + captured.stderr, captured.stdout
        return captured.outputs

    def press(self, explorer, button, may_fail=False, **details):
        """Press a button of the session bar, and return the kernel's answer and its outputs."""
        sent = []
        explorer.session.send = sent.append
        with capture_output() as captured:
            explorer.session.press(button, **details)
        del explorer.session.send
        assert may_fail or not explorer.status.error
        return sent[-1]["answer"], captured.outputs


@pytest.fixture
def cells(tmp_path, monkeypatch):
    # Drawing is most of the time, and its pixels are tested elsewhere.
    monkeypatch.setattr(figures, "png", lambda scenes: repr(dict(scenes)).encode())
    # Doctests leave a built-in _, and IPython then keeps no _ of its own.
    monkeypatch.delattr(builtins, "_", raising=False)
    made = Cells(InteractiveShell.instance(ipython_dir=str(tmp_path)))
    made.run("import numpy as np, splinewidgets as sw\nandes = sw.datasets.andes()")
    yield made
    for box in list(lifetimes._boxes):
        if box.comm:
            box.explorer.close()
    InteractiveShell.clear_instance()

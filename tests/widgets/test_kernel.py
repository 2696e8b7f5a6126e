"""Explorers in a real kernel, which hears interrupts and runs subshells."""

import json
import time

import pytest
from jupyter_client.manager import start_new_kernel

PATIENCE = 180
OPEN = """
import json, threading, numpy as np, splinewidgets as sw
gate = threading.Event()
gate.set()
def fitter(design, y, **options):
    gate.wait()
    return np.linalg.lstsq(design, y)[0], np.eye(design.shape[1]), -1.0
x = np.linspace(0, 1, 60)
e = sw.explore(x, np.sin(9 * x), knots=[0.3, 0.6], fitter=fitter)
"""


class Kernel:
    def __init__(self):
        self.manager, self.client = start_new_kernel(startup_timeout=PATIENCE)
        self.errors = []

    def start(self, code):
        return self.client.execute(code, stop_on_error=False)

    def printed(self, request):
        """What a request prints before the kernel is done with it."""
        text = ""
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            content, is_ours = message["content"], message["parent_header"].get("msg_id") == request
            self.errors += [content["ename"]] if "ename" in content else []
            text += content.get("text", "") if is_ours else ""
            if is_ours and content.get("execution_state") == "idle":
                return text

    def value(self, expression):
        return json.loads(self.printed(self.start(f"print(json.dumps({expression}))")))

    def send(self, model_id, content, subshell=None):
        """Send a widget what the browser would."""
        data = {"method": "custom", "content": content}
        message = self.client.session.msg("comm_msg", {"comm_id": model_id, "data": data})
        message["header"] |= {"subshell_id": subshell} if subshell else {}
        self.client.shell_channel.send(message)
        return message["header"]["msg_id"]


@pytest.fixture(scope="module")
def kernel():
    started = Kernel()
    started.printed(started.start(OPEN))
    yield started
    started.client.stop_channels()
    started.manager.shutdown_kernel(now=True)


def test_interrupt_kernel_stops_a_run_that_a_button_started(kernel):
    kernel.printed(kernel.start("gate.clear()"))
    kernel.printed(kernel.send(kernel.value("e.stability_bar.model_id"), {"press": "stability"}))
    assert kernel.value("e.busy")
    # Asking whether it is busy would itself catch the interrupt, so this only listens.
    deadline = time.monotonic() + PATIENCE
    kernel.manager.interrupt_kernel()
    while "was stopped" not in str(kernel.client.get_iopub_msg(timeout=PATIENCE)["content"]):
        assert time.monotonic() < deadline
    assert not kernel.value("e.busy")
    kernel.printed(kernel.start("gate.set()"))
    assert kernel.errors == []


def test_drags_on_a_subshell_and_updates_from_a_cell_take_turns(kernel):
    client = kernel.client
    client.control_channel.send(client.session.msg("create_subshell_request", {}))
    subshell = client.get_control_msg(timeout=PATIENCE)["content"]["subshell_id"]
    slider = kernel.value("e.model_panel.sliders[0].model_id")
    cell = kernel.start(
        "for n in range(30):\n"
        "    e.update(degree=1 + n % 3)\n"
        "    assert e.result.basis.degree == 1 + n % 3"
    )
    for step in range(41):
        edit = {"value": [0.2 + step / 400, 0.7], "protected": [], "final": step == 40}
        kernel.send(slider, edit | {"token": str(step)}, subshell)
    kernel.printed(cell)
    while kernel.value("e.model_panel.sliders[0]._answered") != "40":
        pass
    kernel.printed(kernel.start("e.wait()"))
    shown = "[e.result.knots.tolist(), e.model_panel.sliders[0].value, e.status.error]"
    assert (kernel.value(shown), kernel.errors) == ([edit["value"], edit["value"], ""], [])

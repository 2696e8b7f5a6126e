"""Slow work, and edits that come from the browser and a cell at once."""

import asyncio
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.widgets.explorers.sums import Sum, Terms


@pytest.fixture
def explorer():
    made = Sum()
    yield made
    made.gate.set()
    made.close()


def in_kernel(test):
    """Run a coroutine on an event loop, as a kernel runs the handlers of widgets."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, asyncio.wait_for(test(), 60)).result()


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def test_slow_work_shows_progress_and_then_its_result(explorer):
    async def test():
        explorer.a.edit(99)
        await until(lambda: explorer.status.progress == 0.25)
        assert (explorer.busy, explorer.result) == (True, 1)
        explorer.gate.set()
        await until(lambda: not explorer.busy)

    in_kernel(test)
    assert (explorer.result, explorer.status.task, explorer.session.can_undo) == (99, "", True)


def test_stopping_slow_work_puts_the_control_back(explorer):
    async def test():
        explorer.a.edit(99)
        explorer.status.press("stop")

    in_kernel(test)
    assert (explorer.busy, explorer.result, explorer.a.value) == (False, 1, 1)
    assert (explorer.status.error, explorer.session.can_undo) == ("", False)


@pytest.mark.parametrize(("control", "expected"), [("a", Terms(5, 0)), ("b", Terms(99, 5))])
def test_an_edit_that_overtakes_slow_work_wins_and_loses_nothing(explorer, control, expected):
    async def test():
        explorer.a.edit(99)
        getattr(explorer, control).edit(5)
        explorer.gate.set()
        await until(lambda: not explorer.busy)

    in_kernel(test)
    assert explorer.parameters == expected


def test_stopping_does_not_wait_for_a_fitter_and_its_late_answer_is_dropped(explorer):
    async def test():
        explorer.a.edit(98)
        await until(explorer.entered.is_set)
        explorer.stop()
        assert (explorer.busy, explorer.result, explorer.a.value) == (False, 1, 1)
        explorer.b.edit(5)
        # The next computation waits its turn in the background, as fitters may not be re-entrant.
        assert (explorer.busy, explorer.result) == (True, 1)
        explorer.gate.set()
        await until(lambda: not explorer.busy)

    in_kernel(test)
    assert explorer.parameters == Terms(1, 5)


def test_a_slow_drag_shows_what_it_can_and_ends_on_its_last_value(explorer):
    heard = []
    explorer.on_change(heard.append)

    async def test():
        for value in (98, 2, 3):
            explorer.a.edit(value, final=False)
        explorer.a.edit(4)
        explorer.gate.set()
        await until(lambda: not explorer.busy)

    in_kernel(test)
    assert heard == [98, 4]
    explorer.undo()
    assert (explorer.result, explorer.session.can_undo) == (1, False)


def counting(explorer, seen):
    """Work like Optimise: a frame on the way to 7, a wait, and then 8."""

    def work(progress):
        def at(a):
            return explorer._computed(Terms(a, 0, explorer.parameters.top), progress)

        yield at(6), True, at(7)
        explorer.gate.wait()
        seen.append(explorer.parameters)
        yield at(8), False

    explorer._start("Counting", work, lambda frame: explorer._machine.show(*frame))
    return until(lambda: explorer.result == 6)


def test_a_display_setting_lets_work_go_on_and_the_worker_sees_neither(explorer):
    seen = []

    async def test():
        await counting(explorer, seen)
        explorer.top.edit(20)
        assert (explorer.busy, explorer.parameters) == (True, Terms(6, 0, 20))
        explorer.gate.set()
        await until(lambda: not explorer.busy)

    in_kernel(test)
    assert (explorer.parameters, seen, explorer.status.notes) == (Terms(8, 0, 20), [Terms()], ())
    explorer.undo()
    assert explorer.parameters == Terms(1, 0, 20)


@pytest.mark.parametrize("b", [0, 2])
def test_work_that_is_cut_short_rests_on_its_best_and_says_so(explorer, b):
    async def test():
        await counting(explorer, [])
        explorer.b.edit(b) if b else explorer.stop()
        explorer.gate.set()
        await until(lambda: not explorer.busy)

    in_kernel(test)
    assert explorer.parameters == Terms(7, b)
    assert explorer.status.notes == ("Counting was stopped before it finished.",)
    explorer.b.edit(3)
    assert explorer.status.notes == ()


def test_work_runs_in_line_if_no_thread_can_start(explorer, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    async def test():
        with monkeypatch.context() as patch:
            patch.setattr(threading.Thread, "start", refuse)
            explorer.a.edit(5)

    in_kernel(test)
    assert (explorer.busy, explorer.result, explorer.status.error) == (False, 5, "")


def test_an_interrupt_in_mid_draw_leaves_the_controls_like_the_result(explorer, monkeypatch):
    def interrupted(dragging):
        explorer.b.value = 77
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(explorer, "_render", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            explorer.update(a=5)
    finally:
        signal.signal(signal.SIGINT, before)
    assert (explorer.result, explorer.a.value, explorer.b.value) == (5, 5, 0)
    assert explorer.session.can_undo


def test_an_edit_from_another_thread_waits_for_a_cell_and_both_count(explorer):
    with ThreadPoolExecutor(2) as pool:
        cell = pool.submit(explorer.update, a=98)
        explorer.entered.wait()
        browser = pool.submit(explorer.b.edit, 5)
        explorer.gate.set()
        cell.result(), browser.result()
    assert (explorer.parameters, explorer.a.value, explorer.b.value) == (Terms(98, 5), 98, 5)

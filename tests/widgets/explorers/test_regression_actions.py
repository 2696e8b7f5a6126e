"""An action changes only what it names."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.widgets.explorers.search import explorer as knot_search
from tests.widgets.explorers.test_runner import in_kernel, until

ANDES = sw.datasets.andes()
MINE = [-73.0, -72.0, -71.3, -70.5, -68.0, -65.0]


@pytest.fixture
def andes(explore):
    """Six knots placed by hand, beside a path from twenty."""
    explorer = explore("longitude", y="elevation", data=ANDES, n_knots=20)
    explorer.update(knots=MINE)
    return explorer


def send(explorer, knots, protected):
    message = {"token": "t", "final": True, "value": knots, "protected": protected}
    explorer.model_panel.sliders[0]._receive(message)
    explorer.wait()


def test_protecting_a_hand_placed_knot_leaves_the_path_until_a_step_takes_it_along(andes):
    path = andes.path
    send(andes, MINE, [-71.3])
    assert andes.path is path
    assert andes.result.knots.tolist() == MINE
    andes.update(step=3)
    assert len(andes.result.knots) == 4
    assert all(-71.3 in fit.knots for fit in andes.path)
    assert set(path[-1].knots) < set(andes.path[-1].knots)


@pytest.mark.parametrize("action", [lambda e: e.update(keep=[-71.3]), lambda e: e.reduce()])
def test_the_greedy_rival_is_never_the_user_s_own_model(andes, action):
    real = sw.reduce_knots(sw.fit("longitude", "elevation", data=ANDES, n_knots=20))[6]
    action(andes)
    assert andes.compare().RSE["Greedy"] == pytest.approx(real.rse)


def test_nor_when_the_path_starts_from_the_user_s_knots(explore):
    errors = explore("longitude", y="elevation", data=ANDES, knots=MINE[:2]).compare().RSE
    assert errors["Greedy"] != pytest.approx(errors["On screen"])


def test_a_pin_keeps_its_protection(andes):
    andes.update(keep=[-71.3])
    andes.pin("Mine")
    andes.update(knots=[-70, -66])
    andes.table.press("use", name="Mine")
    assert andes.model_panel.sliders[0].protected == (-71.3,)
    andes.optimize()
    assert -71.3 in andes.result.knots


def test_a_pin_without_the_protected_knot_says_so(andes):
    andes.pin("Before")
    andes.update(knots=[-72, -69.5], keep=[-72, -69.5])
    andes.table.press("use", name="Before")
    assert andes.model_panel.sliders[0].protected == (-72,)
    assert "protected knot at -69.5;" in andes.status.notes[-1]


def test_a_protected_knot_stays_where_it_was_dragged(andes):
    andes.update(step=4)
    old, *others = andes.result.knots.tolist()
    send(andes, [old, *others], [old])
    send(andes, [-75.05, *others], [-75.05])
    andes.path_panel.scrubber.edit(1)
    assert andes.result.knots.tolist() == [-75.05]
    assert andes.model_panel.sliders[0].protected == (-75.05,)


def test_a_protected_stack_stays_whole_and_a_deleted_one_stays_away(andes):
    andes.update(knots=[-71.05, -71.05, -66], keep=[-71.05])
    andes.update(step=0)
    assert andes.result.knots.tolist() == [-71.05, -71.05]
    andes.update(knots=[-66])
    andes.update(step=0)
    assert andes.result.knots.tolist() == []


def test_everything_on_screen_counts_a_protected_knot(andes):
    andes.update(keep=[-71.3])
    panel = andes.path_panel
    panel.scrubber.edit(5)
    layers = panel.plot.scene.layers
    assert len(andes.result.knots) == panel.scrubber.value == layers["current"].x[0] == 5
    assert dict(andes.status.facts)["Knots"] == "5"
    assert layers["path"].x[0] == panel.scrubber.steps[0] == 1
    suggested = andes.path[andes.path.choose(andes.parameters.rule)]
    assert panel.scrubber.suggested == layers["suggested"].at[0] == len(suggested.knots)


def test_start_knots_on_one_margin_leave_the_other_alone(explore):
    terrain = explore(
        ["longitude", "latitude"], y="elevation", data=sw.datasets.hawaii(), n_knots=3
    )
    terrain.update(knots={"latitude": [19.5, 20.5]})
    terrain.model_panel.starts[0].edit(5)
    terrain.wait()
    assert len(terrain.result.knots[0]) == 5
    assert_allclose(terrain.result.knots[1], [19.5, 20.5])
    assert [start.value for start in terrain.model_panel.starts] == [5, 3]


def test_the_status_line_has_no_more_digits_than_the_slider(explore):
    x = np.linspace(0, 2e5, 50)
    explorer = explore(x, y=np.sin(x / 3e4), knots=[98627.2967251])
    assert dict(explorer.status.facts)["Next to go"] == "98627"


@pytest.mark.parametrize("slow", ["improvements", "knot_stability"])
def test_a_display_toggle_lets_slow_work_finish(explore, monkeypatch, slow):
    explorer = explore("longitude", y="elevation", data=ANDES, knots=[-65], degree=1)
    gate, work, best = (
        threading.Event(),
        getattr(knot_search, slow),
        sw.optimize_knots(explorer.result),
    )
    fewer = {"n_resamples": 3} if slow == "knot_stability" else {}
    monkeypatch.setattr(knot_search, slow, lambda *a, **k: gate.wait(60) and work(*a, **k | fewer))

    async def test():
        explorer.stability_bar.press("stability") if fewer else explorer.search_bar.press(
            "optimise"
        )
        explorer.model_panel.toggles.edit(["data"])
        assert explorer.busy
        gate.set()
        await until(lambda: not explorer.busy)

    in_kernel(test)
    assert explorer.parameters.show == ("data",)
    if fewer:
        assert sum(explorer.model_panel.sliders[0].stability) == 3
    else:
        assert explorer.result.basis == best.basis


def test_it_opens_with_a_start_and_pins_as_its_first_state(explore):
    options = {"knots": MINE[:2], "start": MINE, "pins": {"Line": {"knots": [], "degree": 1}}}
    explorer = explore("longitude", y="elevation", data=ANDES, **options)
    assert (explorer.result.knots.tolist(), explorer.path[-1].knots.tolist()) == (MINE[:2], MINE)
    assert explorer.pinned[0].model.basis.n_basis == 2
    assert not explorer.session.can_undo
    explorer.update(start=9)
    assert_allclose(
        explorer.path[-1].knots, sw.fit("longitude", "elevation", data=ANDES, n_knots=9).knots
    )
    assert explorer.result.knots.tolist() == MINE[:2]

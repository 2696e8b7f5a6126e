import numpy as np
import pytest

import splinewidgets as sw
from splinewidgets.widgets.explorers.search import explorer as knot_search

X = np.linspace(0, 10, 101)
Y = np.abs(X - 6.5) + np.random.default_rng(0).normal(0, 0.1, X.size)
CURVES = sw.Curves(X, np.outer([1, 2, 3], Y))


def test_a_pin_remembers_its_ends_and_the_table_names_them(explore):
    explorer = explore(CURVES, knots=[2, 4, 6, 8], boundary="periodic")
    amse = explorer.result.amse
    explorer.pin("Round")
    explorer.update(boundary="free")
    again = explore(CURVES, settings=explorer.settings)
    assert again.comparison.AMSE.tolist() == pytest.approx([explorer.result.amse, amse])
    assert [ends.split()[0] for ends in again.comparison.Ends] == ["free", "periodic"]
    again.table.press("use", name="Round")
    assert (again.result.basis.boundary, again.result.amse) == ("periodic", pytest.approx(amse))
    assert "Ends" not in again.comparison


def test_stability_is_not_shown_for_other_ends(explore):
    explorer = explore(CURVES, knots=[5], degree=1)
    explorer.show_stability(n_resamples=2)
    assert sum(explorer.knot_slider.stability) == 2
    explorer.update(boundary="zero")
    assert explorer.knot_slider.stability == ()


def test_a_double_click_makes_one_pin(explore):
    explorer = explore(X, y=Y, knots=[5])
    explorer.search_bar.press("pin")
    explorer.search_bar.press("pin")
    assert [pin.name for pin in explorer.pinned] == ["Pin 1"]


def test_compare_refuses_before_it_searches(explore, monkeypatch):
    explorer = explore(X, y=Y, knots=[5])
    explorer.update(pins={f"At {at}": {"knots": [at]} for at in range(1, 5)})
    monkeypatch.delattr(knot_search, "improvements")
    with pytest.raises(ValueError, match="unpin 1 first"):
        explorer.compare()


def test_pins_can_be_given_as_keywords(explore):
    explorer = explore(X, y=Y, knots=[5], degree=2)
    explorer.update(pins={"Mine": {"knots": [6.5], "degree": 1}, "Same": {}})
    truths = [sw.fit(X, Y, knots=[6.5], degree=1).rse, explorer.result.rse]
    assert [pin.model.rse for pin in explorer.pinned] == pytest.approx(truths)
    with pytest.raises(ValueError, match="keyword of a pin"):
        explorer.update(pins={"Mine": {"show": []}})


def test_a_pin_leaves_out_what_the_same_update_puts_on_screen(explore):
    explorer = explore("longitude", y="elevation", data=sw.datasets.andes(), knots=[-70])
    explorer.update(knots=[-68], degree=1, pins={"Same": {}, "Bent": {"degree": 2}})
    found = [(pin.model.knots.tolist(), pin.model.basis.degree) for pin in explorer.pinned]
    assert found == [([-68], 1), ([-68], 2)]

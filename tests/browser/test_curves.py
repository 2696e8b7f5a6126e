import pytest
from playwright.sync_api import expect

from tests.browser.pages import painted

TECATOR = """
import splinewidgets as sw
curves = sw.Curves.from_wide(sw.datasets.tecator())
"""


def title(out, text):
    return out.locator(".sw-plot-title:visible", has_text=text)


def plot(out, text):
    return out.locator(".sw-plot:visible", has_text=text)


def test_scrubbing_dragging_and_changing_the_rule(lab):
    out = lab.run(TECATOR + "explorer = sw.explore(curves, step=2)\nexplorer")
    expect(title(out, "fits better with 6 functions")).to_be_visible()
    thumbs = out.locator(".sw-knots").get_by_role("slider")
    expect(thumbs).to_have_count(2)

    errors = plot(out, "Validation")
    lab.page.mouse.click(
        *lab.point(errors.locator(".sw-plot-over"), 12 / lab.value("len(explorer.path) - 1"))
    )
    expect(thumbs).to_have_count(12)
    out.get_by_role("slider", name="Step").press("ArrowLeft")
    expect(title(out, "No rival fits better with 15 functions")).to_be_visible()
    assert lab.value("explorer.result.knots") == lab.value("explorer.path[11]")

    lab.choose(out, "Stop by", label="Absolute change")
    with lab.control(out, "Threshold") as threshold:
        threshold.fill("0.0001")
        threshold.press("Enter")
    stop = lab.value("explorer.path.choose('absolute', 1e-4)")
    expect(errors).to_contain_text(f"Stop at {stop}")

    worst = plot(out, "Worst fitted")
    before = painted(worst)
    lab.drag(thumbs.first, -40, release=False)
    lab.until(lambda: painted(worst) != before, "a redraw during the drag")
    lab.page.mouse.up()
    expect(out).to_contain_text("Off the path")
    lab.wait("explorer.result.knots[0] < explorer.path[11][0] - 5")

    lab.choose(out, "Order", label="Constant: degree 0, order 1")
    expect(plot(out, "12 of 215 curves")).to_contain_text("Piecewise constant")


def test_optimising_beats_the_pinned_knots(lab):
    out = lab.run(TECATOR + "explorer = sw.explore(curves, step=4)\nexplorer")
    out.get_by_role("button", name="Pin", exact=True).click()
    expect(out.get_by_role("row", name="Pin 1")).to_be_visible()
    out.get_by_role("button", name="Optimise").click()
    lab.wait("not explorer.busy and explorer.result.amse < explorer.pinned[0].model.amse / 2")
    expect(title(out, "No rival fits better")).to_be_visible()


def test_fpca_picks_synthesises_and_follows_a_knot(lab):
    out = lab.run(
        TECATOR + "basis = sw.Splinet([900, 930, 960, 1000], domain=curves.domain)\n"
        "explorer = sw.explore(sw.fpca(curves, basis))\nexplorer"
    )
    expect(title(out, "Curve 0")).to_be_visible()
    row = lab.value("explorer.result.scores[:, 0].argmax()")
    scene = "explorer.plots['scores'].scene"
    x, y = (
        lab.value(f"{scene}.{d}.to_shares(explorer.result.scores[{row}, {i}])")
        for i, d in enumerate("xy")
    )
    lab.page.mouse.click(*lab.point(plot(out, "Scores").locator(".sw-plot-over"), x, 1 - y))
    expect(title(out, f"Curve {row}")).to_be_visible()

    curve = plot(out, "Projection")
    before = painted(curve)
    out.get_by_role("slider", name="PC1").press("Home")
    expect(curve).to_contain_text("Synthesised")
    lab.until(lambda: painted(curve) != before)
    assert lab.value("explorer.parameters.scores[0]") < 0

    lab.execute("first = explorer.result")
    functions = plot(out, "Eigenfunction")
    before = painted(functions)
    lab.drag(out.get_by_role("slider", name="Knot 1 "), -40)
    lab.wait("explorer.result.knots[0] < 890 and not explorer.busy")
    lab.until(lambda: painted(functions) != before)
    assert lab.value("explorer.result.opposed_to(first)") == []


@pytest.mark.parametrize("file", [None, "truck.csv", "wine.csv"])
def test_from_a_table_to_fpca_and_back(lab, request, file):
    source = TECATOR
    if file:
        table = f"pd.read_csv({str(request.getfixturevalue('datasets') / file)!r})"
        read = f"from_columns({table}, 'Time')" if file == "truck.csv" else f"from_wide({table})"
        source = f"import pandas as pd, splinewidgets as sw\ncurves = sw.Curves.{read}\n"
    out = lab.run(source + "explorer = sw.explore(curves)\nexplorer")
    out.get_by_role("button", name="FPCA").click()
    expect(title(out, "Scree plot")).to_be_visible()
    expect(title(out, "Worst fitted")).to_have_count(0)

    lab.choose(out, "Order", label="Linear: degree 1, order 2")
    lab.wait("explorer.result.basis.degree == 1")
    out.get_by_role("button", name="Knots").click()
    expect(title(out, "Worst fitted")).to_be_visible()
    with lab.control(out, "Order") as order:
        expect(order).to_have_value("1")
    out.get_by_role("button", name="Undo").click()
    expect(title(out, "Scree plot")).to_be_visible()
    out.get_by_role("button", name="Undo").click()
    lab.wait("explorer.fpca().result.basis.degree == 3")


def test_play_stops_at_a_step_that_fails(lab):
    out = lab.run(
        "import numpy as np, splinewidgets as sw\n"
        "values = np.random.default_rng(0).normal(size=(9, 12)).cumsum(axis=1)\n"
        "explorer = sw.explore(sw.Curves(range(12), values), min_samples=1, step=6)\nexplorer"
    )
    out.get_by_role("button", name="Play").click()
    expect(out.locator(".sw-error")).to_contain_text("13 functions")
    expect(out.get_by_role("button", name="Play")).to_be_visible()
    expect(out.locator(".sw-caption")).to_have_text("8 knots")
    assert lab.value("len(explorer.result.knots)") == 8


def test_a_period_and_a_penalty_on_a_descending_axis(lab):
    out = lab.run(
        "import numpy as np, splinewidgets as sw\n"
        "t = np.arange(40, 0, -1)\n"
        "values = np.sin(t / 6) + np.random.default_rng(0).normal(0, 0.2, (9, 40))\n"
        "explorer = sw.explore(sw.Curves(t, values), knots=[5, 10, 15, 20, 30])\nexplorer"
    )
    first, last = (out.get_by_role("slider", name=f"Knot {n} ") for n in (1, 5))
    assert lab.point(first)[0] > lab.point(last)[0]
    lab.choose(out, "Ends", label="Periodic")
    with lab.control(out, "Period") as period:
        expect(period).to_have_value("40")
    lab.choose(out, "Penalty", label="From the data")
    expect(out.locator(".sw-facts")).to_contain_text("in effect")
    assert lab.value("[explorer.result.basis.bounds[1], explorer.result.penalty > 0]") == [41, True]

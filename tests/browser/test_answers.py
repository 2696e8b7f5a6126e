from playwright.sync_api import expect

from tests.browser.pages import painted

CURVES = """
import numpy as np, splinewidgets as sw
rng, t = np.random.default_rng(0), np.linspace(0, 1, 30)
arm = np.repeat(["placebo", "drug"], 24)
values = rng.normal(size=(48, 3)) @ [1 + 0 * t, t, np.sin(6 * t)] + rng.normal(0, 0.1, (48, 30))
values += np.outer(arm == "drug", 5 * t**3)
dose = values[:, 20] - values[:, 10] + rng.normal(0, 0.1, 48)
values[7] += 2 * np.sin(30 * t)
values[::5, :6] = np.nan
curves = sw.Curves(t, values, labels={"arm": arm, "dose": dose, "subject": np.arange(48) // 2})
"""


def plot(out, text):
    return out.locator(".sw-plot:visible", has_text=text)


def click_point(lab, chart, name, layer, index):
    scene = f"explorer.plots[{name!r}].scene"
    x, y = (
        lab.value(f"{scene}.{d}.to_shares({scene}.layers[{layer!r}].{d}[{index}])") for d in "xy"
    )
    lab.page.mouse.click(*lab.point(chart.locator(".sw-plot-over"), x, 1 - y))


def test_the_held_out_error_follows_a_dragged_knot_beside_pls(lab):
    out = lab.run(
        CURVES + "model = sw.regress(curves, 'dose', n_knots=3, folds=4)\n"
        "explorer = sw.explore(model)\nexplorer"
    )
    errors, coefficient = plot(out, "Held-out error"), plot(out, "Effect on dose")
    expect(errors).to_contain_text("PLS")
    before = painted(coefficient)
    lab.drag(out.get_by_role("slider", name="Knot 1 "), -50, release=False)
    expect(errors).to_contain_text("These knots")
    lab.until(lambda: painted(coefficient) != before, "a redraw during the drag")
    lab.page.mouse.up()
    lab.wait("not explorer.busy and explorer.session.can_undo")
    error = lab.value("sw.regress(curves, 'dose', knots=explorer.result.knots, folds=4).cv_error")
    expect(out).to_contain_text(f"Held-out RMSE {error:.4g}")

    row = lab.value("dose.argmax()")
    click_point(lab, plot(out, "Held-out predictions"), "predictions", "predictions", row)
    expect(plot(out, f"Curve {row} ")).to_be_visible()
    lab.press(out, "Learn")
    expect(errors).not_to_contain_text("These knots")
    assert lab.value("explorer.result.learned")


def test_colouring_by_a_label_compares_its_groups(lab):
    out = lab.run(CURVES + "explorer = sw.explore(curves, knots=[0.3, 0.7])\nexplorer")
    lab.choose(out, "Colour by", label="arm")
    difference = plot(out, "arm placebo less drug: p = 0.0005")
    expect(difference).to_contain_text("Groups differ")
    expect(plot(out, "and means, by arm")).to_contain_text("placebo")
    expect(out).to_contain_text("12 + 12 by subject")

    before = painted(difference)
    lab.drag(out.get_by_role("slider", name="Knot 1 "), -60)
    lab.wait("explorer.group_comparison.basis.knots[0] < 0.28")
    lab.until(lambda: painted(difference) != before)
    lab.choose(out, "Colour by", label="Nothing")
    expect(plot(out, "Worst fitted")).to_be_visible()


def test_a_clicked_outlier_is_shown_left_out_and_brought_back(lab):
    out = lab.run(CURVES + "explorer = sw.explore(sw.fpca(curves))\nexplorer")
    lab.press(out, "Outliers")
    distances = plot(out, "Distance within")
    expect(distances).to_be_visible()
    click_point(lab, distances, "scores", "curves", 7)
    expect(plot(out, "Curve 7 ")).to_be_visible()

    out.get_by_role("button", name="Leave out").dblclick()
    expect(out).to_contain_text("1 curve left out of the components: 7.")
    assert 7 not in lab.value("explorer.result.to_frame().index")
    lab.press(out, "Undo")
    expect(out).not_to_contain_text("left out of")
    expect(plot(out, "Curve 7 ")).to_be_visible()
    assert lab.value("len(explorer.result.scores)") == 48

from playwright.sync_api import expect

from tests.browser.test_answers import CURVES, plot


def test_a_crowd_of_knots_is_a_density_until_a_click_zooms_in(lab):
    out = lab.run(
        "import splinewidgets as sw\n"
        "sample = sw.simulate.peaked_spectra(5, n_points=20_000, n_peaks=150)\n"
        "explorer = sw.explore(sample.curves)\nexplorer"
    )
    crowd, thumbs = out.locator(".sw-crowd"), out.locator(".sw-thumb")
    count = lab.value("len(explorer.result.knots)")
    expect(crowd).to_contain_text(f"{count:,} knots")
    expect(thumbs).to_have_count(0)
    crowd.click()
    expect(crowd).to_be_hidden()
    thumbs.first.press("Delete")
    lab.wait(f"len(explorer.result.knots) == {count - 1}")


def test_steps_in_the_model_menu_refit_and_a_hover_names_the_prediction(lab):
    out = lab.run(
        CURVES + "explorer = sw.explore(sw.regress(curves, 'dose', n_knots=3, folds=4))\nexplorer"
    )
    lab.choose(out, "Derivative", label="First")
    error = lab.value("sw.regress(curves.derivative(), 'dose', n_knots=3, folds=4).cv_error")
    expect(out).to_contain_text(f"Held-out RMSE {error:.4g}")

    row, scene = lab.value("dose.argmax()"), "explorer.plots['predictions'].scene"
    x, y = (
        lab.value(f"{scene}.{d}.to_shares({scene}.layers['predictions'].{d}[{row}])") for d in "xy"
    )
    area = plot(out, "Held-out predictions").locator(".sw-plot-over")
    lab.page.mouse.move(*lab.point(area, x, 1 - y))
    expect(out).to_contain_text(f"{row}: predicted")

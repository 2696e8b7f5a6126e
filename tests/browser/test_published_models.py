"""From one call to a journal's hazard-ratio figure, and to the same model in R."""

import re
import shutil
import subprocess

import pytest

import splinewidgets as sw
from tests.browser.pages import expect

HAZARDS = """
import splinewidgets as sw
people = sw.simulate.dose_cohort(1000).data
e = sw.explore(
    "dose", "years", data=people, family="cox", event="died", covariates=["age", "sex"],
    boundary="natural", placement="harrell",
)
e
"""
TERMS = """
import splinewidgets as sw
people = sw.simulate.dose_cohort(300).data
e = sw.explore("dose", "years", data=people, n_knots=1, smooths={"age": {"n_knots": 2}})
e
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_a_few_drags_give_a_hazard_ratio_figure_whose_r_code_agrees(lab, tmp_path):
    out = lab.run(HAZARDS)
    thumbs, area = out.get_by_role("slider", name="Knot "), out.locator(".sw-plot-over").first
    expect(thumbs).to_have_count(5)
    expect(out.locator(".sw-plot-title").first).to_contain_text("P non-linear")
    (low, high), knots = lab.value("e.result.basis.domain, e.result.knots")

    lab.drag(thumbs.last, 60)
    lab.wait(f"e.result.basis.domain[1] > {high + 4} and not (e.busy or e.parameters.sliding)")
    lab.drag(thumbs.nth(3), 40)
    lab.wait(f"e.result.knots[2] > {knots[2] + 2} and not e.busy")
    start, stop = lab.value(
        "(chart := e.model_panel.plot.scene).x.to_shares([*chart.layers['reference'].at, 12])"
    )
    lab.drag(lab.point(area, start, 0.2), (stop - start) * area.bounding_box()["width"])
    lab.wait("abs((e.parameters.versus or 0) - 12) < 0.3 and not e.busy")
    assert lab.value("e.result.basis.domain[0]") == low
    expect(out.get_by_text(f"Reference: {lab.value('e.parameters.versus'):g}")).to_be_visible()

    lab.press(out, "Copy code")
    expect(out.get_by_label("R code")).to_contain_text(repr(lab.value("e.result.knots")[2]))
    sw.simulate.dose_cohort(1000).data.to_csv(tmp_path / "people.csv")
    script = f'data <- read.csv("people.csv")\n{out.get_by_label("R code").text_content()}'
    (tmp_path / "fit.R").write_text(f'{script}\ncat(sprintf("= %.8f", logLik(fit)))')
    done = subprocess.run(["Rscript", "fit.R"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[-1]) == pytest.approx(lab.value("e.result.loglik"), abs=1e-6)

    python = lab.page.evaluate("navigator.clipboard.readText()")
    lab.execute(re.sub("# The figure: ", "(axes,) = ", python).rstrip() + ".axes")
    assert lab.value("axes.get_yscale(), axes.get_ylabel()") == ["log", "Hazard ratio"]


def test_a_click_on_a_small_panel_tunes_its_term(lab):
    out = lab.run(TERMS)
    thumbs = out.get_by_role("slider", name="Knot ")
    expect(thumbs).to_have_count(1)
    expect(out.get_by_text("Click to tune")).to_be_visible()
    lab.page.mouse.click(*lab.point(out.locator(".sw-plot-over").nth(1)))
    expect(thumbs).to_have_count(2)
    before = lab.value("e.result.knots")
    lab.drag(thumbs.first, -60)
    lab.wait(f"e.parameters.term == 'age' and 40 < e.result.knots[0] < {before[0] - 1}")


def test_a_surface_and_a_curve_take_turns(lab):
    out = lab.run(
        """
import numpy as np, pandas as pd, splinewidgets as sw
rows = pd.DataFrame(np.random.default_rng(0).random((300, 4)), columns=list("abcy"))
e = sw.explore(["a", "b"], "y", data=rows, n_knots=2, smooths={"c": {"n_knots": 1}})
e
"""
    )
    thumbs = out.get_by_role("slider", name="Knot ")
    expect(thumbs).to_have_count(4)
    expect(out.get_by_text("Click to tune")).to_be_visible()
    lab.page.mouse.click(*lab.point(out.locator(".sw-plot-over").first))
    expect(thumbs).to_have_count(1)
    expect(out.get_by_text("Click to tune the surface")).to_have_count(2)
    before = lab.value("e.result.knots")[0]
    lab.drag(thumbs.first, -60)
    lab.wait(f"e.result.knots[0] < {before - 0.05} and not e.busy")
    lab.page.mouse.click(*lab.point(out.locator(".sw-plot-over").nth(1)))
    expect(thumbs).to_have_count(4)
    assert lab.value("e.result.smooths[0].knots")[0] < before - 0.05
    lab.press(out, "Undo")
    expect(thumbs).to_have_count(1)

"""Take the manual's pictures: each explorer in JupyterLab, and the figures of the first steps.

Run it from the top folder, as `python -m scripts.pictures`. Name pictures to take only those.
"""

import io
import sys
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from tests.browser.pages import expect, launch
from tests.test_docs import examples

DOCS = Path("docs")
WINDOW = {"width": 1000, "height": 560}
SETUP = """import numpy as np, splinewidgets as sw
andes, hawaii = sw.datasets.andes(), sw.datasets.hawaii()
people = sw.simulate.dose_cohort().data
spectra = sw.Curves.from_wide(sw.datasets.tecator(), id="sample", t_name="nm", name="absorbance")
basis = sw.BSplineBasis([2, 4, 5, 7.5], domain=(0, 10))"""
#: The call that opens each explorer.
EXPLORERS = {
    "visits": """sw.explore("years", "marker", data=sw.simulate.repeated_visits(100).data,
        covariates=["age", "arm"], groups="subject")""",
    "regression": 'sw.explore("longitude", "elevation", data=andes, n_knots=30, step=12)',
    "rows": """sw.explore("dose", "effect", x_scale="log", n_knots=2, left_out=[20, 47], data=dict(
        dose=(dose := np.geomspace(0.1, 100, 60)), effect=dose / (3 + dose)
        + np.random.default_rng(0).normal(0, 0.05, 60) + np.bincount([20, 47], [0.5, -0.5], 60)),
        show=["data", "band", "influence", "checks"])""",
    "surface": 'sw.explore(["longitude", "latitude"], "elevation", data=hawaii)',
    "ratio": """sw.explore("dose", "years", data=people, family="cox", event="died",
        covariates=["age", "sex"], boundary="natural", placement="harrell", versus=15)""",
    "centiles": """sw.explore("age", "BMI", quantile=[0.03, 0.25, 0.5, 0.75, 0.97], data=dict(
        age=(age := (rng := np.random.default_rng(0)).uniform(2, 18, 3000)),
        BMI=12 + (4.5 - 0.45 * age + 0.04 * age**2) * rng.lognormal(0, 0.25 + age / 150)))""",
    "curves": "sw.explore(spectra)",
    "fpca": 'sw.explore(sw.fpca(spectra), colour_by="fat")',
    "calibration": 'sw.explore(sw.regress(spectra, "fat"))',
    "images": "sw.explore(sw.simulate.two_way_spectra(scatter=True).images)",
    "eigenimages": 'sw.explore(sw.simulate.two_way_spectra(scatter=True).images, page="fpca")',
    "playground": 'sw.explore(basis, lesson="sum")',
    "fourier": "sw.explore(sw.FourierBasis(9, domain=(0, 1)))",
    "splinet": 'sw.explore(sw.Splinet(range(1, 24), domain=(0, 24), boundary="zero"))',
    "challenge": 'sw.challenge("longitude", "elevation", data=andes, n_knots=6)',
}
#: What is done in an explorer before its picture.
ACTIONS = {"challenge": "e.update(knots=[-72.5, -71.5, -71, -70, -66, -64.5]); e.reveal()"}
#: The pages whose examples leave a `figure`, so that a reader gets the picture that is shown.
FIGURES = {"table": "start/table.md", "spectra": "start/spectra.md"}


def write(name: str, png: bytes) -> None:
    """Save with a palette, which makes the file about a third of the size."""
    file = DOCS / "images" / f"{name}.png"
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        file, optimize=True
    )
    print(f"{file}: {file.stat().st_size // 1000} kB")


def take_explorers(names: Iterable[str]) -> None:
    with launch(viewport=WINDOW) as lab:
        lab.run(SETUP)
        for name in names:
            output = lab.run(f"e = {EXPLORERS[name]}\n{ACTIONS.get(name, '')}\ne")
            output.locator(".tick").first.wait_for(state="attached")
            lab.press(output, "Expand")
            lab.page.mouse.move(0, 0)
            lab.wait("not e.busy")
            expect(output.locator(".sw-waiting")).to_have_count(0)
            lab.screenshot(None)
            write(name, lab.page.screenshot())
            lab.page.keyboard.press("Escape")
            lab.execute("e.close()")


def take_figure(name: str) -> None:
    namespace: dict[str, Any] = {}
    blocks = iter(examples(DOCS / FIGURES[name]))
    with TemporaryDirectory() as folder, chdir(folder):  # The examples write files.
        while "figure" not in namespace:
            exec(next(blocks), namespace)
    namespace["figure"].savefig(png := io.BytesIO(), dpi=110)
    write(name, png.getvalue())


if __name__ == "__main__":
    wanted = sys.argv[1:] or [*FIGURES, *EXPLORERS]
    if unknown := set(wanted) - {*FIGURES, *EXPLORERS}:
        sys.exit(f"No picture is called {min(unknown)}; choose from {[*FIGURES, *EXPLORERS]}")
    for name in FIGURES.keys() & wanted:
        take_figure(name)
    if explorers := [name for name in wanted if name in EXPLORERS]:
        take_explorers(explorers)

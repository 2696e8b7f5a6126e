"""An explorer of every kind, how it is tuned, and the model that it then holds.

`python -m tests.saving.tuned FOLDER` writes the sample settings of a new format version.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import splinewidgets as sw
from tests.saving.examples import images, spectra, study

BASIS = {"knots": [0.3, 0.6], "domain": (0, 1)}
SPECTRAL = {"knots": [1200, 1500], "domain": (1000, 1800)}
DAYS = pd.to_datetime(["2025-03-20", "2025-04-10"]).tz_localize("Europe/Oslo")

#: How each is opened, with no more options than its user would repeat, and then updated.
CASES = {
    "regression": (
        lambda: sw.explore("u", "y", data=study()),
        {"knots": [0.2, 0.45, 0.8], "degree": 2, "keep": [0.45], "criterion": "rss"}
        | {"metric": "aic", "rule": "aic", "show": ["data", "residuals", "derivative"]},
    ),
    "regression_step": (lambda: sw.explore("u", "y", data=study()), {"n_knots": 6, "step": 2}),
    "regression_counts": (
        lambda: sw.explore("day", "count", data=study(), family="poisson", covariates="arm"),
        {"knots": DAYS, "degree": 1, "scale": "link"},
    ),
    "regression_groups": (
        lambda: sw.explore("u", "y", data=study(), groups="subject", n_knots=2),
        {"knots": [0.4]},
    ),
    "regression_net": (
        lambda: sw.explore(["u", "v"], "y", data=study(), n_knots=1),
        {"knots": [[0.3, 0.6], [0.5]], "degree": [2, 1], "axes": ["v", "u"], "at": {"u": 0.25}}
        | {"margins": ["u"], "probes": 7},
    ),
    "curves": (
        lambda: sw.explore(spectra()),
        {"knots": [1150, 1420, 1610], "degree": 2, "view": "residuals", "curve": 3}
        | {"rule": "relative", "threshold": 0.2, "start": [1420]},
    ),
    "fpca": (
        lambda: sw.explore(sw.fpca(spectra(), sw.Splinet(**SPECTRAL))),
        {"knots": [1300, 1400, 1650], "degree": 2, "n_components": 3, "rank": 3, "component": 1}
        | {"flipped": [1], "pair": (1, 2), "colour_by": "farm", "curve": 5},
    ),
    "splinet": (
        lambda: sw.explore(sw.Splinet(**BASIS)),
        {"knots": [0.1, 0.3, 0.5, 0.7, 0.8], "degree": 2, "boundary": "zero"}
        | {"method": "two_sided", "stage": 1},
    ),
    "playground": (
        lambda: sw.explore(sw.Spline(sw.BSplineBasis(**BASIS), np.arange(6))),
        {"knots": [0.5, 0.5], "degree": 2, "coef": [1, -2, 4, 0, 3], "lesson": "continuity"}
        | {"function": 1, "derivative": 1, "show": ["spline"]},
    ),
    "playground_net": (
        lambda: sw.explore(sw.TensorBasis(sw.BSplineBasis(**BASIS), sw.BSplineBasis(**SPECTRAL))),
        {"knots": [[0.4], [1300, 1600]], "degree": [1, 2], "margin": 1, "at": [0.2, 1100]},
    ),
    "fourier": (
        lambda: sw.explore(sw.Spline(sw.FourierBasis(3, domain=(0, 1)), [1, 0, 0])),
        {"coef": [0.5, 2, -1, 0.25, 3], "derivative": 1},
    ),
    "challenge": (
        lambda: sw.challenge("u", "y", data=study(), n_knots=2),
        {"knots": [0.25, 0.7], "algorithm": "greedy", "revealed": True},
    ),
    "challenge_curves": (
        lambda: sw.challenge(spectra(), n_knots=2),
        {"knots": [1234, 1567], "algorithm": "greedy"},
    ),
    # From format 2 on.
    "regression_penalised": (
        lambda: sw.explore("u", "y", data=study()),
        {"knots": [0.3, 0.5, 0.7], "penalty": 1e-4, "boundary": "natural"},
    ),
    "regression_shaped": (
        lambda: sw.explore("u", "count", data=study(), family="poisson", n_knots=2),
        {"knots": [0.3, 0.7], "shape": "increasing"},
    ),
    "curves_penalised": (lambda: sw.explore(spectra()), {"knots": [1200, 1500], "penalty": 1e5}),
    "calibration": (
        lambda: sw.explore(sw.regress(spectra(), "fat", n_knots=2, folds=2)),
        {"knots": [1300, 1600], "degree": 1, "view": "centered", "curve": 2},
    ),
    # From format 3 on.
    "images": (lambda: sw.explore(images()), {"knots": [[400], []], "page": "fpca", "scores": [1]}),
    "tensor_splinet": (
        lambda: sw.explore(
            sw.TensorBasis(sw.Splinet(domain=(0, 1)), sw.Splinet(domain=(1000, 1800)))
        ),
        {"n_knots": [1, 2], "function": [1, 3]},
    ),
    "curves_prepared": (
        lambda: sw.explore(spectra()),
        {"knots": [1300, 1500], "crop": (1100, 1700), "snv": True, "derivative": 1},
    ),
}


def tuned(name):
    open_explorer, changes = CASES[name]
    explorer = open_explorer()
    if hasattr(explorer, "pin"):
        explorer.update(n_knots=1)
        explorer.pin("One knot")
    explorer.update(**changes)
    explorer.close()
    return explorer


def model_numbers(explorer):
    """Numbers that tell the model on screen, and each pinned one, from any other."""
    models = [explorer.result, *(each.model for each in getattr(explorer, "pinned", ()))]
    return [float(number) for model in models for number in np.ravel(_numbers(model))]


def _numbers(model):
    match model:
        case sw.Fit():
            return [*model.coef.ravel(), *model.fitted[:3], model.loglik]
        case sw.Projection(basis=sw.TensorBasis()):
            return model.errors
        case sw.Projection():
            return [*model.knots, *model.fitted[0, ::7], model.amse]
        case sw.FPCA():
            return [*model.eigenvalues, *model.scores[0]]
        case sw.Calibration():
            return [*model.basis.knots, model.basis.degree]
        case sw.TensorBasis():
            return model([[0.31, 1234]])
    return model([0.31, 0.77])


if __name__ == "__main__":
    folder, expected = Path(sys.argv[1]), {}
    for name in CASES:
        sw.save(explorer := tuned(name), folder / f"{name}.json")
        expected[name] = model_numbers(explorer)
    (folder / "expected.txt").write_text(json.dumps(expected, indent=0) + "\n", encoding="utf-8")

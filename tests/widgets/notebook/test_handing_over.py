"""Whatever the call and the edits, all that leaves an explorer gives what was on screen.

That is the kept cell, the copied Python, the R code and the restored tuning. Each may instead say
plainly that it cannot. Set SPLINEWIDGETS_SEEDS to try more than the usual seeds.
"""

import os
import random
import shutil
import subprocess
from contextlib import suppress
from types import ModuleType

import numpy as np
import pytest
from IPython.utils.capture import capture_output
from numpy.testing import assert_allclose

import splinewidgets as sw
from splinewidgets.widgets.controls import Choice, StepScrubber, Toggles
from splinewidgets.widgets.notebook.saved_output import TUNING

DATA = """
import pandas as pd
rng = np.random.default_rng(0)
table = pd.DataFrame(rng.uniform(1, 9, (150, 3)), columns=["u", "v", "w"])
table["y"] = rng.gamma(5, 2 + np.sin(table.u))
table["status"], table["arm"] = rng.integers(3, size=150), rng.choice(["a", "b"], 150)
table["died"] = 1 * (table.status == 2)
table.loc[3, "w"] = np.nan
t = np.linspace(1, 9, 30)
values = rng.normal(np.sin(t * rng.uniform(0.8, 1.2, (18, 1))), 0.1)
kept = sw.Curves(t, values, labels={"arm": ["a", "b"] * 9, "fat": values[:, 9]})
basis = sw.BSplineBasis([3, 6], domain=(1, 9))
maps = sw.Images((t, t[::-1]), values[:, :, None] * values[::-1, None], labels=kept.labels)
side = sw.Splinet([4], domain=(1, 9))
del rng
"""
#: Ways to pass a column. Each keeps x within 1 and 9, where the edits put knots.
COLUMNS = [
    '"{}"',
    'table["{}"]',
    "table.{}.to_numpy()",
    '1 + 3.6 * np.log(table["{}"])',
    "pd.Series(table.{}).clip(0, 99)",
]
OPENINGS = {
    "curve": ["{u}, {y}", "{u}, {y}, covariates={w}", '{u}, {y}, weights={v}, by=table["arm"]'],
    "hazard": [
        '{u}, {y}, family="cox", event="died"',
        '{u}, {y}, family="cox", event=table["status"] == 2, covariates=table[["v", "w"]]',
    ],
    "additive": ['"u", {y}, smooths=["v"]'],
    "mixed": ['["u", "v"], {y}, smooths=["w"]'],
    "net": ['["u", "v"], {y}', '[table["u"], table.v / 2 + table.u / 2], {y}'],
    "curves": ["kept", "sw.project(kept.take(slice(16)), basis)", "sw.select_knots(kept)"],
    "pages": ['kept, page="fpca", fpca={{"left_out": [2]}}', 'kept, knots=[4], colour_by="arm"'],
    "fpca": ["sw.fpca(kept, basis).flip(0)", "sw.fpca(kept[1:], basis), left_out=[2], curve=5"],
    "calibration": ['sw.regress(kept.take(slice(16)), "fat", knots=[5], folds=2)'],
    "images": [
        "maps",
        "sw.fpca(maps, sw.TensorBasis(basis, side)).flip(0)",
        "sw.select_knots(maps)",
    ],
    "tensor": ["sw.TensorBasis(side, side)"],
    "splinet": ["sw.Splinet([2, 4, 6], domain=(1, 9))"],
    "playground": ["basis", "sw.Spline(basis, np.arange(6.0))"],
    "fourier": ["sw.FourierBasis(5, domain=(1, 9))"],
    "challenge": ["{u}, {y}, data=table", "kept"],
}
FITS = ("curve", "hazard", "additive", "mixed", "net")
#: Cells that show an explorer, and how a test gets at it. No code can see into `shown`.
PLACES = [
    ("e = {}\ne", "e"),
    ("e = {}\ne", "e"),
    ("es = {{}}\nfor k in [0, 1][:1]:\n    es[k] = {}\n    display(es[k])", "es[0]"),
    ("for k in [0]:\n    shown.last = {}\n    display(shown.last)", "shown.last"),
    (
        "for table in [table.copy()]:\n    shown.last = {}\n    display(shown.last)\ndel table",
        "shown.last",
    ),
]
CURVES = [{"curve": 3}, {"penalty": 0.1}, {"boundary": "natural"}, {"colour_by": "arm"}]
STEPS = [{"crop": (1.5, 8.5)}, {"crop": None, "snv": True}, {"derivative": 1}]
CURVES += STEPS
COMPONENTS = [{"left_out": []}, {"left_out": [1, 5]}, {"scores": [1, -1]}, {"rank": 3}, *CURVES]
FORMS = [{"penalty": 0.5}, {"boundary": "natural"}, {"step": 0}, {"n_knots": 2}]
FORMS += [{"left_out": [0, 7]}, {"x_scale": "log"}]
NETS = [{"knots": [[4], []]}, {"knots": [[], [4, 6]]}, {"degree": [1, 2]}]
EDITS = {
    "curve": [
        *FORMS,
        {"correlation": "ar1"},
        {"chosen": False},
        {"shape": "increasing"},
        {"knots": [4, 6], "keep": [4]},
    ],
    "hazard": [*FORMS, {"versus": 3}],
    "additive": [{"term": "v"}, {"term": "u"}, {"smooths": {"v": {"knots": [5]}}}, *FORMS],
    "mixed": [*({"term": name} for name in "wwwuv"), *NETS, {"knots": [5]}, *FORMS[:4]],
    "net": [*NETS[:2], {"at": [3, 4]}, NETS[2]],
    "curves": [*CURVES, {"step": 2}, {"n_knots": 3}, {"page": "fpca"}],
    "pages": [*COMPONENTS, {"page": "fpca"}, {"page": "knots"}],
    "fpca": COMPONENTS,
    "calibration": [{"curve": 2}, {"n_knots": 1}, *STEPS],
    "images": [
        *NETS,
        *({"page": page} for page in ("fpca", "knots", "fpca")),
        {"step": 3},
        {"image": 2},
        {"scores": [1, -1], "outliers": True},
    ],
    "tensor": [*NETS, {"function": [1, 2]}],
    "splinet": [{"stage": 1}, {"n_knots": 5}],
    "playground": [{"function": 1}, {"lesson": "continuity"}],
    "fourier": [{"n_basis": 3}, {"coef": [1, 2, 3, 4]}],
    "challenge": [{"revealed": True}],
}
SEEDS = int(os.environ.get("SPLINEWIDGETS_SEEDS", 4))


def opening(kind, rng):
    """The cells before the explorer's own, that cell, and the expression for the explorer."""
    columns = {name: rng.choice(COLUMNS).format(name) for name in "uvwy"}
    arguments, earlier, above = rng.choice(OPENINGS[kind]).format(**columns), "pass", ""
    if kind in FITS:
        arguments += ", data=table, n_knots=1"
        arguments = rng.choice(["{}", "sw.fit({})"]).format(arguments)
    if arguments.startswith("sw.") and arguments.endswith(")"):
        made = f"model = {arguments}\n"
        ways = ("pass", "", arguments), ("pass", made, "model"), (made, "", "model")
        earlier, above, arguments = rng.choice(ways)
    call = f"sw.challenge({arguments})" if kind == "challenge" else f"sw.explore({arguments})"
    cell, path = rng.choice(PLACES)
    return earlier, above + cell.format(call), path


def edit(explorer, kind, rng):
    """Do one thing from Python or with a control. It may be refused."""
    front, action = explorer._front(), rng.choice("kkuuuuccczp")
    if action == "k" and kind not in ("net", "mixed", "fourier", "images", "tensor"):
        front.update(knots=sorted(round(rng.uniform(2, 8), 2) for _ in range(rng.randint(0, 3))))
    elif action == "c":
        kinds = Choice | StepScrubber | Toggles
        control = rng.choice([each for each in front._changes if isinstance(each, kinds)])
        options = list(control.steps if isinstance(control, StepScrubber) else control.options)
        is_many = isinstance(control, Toggles)
        if control.layout.display != "none":
            control.edit(
                rng.sample(options, min(2, len(options))) if is_many else rng.choice(options)
            )
    elif action == "z":
        rng.choice([front.undo, front.undo, front.redo, front.reset])()
    elif action == "p" and hasattr(front, "pin"):
        front.pin()
    else:
        changes = rng.choice(EDITS[kind])
        is_of_page = kind == "pages" and "page" not in changes
        (explorer.fpca() if is_of_page else explorer).update(**changes)


def numbers(result):
    """What tells one result from any other."""
    match result:
        case sw.Fit():
            return np.append(result.fitted, result.coef)
        case sw.FPCA():
            return result.scores[:, :3]
        case sw.Calibration():
            return result.held_out
        case sw.Projection():
            return result.coef
        case sw.TensorBasis():
            return result([[2, 7], [5, 3]])
    return result(np.linspace(1, 9, 17))


def assert_same(result, wanted):
    assert type(result) is type(wanted)
    assert_allclose(numbers(result), numbers(wanted), rtol=1e-6, atol=1e-7)


def screen(explorer):
    front = explorer._front()
    tables = [table.rows for table in front._slide().tables]
    layers = {name: list(scene.layers) for name, scene in front._scenes().items()}
    return front.status.facts, tables, layers, explorer.session.standing["key"]


def check_r(script, fit, table, folder):
    table.to_csv(folder / "table.csv", index=False)
    ending = 'cat("=", format(c(logLik(fit)), digits = 15))'
    (folder / "fit.R").write_text(f'data <- read.csv("table.csv")\n{script}{ending}')
    done = subprocess.run(["Rscript", "fit.R"], cwd=folder, capture_output=True, text=True)
    if "stop(" in script:
        assert "in place of this stop()" in done.stderr
        assert done.returncode
    else:
        assert not done.returncode, done.stderr
        assert_allclose(float(done.stdout.rpartition("=")[2]), fit.loglik, rtol=1e-7)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", OPENINGS)
def test_all_that_leaves_an_explorer_is_what_was_on_screen(cells, tmp_path, kind, seed):
    rng = random.Random(f"{kind} {seed}")
    earlier, cell, path = opening(kind, rng)
    print(earlier, cell, sep="\n")
    cells.names["shown"] = ModuleType("shown")

    def run_all(source):
        for each in (DATA, earlier, source):
            cells.run(each)
        return eval(path, cells.names)

    tuned = run_all(cell)
    table = cells.names.get("table")
    with capture_output():
        for _ in range(6):
            with suppress(ValueError):
                edit(tuned, kind, rng)
    tuned.update()  # This clears the error of a refused edit.
    *_, record = cells.press(tuned, "rest", lost=True)[1]
    result, seen, scripts = tuned.result, screen(tuned), dict(tuned._front().session.scripts)
    print(*scripts.values())

    is_runnable = "# Supply" not in scripts["Python"]
    # Only data that are gone, or that an earlier cell computed, can lack a name.
    assert is_runnable or table is None or earlier != "pass"
    space = {n: v for n, v in cells.names.items() if not isinstance(v, ModuleType)}
    for _ in range(2 * is_runnable):
        exec(scripts["Python"], space)
        assert_same(space["result"], result)
    if "logLik" in scripts.get("R", "") and table is not None and shutil.which("Rscript"):
        check_r(scripts["R"], result, table, tmp_path)

    answer, _ = cells.press(tuned, "keep", may_fail=True, source=cell)
    print(answer)
    if answer is None:
        assert tuned.status.error.startswith("Nothing was kept")
        assert (path, is_runnable) == ("shown.last", False)
    else:
        kept = run_all(answer.get("source", cell))
        cells.run(answer.get("below", "pass"))
        assert_same(cells.names["result"] if path == "shown.last" else kept.result, result)
        assert path == "shown.last" or screen(kept) == seen

    again = run_all(cell)
    cells.press(again, "restore", settings=record.data[TUNING]["settings"])
    assert_same(again.result, result)
    assert screen(again) == seen

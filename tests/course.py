"""Runs cells of the course in this process, so that a test starts from what a student has."""

import ast
from contextlib import contextmanager
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import numpy as np

from splinewidgets.cli import shipped_notebooks
from splinewidgets.widgets.explorers.core.explorer import Explorer


def cells_of(number):
    return nbformat.read(shipped_notebooks()[number - 1], as_version=4).cells


@contextmanager
def after_running(number, *ids):
    """A notebook's variables after these cells. `shown` has each cell's last value, by id.

    A whole number stands for the id "cell-<number>".
    """
    sources = {cell.id: cell.source for cell in cells_of(number)}
    scope, shown = {}, {}
    try:
        # The notebooks set styles, which must not reach other tests.
        with plt.rc_context():
            for each in ids:
                tree = ast.parse(sources[each if isinstance(each, str) else f"cell-{each}"])
                last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
                exec(compile(tree, "<cell>", "exec"), scope)
                shown[each] = last and eval(compile(ast.Expression(last), "<cell>", "eval"), scope)
        yield SimpleNamespace(**scope, shown=shown)
    finally:
        plt.close("all")
        for value in shown.values():
            if isinstance(value, Explorer):
                value.close()


def outside_the_band(explorer):
    """The values of x at which a regression explorer draws its curve in red."""
    red = explorer.model_panel.plot.scene.layers.get("leaving")
    return np.array([]) if red is None else np.asarray(red.x)[np.isfinite(red.y)]


def suggested(explorer):
    """The number of knots under a regression explorer's green mark."""
    return explorer.path_panel.scrubber.suggested

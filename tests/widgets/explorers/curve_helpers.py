"""What the tests of the curves and FPCA explorers share."""

import numpy as np

import splinewidgets as sw
from splinewidgets.widgets.plots import Pointer

T = np.linspace(0, 10, 101)


def peaks(t=T, count=20, **options):
    rng = np.random.default_rng(0)
    shapes = np.array([np.exp(-((T - 3) ** 2) * 4), np.sin(T), np.ones(101)])
    values = rng.normal(1, 1, (count, 3)) * [4, 1, 0.5] @ shapes + rng.normal(0, 0.05, (count, 101))
    return sw.Curves(t, values, **options)


def layer(explorer, plot, name):
    return explorer.plots[plot].scene.layers[name]


def click(explorer, plot, x, y=0, index=None):
    explorer.plots[plot]._emit(Pointer("click", x, y, index=index))


def run(code, curves):
    names = {"curves": curves}
    exec(code, names)
    return names

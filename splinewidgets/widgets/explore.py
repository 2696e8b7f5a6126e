"""One call that opens the right explorer."""

import sys
from pkgutil import resolve_name
from typing import Any

from splinewidgets.engine.regression.result import Fit
from splinewidgets.engine.settings import Settings
from splinewidgets.views.dispatch import KINDS, kind_of
from splinewidgets.widgets.explorers.core.progress import opening_progress
from splinewidgets.widgets.first_look import first_look


def explore(x: Any, y: Any = None, *, settings: Settings | None = None, **options: Any) -> Any:
    """Open an explorer. Leave it as a cell's last value, or `display` it, to see it.

    Parameters
    ----------
    x : str, array, list of them, or a value of this package
        With `y`, the variable or variables of a regression, as in `fit`. Alone, a fit, a reduction
        path, curves, a knot path, a projection, an FPCA, a calibration, a basis or a spline.
    y : str or array, optional
        The response of a regression.
    settings : Settings, optional
        Those of an earlier explorer of the same data.
    **options
        What to show first, in the data's own units. The explorer's `update` takes them too.

        A regression takes `knots`, `n_knots`, `step`, `degree`, `penalty`, `shape`, `boundary`,
        `domain`, `smooths` and `term` for the model on screen; `start`, `placement`, `keep`,
        `margins`, `probes`, `criterion`, `rule` and `metric` for its reduction; `show`, `scale`,
        `versus`, `held`, `contrast`, `view`, `axes` and `at` for the picture; and `pins`. With `x`
        and `y` it also opens with any option of `fit`, such as `data`, `family` and `groups`.

        Curves, a knot path or a projection take `knots`, `n_knots` or `step`, `degree`,
        `boundary`, `period`, `penalty`, `rule`, `threshold`, `start`, `view`, `curve`,
        `colour_by`, `pins`, `page` and `fpca`. Curves and a projection also open with `domain` and
        the options of `select_knots`.

        An FPCA takes `knots` or `n_knots`, `degree`, `boundary`, `rank`, `component`, `pair`,
        `colour_by`, `curve`, `scores`, `outliers` and `left_out`.

        Images, and their results, take `knots`, `n_knots` or `step`, `degree`, `boundary`, `rule`,
        `image`, `view`, `page`, `scores`, `colour_by`, `outliers` and `pins`.

        A calibration takes `knots` or `n_knots`, `degree`, `view` and `curve`.

        A splinet takes `knots` or `n_knots`, `degree`, `boundary`, `method` and `stage`.

        B-splines, a tensor basis or a spline take `lesson`, `knots` or `n_knots`, `degree`,
        `boundary`, `coef`, `function`, `knot`, `derivative`, `step`, `show`, `margin` and `at`.

        A Fourier basis takes `n_basis`, `coef` and `derivative`.

    Returns
    -------
    Explorer
        Its `result` is the value on screen, `code()` a script that rebuilds that, and `figure()`
        a static picture. `help(explorer)` explains each option.

    Examples
    --------
    >>> import splinewidgets as sw
    >>> explorer = explore("longitude", "elevation", data=sw.datasets.andes())
    >>> explorer.update(knots=[-72, -70, -66], degree=2)
    >>> explorer.result.knots
    array([-72., -70., -66.])
    >>> explorer.close()
    """
    kind = kind_of(x) if y is None else next(each for each in KINDS if each.type is Fit)
    if kind is not None and kind.explorer is None:
        raise TypeError(f"Cannot explore this {type(x).__name__}; draw it with sw.plot")
    if kind is None:
        raise TypeError(
            f"Cannot explore a {type(x).__name__} alone. For a regression pass x and y, as in "
            'sw.explore("day", "level", data=table); for a sample of curves, make sw.Curves first'
        )
    values = (x,) if y is None else (x, y)
    with opening_progress(first_look(x, y, options, has_settings=settings is not None)):
        opener = resolve_name(f"splinewidgets.widgets.explorers.{kind.explorer}")
        explorer = opener(*values, **options)
    if settings is not None:
        try:
            explorer.restore(settings)
        except BaseException:
            explorer.close()
            raise
        explorer._machine.begin_here()
    explorer._keeper.opened(sys._getframe(1), explore, values)
    return explorer

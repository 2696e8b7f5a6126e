"""An additive model with one of its further curves as the main spline, whose knots can be tuned."""

from dataclasses import replace

from splinewidgets.engine.inputs.arguments import one_of
from splinewidgets.engine.inputs.covariates import Covariate
from splinewidgets.engine.regression.core import FitCore


def refocused(core: FitCore, name: str) -> FitCore:
    """The same fitted values, with x and the smooth of this name in each other's places."""
    model, formula, about = core.require_model(), core.formula, core.description
    main, names = core.basis.margins[0], [basis.axis.name for basis in formula.smooths]
    if one_of(name, "name", [main.axis.name, *names]) == main.axis.name:
        return core
    obstacles = {
        "a net": len(core.basis.margins) > 1,
        "by=": formula.by is not None,
        "shape=": bool(formula.shape),
        "slopes=": model.slopes,
        "an x that is not a column of data": "x" not in about.arguments.columns,
    }
    for obstacle in filter(obstacles.get, obstacles):
        raise ValueError(f"With {obstacle}, {main.axis.name} must stay the main spline")
    place, column, rows = names.index(name), formula.places[name].start, model.rows
    basis, values = formula.smooths[place], rows.covariates.copy()
    values[:, column] = rows.x[:, 0]
    x = basis.wrap(rows.covariates[:, [column]])
    rows = replace(rows, x=x, covariates=values).in_order()
    former = Covariate(main.axis, mean=float(values[:, column].mean()))
    formula = replace(
        formula,
        covariates=tuple(former if each.name == name else each for each in formula.covariates),
        smooths=tuple(main if each is basis else each for each in formula.smooths),
    )
    columns = dict(about.arguments.columns)
    first, others = columns["x"], list(columns["smooths"])
    columns["x"], others[place] = others[place], first[0] if isinstance(first, list) else first
    arguments = replace(about.arguments, columns=columns | {"smooths": others})
    penalty = about.penalty
    if isinstance(penalty, tuple):
        penalty = (penalty[place + 1], *penalty[1 : place + 1], penalty[0], *penalty[place + 2 :])
    core = core.described(formula=formula, ranges=rows.ranges, arguments=arguments, penalty=penalty)
    return replace(core, model=replace(model, rows=rows, formula=formula)).refit(basis)

"""How y depends on the linear predictor. A new family is one file, and an entry here."""

from splinewidgets.engine.regression.families.base import Family
from splinewidgets.engine.regression.families.binomial import Binomial
from splinewidgets.engine.regression.families.cox import Cox
from splinewidgets.engine.regression.families.gaussian import Gaussian
from splinewidgets.engine.regression.families.negative_binomial import NegativeBinomial
from splinewidgets.engine.regression.families.poisson import Poisson

__all__ = ["FAMILIES", "Family"]

FAMILIES: dict[str, Family] = {
    each.name: each for each in (Gaussian(), Poisson(), Binomial(), NegativeBinomial(), Cox())
}

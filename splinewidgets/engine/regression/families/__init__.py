"""How y depends on the linear predictor. A new family is one file, and an entry here."""

from splinewidgets.engine.regression.families.base import Family
from splinewidgets.engine.regression.families.binomial import Binomial
from splinewidgets.engine.regression.families.cox import Cox
from splinewidgets.engine.regression.families.gamma import Gamma
from splinewidgets.engine.regression.families.gaussian import Gaussian
from splinewidgets.engine.regression.families.negative_binomial import NegativeBinomial
from splinewidgets.engine.regression.families.poisson import Poisson
from splinewidgets.engine.regression.families.quantile import Quantile
from splinewidgets.engine.regression.families.student_t import StudentT
from splinewidgets.engine.regression.families.tweedie import Tweedie

__all__ = ["FAMILIES", "Family"]

_KINDS = Gaussian, StudentT, Quantile, Gamma, Tweedie, Poisson, NegativeBinomial, Binomial, Cox
FAMILIES: dict[str, Family] = {kind.name: kind() for kind in _KINDS}

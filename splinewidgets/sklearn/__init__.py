"""Estimators for scikit-learn, which the `sklearn` extra installs."""

from splinewidgets.sklearn.regressor import SplineRegressor
from splinewidgets.sklearn.transformer import CurveTransformer

__all__ = ["CurveTransformer", "SplineRegressor"]

"""Samples of curves: their knots, projections and principal components."""

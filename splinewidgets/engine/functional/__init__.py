"""Samples of curves: knot selection, projection and principal components."""

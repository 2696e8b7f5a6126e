"""Fits and projections as models with knots."""

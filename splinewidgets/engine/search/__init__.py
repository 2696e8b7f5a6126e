"""Knot searches that serve both regressions and curves."""

"""Immutable values and pure functions on numpy, scipy and pandas. Nothing here draws."""

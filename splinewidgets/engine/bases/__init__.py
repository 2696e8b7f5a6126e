"""Bases of functions, and the splines they span."""

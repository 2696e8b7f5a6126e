"""Orthonormal spline bases, and the methods that build them."""

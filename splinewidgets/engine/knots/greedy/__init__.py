"""Data-driven knots for curves, added one at a time."""

"""What chooses knots, for fits and for curves."""

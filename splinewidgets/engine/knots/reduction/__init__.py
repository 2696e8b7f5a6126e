"""Control polygon and net reduction: knots dropped one at a time."""

"""Pictures of curves, their knots and their components."""

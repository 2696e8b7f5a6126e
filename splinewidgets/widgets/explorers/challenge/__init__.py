"""The game of placing knots against an algorithm."""

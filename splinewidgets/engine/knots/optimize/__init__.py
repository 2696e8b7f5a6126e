"""The search for the best places for a given number of knots."""

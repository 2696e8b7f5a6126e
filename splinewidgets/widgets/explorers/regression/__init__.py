"""The explorer of a regression spline and its reduction."""

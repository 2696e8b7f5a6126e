"""The explorer of a sample of curves."""

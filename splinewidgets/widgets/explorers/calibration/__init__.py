"""The explorer of an outcome regressed on curves."""

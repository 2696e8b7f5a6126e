"""Pictures of calibrations and of compared groups."""

"""Pictures of fits and their reductions."""

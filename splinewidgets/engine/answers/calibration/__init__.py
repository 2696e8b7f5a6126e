"""An outcome regressed on curves."""

"""Groups of curves compared."""

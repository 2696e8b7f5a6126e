"""Code that rebuilds a fit with no widget, in Python and in R."""

"""From rows and a basis to coefficients."""

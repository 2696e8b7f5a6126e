"""The rows of a regression, old and new, and what is known about them."""

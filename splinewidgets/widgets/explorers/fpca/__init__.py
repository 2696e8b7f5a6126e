"""The explorer of functional principal components."""

"""The explorer of a sample of images."""

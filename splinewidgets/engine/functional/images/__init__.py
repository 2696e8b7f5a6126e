"""Samples of images: curves with a second margin."""

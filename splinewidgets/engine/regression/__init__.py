"""Regression splines: fitting, influence and reduction."""

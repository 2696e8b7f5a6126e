"""Jupyter widgets: controls, plots, and the explorers where they meet."""

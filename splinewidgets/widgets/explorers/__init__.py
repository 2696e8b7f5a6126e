"""Explorers: the only place where controls, plots and state meet."""

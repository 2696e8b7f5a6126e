"""Penalised likelihood, for any model that can expand its deviance to a quadratic."""

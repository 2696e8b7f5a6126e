"""Tests of whether y depends on x at all, and whether it does so other than in a straight line."""

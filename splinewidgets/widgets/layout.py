"""Sizes in CSS pixels that plots and controls share.

A chart's x scale runs from `MARGIN_LEFT` inside its left edge to `MARGIN_RIGHT` inside its right
edge, so a slider of the same width with the same insets lines up with it.
"""

MARGIN_LEFT = 66
MARGIN_RIGHT = 18
MARGIN_TOP = 6
MARGIN_BOTTOM = 38

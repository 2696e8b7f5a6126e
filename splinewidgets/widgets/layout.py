"""Sizes in CSS pixels that plots and controls share."""

#: From a chart's edges to its plot area.
INSETS = {"left": 66, "right": 18, "top": 6, "bottom": 38}
#: A slider as wide as a chart lines up with its x axis by keeping these clear.
SIDE_INSETS = INSETS["left"], INSETS["right"]

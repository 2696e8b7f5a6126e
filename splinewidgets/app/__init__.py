"""`splinewidgets app`: Voilà, made fit for a room full of visitors."""

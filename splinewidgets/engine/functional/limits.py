"""Size limits for curves, checked before any large allocation."""

MAX_SELECTED_KNOTS = 10_000
MAX_PROJECTED_FUNCTIONS = 3_000

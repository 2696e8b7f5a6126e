"""The limit on what one call may simulate."""

from splinewidgets.engine.inputs.limits import within_limit

MAX_SIMULATED_VALUES = 50_000_000


def check_size(values: int) -> None:
    """Refuse a sample that is too large, before anything is allocated."""
    within_limit(values, MAX_SIMULATED_VALUES, "simulated values", "draw the sample in parts")

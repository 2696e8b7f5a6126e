"""Size limits, checked before any large allocation."""

MAX_DEGREE = 10
MAX_KNOTS = 200_000
MAX_COEFFICIENTS = 10_000_000
MAX_FITTED_COEFFICIENTS = 10_000
MAX_RESTRAINED_COEFFICIENTS = 2_000
MAX_QUANTILES = 25
MAX_CURVES_BY_LEVEL = 50
MAX_COEFFICIENTS_PER_ROW = 5
MAX_COVARIATE_COLUMNS = 500
MAX_DENSE_CELLS = 500_000_000
MAX_PROBES = 100_000
MAX_DENSE_METHOD_FUNCTIONS = 2_000
MAX_FOURIER_FUNCTIONS = 10_000
MAX_SELECTED_KNOTS = 10_000
MAX_PROJECTED_FUNCTIONS = 3_000
MAX_BORROWING_FUNCTIONS = 600
MAX_CALIBRATED_CELLS = 20_000_000
MAX_OPTIMIZED_KNOTS = 500
MAX_OPTIMIZED_COEFFICIENTS = 3_000
MAX_RESAMPLES = 10_000


def within_limit(size: int, limit: int, what: str, advice: str) -> None:
    """Refuse `size` of `what` above `limit`, and say what to do instead."""
    if size > limit:
        raise ValueError(f"{size:,} {what} is above the limit of {limit:,}; {advice}")

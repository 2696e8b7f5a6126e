"""The parts of a linear predictor. Each is its columns, its penalty and its constraints."""

"""The smooth: what the rows of a model support, whatever knots anyone chose for them."""

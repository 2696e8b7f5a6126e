"""What explorers of a model with knots share: optimising, stability and pins."""

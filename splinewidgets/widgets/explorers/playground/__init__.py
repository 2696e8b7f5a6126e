"""The playground: lessons on a basis or a spline."""

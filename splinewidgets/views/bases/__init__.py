"""Pictures of bases and splines."""

"""Pages that show precomputed scenes, with no kernel and no network."""

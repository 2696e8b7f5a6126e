"""What to draw: pure functions from engine values to scenes."""

"""What a fit says at new points, and how sure that is."""

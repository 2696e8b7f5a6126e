"""Where the values of curves live, and the passes that read them."""

"""How an explorer lives in a notebook: its call, its saved output, and its end."""

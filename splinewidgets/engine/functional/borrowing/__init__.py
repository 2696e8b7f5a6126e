"""Curves that borrow from the others what their own samples do not say."""

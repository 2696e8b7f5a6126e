"""The basis that curves get when none is given."""

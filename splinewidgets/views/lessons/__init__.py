"""Pictures for the playground's lessons."""

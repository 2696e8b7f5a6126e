"""How rows vary about their mean: by how much, in what shape, and how far together."""

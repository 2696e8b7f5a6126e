"""The explorer's side of natural ends, shapes, ratios, groups and further smooth terms."""

"""Finding the entries that matter, and putting them before a model."""

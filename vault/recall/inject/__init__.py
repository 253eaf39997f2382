"""Choosing and wording what is put before a model."""

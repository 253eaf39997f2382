"""Turning text into vectors with a local model, and keeping them."""

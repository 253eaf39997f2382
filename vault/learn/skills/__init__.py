"""Learned procedures."""

"""Noticing hand edits, and recording them as changes."""

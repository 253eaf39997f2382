"""Markdown outside the vault that is searched and recalled where it lies, and never written."""

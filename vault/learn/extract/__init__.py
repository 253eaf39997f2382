"""Asking the model what a conversation teaches, checking its answer, and storing it."""

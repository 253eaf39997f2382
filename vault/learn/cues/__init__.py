"""Cues: the short things that would come up when an entry matters, written by a model in the background."""

"""Keeping the turns of conversations: as past sessions, and in the queue to learn from."""

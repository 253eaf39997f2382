"""The values that every part shares: an entry, where it is, who may see it, and a change to it."""

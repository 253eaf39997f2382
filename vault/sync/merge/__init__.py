"""Merging two versions of a vault entry by entry, for `sync` and for the merge driver."""

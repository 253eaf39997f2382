"""Tidying the vault: duplicates, conflicts and entries that have faded."""

"""The vault folder: seeing which files changed, and replacing one safely."""

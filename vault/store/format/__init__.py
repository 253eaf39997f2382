"""Parsing and editing the text of the vault's files. Nothing here touches the disk."""

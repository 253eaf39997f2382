"""A reader for each program whose store can be imported. None of them touches the vault."""

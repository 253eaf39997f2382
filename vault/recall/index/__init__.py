"""What a search looks through: every entry's terms, vectors and dates."""

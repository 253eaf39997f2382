"""The git repository that carries a vault: finding it, and fetching, committing and pushing."""

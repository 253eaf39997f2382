"""`.memvault/history.db`: the last recorded state, the history, and writes under way."""

"""Claude Code: its hooks are in `hook`, and `setup` adds them to its settings."""

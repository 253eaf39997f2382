"""Files, entries, identity, sidecar, history and the watcher."""

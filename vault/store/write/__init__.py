"""The one write path: a draft of edits, the files' next versions, and their commit."""

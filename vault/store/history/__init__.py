"""Using the history: undo and redo, reviews, looking back, and crediting a write to its author."""

"""Learning from conversations: extraction, consolidation, skills and past sessions."""

"""Learning from conversations: past sessions, extraction, cues, consolidation and skills."""

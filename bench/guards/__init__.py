"""How well guards hold the commands that break a rule, and leave the others."""

"""What every host does while a session runs."""

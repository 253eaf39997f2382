"""What every host's installer needs."""

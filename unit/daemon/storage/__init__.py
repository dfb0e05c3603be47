"""What the daemon keeps in its state folder."""

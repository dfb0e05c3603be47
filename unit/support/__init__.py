"""Small helpers that the daemon, the tools and the engine share. None is public."""

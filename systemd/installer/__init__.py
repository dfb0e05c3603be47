"""What install.sh runs. It uses only the standard library, as nothing is installed yet."""

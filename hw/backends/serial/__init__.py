"""The backend that talks to an Arduino over USB."""

"""The backend that talks to pigpiod, on this Pi or on another."""

"""The daemon. `supervisor.py` says how it works. Its socket is public; these modules are not."""

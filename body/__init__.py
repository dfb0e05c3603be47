"""The printable unit: its parts, their checks, a simulation of its throw, and its pictures.

`parameters.py` holds every choice. `make body` rebuilds all that is made from it.
"""

"""`showdown play`: the game in a terminal."""

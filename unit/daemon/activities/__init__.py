"""What runs on the panel, one at a time: a duel, a game, a gesture or a client's hold."""

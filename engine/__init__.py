"""The card game: rules, bots, the table that runs a match, and its front ends."""

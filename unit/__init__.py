"""The Showdown Unit: its client, and the values that cross its socket."""

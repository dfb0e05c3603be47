"""`showdown-unit`. Its commands are public; these modules are not."""

"""The daemon. Its socket protocol is public; these modules are not."""

"""The daemon's TOML config. The file format is public; these modules are not."""

"""The daemon's socket: JSON-RPC, its limits, and what each connection holds."""

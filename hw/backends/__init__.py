"""One module for each real backend, with a `probe` and a `create`. Reach them through `hw`."""

"""Where pages and discussions come from."""

"""Gold reply links."""

"""Reply trees in the formats of other tools."""

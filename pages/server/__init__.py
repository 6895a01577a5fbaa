"""Access, limits, upkeep and the client API."""

"""Error groups and log templates."""

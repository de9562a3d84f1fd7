"""Articles and suggestions."""

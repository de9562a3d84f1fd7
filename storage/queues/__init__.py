"""Work that waits."""

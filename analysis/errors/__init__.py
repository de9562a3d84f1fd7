"""Error spans to faults, and the rules for new and spiking groups."""

"""The network and its decoding."""

"""The network's dearest layers in 16-bit integers, for x86 CPUs. They are compiled on loading."""

"""The papers' systems, the bundled models' recipes, and benchmarks."""

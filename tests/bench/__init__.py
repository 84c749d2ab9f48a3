"""The benchmark. `run` starts it, and docs/performance.md describes the method."""

"""Writers, Hermes, an editor and `kill -9`, all on one folder. See docs/benchmarks.md."""

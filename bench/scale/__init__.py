"""Every operation, through every interface, at several sizes. See docs/benchmarks.md."""

"""Would memory have spared real people from repeating themselves? See docs/benchmarks.md."""

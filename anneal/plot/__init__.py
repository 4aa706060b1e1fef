"""Pictures: `run` for a solve, `chains` for samples, and `comparison` for an experiment."""

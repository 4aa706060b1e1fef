"""Pictures: `run` for a solve, `chains` for samples, and `comparison` for an experiment.

`figures` has what all of them, and the pictures of problems, share.
"""

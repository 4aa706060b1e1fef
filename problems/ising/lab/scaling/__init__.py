"""Finite-size scaling: curves between the temperatures, and where they cross."""

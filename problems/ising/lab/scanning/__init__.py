"""Scans over sizes and temperatures, for spins or for any problem."""

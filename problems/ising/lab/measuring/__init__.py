"""What one point of a scan runs, how it reads the chains, and what it keeps of the readings."""

"""Making runs: who races, on what conditions, and how a folder keeps it all."""

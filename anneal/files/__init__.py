"""Safe writing: whole files or none, and data that holds no code."""

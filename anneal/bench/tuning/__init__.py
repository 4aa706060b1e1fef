"""`tune`: a search for the parameters of a contestant, and a fair test of the best."""

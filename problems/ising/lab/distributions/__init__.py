"""How often a scan met each energy and each value of the order, and what follows from that."""

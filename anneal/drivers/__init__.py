"""Drivers run kernels: solving, sampling, tempering, exact analysis and checking."""

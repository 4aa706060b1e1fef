"""The lean compiler, which gives the same answers as Numba's own in less time.

It stands in for parts of Numba's only while one of our functions compiles, and Numba's lock keeps
other threads out for that long. It is imported only on a release that it has been tested on.
"""

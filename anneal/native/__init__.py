"""Machine code: random numbers, vector types, and turning a class into compiled functions.

All use of Numba's extension API is here.
"""

from anneal.native.ahead import compiling_ahead
from anneal.native.fingerprint import fingerprint
from anneal.native.generic import borrow
from anneal.native.jit import inline, jit
from anneal.native.rng import Rng, Streams, resolve_seed, streams
from anneal.native.rng_type import load_rng, next_word, store_rng
from anneal.native.stopwatch import on_first_compile, working_time
from anneal.native.sums import two_sum

__all__ = [
    "Rng",
    "Streams",
    "borrow",
    "compiling_ahead",
    "fingerprint",
    "inline",
    "jit",
    "load_rng",
    "next_word",
    "on_first_compile",
    "resolve_seed",
    "store_rng",
    "streams",
    "two_sum",
    "working_time",
]

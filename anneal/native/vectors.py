"""Vectors of 64 lanes for compiled code, in which each lane runs a replica of its own.

A vector has the operators `+ - * & | ^ << >>`, with a vector of its type or with a number on the
right, which is converted to that type. Integers wrap round. A comparison gives a *mask*: a uint64
whose bit r belongs to lane r. So one word holds a spin of 64 replicas, and needs no unpacking.

LLVM splits a vector to fit the processor's registers and nothing is fused or reordered, so the
results are the same at any width.
"""

from anneal.native.vector_circuits import WORDS, Memory, Wire, circuit, stack_words
from anneal.native.vector_random import (
    bundle_generator,
    exp,
    exp2,
    exponential,
    lane_streams,
    load_generator,
    next_bundle,
    next_words,
    store_generator,
    word_cutoffs,
)
from anneal.native.vector_sums import add_where, end_sum, start_sum
from anneal.native.vector_type import (
    LANES,
    aligned,
    convert,
    count_lanes,
    load,
    reinterpret,
    splat,
    store,
    where,
)

__all__ = [
    "LANES",
    "WORDS",
    "Memory",
    "Wire",
    "add_where",
    "aligned",
    "bundle_generator",
    "circuit",
    "convert",
    "count_lanes",
    "end_sum",
    "exp",
    "exp2",
    "exponential",
    "lane_streams",
    "load",
    "load_generator",
    "next_bundle",
    "next_words",
    "reinterpret",
    "splat",
    "stack_words",
    "start_sum",
    "store",
    "store_generator",
    "where",
    "word_cutoffs",
]

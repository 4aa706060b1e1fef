"""`Rng` in machine code: the same methods and the same draws.

A kernel brackets its loop with `rng = load_rng(stream)` and `store_rng(rng, stream)`. In between,
the four words live on that function's stack, where LLVM can keep them in registers. So an `rng`
may be passed down to other functions, but never returned.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, overload_method, register_model
from numba.np.numpy_support import as_dtype

from anneal.native import draws
from anneal.native.draws import EMPTY_RANGE, NARROW_SPAN, UNIT

Implementation = Callable[..., Any] | None

_WORD = ir.IntType(64)
_INLINE = {"forceinline": True}


class RngType(types.Type):
    def __init__(self) -> None:
        super().__init__("Rng")


@register_model(RngType)
class _RngModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: RngType) -> None:
        super().__init__(manager, numba_type, _WORD.as_pointer())


def _slots(builder: Any, words: Any) -> list[Any]:
    return [builder.gep(words, [_WORD(index)]) for index in range(4)]


def _copy_words(builder: Any, source: Any, target: Any) -> None:
    for old, new in zip(_slots(builder, source), _slots(builder, target), strict=True):
        builder.store(builder.load(old), new)


@intrinsic
def load_rng(typing: Any, stream: Any) -> Any:
    """Return a generator that goes on from `stream`, a contiguous row of four uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = cgutils.alloca_once(builder, _WORD, size=4)
        _copy_words(builder, context.make_array(stream)(context, builder, arguments[0]).data, words)
        return words

    return (RngType()(stream), generate) if stream == types.uint64[::1] else None


@intrinsic
def store_rng(typing: Any, rng: Any, stream: Any) -> Any:
    """Write the generator's state back to `stream`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row = context.make_array(stream)(context, builder, arguments[1])
        _copy_words(builder, arguments[0], row.data)

    return (types.void(rng, stream), generate) if stream == types.uint64[::1] else None


@intrinsic
def next_word(typing: Any, rng: Any) -> Any:
    """Return 64 random bits: one round of SFC64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        slots = _slots(builder, arguments[0])
        a, b, c, counter = map(builder.load, slots)
        word = builder.add(builder.add(a, b), counter)
        rotated = builder.or_(builder.shl(c, _WORD(24)), builder.lshr(c, _WORD(40)))
        builder.store(builder.xor(b, builder.lshr(b, _WORD(11))), slots[0])
        builder.store(builder.add(c, builder.shl(c, _WORD(3))), slots[1])
        builder.store(builder.add(rotated, word), slots[2])
        builder.store(builder.add(counter, _WORD(1)), slots[3])
        return word

    return types.uint64(rng), generate


@intrinsic
def _scale(typing: Any, word: Any, span: Any, carry: Any) -> Any:
    """Return floor((word · span + carry) / 2^64)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        word, span, carry = (builder.zext(value, wide) for value in arguments)
        product = builder.add(builder.mul(word, span), carry)
        scaled = builder.trunc(builder.lshr(product, wide(64)), _WORD)
        # Knowing the sign lets LLVM drop the handling of negative indices further on.
        builder.assume(builder.icmp_signed(">=", scaled, _WORD(0)))
        return scaled

    return types.int64(types.uint64, types.int64, types.int64), generate


def _absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def _numpy_type(dtype: Any) -> Any:
    builtin = getattr(dtype, "typing_key", None)  # `int` and `bool` are typed as functions.
    return np.dtype(builtin).type if builtin else as_dtype(dtype.dtype).type


def _any_array(*arguments: Any) -> bool:
    return any(isinstance(argument, types.Array) for argument in arguments)


@overload_method(RngType, "_below", jit_options=_INLINE)
def _below(rng: Any, span: Any) -> Implementation:
    def below(rng: Any, span: Any) -> Any:
        if span <= 0:
            raise ValueError(EMPTY_RANGE)
        word = next_word(rng)
        carry = _scale(next_word(rng), span, 0) if span > NARROW_SPAN else 0
        return _scale(word, span, carry)

    return below


@overload_method(RngType, "random", jit_options=_INLINE)
def _random(rng: Any, size: Any = None) -> Implementation:
    def one(rng: Any, size: Any = None) -> Any:
        return np.int64(next_word(rng) >> np.uint64(11)) * UNIT

    def many(rng: Any, size: Any = None) -> Any:
        values = np.empty(size)
        for index in range(values.size):
            values.flat[index] = rng.random()
        return values

    return one if _absent(size) else many


@overload_method(RngType, "integers", jit_options=_INLINE, strict=False)
def _integers(
    rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: Any = False
) -> Implementation:
    if not all(isinstance(end, types.Integer) or _absent(end) for end in (low, high)):
        return None
    element = np.int64 if _absent(dtype) else _numpy_type(dtype)

    def one(
        rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: Any = 0
    ) -> Any:
        if high is None:
            return rng._below(np.int64(low) + endpoint)
        return np.int64(low) + rng._below(np.int64(high) - np.int64(low) + endpoint)

    def many(
        rng: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = None, endpoint: Any = 0
    ) -> Any:
        values = np.empty(size, element)
        for index in range(values.size):
            values.flat[index] = rng.integers(low, high, None, None, endpoint)
        return values

    return one if _absent(size) else many


@overload_method(RngType, "uniform", jit_options=_INLINE)
def _uniform(rng: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Implementation:
    def sized(rng: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return low + (high - low) * rng.random(size)

    def broadcast(rng: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return low + (high - low) * rng.random((high - low).shape)

    return broadcast if _absent(size) and _any_array(low, high) else sized


@overload_method(RngType, "normal", jit_options=_INLINE)
def _normal(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Implementation:
    def one(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return loc + scale * draws.gaussian(rng)

    def many(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        values = np.empty(size)
        for index in range(values.size):
            values.flat[index] = draws.gaussian(rng)
        return loc + scale * values

    def broadcast(rng: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return rng.normal(loc, scale, (loc + scale).shape)

    if not _absent(size):
        return many
    return broadcast if _any_array(loc, scale) else one


def _count(items: Any) -> Any:
    """The number of things that `choice` or `permutation` was given."""


def _pick(items: Any, index: Any) -> Any:
    """Those things at an index, or at an array of indices."""


def _chances(p: Any) -> Any:
    """`p` as a new array, empty if there is none."""


@overload(_count, jit_options=_INLINE, strict=False)
def _overload_count(items: Any) -> Implementation:
    return (lambda items: items) if isinstance(items, types.Integer) else lambda items: len(items)


@overload(_pick, jit_options=_INLINE, strict=False)
def _overload_pick(items: Any, index: Any) -> Implementation:
    if isinstance(items, types.Integer):
        return lambda items, index: index
    if isinstance(items, types.Array) or isinstance(index, types.Integer):  # noqa: SIM101
        return lambda items, index: items[index]
    return lambda items, index: np.asarray(items)[index]


@overload(_chances, strict=False)
def _overload_chances(p: Any) -> Implementation:
    return (lambda p: np.empty(0)) if _absent(p) else lambda p: np.asarray(p).astype(np.float64)


@overload_method(RngType, "choice", jit_options=_INLINE)
def _choice(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
    def even(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        return _pick(a, rng.integers(_count(a)))

    def weighted(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        return _pick(a, rng.choice(_count(a), 1, True, p)[0])

    def many(rng: Any, a: Any, size: Any = None, replace: Any = True, p: Any = None) -> Any:
        picks = np.empty(size, np.int64)
        draws.choose(rng, _count(a), replace, _chances(p), picks.reshape(picks.size))
        return _pick(a, picks)

    if not _absent(size):
        return many
    return even if _absent(p) else weighted


@overload_method(RngType, "permutation")
def _permutation(rng: Any, x: Any) -> Implementation:
    def permutation(rng: Any, x: Any) -> Any:
        order = np.empty(_count(x), np.int64)
        for index in range(len(order)):
            order[index] = index
        draws.shuffle(rng, order)
        return _pick(x, order)

    return permutation


@overload_method(RngType, "shuffle")
def _shuffle(rng: Any, x: Any) -> Implementation:
    def items(rng: Any, x: Any) -> None:
        draws.shuffle(rng, x)

    def rows(rng: Any, x: Any) -> None:
        x[:] = rng.permutation(x)

    return rows if isinstance(x, types.Array) and x.ndim > 1 else items

"""Sums of weights under masks, on which a sparse kernel spends most of its time.

    total = start_sum(bias)
    total = add_where(total, masks, index, weight)  # As where(masks[index], total + weight, total).
    vector = end_sum(total)

AVX2 has no mask registers, so `where` and an addition take five instructions a register. With its
`vpsign` they take three, if the lanes may stand in another order and some may hold their sum
negated. `end_sum` puts both right, so every processor gives the same result.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from anneal.native.vector_type import LANES, Vector

_INDEX = ir.IntType(32)
_REGISTER_BITS = 256
#: By the size of an element: the instruction, and the bits of a mask that fill a register by
#: being repeated. The processor repeats 32 or 64 bits as it loads them, at no cost.
_SIGNS = {8: ("psign.b", 64), 16: ("psign.w", 32), 32: ("psign.d", 32)}


@intrinsic
def start_sum(typing: Any, number: Any) -> Any:
    """Return a sum of the number's type, with the number in every lane."""
    dtype = types.unliteral(number)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = _repeated(builder, arguments[0], LANES)
        return _negate_some(builder, total) if _uses_signs(context, dtype) else total

    return Vector(dtype)(number), generate


@intrinsic
def add_where(typing: Any, total: Any, masks: Any, index: Any, weight: Any) -> Any:
    """Add a number in the lanes of `masks[index]`. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        old, data = arguments[0], context.make_array(masks)(context, builder, arguments[1]).data
        mask = builder.gep(data, [context.cast(builder, arguments[2], index, types.intp)])
        number = context.cast(builder, arguments[3], weight, total.dtype)
        if _uses_signs(context, total.dtype):
            return builder.add(old, _by_signs(builder, mask, number))
        add = builder.fadd if isinstance(total.dtype, types.Float) else builder.add
        chosen = builder.bitcast(builder.load(mask), ir.VectorType(ir.IntType(1), LANES))
        return builder.select(chosen, add(old, _repeated(builder, number, LANES)), old)

    fits = isinstance(masks, types.Array) and (masks.dtype, masks.layout) == (types.uint64, "C")
    return (total(total, masks, index, weight), generate) if fits else None


@intrinsic
def end_sum(typing: Any, total: Any) -> Any:
    """Return a sum as an ordinary vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not _uses_signs(context, total.dtype):
            return arguments[0]
        places = map(_lanes(total.dtype.bitwidth).index, range(LANES))
        return _shuffled(builder, places, _negate_some(builder, arguments[0]))

    return total(total), generate


def _uses_signs(context: Any, dtype: Any) -> bool:
    features = context.codegen().magic_tuple()[2].split(",")
    fits = isinstance(dtype, types.Integer) and dtype.bitwidth in _SIGNS
    return fits and "+avx2" in features and "+avx512bw" not in features


def _lanes(bits: int) -> list[int]:
    """Return the lane that each element holds: one whose bit it meets when the mask is repeated."""
    piece = _SIGNS[bits][1]
    period = piece // bits
    return [i - i % piece + i % period * bits + i % piece // period for i in range(LANES)]


def _by_signs(builder: Any, mask: Any, number: Any) -> Any:
    """Return the number or 0, times the sign of each element's own bit of the mask."""
    bits = number.type.width
    (instruction, piece), width = _SIGNS[bits], _REGISTER_BITS // bits
    register = ir.VectorType(number.type, width)
    times_sign = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(register, [register] * 2), f"llvm.x86.avx2.{instruction}"
    )
    pieces, parts = builder.bitcast(mask, ir.IntType(piece).as_pointer()), []
    for first in range(0, LANES, width):
        word = builder.load(builder.gep(pieces, [_INDEX(first // piece)]))
        words = builder.bitcast(_repeated(builder, word, _REGISTER_BITS // piece), register)
        own = register([1 << lane % bits for lane in _lanes(bits)[first : first + width]])
        operands = _repeated(builder, number, width), builder.and_(words, own)
        parts.append(builder.call(times_sign, operands))
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffled(builder, range(2 * a.type.count), a, b) for a, b in pairs]
    return parts[0]


def _negate_some(builder: Any, vector: Any) -> Any:
    """Negate the elements whose own bit is their sign bit."""
    bits = vector.type.element.width
    ones = vector.type([-(lane % bits == bits - 1) for lane in _lanes(bits)])
    return builder.sub(builder.xor(vector, ones), ones)


def _repeated(builder: Any, value: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INDEX(0))
    return _shuffled(builder, [0] * count, one)


def _shuffled(builder: Any, places: Iterable[int], *vectors: Any) -> Any:
    """Return the elements at these places of one vector, or of two laid end to end."""
    chosen = list(places)
    indices = ir.VectorType(_INDEX, len(chosen))(chosen)
    return builder.shuffle_vector(vectors[0], vectors[-1], indices)

"""The vector type and its operations, each one LLVM instruction or two."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64

_MASK = ir.VectorType(ir.IntType(1), LANES)
_INDEX = ir.IntType(32)
#: The instruction for signed integers, unsigned ones and floats.
_ARITHMETIC = {
    (operator.add, operator.iadd): ("add", "add", "fadd"),
    (operator.sub, operator.isub): ("sub", "sub", "fsub"),
    (operator.mul, operator.imul): ("mul", "mul", "fmul"),
    (operator.and_, operator.iand): ("and_", "and_", None),
    (operator.or_, operator.ior): ("or_", "or_", None),
    (operator.xor, operator.ixor): ("xor", "xor", None),
    (operator.lshift, operator.ilshift): ("shl", "shl", None),
    (operator.rshift, operator.irshift): ("ashr", "lshr", None),
}
_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
}


def aligned(array: np.ndarray) -> np.ndarray:
    """Return a copy that starts on a cache line, so that no vector in it straddles two."""
    raw = np.empty(array.nbytes + 64, np.uint8)
    copy = raw[-raw.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _kind(dtype: Any) -> int:
    """0 for a signed integer, 1 for an unsigned one, 2 for a float."""
    return 2 if isinstance(dtype, types.Float) else int(not dtype.signed)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if given == vector:
        return value
    empty = context.get_value_type(vector)(ir.Undefined)
    element = context.cast(builder, value, given, vector.dtype)
    first = builder.insert_element(empty, element, _INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INDEX, LANES)(None))


def _fits(vector: Any, other: Any) -> bool:
    return isinstance(vector, Vector) and (other == vector or isinstance(other, types.Number))


def _is_rows(array: Any, row: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and isinstance(row, types.Integer)


def _row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, row = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    rows = builder.bitcast(data, context.get_value_type(Vector(array.dtype)).as_pointer())
    return builder.gep(rows, [context.cast(builder, arguments[1], row, types.intp)])


@intrinsic
def load(typing: Any, array: Any, row: Any) -> Any:
    """Return a row of a contiguous array, taken as rows of `LANES`. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, signature, arguments), align=1)

    return (Vector(array.dtype)(array, row), generate) if _is_rows(array, row) else None


@intrinsic
def store(typing: Any, array: Any, row: Any, vector: Any) -> Any:
    """Write the row that `load` would read."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row_pointer(context, builder, signature, arguments), align=1)

    fits = _is_rows(array, row) and vector == Vector(array.dtype)
    return (types.void(array, row, vector), generate) if fits else None


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """Return a vector of the number's type, with the number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], number, signature.return_type)

    return Vector(types.unliteral(number))(number), generate


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Return `chosen` in the mask's lanes and `otherwise`, a vector or a number, in the rest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = _as_vector(context, builder, arguments[2], otherwise, chosen)
        return builder.select(builder.bitcast(arguments[0], _MASK), arguments[1], rest)

    return (chosen(types.uint64, chosen, otherwise), generate) if _fits(chosen, otherwise) else None


@intrinsic
def count_lanes(typing: Any, mask: Any) -> Any:
    """Return the number of lanes in a mask."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def convert(typing: Any, vector: Any, like: Any) -> Any:
    """Convert each lane, as `astype` does. `like` is a type such as `np.int32`, or has that type.

    A float must lie within the range of the integer type that it becomes.
    """
    old, new = vector.dtype, like.dtype

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_wider = new.bitwidth > old.bitwidth
        if _kind(new) == _kind(old) == 2:
            name = "fpext" if is_wider else "fptrunc"
        elif _kind(new) == 2:
            name = ("sitofp", "uitofp")[_kind(old)]
        elif _kind(old) == 2:
            name = ("fptosi", "fptoui")[_kind(new)]
        else:
            name = ("sext", "zext")[_kind(old)] if is_wider else "trunc"
        # The builder hands back a value that already has the type.
        return getattr(builder, name)(arguments[0], context.get_value_type(Vector(new)))

    return Vector(new)(vector, like), generate


@intrinsic
def reinterpret(typing: Any, vector: Any, like: Any) -> Any:
    """Read each lane's bits as another type of the same size, as `view` does."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    fits = vector.dtype.bitwidth == like.dtype.bitwidth
    return (Vector(like.dtype)(vector, like), generate) if fits else None


def _define(function: Any, instructions: tuple[str | None, ...], comparison: str | None) -> None:
    def result_type(left: Any, right: Any) -> Any:
        if _fits(left, right) and instructions[_kind(left.dtype)]:
            return types.uint64 if comparison else left
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = signature.args
        operands = arguments[0], _as_vector(context, builder, arguments[1], right, left)
        emit = getattr(builder, str(instructions[_kind(left.dtype)]))
        if comparison:
            return builder.bitcast(emit(comparison, *operands), ir.IntType(LANES))
        return emit(*operands)

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, Vector, Vector)(generate)
    lower_builtin(function, Vector, types.Number)(generate)


for _functions, _instructions in _ARITHMETIC.items():
    for _function in _functions:
        _define(_function, _instructions, None)
for _function, _symbol in _COMPARISONS.items():
    _define(_function, ("icmp_signed", "icmp_unsigned", "fcmp_ordered"), _symbol)

"""What machine code does with a state or a move of any type: unwrap, borrow and copy it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from anneal.native.hooks import without_owner
from anneal.states import copy_state


def present(move: Any) -> Any:
    """Return a move that is known not to be None. Numba doesn't narrow the type by itself."""
    return move


@overload(present, jit_options={"forceinline": True}, strict=False)
def _present(move: Any) -> Callable[..., Any]:
    return lambda move: _unwrap(move)


@intrinsic
def _unwrap(typing: Any, value: Any) -> Any:
    inner = value.type if isinstance(value, types.Optional) else value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = context.cast(builder, arguments[0], value, inner)
        context.nrt.incref(builder, inner, result)
        return result

    return inner(value), generate


@intrinsic
def borrow(typing: Any, value: Any) -> Any:
    """Return an array, or a tuple of them, that shares the data but doesn't own it.

    Counting references can double the cost of a step. Borrow only the arguments of a function that
    Python called, which outlive the call, and never return the result to Python.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return map_arrays(without_owner, context, builder, value, arguments[0])

    return value(value), generate


def clone(state: Any) -> Any:
    """Return a copy of a state. In machine code, that is a number, an array or a tuple of them."""
    return copy_state(state)


@overload(clone, jit_options={"forceinline": True}, strict=False)
def _overload_clone(state: Any) -> Callable[..., Any]:
    return lambda state: _clone(state)


@intrinsic
def _clone(typing: Any, state: Any) -> Any:
    def copy(context: Any, builder: Any, kind: Any, array: Any) -> Any:
        return context.compile_internal(builder, _copy_array, kind(kind), [array])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return map_arrays(copy, context, builder, state, arguments[0])

    return _writable(state)(state), generate


def _writable(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return types.BaseTuple.from_types([_writable(part) for part in kind], named)
    return kind.copy(readonly=False) if isinstance(kind, types.Array) else kind


def _copy_array(array: np.ndarray) -> np.ndarray:
    return array.copy()


def map_arrays(emit: Callable[..., Any], context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """In generated code, replace each array in a value by `emit(context, builder, kind, array)`."""
    if isinstance(kind, types.Array):
        return emit(context, builder, kind, value)
    if isinstance(kind, types.BaseTuple):
        items = [
            map_arrays(emit, context, builder, part, builder.extract_value(value, index))
            for index, part in enumerate(kind)
        ]
        return context.make_tuple(builder, kind, items)
    context.nrt.incref(builder, kind, value)
    return value


def overwrite(target: Any, source: Any) -> None:
    """Copy an array into its copy, or in machine code, any state. Both must be contiguous."""
    target[...] = source


@overload(overwrite, jit_options={"forceinline": True}, strict=False)
def _overload_overwrite(target: Any, source: Any) -> Callable[..., Any]:
    return lambda target, source: _overwrite(target, source)


@intrinsic
def _overwrite(typing: Any, target: Any, source: Any) -> Any:
    def copy(context: Any, builder: Any, kind: Any, pair: Any) -> None:
        if isinstance(kind, types.Array):
            to, of = (context.make_array(kind)(context, builder, array) for array in pair)
            cgutils.raw_memcpy(builder, to.data, of.data, of.nitems, of.itemsize)
        elif isinstance(kind, types.BaseTuple):
            for index, part in enumerate(kind):
                copy(context, builder, part, [builder.extract_value(one, index) for one in pair])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        copy(context, builder, target, arguments)

    return types.void(target, target), generate


@intrinsic
def address(typing: Any, array: Any, index: Any) -> Any:
    """Return where an element of a contiguous array is in memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.ptrtoint(builder.gep(data, [arguments[1]]), cgutils.intp_t)

    return types.intp(array, types.intp), generate


@intrinsic
def word_at(typing: Any, place: Any) -> Any:
    """Return a pointer to the eight bytes at an `address`."""
    pointer = types.CPointer(types.int64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.intp), generate

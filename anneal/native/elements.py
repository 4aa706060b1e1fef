"""Arrays and their elements, in far less generated code than Numba's general indexing takes."""

import functools
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import models, register_model


class ForwardArray(types.Array):
    """An array that is never indexed from the end, which saves a test at each access."""

    def __init__(self, dtype: Any, ndim: int, layout: str, readonly: bool) -> None:
        name = f"forward({dtype}, {ndim}d, {layout}, {readonly})"
        super().__init__(dtype, ndim, layout, readonly, name)


register_model(ForwardArray)(models.ArrayModel)


def plain(kind: Any) -> Any:
    """Return the type to hand to a user's code, which may well index from the end."""
    return kind.copy() if isinstance(kind, ForwardArray) else kind


def axes(index: Any) -> tuple[Any, ...]:
    """Return the types in an index, one for each axis."""
    return tuple(index) if isinstance(index, types.BaseTuple) else (index,)


def is_element(array: Any, index: Any) -> bool:
    """Return whether these types are an array of numbers and an integer for each of its axes."""
    return (
        isinstance(array, types.Array)
        and isinstance(array.dtype, types.Number | types.Boolean)
        and array.aligned
        and 0 < array.ndim == len(axes(index))
        and all(isinstance(axis, types.Integer) for axis in axes(index))
    )


def element_pointer(
    context: Any, builder: Any, kind: Any, array: Any, index_kind: Any, index: Any
) -> Any:
    """In generated code, return where an element is. Its bounds are checked if the context asks."""
    model = context.data_model_manager[kind]
    shape = cgutils.unpack_tuple(builder, model.get(builder, array, "shape"))
    strides = None
    if kind.layout == "A":
        strides = cgutils.unpack_tuple(builder, model.get(builder, array, "strides"))
    is_tuple = isinstance(index_kind, types.BaseTuple)
    given = cgutils.unpack_tuple(builder, index) if is_tuple else [index]
    places = []
    for axis, place, length in zip(axes(index_kind), given, shape, strict=True):
        place = context.cast(builder, place, axis, types.intp if axis.signed else types.uintp)
        if axis.signed and not isinstance(kind, ForwardArray):
            is_negative = builder.icmp_signed("<", place, place.type(0))
            place = builder.select(is_negative, builder.add(place, length), place)
        places.append(place)
    return cgutils.get_item_pointer2(
        context, builder, model.get(builder, array, "data"), shape, strides, kind.layout, places,
        boundscheck=context.enable_boundscheck,
    )  # fmt: skip


def array_at(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    """In generated code, return a contiguous array on memory that it doesn't own."""
    strides = [cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    fields = {
        "nitems": functools.reduce(builder.mul, shape) if shape else cgutils.intp_t(1),
        "itemsize": strides[-1],
        "data": data,
        "shape": cgutils.pack_array(builder, shape, cgutils.intp_t),
        "strides": cgutils.pack_array(builder, strides[: len(shape)], cgutils.intp_t),
    }
    model, array = context.data_model_manager[kind], context.get_constant_null(kind)
    for name, value in fields.items():
        array = model.set(builder, array, value, name)
    return array

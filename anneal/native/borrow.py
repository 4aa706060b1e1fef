"""Arrays without reference counts, which can otherwise double the cost of a step."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from anneal.native.hooks import without_owner


@intrinsic
def borrow(typing: Any, value: Any) -> Any:
    """Return an array, or a tuple of them, that shares the data but doesn't own it.

    Borrow only the arguments of a function that Python called, which outlive the call, and never
    return the result to Python.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return disown(context, builder, value, arguments[0])

    return value(value), generate


def disown(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    if isinstance(numba_type, types.Array):
        return without_owner(context, builder, numba_type, value)
    if isinstance(numba_type, types.BaseTuple):
        items = [
            disown(context, builder, item_type, builder.extract_value(value, index))
            for index, item_type in enumerate(numba_type)
        ]
        return context.make_tuple(builder, numba_type, items)
    context.nrt.incref(builder, numba_type, value)
    return value

"""Arrays that are never indexed from the end, which saves a test at each access."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model
from numba.np.arrayobj import load_item, store_item


class ForwardArray(types.Array):
    def __init__(self, dtype: Any, ndim: int, layout: str, readonly: bool) -> None:
        name = f"forward({dtype}, {ndim}d, {layout}, {readonly})"
        super().__init__(dtype, ndim, layout, readonly, name)


register_model(ForwardArray)(models.ArrayModel)


def plain(kind: Any) -> Any:
    """Return the type to hand to a user's code, which may well index from the end."""
    return kind.copy() if isinstance(kind, ForwardArray) else kind


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index = signature.args[0], arguments[1]
    is_tuple = isinstance(signature.args[1], types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, index) if is_tuple else [index]
    array = context.make_array(kind)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, kind, array, indices, wraparound=False)


@lower_builtin(operator.getitem, ForwardArray, types.int64)
@lower_builtin(operator.getitem, ForwardArray, types.UniTuple(types.int64, 2))
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if isinstance(signature.return_type, types.Array):  # A row.
        plainly = signature.replace(args=tuple(map(plain, signature.args)))
        return context.get_function(operator.getitem, plainly)(builder, arguments)
    place = _element(context, builder, signature, arguments)
    return load_item(context, builder, signature.args[0], place)


@lower_builtin(operator.setitem, ForwardArray, types.int64, types.Any)
@lower_builtin(operator.setitem, ForwardArray, types.UniTuple(types.int64, 2), types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    kind, _, given = signature.args
    value = context.cast(builder, arguments[2], given, kind.dtype)
    store_item(context, builder, kind, value, _element(context, builder, signature, arguments))

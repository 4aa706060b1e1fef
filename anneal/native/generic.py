"""Operations on a state of any type, each with an interpreted and a compiled meaning."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload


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


def _copy_array(array: Any) -> Any:
    return array.copy()


@intrinsic
def clone(typing: Any, state: Any) -> Any:
    """Return a copy of a number, an array, or a tuple of them."""

    def copy(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.compile_internal(builder, _copy_array, kind(kind), [value])
        if not isinstance(kind, types.BaseTuple):
            return value
        parts = enumerate(kind)
        items = [copy(context, builder, k, builder.extract_value(value, i)) for i, k in parts]
        return context.make_tuple(builder, kind, items)

    return state(state), lambda context, builder, _, values: copy(context, builder, state, *values)


@intrinsic
def overwrite(typing: Any, target: Any, source: Any) -> Any:
    """Copy the arrays of one state into those of its copy. Both are contiguous, as copies are."""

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

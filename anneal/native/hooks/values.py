"""Numba's types, and their values in generated code."""

from typing import Any


def type_code(numba_type: Any) -> int:
    """Return a number that no other type has in this process."""
    return numba_type._code


def without_owner(context: Any, builder: Any, array_type: Any, value: Any) -> Any:
    """In generated code, return an array with the same data and no reference count."""
    model = context.data_model_manager[array_type]
    for name in ("meminfo", "parent"):
        value = model.set(builder, value, context.get_constant_null(model.get_type(name)), name)
    return value

"""Finds which variables of a typed function must count their references.

A caller keeps its arguments alive. So a variable that only ever holds an argument, or a part or a
view of one, can borrow it. That is nearly every array in a kernel, and the counting would be much
of the code to generate and then to optimise away.
"""

import collections
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from numba import types
from numba.core import ir

from anneal.native.elements import axes

_PARTS = ("getattr", "getitem", "static_getitem", "exhaust_iter")


def owners(
    assignments: Iterable[Any], kinds: Mapping[str, Any], is_counted: Callable[[Any], bool]
) -> set[str]:
    """Return the variables that may hold a reference which no caller keeps alive."""
    found, borrowers = [], collections.defaultdict(list)
    for assignment in assignments:
        name = assignment.target.name
        if is_counted(kinds[name]):
            lenders = _lenders(assignment.value, kinds[name], kinds)
            if lenders is None:
                found.append(name)
            for lender in lenders or ():
                borrowers[lender.name].append(name)
    for name in found:
        found += borrowers.pop(name, ())
    return set(found)


def _lenders(value: Any, kind: Any, kinds: Mapping[str, Any]) -> list[Any] | None:
    """Return the variables whose memory a value shares, or None if it may have its own."""
    if isinstance(value, ir.Arg):
        return []
    if isinstance(value, ir.Var):
        return [value] if kinds[value.name] == kind else None
    if not isinstance(value, ir.Expr):
        return None
    if value.op == "build_tuple":
        return value.items if [kinds[item.name] for item in value.items] == list(kind) else None
    if value.op in (*_PARTS, "getiter") and _is_part(value, kinds):
        return [value.value]
    return None


def _is_part(expression: Any, kinds: Mapping[str, Any]) -> bool:
    whole, operation = kinds[expression.value.name], expression.op
    if isinstance(whole, types.BaseTuple):
        return operation in _PARTS
    if operation == "getattr":
        # A type of ours says which of its attributes outlive the call.
        return hasattr(whole, "lends") and whole.lends(expression.attr)
    if not isinstance(whole, types.Array) or operation == "exhaust_iter":
        return False
    if operation == "getiter":
        return True
    index = expression.index if operation == "getitem" else expression.index_var
    return index is not None and all(
        isinstance(axis, types.Integer | types.SliceType) for axis in axes(kinds[index.name])
    )

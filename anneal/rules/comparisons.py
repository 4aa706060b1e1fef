"""Finds in a function's bytecode the strings that it compares its arguments with.

It follows values over the interpreter's stack, and forgets whatever it is not sure of. So it may
miss a comparison, but never reports one that is not there.
"""

import dis
import functools
import inspect
import types
from typing import Any

from anneal.native.bytecode import nested_code

#: On the stack, an argument or an element of one. Besides, there are constants, and None.
_GIVEN, _ENUMERATE = object(), object()

_IDLE = ("NOP", "EXTENDED_ARG", "NOT_TAKEN", "GET_ITER", "PRECALL", "RESUME")
_LOADS, _STORES = ("LOAD_FAST", "LOAD_DEREF"), ("STORE_FAST", "STORE_DEREF")


@functools.lru_cache(maxsize=1024)
def strings_compared(code: types.CodeType, arguments: frozenset[str]) -> frozenset[str]:
    """Return the strings that meet these arguments, or elements of them, in `==`, `!=` or `in`."""
    parameters = code.co_argcount + code.co_kwonlyargcount
    parameters += bool(code.co_flags & inspect.CO_VARARGS)
    parameters += bool(code.co_flags & inspect.CO_VARKEYWORDS)
    own = {*code.co_varnames, *code.co_cellvars} - {*code.co_varnames[:parameters]}
    # A variable counts unless it is ever assigned something else, even by an inner function.
    names = (own | arguments) - _assigned_within(code)
    while (reading := _Reading(code, names)).others & names:
        names -= reading.others
    found = reading.strings
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            given = names.intersection(inner.co_freevars)
            given |= {".0"} if inner in reading.comprehensions else set()
            found |= strings_compared(inner, frozenset(given))
    return frozenset(found)


def _assigned_within(code: types.CodeType) -> set[str]:
    return {
        step.argval
        for inner in nested_code(code)
        for step in dis.get_instructions(inner)
        if step.opname == "STORE_DEREF" and inner is not code and step.argval in inner.co_freevars
    }


class _Reading:
    """One pass over some code, in which `names` are taken to hold what it was given."""

    def __init__(self, code: types.CodeType, names: set[str]) -> None:
        self.strings: set[str] = set()
        #: The variables that are assigned something else.
        self.others: set[str] = set()
        #: Those that run over what was given.
        self.comprehensions: list[types.CodeType] = []
        self._names, self._stack = names, list[Any]()
        for step in dis.get_instructions(code):
            if step.is_jump_target and step.opname != "FOR_ITER":
                self._stack.clear()
            if step.opname.startswith(_LOADS + _STORES):
                self._use_variables(step)
            elif step.opname not in _IDLE:
                self._run(step)

    def _pop(self, count: int) -> list[Any]:
        return [self._stack.pop() if self._stack else None for _ in range(count)][::-1]

    def _use_variables(self, step: dis.Instruction) -> None:
        """From Python 3.13 on, one instruction may load or store two."""
        verbs = [word for word in step.opname.split("_") if word in ("LOAD", "STORE")]
        names = step.argval if isinstance(step.argval, tuple) else [step.argval]
        for verb, name in zip(verbs, names, strict=False):
            if verb == "LOAD":
                self._stack.append(_GIVEN if name in self._names else None)
            elif self._pop(1)[0] is not _GIVEN:
                self.others.add(name)

    def _run(self, step: dis.Instruction) -> None:
        stack, name, count = self._stack, step.opname, step.arg or 0
        effect = dis.stack_effect(step.opcode, step.arg, jump=False)
        below, top = [None, None, *stack][-2:]
        if name in ("COMPARE_OP", "CONTAINS_OP"):
            self._compare(below, top)
        result = None
        if name == "LOAD_CONST":
            stack.append(step.argval)
        elif name in ("LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT", "RETURN_GENERATOR"):
            stack.append(None)
        elif name == "POP_TOP":
            self._pop(1)
        elif name == "LOAD_GLOBAL":
            stack += [_ENUMERATE if step.argval == "enumerate" else None] * effect
        elif name == "FOR_ITER" or (name == "COPY" and count == 1):
            stack.append(top if top is _GIVEN else None)
        elif name == "UNPACK_SEQUENCE":
            stack[-1:] = [top if top is _GIVEN else None] * count
        elif name == "CALL":
            function, *_, last = self._pop(count + 2)
            if count == 0 and last is _GIVEN and isinstance(function, types.CodeType):
                self.comprehensions.append(function)
            stack.append(_GIVEN if (function, last, count) == (_ENUMERATE, _GIVEN, 1) else None)
        elif name == "SWAP" or step.opcode in dis.hasjrel:
            stack.clear()
        else:
            if name == "BINARY_SUBSCR" or (name, step.argrepr) == ("BINARY_OP", "[]"):
                result = below if below is _GIVEN else None
            elif name == "LOAD_ATTR" and top is _GIVEN:  # Such as a factor of a product.
                result = None if step.argval.startswith(("_", "dtype", "device")) else top
            elif name in ("MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE"):
                result = top
            self._pop(1 + max(-effect, 0))
            stack += [result] * (1 + max(effect, 0))

    def _compare(self, left: Any, right: Any) -> None:
        if left is _GIVEN or right is _GIVEN:
            other = right if left is _GIVEN else left
            options = other if isinstance(other, tuple | frozenset) else [other]
            self.strings.update(option for option in options if isinstance(option, str))

"""What a function's code says, without its layout, its docstring or the names of its locals."""

import bisect
import dis
import types
from collections.abc import Iterator
from typing import Any

from anneal.native.fingerprint import nested_code

_PADDING = ("NOP", "EXTENDED_ARG", "NOT_TAKEN")


def instructions(code: types.CodeType) -> list[Any]:
    """Return each instruction with its operand. A docstring shifts the constants' numbers."""
    bytecode = dis.Bytecode(code)
    steps = [step for step in bytecode if step.opname not in _PADDING]
    offsets = [step.offset for step in steps]

    def position(offset: int) -> int:
        return bisect.bisect_left(offsets, offset)

    def operand(step: dis.Instruction) -> Any:
        if step.opcode in dis.hasjrel:
            return position(step.argval)
        if step.opcode in dis.haslocal or step.opcode in dis.hasfree:
            return step.arg
        value = step.argval
        return instructions(value) if isinstance(value, types.CodeType) else value

    handlers = [
        (position(entry.start), position(entry.end), position(entry.target))
        for entry in bytecode.exception_entries  # type: ignore[attr-defined]
    ]
    return [code.co_argcount, *((step.opname, operand(step)) for step in steps), handlers]


def imports(code: types.CodeType) -> Iterator[tuple[str, tuple[str, ...], int]]:
    """Yield each import that code makes as it runs: the module, the names taken, and the dots."""
    for part in nested_code(code):
        steps = [step for step in dis.get_instructions(part) if step.opname not in _PADDING]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                yield step.argval, names.argval or (), level.argval

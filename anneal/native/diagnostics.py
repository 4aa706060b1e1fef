"""Turns Numba's pages of errors into one message that points at the user's line."""

import dis
import linecache
import re
import types
from collections.abc import Callable
from typing import Any

from anneal.errors import CompileError
from anneal.native.hooks import around_compiling

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ATTRIBUTE = re.compile(r"Unknown attribute '(\w+)' of type self")
_ASSIGNMENT = re.compile(r"Cannot resolve setattr|No definition for lowering self\S* =")
_NOISE = ("Failed in ", "- Resolution failure", "No implementation of function")
_ADVICE = "Rewrite it with numbers and arrays, or remove @anneal.compiled to run it as Python."


class Diagnostics:
    """Remembers the innermost of the user's functions that failed to compile."""

    def __init__(self, class_name: str, unusable: dict[str, str]) -> None:
        self._class_name = class_name
        self._unusable = unusable
        self._failure: tuple[types.FunctionType, Exception] | None = None

    def watch(self, dispatcher: Any, function: types.FunctionType) -> None:
        def compile_and_note(compile_signature: Callable[[Any], Any], signature: Any) -> Any:
            before = self._failure
            try:
                result = compile_signature(signature)
            except Exception as error:
                self._failure = self._failure or (function, error)
                raise
            # Numba tries several typings, so a failure beneath a success doesn't count.
            self._failure = None if before and before[0] is function else before
            return result

        around_compiling(dispatcher, compile_and_note)

    def compile_or_explain(self, compile_signature: Callable[[Any], Any], signature: Any) -> Any:
        try:
            return compile_signature(signature)
        except Exception as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> CompileError:
        if self._failure is None:
            return CompileError(
                f"can't compile {self._class_name}: its methods don't fit together. `energy` and "
                "`delta` must return numbers, and every state must have the same types.\n"
                f"  {self._cause(error)}"
            )
        (function, error), self._failure = self._failure, None
        file, line = function.__code__.co_filename, _line(function, error)
        return CompileError(
            f"can't compile {self._class_name}: {file}, line {line}, in {function.__name__}\n"
            f"    {linecache.getline(file, line).strip()}\n  {self._cause(error)}\n  {_ADVICE}"
        )

    def _cause(self, error: Exception) -> str:
        text = _COLOUR.sub("", str(error)).partition("During:")[0]
        if found := _ATTRIBUTE.search(text):
            if kind := self._unusable.get(found[1]):
                return f"self.{found[1]} is a {kind} that machine code can't read."
            return f"self has no attribute {found[1]!r}."
        if _ASSIGNMENT.search(text):
            return "Compiled code can't assign to attributes; keep what changes in the state."
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        cause = next((line for line in lines if not line.startswith(_NOISE)), type(error).__name__)
        if cause.startswith(">>>"):
            cause = f"Numba has no {cause[4:]}"
        return re.sub(r"self#\w+", "self", cause)[:240]


def _line(function: types.FunctionType, error: Exception) -> int:
    code = function.__code__
    if _ASSIGNMENT.search(str(error)):
        for step in dis.get_instructions(code):
            if step.opname == "STORE_ATTR" and step.positions and step.positions.lineno:
                return step.positions.lineno
    place = getattr(error, "loc", None)
    if place is not None and place.filename == code.co_filename:
        return place.line
    mentions = re.findall(rf"(?:{re.escape(code.co_filename)} \(|, line )(\d+)", str(error))
    own = {line for _, _, line in code.co_lines()}
    return next((int(line) for line in mentions if int(line) in own), code.co_firstlineno)

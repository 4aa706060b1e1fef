"""Text that a stream can carry, whatever its encoding."""

import codecs
import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar

__all__ = ["encodable", "fits_stdout"]

Class = TypeVar("Class", bound=type)

#: The error handler that spells a character in ASCII where an encoding lacks it.
SPELL_OUT = "anneal.spell-out"

_SPELLINGS = {"±": "+/-", "×": "x", "−": "-", "–": "-", "→": "->", "π": "pi", "°": " deg"}


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_SPELLINGS.get(c) or ascii(c)[1:-1] for c in lacking), error.end


codecs.register_error(SPELL_OUT, _spell_out)


def encodable(text: str, encoding: str | None = None) -> str:
    """Spell out what the encoding lacks. By default it is standard output's, as for `print`."""
    encoding = encoding or getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, SPELL_OUT).decode(encoding)


def fits_stdout(cls: Class) -> Class:
    """Make the class's own `__str__` and `__repr__` return only what `print` can encode."""

    def fitted(method: Callable[[Any], str]) -> Callable[[Any], str]:
        return functools.wraps(method)(lambda self: encodable(method(self)))

    for name in {"__str__", "__repr__"} & vars(cls).keys():
        setattr(cls, name, fitted(getattr(cls, name)))
    return cls

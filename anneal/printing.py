"""Tables and summaries, as text that any stream can carry and that can't steer a terminal."""

import codecs
import functools
import html
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

__all__ = ["Outline", "Summarized", "encodable", "fits_stdout", "printable", "text_table"]

Class = TypeVar("Class", bound=type)

#: The error handler that spells a character in ASCII where an encoding lacks it.
SPELL_OUT = "anneal.spell-out"

_SPELLINGS = {"±": "+/-", "×": "x", "−": "-", "–": "-", "→": "->", "π": "pi", "°": " deg"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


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


def printable(text: str) -> str:
    """Spell out the control characters that a user's names and files may hold."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def figure(energy: float) -> str:
    """Return an energy or a cost as a summary shows it. A whole number is shown whole."""
    return f"{float(energy):.{12 if abs(energy) < 1e12 else 17}g}"


def fits_stdout(cls: Class) -> Class:
    """Make the class's own `__str__` and `__repr__` return only what `print` can encode."""

    def fitted(method: Callable[[Any], str]) -> Callable[[Any], str]:
        return functools.wraps(method)(lambda self: encodable(method(self)))

    for name in {"__str__", "__repr__"} & vars(cls).keys():
        setattr(cls, name, fitted(getattr(cls, name)))
    return cls


def text_table(rows: Iterable[Sequence[str]], left: int = 1) -> str:
    """Align the first `left` columns to the left, and the rest to the right."""
    spelt = [[encodable(printable(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*spelt, strict=True)]
    pads = [str.ljust] * left + [str.rjust] * len(widths)
    return "\n".join(
        "  ".join(pads[n](cell, widths[n]) for n, cell in enumerate(row)).rstrip() for row in spelt
    )


class Outline(NamedTuple):
    title: str
    #: Each is a name and its value.
    rows: Iterable[tuple[str, str]]
    notes: Iterable[str] = ()


class Summarized(ABC):
    """A result that shows its outline: as text when it is printed, and as HTML in a notebook."""

    @abstractmethod
    def _outline(self) -> Outline: ...

    def __repr__(self) -> str:
        title, rows, notes = self._outline()
        indented = text_table((("", *row) for row in rows), left=3)
        return encodable(printable("\n".join([title, indented, *notes])))

    def _repr_html_(self) -> str:
        title, rows, notes = self._outline()

        def tagged(tag: str, text: str) -> str:
            return f'<{tag} style="text-align:left">{html.escape(printable(text))}</{tag}>'

        body = "".join(
            f"<tr>{tagged('th', name)}{tagged('td', value)}</tr>" for name, value in rows
        )
        below = "".join(tagged("p", note) for note in notes)
        return f"<table>{tagged('caption', title)}{body}</table>{below}"

"""Text that a stream can carry, whatever its encoding."""

import codecs
import sys

__all__ = ["encodable"]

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

"""Constant terms, which files of weighted pairs have no place for but their comments."""

import re
from collections.abc import Collection
from typing import NamedTuple

from anneal.storage import Source

COMMENT = re.compile(r"[#%c]", re.IGNORECASE)

_OFFSET = re.compile(r"[#%c]+\s*ObjectiveOffset\b[\s:=,;]*(.*?)[\s,;]*", re.IGNORECASE)
_MENTION = re.compile(r"(offset|constant)[^\d,;]{0,20}\d", re.IGNORECASE)

#: The lines that hold a table's records, which are no comments whatever they begin with.
Lines = Collection[int | None]


class ConstantTerm(NamedTuple):
    value: float = 0
    #: What became of it, for the end of a description.
    remark: str = ""


def has_offset(source: Source) -> bool:
    return any(map(_OFFSET.fullmatch, source.head))


def qubo_constant(source: Source, records: Lines = ()) -> ConstantTerm:
    """Return QOBLIB's `# ObjectiveOffset 10`. No other wording has an agreed sign or meaning."""
    mentions = _mentions(source, records)
    stated = [(n, found[1]) for n, text in mentions if (found := _OFFSET.fullmatch(text))]
    if not stated:
        return ConstantTerm(0, constant_left_out(source, records))
    (line, token), *others = stated
    for again, _ in others:
        raise source.error(again, f"ObjectiveOffset is also on line {line}; give it once")
    value = source.number(line, token, "ObjectiveOffset")
    return ConstantTerm(value, f", with the constant {value:.15g}" if value else "")


def constant_left_out(source: Source, records: Lines = ()) -> str:
    for line, _ in _mentions(source, records):
        return f"; the constant in the comment on line {line} is left out"
    return ""


def _mentions(source: Source, records: Lines) -> list[tuple[int, str]]:
    # This spares a pass over the lines.
    if not any(word in source.data.lower() for word in (b"offset", b"constant")):
        return []
    taken = set(records)
    comments = ((n, t[:1000]) for n, t in source.lines() if COMMENT.match(t) and n not in taken)
    return [(n, text) for n, text in comments if _OFFSET.match(text) or _MENTION.search(text)]

"""Says when two spellings are one label, and when they only look alike.

Labels look alike if they share a skeleton: the form that is left once slight differences are gone.
"""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

from anneal.errors import warn

# Programs write a whole number so once its column has held a blank or a fraction. Three zeros,
# as in 2.000, may be thousands, and 2E1 without the exponent's sign may be a room.
_WHOLE_AS_FLOAT = re.compile(
    r"-?(0|[1-9][0-9]{0,17})([.,](0{1,2}|0{4,})|(\.[0-9]{1,20})?[eE]\+[01]?[0-9])"
)
_GROUPED = re.compile(r"-?[0-9]{1,3}([.,'’ ][0-9]{3})+")
_DECIMAL = re.compile(r"[+-]?[0-9]{1,20}([.,][0-9]{0,20})?")
_ACCENT_OR_INVISIBLE = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
# Marks between digits or at either end can matter: 1-11 and 11-1, A and A-.
_SLIGHT = re.compile(r"(?<=[^\W\d_])[\s._'’-]+(?=\w)|(?<![\d.])0+(?=\d)|(?<!\.)\.+$")


def spelling(label: str) -> str:
    """Return one form for all spellings of a label: 2 for 2.0, and accents composed."""
    if _WHOLE_AS_FLOAT.fullmatch(label):
        value = Decimal(label.replace(",", "."))
        return str(int(value)) if value == int(value) else label
    return unicodedata.normalize("NFC", label)


def skeletons(label: str) -> set[str]:
    """Return the skeletons of a label. 007 shares one with 7, and St. Gall with st gall."""
    if label.isascii() and label.isdigit():
        return {label.lstrip("0") or "0"}
    bare = _ACCENT_OR_INVISIBLE.sub("", unicodedata.normalize("NFKD", spelling(label))).casefold()
    found = {_SLIGHT.sub("", " ".join(bare.replace("−", "-").split()))}
    if _GROUPED.fullmatch(bare):
        found.add(re.sub(r"[^0-9-]", "", bare))
    if _DECIMAL.fullmatch(bare):
        found.add(f"{Decimal(bare.replace(',', '.')).normalize():f}")
    return found


def unify(mentions: Sequence[str], plural: str) -> list[str]:
    """Give each label one of the spellings that were typed, and warn of any that look alike."""
    spellings = {text: spelling(text) for text in dict.fromkeys(mentions)}
    chosen: dict[str, str] = {}
    for text, form in spellings.items():
        chosen.setdefault(form, form if form in spellings else text)
    warn_of_lookalikes(list(chosen.values()), plural)
    return [chosen[spellings[text]] for text in mentions]


def warn_of_lookalikes(labels: list[str], plural: str) -> None:
    by_skeleton: dict[str, str] = {}
    pairs = [
        (other, label)
        for label in labels
        for other in sorted(
            {by_skeleton.setdefault(form, label) for form in skeletons(label)} - {label}
        )
    ]
    if pairs:
        first, *rest = (f"{one!r} and {other!r}" for one, other in pairs[:5])
        others = f". So are {', '.join(rest)}{', and more' * (len(pairs) > 5)}" if rest else ""
        message = f"{first} are taken as two {plural}; spell them alike if not{others}"
        warn(message)

"""The values that a parameter may take. A *point* has a plain number for each, which is stored."""

import math
import numbers
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from typing import Any

from anneal.bench.racing.contestants import shown
from anneal.errors import InputError, real_number

Point = dict[str, float]
#: A range that spans this factor is searched in the logarithm.
_WIDE = 10
#: A value within this share of an end of its range is at that end.
_EDGE = 0.03
#: A real value is rounded to so many digits, so that the one that is shown is the one that ran.
_DIGITS = 3
#: The options of `solve` that are whole numbers, however their range is written.
_COUNTS = ("replicas", "stages", "workers")


@dataclass(frozen=True)
class NumberRange:
    """Real numbers from `low` to `high` or, with a `step`, whole ones."""

    low: float
    high: float
    step: int | None = None

    @property
    def is_log(self) -> bool:
        return self.step in (None, 1) and 0 < _WIDE * self.low <= self.high

    def __str__(self) -> str:
        kind = "" if self.step is None else " in steps of " + str(self.step)
        return f"{self.low:,.12g} to {self.high:,.12g}{kind}"

    def rounded(self, place: float) -> float:
        if self.step is not None:
            return int(place)
        scale = place if self.is_log else self.high - self.low
        return min(
            max(round(place, _DIGITS - 1 - math.floor(math.log10(scale))), self.low), self.high
        )

    def value(self, place: float) -> float:
        return place

    def is_at_an_end(self, place: float) -> bool:
        """A range that begins at 0, or at a count of 1, can seldom go lower."""
        has_floor = self.low == 0 or (self.low == 1 and self.step is not None)
        ends = (self.low, place, self.high)
        low, place, high = map(math.log, ends) if self.is_log else ends
        share = (place - low) / (high - low)
        return share >= 1 - _EDGE or (share <= _EDGE and not has_floor)

    @property
    def middle(self) -> float:
        middle = math.sqrt(self.low * self.high) if self.is_log else (self.low + self.high) / 2
        return self.rounded(middle - (middle - self.low) % self.step if self.step else middle)


@dataclass(frozen=True)
class ChoiceRange:
    """Values with no order. A point holds the number of one."""

    choices: Sequence[Any]
    middle = 0

    def __str__(self) -> str:
        return ", ".join(map(shown, self.choices))

    def rounded(self, place: float) -> int:
        return int(place)

    def value(self, place: float) -> Any:
        return self.choices[int(place)]

    def number_of(self, value: Any) -> int:
        """Arrays can't be compared, and numbers lose their identity in a pickle."""
        same = [number for number, choice in enumerate(self.choices) if choice is value]
        return same[0] if same else self.choices.index(value)


Ranges = dict[str, NumberRange | ChoiceRange]


def checked_ranges(given: Any) -> Ranges:
    if not isinstance(given, Mapping) or not given or not all(isinstance(n, str) for n in given):
        raise InputError(f'give ranges by name, as in {{"start": (1, 100)}}, not {given!r:.80}')
    return {name: _checked(name, values) for name, values in given.items()}


def values_at(point: Point, ranges: Ranges) -> dict[str, Any]:
    return {name: each.value(point[name]) for name, each in ranges.items()}


def _checked(name: str, given: Any) -> NumberRange | ChoiceRange:
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, range | tuple | list | Set) or len(list(islice(given, 2))) < 2:
        raise InputError(
            f"the range of {name} must be a pair (low, high), a range of whole numbers or a list "
            f"of choices, with at least two values, not {given!r:.80}"
        )
    if isinstance(given, range):
        return NumberRange(min(given[0], given[-1]), max(given[0], given[-1]), abs(given.step))
    if isinstance(given, Set):
        return ChoiceRange(sorted(given, key=lambda x: (x if _is_number(x) else 0, shown(x))))
    if len(given) > 2 or not all(map(_is_number, given)):
        return ChoiceRange(list(given))
    low, high = (real_number(f"each end of the range of {name}", end) for end in given)
    if isinstance(given, list):
        raise InputError(
            f"the range of {name}, {given}, could mean two things: write {tuple(given)} for all "
            f"numbers between, or {{{given[0]}, {given[1]}}} for those two alone"
        )
    if low >= high:
        raise InputError(f"the range of {name} must be (low, high), not {given}")
    if name in _COUNTS and low.is_integer() and high.is_integer():
        return NumberRange(int(low), int(high), 1)
    return NumberRange(low, high)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)

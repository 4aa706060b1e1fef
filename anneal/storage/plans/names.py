"""The text that stands for each label in a file, and the way back once a spreadsheet has had it."""

import collections
import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from anneal.errors import InputError
from anneal.spaces import Space
from anneal.spaces.axes import Axis, some
from anneal.spaces.base import IF_GONE
from anneal.storage.labels import skeletons, spelling

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_DAY = re.compile(r"([0-9]{1,4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,4})[ T]*")
_TIME = re.compile(r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))? ?([ap]m)?", re.IGNORECASE)


def as_start(space: Space, solution: Any) -> Any:
    """Return its state. An incomplete solution is kept, so that a run can say what it added."""
    state, lacking = space.completed(solution)
    return solution if lacking else state


class Names:
    """A text for each label of an axis. Labels that would read alike get their numbers added."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        plain = [_ADDRESS.sub("", str(label)).strip() for label in axis.labels]
        uses = collections.Counter(plain)
        uses[""] += axis.noun != "value"  # Any other blank would be taken for a cell left empty.
        self.texts = [
            text if uses[text] == 1 else f"{text} #{number}".strip()
            for number, text in enumerate(plain)
        ]
        self._number_of = {text: number for number, text in enumerate(self.texts)}

    def labels(self, typed: Iterable[str], error: Callable[[int, str], Exception]) -> list[Any]:
        """Return the label that each text spells. `error` takes a bad one's place and the cause."""
        texts, noun = [text.strip() for text in typed], self.axis.noun
        numbers, labels = self._numbers(texts), []
        for place, text in enumerate(texts):
            if (number := numbers[text]) is None:
                cause = f"unknown {noun} {text[:60]!r}" if text else f"the {noun} is missing"
                advice = f". {IF_GONE}" * bool(text)
                raise error(place, f"{cause}; the {noun}s are {some(self.texts)}{advice}")
            labels.append(self.axis.label(number))
        return labels

    def _numbers(self, typed: list[str]) -> dict[str, int | None]:
        """The texts are taken together, since a whole column shows whether days come first."""
        found = {text: self._number(text) for text in dict.fromkeys(typed)}
        dates = [text for text, number in found.items() if number is None and _moment(text)]
        readings = {
            tuple(self._by_moment.get(_moment(text, order)) for text in dates)
            for order in (("ymd", "dmy", "mdy") if dates else ())
        }
        fewest = min((reading.count(None) for reading in readings), default=0)
        best = [reading for reading in readings if reading.count(None) == fewest]
        if len(best) > 1 and not fewest:
            raise InputError(
                f"dates such as {dates[0]!r} could have the day or the month first; "
                "save them as year-month-day"
            )
        return found | dict(zip(dates, best[0], strict=True)) if len(best) == 1 else found

    def _number(self, text: str) -> int | None:
        for form in text, spelling(text):
            if form in self._number_of:
                return self._number_of[form]
        alike = {number for form in skeletons(text) for number in self._by_skeleton.get(form, ())}
        return alike.pop() if len(alike) == 1 else None

    @functools.cached_property
    def _by_skeleton(self) -> dict[str, list[int]]:
        numbers = collections.defaultdict(list)
        for number, text in enumerate(self.texts):
            for form in skeletons(text):
                numbers[form].append(number)
        return numbers

    @functools.cached_property
    def _by_moment(self) -> dict[tuple[int, ...], int]:
        moments = [_moment(text) for text in self.texts]
        uses = collections.Counter(moments)
        return {moment: n for n, moment in enumerate(moments) if moment and uses[moment] == 1}


def _moment(text: str, order: str = "ymd") -> tuple[int, ...]:
    """Return a date or a time of day, or both, as numbers. Any other text gives none."""
    date: tuple[int, ...] = ()
    if day := _DAY.match(text):
        year, month, number = (int(day[order.index(part) + 1]) for part in "ymd")
        date, text = (year + 2000 * (year < 100), month, number), text[day.end() :] or "0:00"
    if not (time := _TIME.fullmatch(text)):
        return ()
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
    return *date, hour, int(time[2]), int(time[3] or 0)

"""The user's names for colours, and the numbers that stand for them in a state."""

import itertools
import numbers
from collections.abc import Hashable, Iterable

from anneal.errors import InputError

MOST_COLOURS = 1_000_000


class Palette:
    """Given colours that a state could hold stand for themselves. Others take its first numbers."""

    def __init__(self, given: Iterable[Hashable], k: int | None) -> None:
        try:
            names = list(dict.fromkeys(given))
        except TypeError as error:
            raise InputError(f"a given colour must be a number or a name: {error}") from None
        if k is not None and len(names) > k:
            raise InputError(f"fixed names {len(names)} colours, which is more than k = {k}")
        self._limit = k or MOST_COLOURS
        self._renamed = [] if all(map(self._stands_for_itself, names)) else names
        # Whoever gives the colour k counts from 1, as in Sudoku.
        self._first_spare = 1 if k in names else 0

    def _stands_for_itself(self, name: Hashable) -> bool:
        is_integer = isinstance(name, numbers.Integral) and not isinstance(name, bool)
        return is_integer and 0 <= name < self._limit  # type: ignore[operator]

    def names(self, count: int) -> list[Hashable]:
        """Return the names of the first `count` colours. Those not given are spare integers."""
        taken = set(self._renamed)
        spare = (name for name in itertools.count(self._first_spare) if name not in taken)
        return list(itertools.islice(itertools.chain(self._renamed, spare), count))

    def numbers(self, names: list[Hashable]) -> list[int]:
        """Return the number for each name. A name that is new takes a number that is not in use."""
        distinct = dict.fromkeys(names)
        highest = max((int(n) for n in distinct if self._stands_for_itself(n)), default=0)  # type: ignore[call-overload]
        known = self.names(min(self._limit, highest + 1 + len(self._renamed)))
        number_of = {name: number for number, name in enumerate(known)}
        used = {number_of[name] for name in distinct if name in number_of}
        unused = (number for number in itertools.count(len(self._renamed)) if number not in used)
        number_of |= {name: next(unused) for name in distinct if name not in number_of}
        return [number_of[name] for name in names]

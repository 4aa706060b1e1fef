"""The cells of a wide row, in about the room that they took in the file."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

#: No cell holds this character, so it can stand between them.
SEPARATOR = "\0"
CELLS_A_PIECE = 64


class PackedCells(Sequence[str]):
    """A string takes 50 bytes more than its text, so many cells share each of these."""

    __slots__ = ("_count", "_pieces")

    def __init__(self, joined: str) -> None:
        """Take one or more cells with `SEPARATOR` between them."""
        codes = np.frombuffer(joined.encode("ascii", "replace"), np.uint8)  # A byte a character.
        gaps = np.flatnonzero(codes == ord(SEPARATOR))
        cuts = [-1, *gaps[CELLS_A_PIECE - 1 :: CELLS_A_PIECE].tolist(), len(joined)]
        self._pieces = [joined[before + 1 : after] for before, after in itertools.pairwise(cuts)]
        self._count = len(gaps) + 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(piece.split(SEPARATOR) for piece in self._pieces)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        piece, place = divmod(range(self._count)[index], CELLS_A_PIECE)
        return self._pieces[piece].split(SEPARATOR, place + 1)[place]

    def joined(self, start: int, stop: int) -> str:
        """Return a stretch of one or more cells, with `SEPARATOR` between them."""
        first, skipped = divmod(start, CELLS_A_PIECE)
        last, place = divmod(stop - 1, CELLS_A_PIECE)
        end = self._pieces[last].split(SEPARATOR)[: place + 1]
        pieces = self._pieces[first:last] + [SEPARATOR.join(end)]
        return SEPARATOR.join([pieces[0].split(SEPARATOR, skipped)[-1], *pieces[1:]])

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PackedCells):
            return self._pieces == other._pieces
        return isinstance(other, tuple) and len(other) == self._count and tuple(self) == other

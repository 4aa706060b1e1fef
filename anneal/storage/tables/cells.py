"""Cells of a spreadsheet that are more than their text."""

import re
from collections.abc import Iterable, Iterator
from typing import Self

# Excel translates its errors, as in #WERT! and #NV. A column that is too narrow shows ####.
_ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]*[!?]|#N(/[AD]|V)|#{3,}|Err:[0-9]{3}")


class _NotedCell(str):
    __slots__ = ("note",)
    note: str

    def __new__(cls, text: str, note: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.note = note
        return cell


class Formatted(_NotedCell):
    """A stored value, with a note of how the sheet shows it, which is what a label goes by."""

    __slots__ = ()


class Uncalculated(_NotedCell):
    """A formula with no result, with a note of its address. It is a fault only if it is used."""

    @property
    def complaint(self) -> str:
        return (
            f"the formula in cell {self.note} ({self[:40]}) was never calculated; open the "
            "workbook in a spreadsheet, recalculate all and save it, or write values instead"
        )


def shown(cell: str) -> str:
    return cell.note if isinstance(cell, Formatted) else cell


def spreadsheet_errors(cells: Iterable[str]) -> Iterator[str]:
    """Yield the cells that hold what a formula gives when it fails."""
    return (cell for cell in cells if ("#" in cell or ":" in cell) and _ERROR.fullmatch(cell))

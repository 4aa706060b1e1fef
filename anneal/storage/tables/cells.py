"""Cells of a workbook that are more than their text."""

from typing import Self


class Formatted(str):
    """A stored value that the sheet shows in another way. The value counts, and `shown` names."""

    __slots__ = ("shown",)
    shown: str

    def __new__(cls, stored: str, shown: str = "") -> Self:
        cell = super().__new__(cls, stored)
        cell.shown = shown
        return cell


class Uncalculated(str):
    """A formula with no result, which is a fault only if its cell is used."""

    __slots__ = ("address",)
    address: str

    def __new__(cls, formula: str, address: str = "") -> Self:
        cell = super().__new__(cls, formula)
        cell.address = address
        return cell

    @property
    def complaint(self) -> str:
        return (
            f"the formula in cell {self.address} ({self[:40]}) was never calculated; open the "
            "workbook in a spreadsheet, recalculate all and save it, or write values instead"
        )


def shown(cell: str) -> str:
    return cell.shown if isinstance(cell, Formatted) else cell

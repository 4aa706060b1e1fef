"""A comparison as it is printed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from anneal.bench.reports import tables
from anneal.printing import text_table

if TYPE_CHECKING:
    from anneal.bench.findings.comparison import Comparison

#: Beyond these, the tables of single problems wait to be asked for.
_MOST_TABLES, _MOST_LENGTHS = 4, 12


def outline(comparison: Comparison, *, in_full: bool) -> str:
    if comparison.verdict is None:
        return "\n".join(["There are no runs yet.", *comparison.notes])
    parts = [str(comparison.verdict)]

    def add(rows: tables.Rows, names: int = 1) -> None:
        parts.extend([text_table(rows, names)] * (len(rows) > 1))

    add(tables.ranking(comparison))
    add(tables.growth(comparison), 2)
    if in_full:
        add(tables.by_size(comparison))
    if in_full or len(comparison.best_lengths()) <= _MOST_LENGTHS:
        add(tables.best_lengths(comparison), 2)
    if shows_all := in_full or len(comparison.groups) <= _MOST_TABLES:
        for cells in comparison.groups.values():
            parts.append(f"{tables.caption(cells)}\n{text_table(tables.summary(cells))}")
    if in_full:
        parts.append("\n".join(map(str, comparison.verdicts)))
    hint = ["For each problem and budget, see the report, details() or --details."] * (
        not shows_all
    )
    return "\n\n".join(filter(None, [*parts, "\n".join([*comparison.notes, *hint])]))

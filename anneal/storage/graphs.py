"""Graphs from an edge list or from GraphML, for any problem that is posed on one."""

import collections
import functools
import inspect
import itertools
import math
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anneal.errors import warn
from anneal.storage.formats import Format
from anneal.storage.graphml import Edge, GraphML
from anneal.storage.instance import Instance
from anneal.storage.labels import unify, warn_of_lookalikes
from anneal.storage.source import Source
from anneal.storage.tables import (
    Columns,
    Table,
    find_columns,
    is_number,
    not_used,
    parse_numbers,
    simplify,
)

_ENDS = {
    "source": ("source", "from", "src", "origin", "u", "i", "node1", "vertex1", "nodea"),
    "target": ("target", "to", "dst", "destination", "v", "j", "node2", "vertex2", "nodeb"),
}
_WEIGHTS = ("weight", "w", "distance", "length", "cost", "coupling", "value", "km", "miles")
_SERIAL_NUMBERS = ("", "id", "index", "no", "nr", "row", "edge", "edgeid", "key")


@dataclass
class EdgeList:
    """Edges as they were listed, by the labels that were typed."""

    source: Source
    labels: list[str]
    #: A row for each edge, with the positions of its two ends among the labels.
    pairs: NDArray[np.int64]
    weights: NDArray[np.float64]
    #: The line of each edge, where that is known.
    lines: Sequence[int | None]
    #: None if the file doesn't say.
    directed: bool | None
    #: Where the weights came from, in a phrase.
    weighting: str
    #: Names the columns or attributes that were not used, for the end of a description.
    left_out: str = ""

    @functools.cached_property
    def edges(self) -> list[tuple[str, str, float]]:
        """The labels of each edge's ends, and its weight."""
        tails, heads = np.array(self.labels, object)[self.pairs.T]
        return list(zip(tails, heads, self.weights.tolist(), strict=True))

    def __str__(self) -> str:
        size = f"{len(self.labels):,} vertices and {len(self.pairs):,} edges"
        return size + self.weighting + self.left_out

    def refuse_repeats(self, *, ordered: bool = False) -> None:
        """A pair given twice may be one edge seen from both ends, or two edges."""
        ordered = ordered and self.directed is not False
        tails, heads = (self.pairs if ordered else np.sort(self.pairs)).T
        is_repeat = np.ones(len(tails), np.bool_)
        is_repeat[np.unique(tails * len(self.labels) + heads, return_index=True)[1]] = False
        for index in np.flatnonzero(is_repeat).tolist():
            (u, v, _), line = self.edges[index], self.lines[index]
            raise self.source.error(line, f"{u!r} and {v!r} are joined twice; list a pair once")


def graph_formats(kind: str, build: Callable[..., Instance], *, weighted: bool) -> list[Format]:
    """Return the two formats for a problem that `build(edge_list, *, ...)` poses on a graph."""

    @functools.wraps(build)
    def from_table(table: Table, **options: Any) -> Instance:
        return build(_read_edge_list(table, weighted), **options)

    def from_graphml(source: Source, columns: str | None = None, **options: Any) -> Instance:
        return build(_read_graphml(source, weighted, columns), **options)

    own = inspect.signature(build)
    columns = inspect.Parameter("columns", inspect.Parameter.KEYWORD_ONLY, default=None)
    from_graphml.__signature__ = own.replace(parameters=[*own.parameters.values(), columns])  # type: ignore[attr-defined]
    return [
        Format("an edge list (CSV, TSV, Excel)", kind, _is_edge_list, from_table, tabular=True),
        Format("GraphML", kind, _is_graphml, from_graphml),
    ]


def _is_edge_list(table: Table) -> bool:
    return find_columns(table, _ENDS, {"weight": ()}) is not None


def _read_edge_list(table: Table, weighted: bool) -> EdgeList:
    columns = find_columns(table, _ENDS, {"weight": _WEIGHTS if weighted else ()})
    assert columns is not None
    columns.require_records("edges")
    typed, mentions = _numbered(_ends(columns))
    labels, vertices = _numbered(unify(typed, "vertices"))
    pairs = vertices[mentions].reshape(-1, 2)
    lines = [record.line for record in columns.records]
    if not columns.header and len(pairs) > 1 and _may_be_headings(labels, pairs):
        message = (
            f"line {lines[0]} is taken as an edge; if it is a header, give --columns its names"
        )
        warn(message)
    weights, weighting = np.ones(len(lines)), ""
    if weighted and (column := columns.index.get("weight")) is not None:
        name = columns.name(column)
        weights = parse_numbers(table, columns.cells(column), lines, name)
        weighting = f", weighted by {name}"
    elif weighted:
        _refuse_stray_weights(columns)
        weighting = ", each of weight 1"
    left_out = columns.left_out()
    return EdgeList(table.source, labels, pairs, weights, lines, None, weighting, left_out)


def _numbered(texts: list[str]) -> tuple[list[str], NDArray[np.int64]]:
    """Return the different texts in order of first mention, and where each text is among them."""
    numbers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    positions = np.fromiter(map(numbers.__getitem__, texts), np.int64, len(texts))
    return list(numbers), positions


def _ends(columns: Columns) -> list[str]:
    """Return the two ends of each edge in turn."""
    ends = [""] * (2 * len(columns.records))
    ends[::2], ends[1::2] = sources, targets = columns.filled("source"), columns.filled("target")
    for record, source, target in zip(columns.records, sources, targets, strict=True):
        if source == target == "-":  # As in a row of units.
            cause = "this row has dashes in place of two vertices"
            raise columns.table.source.error(record.line, cause)
    if columns.table.delimiter is None:
        # A workbook may show one number as 00501 in one column, and as 501 in the other.
        roles = [columns.column(role) for role in _ENDS]
        stored = (record.cell(column) for record in columns.records for column in roles)
        first: dict[str, str] = {}
        ends = [
            first.setdefault(number, end) if is_number(end) else end
            for number, end in zip(stored, ends, strict=True)
        ]
    return ends


def _may_be_headings(labels: list[str], pairs: NDArray[np.int64]) -> bool:
    are_numbers = all(is_number(labels[end]) for end in pairs[0])
    return not (are_numbers or np.isin(pairs[0], pairs[1:]).any())


def _refuse_stray_weights(columns: Columns) -> None:
    if "weight" in columns.index:
        return
    table = columns.table
    for column, cells in columns.unused().items():
        heading = columns.header[column] if column < len(columns.header) else None
        if heading is not None and simplify(heading) in _SERIAL_NUMBERS:
            continue
        table.require_calculated(columns.records, [column])
        if "{'weight':" in cells:
            advice = "write it with networkx.write_weighted_edgelist, and add weight=3 to --columns"
            raise table.source.error(None, f"the weights are in Python's dicts; {advice}")
        if _has_amounts(cells):
            given = table.options.columns
            is_numbered = not heading or "," in heading or re.search(r"=\s*\d", given or "")
            choice = str(column + 1 if is_numbered else heading)
            raise table.source.error(None, _which_weight(columns.name(column), choice, given))


def _has_amounts(cells: list[str]) -> bool:
    """A slip or a unit, as in 10 km, doesn't stop a column from holding weights."""
    return 2 * sum(bool(re.match(r"\W{0,2}\d", cell)) for cell in cells) >= len(cells)


def _which_weight(name: str, choice: str, given: str | None = None) -> str:
    weight = f"{given},weight=" if given else "weight="
    return (
        f"{name} may hold the weights; give --columns {shlex.quote(weight + choice)} if so, "
        f"or --columns {shlex.quote(weight)} if every edge weighs 1"
    )


def _is_graphml(source: Source) -> bool:
    return source.suffix == ".graphml" or b"<graphml" in source.data[:4096]


def _read_graphml(source: Source, weighted: bool, columns: str | None) -> EdgeList:
    """`columns` may name the attribute that holds the weights, as `weight=NAME`."""
    with source.blamed():
        graph = GraphML(source)
    warn_of_lookalikes(graph.nodes, "vertices")
    name = _weight_attribute(source, graph.edges, columns) if weighted else ""
    weights = np.array([_weight(source, u, v, values, name) for u, v, values in graph.edges])
    labels, positions = _numbered(graph.nodes + [end for edge in graph.edges for end in edge[:2]])
    pairs = positions[len(graph.nodes) :].reshape(-1, 2)
    weighting = f", weighted by {name!r}" if name else ", each of weight 1" * weighted
    attributes = dict.fromkeys(key for _, _, values in graph.edges for key in values)
    unused = [repr(key) for key in attributes if key != name]
    unused += [f"the nodes' {key!r}" for key in graph.node_attributes]
    lines, left_out = [None] * len(pairs), not_used(unused)
    return EdgeList(source, labels, pairs, weights, lines, graph.directed, weighting, left_out)


def _weight_attribute(source: Source, edges: list[Edge], columns: str | None) -> str:
    if columns is not None:
        role, equals, name = columns.partition("=")
        if simplify(role) != "weight" or not equals:
            raise source.error(None, "for GraphML, --columns takes only weight=NAME")
        return name.strip()
    samples: dict[str, list[str]] = {}
    for _, _, values in edges:
        for name, value in values.items():
            samples.setdefault(name, []).append(value)
    known = [name for name in samples if simplify(name) in _WEIGHTS]
    if len(known) == 1:
        return known[0]
    for name in known or samples:
        if simplify(name) not in _SERIAL_NUMBERS and any(map(is_number, samples[name])):
            raise source.error(None, _which_weight(repr(name), name))
    return ""


def _weight(source: Source, u: str, v: str, values: dict[str, str], name: str) -> float:
    if not name:
        return 1.0
    try:
        if math.isfinite(weight := float(values[name])):
            return weight
    except (KeyError, ValueError):
        pass
    found = f"has {values[name]!r}" if name in values else "has none"
    raise source.error(None, f"{name!r} must be a finite number, but the edge {u!r}-{v!r} {found}")

"""Graphs from an edge list or from GraphML, for any problem that is posed on one."""

import functools
import inspect
import io
import math
import re
import unicodedata
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from anneal.errors import AnnealWarning
from anneal.storage.formats import Format
from anneal.storage.instance import Instance
from anneal.storage.source import Source
from anneal.storage.tables import Columns, Table, find_columns, is_number, parse_numbers, simplify

#: NetworkX takes some thirty times the file's size in memory.
MAX_GRAPHML_BYTES = 128 * 2**20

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
    edges: list[tuple[str, str, float]]
    #: The line of each edge, where that is known.
    lines: list[int | None]
    #: None if the file doesn't say.
    directed: bool | None
    #: Where the weights came from, in a phrase.
    weighting: str

    def __str__(self) -> str:
        return f"{len(self.labels):,} vertices and {len(self.edges):,} edges{self.weighting}"

    def refuse_repeats(self, *, ordered: bool = False) -> None:
        """A pair given twice may be one edge seen from both ends, or two edges."""
        seen: set[tuple[str, ...]] = set()
        for (u, v, _), line in zip(self.edges, self.lines, strict=True):
            pair = (u, v) if ordered or u <= v else (v, u)
            if pair in seen:
                raise self.source.error(line, f"{u!r} and {v!r} are joined twice; list a pair once")
            seen.add(pair)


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
    tails, heads = columns.filled("source"), columns.filled("target")
    ends, labels = _vertices([end for pair in zip(tails, heads, strict=True) for end in pair])
    lines = [record.line for record in columns.records]
    if not columns.header and len(ends) > 2 and not set(ends[:2]) & set(ends[2:]):
        message = (
            f"line {lines[0]} is taken as an edge; if it is a header, give --columns its names"
        )
        warnings.warn(message, AnnealWarning, stacklevel=2)
    weights, weighting = [1.0] * len(lines), ""
    if weighted and (column := columns.index.get("weight")) is not None:
        name = columns.name(column)
        weights = parse_numbers(table, columns.cells(column), lines, name).tolist()
        weighting = f", weighted by {name}"
    elif weighted:
        _refuse_stray_weights(columns)
        weighting = ", each of weight 1"
    edges = list(zip(ends[::2], ends[1::2], weights, strict=True))
    return EdgeList(table.source, labels, edges, list(lines), None, weighting)


def _vertices(typed: list[str]) -> tuple[list[str], list[str]]:
    """Return each mention in the spelling of its vertex, and the vertices.

    An accent is the same however it is composed. Other letter case makes another vertex.
    """
    by_text: dict[str, str] = {}
    vertex = {
        t: by_text.setdefault(unicodedata.normalize("NFC", t), t) for t in dict.fromkeys(typed)
    }
    by_look: dict[str, str] = {}
    for label in by_text.values():
        look = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (other := by_look.setdefault(look, label)) != label:
            message = f"{other!r} and {label!r} are taken as two vertices; spell them alike if not"
            warnings.warn(message, AnnealWarning, stacklevel=2)
            break
    return [vertex[text] for text in typed], list(by_text.values())


def _refuse_stray_weights(columns: Columns) -> None:
    if "weight" in columns.index:
        return
    for column in columns.unused():
        is_serial = simplify(columns.header[column]) in _SERIAL_NUMBERS
        if not is_serial and _has_amounts(columns.cells(column)):
            raise columns.table.source.error(None, _which_weight(columns.header[column]))


def _has_amounts(cells: list[str]) -> bool:
    """A blank, a slip or a unit, as in 10 km, doesn't stop a column from holding weights."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(bool(re.match(r"\W{0,2}\d", cell)) for cell in filled) >= max(1, len(filled))


def _which_weight(name: str) -> str:
    return (
        f"{name!r} may hold the weights; give --columns 'weight={name}' if so, "
        "or --columns weight= if every edge weighs 1"
    )


def _is_graphml(source: Source) -> bool:
    return source.suffix == ".graphml" or b"<graphml" in source.data[:4096]


def _read_graphml(source: Source, weighted: bool, columns: str | None) -> EdgeList:
    """`columns` may name the attribute that holds the weights, as `weight=NAME`."""
    import networkx as nx

    if len(source.data) > MAX_GRAPHML_BYTES:
        raise source.error(None, f"GraphML may be {MAX_GRAPHML_BYTES // 2**20} MiB at most")
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = nx.read_graphml(io.BytesIO(source.data))
    except Exception as error:  # The XML parser and NetworkX raise many kinds.
        line = getattr(error, "position", (None,))[0]
        raise source.error(line, f"this is not valid GraphML: {error}") from None
    defaults = graph.graph.get("edge_default", {})
    listed = [(u, v, defaults | values) for u, v, values in graph.edges(data=True)]
    name = (
        _weight_attribute(source, [values for _, _, values in listed], columns) if weighted else ""
    )
    edges = [(u, v, _weight(source, u, v, values, name)) for u, v, values in listed]
    weighting = f", weighted by {name!r}" if name else ", each of weight 1" * weighted
    return EdgeList(source, list(graph), edges, [None] * len(edges), graph.is_directed(), weighting)


def _weight_attribute(source: Source, edges: list[dict[str, Any]], columns: str | None) -> str:
    if columns is not None:
        role, equals, name = columns.partition("=")
        if simplify(role) != "weight" or not equals:
            raise source.error(None, "for GraphML, --columns takes only weight=NAME")
        return name.strip()
    samples = {name: value for values in edges for name, value in values.items()}
    known = [name for name in samples if simplify(name) in _WEIGHTS]
    if len(known) == 1:
        return known[0]
    for name in known or samples:
        if simplify(name) not in _SERIAL_NUMBERS and is_number(str(samples[name])):
            raise source.error(None, _which_weight(name))
    return ""


def _weight(source: Source, u: str, v: str, values: dict[str, Any], name: str) -> float:
    if not name:
        return 1.0
    try:
        if math.isfinite(weight := float(values[name])):
            return weight
    except (KeyError, ValueError, OverflowError):
        pass
    found = f"has {values[name]!r}" if name in values else "has none"
    raise source.error(None, f"{name!r} must be a finite number, but the edge {u!r}-{v!r} {found}")

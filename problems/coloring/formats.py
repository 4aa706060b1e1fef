"""DIMACS graphs, as text (.col) and in binary (.col.b)."""

import array
import re
from collections.abc import Iterable, Iterator

import numpy as np

from anneal.storage import Format, Instance, Source
from problems.coloring.tables import GRAPH_FORMATS, File, coloring_instance

MOST_VERTICES = 5_000_000
MOST_EDGES = 20_000_000

_HEADER = re.compile(r"p\s+(edges?|col)(\s|$)", re.IGNORECASE)
_PLAIN_FILE = re.compile(rb"(?:c[^\r\n]*\r?\n)*+p[^\r\n]*\r?\n((?:e \d{1,8} \d{1,8}\r?\n)++)\s*")
_BINARY_START = re.compile(rb"(\d{1,9})\r?\n(?=[cp]\s)")
#: The format's optional lines on how a graph was generated, and where its vertices lie.
_HINTS = ("d", "v", "x")
_TOO_MANY_EDGES = f"more than the limit of {MOST_EDGES:,} edges"

Lines = Iterator[tuple[int, list[str]]]


def _is_text(source: Source) -> bool:
    first = next((line for line in source.head if line[0] not in "cC"), None)
    if first is None:  # Nothing but comments so far.
        return bool(source.head) and source.suffix in (".col", ".clq")
    return bool(_HEADER.match(first)) or (source.suffix == ".col" and first[0] in "pPeE")


def _is_binary(source: Source) -> bool:
    return bool(_BINARY_START.match(source.data))


def read_text(source: Source, *, colors: int | None = None, given: File | None = None) -> Instance:
    """Read `p edge VERTICES EDGES`, and then a line `e U V` for each edge."""
    lines = _statements(source.lines())
    header, n, promised = _read_header(source, lines)
    ends = _plain_ends(source, n)
    edges = (_checked_ends(source, lines, n) if ends is None else ends).reshape(-1, 2) - 1
    # Some published headers count each edge from both of its ends.
    if len(edges) < promised != 2 * len(edges):
        raise source.error(
            header,
            f"the header promises {promised:,} edges, but the file ends after {len(edges):,}; "
            "if it is not cut short, correct the header",
        )
    return _instance(edges, n, colors, given)


def _plain_ends(source: Source, n: int) -> np.ndarray | None:
    """Read a file as programs write it, ten times as fast, or return None if anything is amiss."""
    if not (plain := _PLAIN_FILE.fullmatch(source.data)):
        return None
    if plain[1].count(b"e") > MOST_EDGES:
        raise source.error(None, _TOO_MANY_EDGES)
    ends = np.fromstring(plain[1].replace(b"e", b""), np.int32, sep=" ")
    return ends if ends.min() >= 1 and ends.max() <= n else None


def _checked_ends(source: Source, lines: Lines, n: int) -> np.ndarray:
    ends = array.array("i")
    for number, words in lines:
        if words[0] not in ("e", "E") or len(words) != 3:
            raise source.error(number, _why_not_an_edge(words))
        if len(ends) == 2 * MOST_EDGES:
            raise source.error(number, _TOO_MANY_EDGES)
        ends.extend(source.integer(number, word, "a vertex", 1, n) for word in words[1:])
    return np.array(ends)


def read_binary(
    source: Source, *, colors: int | None = None, given: File | None = None
) -> Instance:
    """Read the length of a text preamble, the preamble, and the lower triangle as rows of bits."""
    start = _BINARY_START.match(source.data)
    assert start is not None
    end = start.end() + int(start[1])
    preamble = source.data[start.end() : end].decode(errors="replace").split("\n")
    header, n, _ = _read_header(source, _statements(enumerate(preamble, start=2)))
    bits = np.frombuffer(memoryview(source.data)[end:], np.uint8)
    eights, rest = divmod(n, 8)
    if len(bits) != (needed := (4 * eights + rest) * (eights + 1)):
        cause = f"{n:,} vertices need {needed:,} bytes after the preamble, not {len(bits):,}"
        raise source.error(header, cause)
    if np.bitwise_count(bits).sum(dtype=np.int64) > MOST_EDGES:
        raise source.error(None, _TOO_MANY_EDGES)
    widths = np.arange(n) // 8 + 1
    row_starts, filled = np.cumsum(widths) - widths, np.flatnonzero(bits)
    which, bit = np.nonzero(np.unpackbits(bits[filled]).reshape(-1, 8))
    rows = np.searchsorted(row_starts, filled[which], side="right") - 1
    columns = 8 * (filled[which] - row_starts[rows]) + bit
    for row in rows[columns > rows]:
        raise source.error(None, f"the row of vertex {row + 1} has bits past the diagonal")
    return _instance(np.column_stack([rows, columns]), n, colors, given)


def _statements(lines: Iterable[tuple[int, str]]) -> Lines:
    """Yield the words of each line that is neither a comment nor a hint for drawing."""
    for number, line in lines:
        words = line.split(maxsplit=5)
        if words and words[0][0] not in "cC" and words[0] not in _HINTS:
            yield number, words


def _read_header(source: Source, lines: Lines) -> tuple[int, int, int]:
    """Return the header's line, and the vertices and edges that it states."""
    need = "expected the line 'p edge VERTICES EDGES'"
    for number, words in lines:
        if len(words) != 4 or not _HEADER.match(" ".join(words)):
            raise source.error(number, f"{need}, not {' '.join(words)[:60]!r}")
        n = source.integer(number, words[2], "the number of vertices", 0, MOST_VERTICES)
        return number, n, source.integer(number, words[3], "the number of edges", 0, 2 * MOST_EDGES)
    raise source.error(None, f"{need}, but there are only comments")


def _why_not_an_edge(words: list[str]) -> str:
    found = repr(" ".join(words)[:60])
    if words[0] == "n":
        return f"weights or demands of vertices, as in {found}, are not supported"
    if words[0] == "e" and len(words) == 4:
        return f"weights or separations of edges, as in {found}, are not supported"
    return f"expected an edge, 'e U V', not {found}"


def _instance(edges: np.ndarray, n: int, colors: int | None, given: File | None) -> Instance:
    return coloring_instance(edges, range(1, n + 1), "a DIMACS graph", colors, given)


FORMATS = (
    Format("DIMACS", "coloring", _is_text, read_text),
    Format("binary DIMACS", "coloring", _is_binary, read_binary),
    *GRAPH_FORMATS,
)

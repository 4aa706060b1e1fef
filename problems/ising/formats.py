"""Files of weighted pairs: Gset and Max-Cut, Biq Mac's `.sparse`, and qbsolv's `.qubo`."""

import itertools
import re
from array import array
from collections.abc import Iterator

import numpy as np

from anneal.storage import RECORDS_A_BATCH, Format, Instance, Source, read_numbers
from problems.ising.comments import COMMENT, constant_left_out, has_offset, qubo_constant
from problems.ising.tables import GRAPH_FORMATS
from problems.ising.terms import LARGEST_WEIGHT, Terms
from problems.ising.views import QUBO, Ising, MaxCut

MOST_VARIABLES = 10_000_000
MOST_ENTRIES = 50_000_000

_COUNTS = re.compile(r"[0-9]+\s+[0-9]+")
_QBSOLV_HEADER = re.compile(r"p\s+qubo\b", re.IGNORECASE)
_LOOP = re.compile(r"([0-9]+)\s+\1\s")

Lines = Iterator[tuple[int, str]]


def read_maxcut(source: Source) -> Instance:
    terms = _read_triples(source)
    problem = MaxCut(terms, labels=range(1, terms.size + 1))
    description = f"a Max-Cut graph of {terms.size:,} vertices and {len(terms.rows):,} edges"
    description += constant_left_out(source)
    return Instance(problem, "maxcut", description, "cut weight", maximize=True)


def read_ising(source: Source) -> Instance:
    """Read `i j J` as a coupling and `i i h` as a field."""
    terms = _read_triples(source)
    pairs = terms.off_diagonal()
    problem = Ising(pairs, terms.diagonal(), labels=range(1, terms.size + 1))
    description = f"an Ising model of {terms.size:,} spins and {len(pairs.rows):,} couplings"
    return Instance(problem, "ising", description + constant_left_out(source), "energy")


def read_biq_mac(source: Source, *, maximize: bool = False) -> Instance:
    """Read one triangle of a symmetric Q, so that an entry off the diagonal counts twice."""
    terms = _read_triples(source)
    doubled = np.where(terms.rows == terms.columns, terms.weights, 2 * terms.weights)
    return _qubo_instance(source, terms._replace(weights=doubled), "Biq Mac", 1, maximize)


def read_qbsolv(source: Source, *, maximize: bool = False) -> Instance:
    lines = _data_lines(source)
    line, header = next(lines)
    words = header.split(maxsplit=6)
    if len(words) != 6:
        raise source.error(line, "expected 'p qubo topology variables diagonals couplers'")
    if words[2].lower() not in ("0", "unconstrained"):
        raise source.error(line, f"the topology must be 0 or unconstrained, not {words[2][:40]!r}")
    size = source.integer(line, words[3], "the number of variables", 0, MOST_VARIABLES)
    diagonals = source.integer(line, words[4], "the number of diagonals", 0, size)
    couplers = source.integer(line, words[5], "the number of couplers", 0, MOST_ENTRIES)
    terms = _read_entries(source, lines, line, size, diagonals + couplers, first=0)
    return _qubo_instance(source, terms, "qbsolv", 0, maximize)


def _qubo_instance(
    source: Source, terms: Terms, style: str, first: int, maximize: bool
) -> Instance:
    constant = qubo_constant(source)
    problem = QUBO(
        terms, constant.value, labels=range(first, first + terms.size), maximize=maximize
    )
    description = (
        f"a {style} QUBO of {terms.size:,} variables and {len(terms.rows):,} entries, "
        f"to {'maximise' if maximize else 'minimise'}{constant.remark}"
    )
    return Instance(problem, "qubo", description, "QUBO value", maximize)


def _data_lines(source: Source) -> Lines:
    return ((line, text) for line, text in source.lines() if not COMMENT.match(text))


def _read_triples(source: Source) -> Terms:
    lines = _data_lines(source)
    line, header = next(lines)
    variables, entries = header.split()
    for second, text in itertools.islice(_data_lines(source), 1, 2):
        if len(text.split()) == 2:
            raise source.error(
                second,
                f"expected two indices and a weight, not {text[:40]!r}. If line {line} counts "
                "vertices and edges, give each edge a weight; if it is an edge itself, end the "
                "file's name in .tsv and give --columns source=1,target=2",
            )
    size = source.integer(line, variables, "the number of variables", 0, MOST_VARIABLES)
    count = source.integer(line, entries, "the number of entries", 0, MOST_ENTRIES)
    return _read_entries(source, lines, line, size, count, first=1)


def _read_entries(
    source: Source, lines: Lines, line: int, size: int, count: int, first: int
) -> Terms:
    """Read the `count` lines after the header, which is on `line`. Indices count from `first`."""
    ends, weights, places, last = array("q"), array("d"), array("q"), first + size - 1

    def check(index: int) -> None:
        line, text = batch[index]
        words = text.split(maxsplit=3)
        if len(words) != 3:
            raise source.error(line, f"expected two indices and a weight, not {text[:40]!r}")
        source.integer(line, words[0], "an index", first, last)
        source.integer(line, words[1], "an index", first, last)
        if abs(source.number(line, words[2], "a weight")) > LARGEST_WEIGHT / 2:
            limit = f"±{LARGEST_WEIGHT / 2:g}"
            raise source.error(line, f"a weight must be within {limit}, not {words[2][:40]!r}")

    while batch := list(itertools.islice(lines, min(RECORDS_A_BATCH, count - len(weights)))):
        values = read_numbers([text for _, text in batch], check)
        ends.frombytes((values[:, :2].astype(np.int64) - first).tobytes())
        weights.frombytes(values[:, 2].tobytes())
        places.extend([place for place, _ in batch])
    for extra, _ in lines:
        raise source.error(extra, f"the header promises {count:,} entries, but there are more")
    if len(weights) < count:
        cause = f"expected {count:,} entries, but found only {len(weights):,}"
        raise source.error(places[-1] if places else line, cause)
    rows, columns = np.frombuffer(ends, np.int64).reshape(-1, 2).T
    _refuse_repeats(source, np.minimum(rows, columns) * size + np.maximum(rows, columns), places)
    return Terms(size, rows, columns, np.frombuffer(weights))


def _refuse_repeats(source: Source, keys: np.ndarray, places: "array[int]") -> None:
    """A pair given twice may be both halves of a matrix or two weights, which differ in value."""
    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    if len(repeats):
        earliest = repeats[order[repeats + 1].argmin()]
        before, again = (places[entry] for entry in order[earliest : earliest + 2])
        raise source.error(again, f"this pair is also on line {before}; list each pair once")


def _header(source: Source) -> str:
    return next(_data_lines(source), (0, ""))[1]


def _is_triples(source: Source) -> bool:
    return bool(_COUNTS.fullmatch(_header(source))) and not _is_plain_pairs(source)


def _is_plain_pairs(source: Source) -> bool:
    """A list of bare edges begins with two numbers too, but they don't count what follows."""
    rows = (text.split(maxsplit=2) for _, text in _data_lines(source))
    header, first = next(rows), next(rows, [])
    if len(first) != 2:
        return False
    size, count = map(float, header)
    is_within = all(end.isdecimal() and float(end) <= size for end in first)
    return not is_within or count != 1 + sum(1 for _ in rows)


def _is_biq_mac(source: Source) -> bool:
    """The layout is that of a Max-Cut file, which has no use for a diagonal."""
    return _is_triples(source) and (
        source.suffix in (".sparse", ".qubo", ".qs")
        or has_offset(source)
        or any(_LOOP.match(t) for _, t in source.lines())
    )


def _is_maxcut(source: Source) -> bool:
    return _is_triples(source) and not _is_biq_mac(source)


def _is_qbsolv(source: Source) -> bool:
    return bool(_QBSOLV_HEADER.match(_header(source)))


FORMATS = (
    Format("Gset/Max-Cut", "maxcut", _is_maxcut, read_maxcut, could_be=_is_triples),
    Format("Biq Mac QUBO", "qubo", _is_biq_mac, read_biq_mac, could_be=_is_triples),
    Format("qbsolv QUBO", "qubo", _is_qbsolv, read_qbsolv),
    Format("Ising couplings", "ising", lambda source: False, read_ising, could_be=_is_triples),
    *GRAPH_FORMATS,
)

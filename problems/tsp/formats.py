"""The files that hold a TSP. Readers are imported only once a file is recognised."""

import re

from anneal.storage import Format, Instance, Source

_KEYWORD = re.compile(
    r"(DIMENSION|EDGE_WEIGHT_TYPE)\s*:|(NODE_COORD|EDGE_WEIGHT)_SECTION\b", re.IGNORECASE
)
_TOUR = re.compile(r"TYPE\s*:\s*TOUR\b|TOUR_SECTION\b", re.IGNORECASE)


def _is_tsplib(source: Source) -> bool:
    return any(map(_KEYWORD.match, source.head)) and not any(map(_TOUR.match, source.head))


def _read_tsplib(
    source: Source, *, start: str | None = None, end: str | None = None, open_path: bool = False
) -> Instance:
    from problems.tsp.tsplib import read_instance

    return read_instance(source, start, end, open_path)


FORMATS = [Format("TSPLIB", "tsp", _is_tsplib, _read_tsplib)]

"""The files that hold a TSP."""

import re

from anneal.storage import EdgeList, Format, Instance, Source, graph_formats
from problems.tsp.matrices import could_be_matrix, is_matrix, read_matrix
from problems.tsp.model import TSP
from problems.tsp.places import is_places, read_places
from problems.tsp.routes import route_instance, route_options
from problems.tsp.tsplib import read_instance

_KEYWORD = re.compile(
    r"(DIMENSION|EDGE_WEIGHT_TYPE)\s*:|(NODE_COORD|EDGE_WEIGHT)_SECTION\b", re.IGNORECASE
)
_TOUR = re.compile(r"TYPE\s*:\s*TOUR\b", re.IGNORECASE)


def _is_tsplib(source: Source) -> bool:
    return any(map(_KEYWORD.match, source.head)) and not any(map(_TOUR.match, source.head))


def _roads(
    roads: EdgeList, *, start: str | None = None, end: str | None = None, open_path: bool = False
) -> Instance:
    """A road runs both ways, unless the file is directed or lists the way back itself."""
    import networkx as nx

    roads.refuse_repeats(ordered=True)
    graph = nx.DiGraph()
    graph.add_nodes_from(roads.labels)
    if not roads.directed:
        graph.add_weighted_edges_from((v, u, length) for u, v, length in roads.edges)
    graph.add_weighted_edges_from(roads.edges)
    options = route_options(roads.labels, start, end, open_path)
    del options["labels"]
    return route_instance(TSP.from_networkx(graph, **options), f"a road map of {roads}")


FORMATS = [
    Format("TSPLIB", "tsp", _is_tsplib, read_instance),
    Format("a table of places (CSV, TSV, Excel)", "tsp", is_places, read_places, tabular=True),
    Format("a distance matrix", "tsp", is_matrix, read_matrix, could_be_matrix, tabular=True),
    *graph_formats("tsp", _roads, weighted=True),
]

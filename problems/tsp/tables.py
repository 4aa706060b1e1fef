"""Spreadsheets and graph files that hold a TSP."""

from anneal.storage import EdgeList, Format, Instance, graph_formats
from problems.tsp.matrices import could_be_matrix, is_matrix, read_matrix
from problems.tsp.model import TSP
from problems.tsp.places import is_places, read_places
from problems.tsp.routes import route_instance, route_options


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
    Format("a table of places (CSV, TSV, Excel)", "tsp", is_places, read_places, tabular=True),
    Format("a distance matrix", "tsp", is_matrix, read_matrix, could_be_matrix, tabular=True),
    *graph_formats("tsp", _roads, weighted=True),
]

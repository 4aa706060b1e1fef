"""Edge lists and graph files that hold a spin problem."""

from anneal.storage import EdgeList, Instance, graph_formats
from problems.ising.comments import constant_left_out, qubo_constant
from problems.ising.views import QUBO, Ising, MaxCut


def _maxcut(graph: EdgeList) -> Instance:
    graph.refuse_repeats()
    problem = MaxCut.from_edges(graph.edges, graph.labels)
    description = f"a Max-Cut graph of {graph}{constant_left_out(graph.source, graph.lines)}"
    return Instance(problem, "maxcut", description, "cut weight", maximize=True)


def _qubo(graph: EdgeList, *, maximize: bool = False) -> Instance:
    """Each row is one entry of Q, so a loop is a linear term."""
    graph.refuse_repeats(ordered=True)
    constant = qubo_constant(graph.source, graph.lines)
    problem = QUBO.from_edges(graph.edges, graph.labels, constant=constant.value, maximize=maximize)
    description = f"a QUBO to {'maximise' if maximize else 'minimise'}, on a graph of {graph}"
    return Instance(problem, "qubo", description + constant.remark, "QUBO value", maximize)


def _ising(graph: EdgeList) -> Instance:
    """An edge is a coupling, and a loop is a field."""
    graph.refuse_repeats()
    couplings = [edge for edge in graph.edges if edge[0] != edge[1]]
    fields = {u: weight for u, v, weight in graph.edges if u == v}
    problem = Ising.from_edges(couplings, graph.labels, fields=fields)
    remark = constant_left_out(graph.source, graph.lines)
    return Instance(problem, "ising", f"an Ising model on a graph of {graph}{remark}", "energy")


GRAPH_FORMATS = [
    *graph_formats("maxcut", _maxcut, weighted=True),
    *graph_formats("qubo", _qubo, weighted=True),
    *graph_formats("ising", _ising, weighted=True),
]

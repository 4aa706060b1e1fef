"""Edge lists and graph files that hold a spin problem."""

from anneal.storage import EdgeList, Instance, graph_formats
from problems.ising.comments import constant_left_out, qubo_constant
from problems.ising.terms import Terms, real_array
from problems.ising.views import QUBO, Ising, MaxCut


def _terms(graph: EdgeList) -> Terms:
    rows, columns = graph.pairs.T
    return Terms(len(graph.labels), rows, columns, real_array("weights", graph.weights))


def _maxcut(graph: EdgeList) -> Instance:
    graph.refuse_repeats()
    problem = MaxCut(_terms(graph), graph.labels)
    description = f"a Max-Cut graph of {graph}{constant_left_out(graph.source, graph.lines)}"
    return Instance(problem, "maxcut", description, "cut weight", maximize=True)


def _qubo(graph: EdgeList, *, maximize: bool = False) -> Instance:
    """Each row is one entry of Q, so a loop is a linear term."""
    graph.refuse_repeats(ordered=True)
    constant = qubo_constant(graph.source, graph.lines)
    problem = QUBO(_terms(graph), constant.value, graph.labels, maximize)
    description = f"a QUBO to {'maximise' if maximize else 'minimise'}, on a graph of {graph}"
    return Instance(problem, "qubo", description + constant.remark, "QUBO value", maximize)


def _ising(graph: EdgeList) -> Instance:
    """An edge is a coupling, and a loop is a field."""
    graph.refuse_repeats()
    terms = _terms(graph)
    problem = Ising(terms.off_diagonal(), terms.diagonal(), labels=graph.labels)
    remark = constant_left_out(graph.source, graph.lines)
    return Instance(problem, "ising", f"an Ising model on a graph of {graph}{remark}", "energy")


GRAPH_FORMATS = [
    *graph_formats("maxcut", _maxcut, weighted=True),
    *graph_formats("qubo", _qubo, weighted=True),
    *graph_formats("ising", _ising, weighted=True),
]

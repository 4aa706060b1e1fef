"""Edge lists and graph files to colour, and tables of colours that are given."""

import os
from collections.abc import Hashable, Sequence
from typing import Any

from anneal.storage import (
    EdgeList,
    Instance,
    Source,
    cell_value,
    graph_formats,
    match_labels,
    read_assignment,
    spelling,
    unify,
)
from anneal.storage.tables import read_table

File = str | os.PathLike[str]


def coloring_instance(
    edges: Any, labels: Sequence[Hashable], what: str, colors: int | None, given: File | None
) -> Instance:
    from problems.coloring.model import Coloring

    fixed = None if given is None else _given_colours(Source(given), labels)
    problem = Coloring.from_edges(edges, colors, labels=labels, fixed=fixed)
    description = f"{what} of {len(labels):,} vertices and {len(problem.tails):,} edges"
    if loops := problem.graph.dropped_loops:
        description += f" ({loops:,} self loop{'s' * (loops != 1)} dropped)"
    if fixed is not None:
        description += f", with the colours of {len(fixed):,} given"
    objective = "colours used" if colors is None else "conflicts"
    return Instance(problem, "coloring", description, objective)


def _given_colours(source: Source, labels: Sequence[Hashable]) -> dict[Hashable, Hashable]:
    with source.blamed():
        typed = read_assignment(read_table(source))
        known = {spelling(str(label)): str(label) for label in labels}
        vertices = match_labels([known.get(spelling(text), text) for text in typed], labels)
    names: dict[Hashable, str] = {}
    for vertex, text in zip(vertices, typed, strict=True):
        if (other := names.setdefault(vertex, text)) != text:
            raise source.error(None, f"{other!r} and {text!r} are one vertex; list it once")
    colours = unify([spelling(str(colour)) for colour in typed.values()], "colours")
    return dict(zip(vertices, map(cell_value, colours), strict=True))


def _graph(graph: EdgeList, *, colors: int | None = None, given: File | None = None) -> Instance:
    instance = coloring_instance(graph.pairs, graph.labels, "a graph to colour", colors, given)
    instance.description += graph.left_out
    return instance


GRAPH_FORMATS = graph_formats("coloring", _graph, weighted=False)

import pytest

import anneal


def document(body, keys=""):
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}{body}</graphml>'


def graph(nodes="", edges="", more=""):
    listed = [f'<node id="{node}"/>' for node in nodes]
    listed += [f'<edge source="{u}" target="{v}"/>' for u, v in edges.split()]
    return f'<graph edgedefault="undirected">{"".join(listed)}{more}</graph>'


def group(inner, name="g"):
    return f'<node id="{name}">{inner}</node>'


TRIANGLE = graph("abc", "ab bc ca")


@pytest.mark.parametrize("nested", [TRIANGLE, graph("a", "ab ca", group(graph("bc", "bc"), "h"))])
def test_nodes_and_edges_inside_groups_count(read, nested):
    text = document(graph("d", "ad bd cd", group(nested)))
    result = anneal.solve(read(text, "coloring", "g.graphml").problem, seed=0)
    assert (result.best_energy, sorted(result.solution)) == (4, list("abcd"))


@pytest.mark.parametrize("scope", ['for="all"', 'for="edge"', ""])
def test_a_default_weight_counts(read, scope):
    key = f'<key id="w" {scope} attr.name="weight" attr.type="double"><default>5</default></key>'
    own = '<edge source="b" target="c"><data key="w">2</data></edge>'
    problem = read(document(graph("abc", "ab", own), key), "maxcut", "g.graphml").problem
    assert anneal.solve(problem, seed=0).best_energy == -7


def test_attributes_that_are_not_used_are_named(read):
    key = '<key id="h" for="node" attr.name="bias"/>'
    text = document(graph("a", "ab", '<node id="b"><data key="h">2</data></node>'), key)
    assert "not used: the nodes' 'bias'" in read(text, "ising", "g.graphml").description


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (TRIANGLE + graph("de", "de"), "2 graphs"),
        (graph("d", "dg", group(TRIANGLE)), "'g', which is a group"),
        (graph("ab", "ab aB"), "'B', which is not the id"),
        (graph("aab", "ab"), "2 have 'a'"),
        (graph("d", "", group(graph("abc", "", "<hyperedge/>"))), "hyperedge"),
        (graph("ab", "ab", '<edge source="b" target="a" directed="true"/>'), "directed"),
        (graph("ab", "ab ba"), "joined twice"),
    ],
)
def test_what_could_mean_two_graphs_is_refused(read, body, message):
    with pytest.raises(anneal.InputError, match=f"g.graphml: .*{message}"):
        read(document(body), "tsp", "g.graphml")

"""The parts that rules are handed, and `near`."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from anneal import Rng
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset


def by_label(partition, state):
    parts = list(partition.parts(state))
    assert all(type(part) in (int, float) or not part.flags.writeable for _, part in parts)
    return {partition.label(number): np.asarray(part).tolist() for number, part in parts}


def test_the_parts_of_a_grid():
    space, state = Choices((["a", "b"], 3), 6), np.arange(6).reshape(2, 3)
    assert by_label(space.partition("row"), state) == {"a": [0, 1, 2], "b": [3, 4, 5]}
    assert by_label(space.partition("column"), state) == {0: [0, 3], 1: [1, 4], 2: [2, 5]}
    assert by_label(space.partition("cell"), state)["b", 1] == 4
    scopes = space.scopes({"two": [("b", 2), ("a", 1)], "none": []})
    assert by_label(scopes, state) == {"two": [5, 1], "none": []}
    assert by_label(space.scopes(np.zeros((0, 2))), state) == {}


def test_groups_and_lists_include_the_empty_ones():
    groups = Groups(4, "xyz").partition("group")
    assert by_label(groups, np.array([2, 0, 2, 0])) == {"x": [1, 3], "y": [], "z": [0, 2]}
    space = Lists("abcd", 2, optional=True)
    state = space.encode([[], ["d", "a"]])
    assert by_label(space.partition("list"), state) == {0: [], 1: [3, 0]}
    assert by_label(space.partition("unassigned"), state) == {"b": 1, "c": 2}


def test_the_edges_of_a_graph_are_scopes():
    graph = nx.Graph([("u", "v"), ("w", "v")])
    scopes = Choices(graph, 3).scopes(graph.edges)
    assert by_label(scopes, np.array([2, 0, 1])) == {("u", "v"): [2, 0], ("v", "w"): [0, 1]}


def test_a_product_hands_each_factor_its_own_state():
    space = Product(first=Box([0, 0], 1), second=Box([2, 2], 3))
    state = space.encode([[0, 0.5], [2, 2.5]])
    for parts, expected in [
        (space.partition("second.cell"), {0: 2, 1: 2.5}),
        (space.first.scopes([[1, 0]]), {(1, 0): [0.5, 0]}),
    ]:
        assert by_label(parts, space.state_of_factor(state, parts.space)) == expected


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, sparse.csr_matrix, sparse.dok_array])
@pytest.mark.parametrize("unit", [1, 0.25])
def test_totals_are_products_of_matrices(form, unit):
    rng = Rng(0)
    subset, groups, grid = Subset(5), Groups(5, 4), Choices((2, 3), 4)
    for space, shape, truth in [
        (subset, (3, 5), lambda weights, hot: weights @ hot[:, 1]),
        (groups, (5, 4), lambda weights, hot: (weights * hot).sum(axis=0)),
        (grid, (7, 24), lambda weights, hot: weights @ hot.ravel()),
    ]:
        weights = rng.integers(-2, 3, shape) * unit
        totals = space.totals(form(weights))
        assert totals.weights.all() and totals.weights.dtype == np.asarray(unit).dtype
        for _ in range(5):
            state = space.random_state(rng)
            expected = truth(weights, np.eye(space.value_count)[state.ravel()])
            assert by_label(totals, state) == dict(enumerate(expected.tolist()))


def test_the_short_forms_of_weights():
    state = np.array([1, 0, 1])
    by_item = Groups("abc", "xyz").totals({"c": 4.0, "a": 1, "b": 2})
    assert by_item.by_group and repr(by_label(by_item, state)) == "{'x': 2, 'y': 5, 'z': 0}"
    assert by_label(Subset(3).totals([1, 2, 4]), state) == {0: 5}
    assert by_label(Choices(3, 2).totals(np.arange(6).reshape(1, 3, 2)), state) == {0: 1 + 2 + 5}


def test_totals_neither_overflow_nor_lose_digits():
    everything = np.ones(3, int)
    twice = sparse.coo_array((np.int8([100, 100, 0]), ([0, 0, 0], [1, 1, 2])), shape=(1, 3))
    assert Subset(3).totals(twice).weights.tolist() == [200]
    assert by_label(Subset(3).totals([2**62] * 3), everything) == {0: 3 * 2**62}
    assert by_label(Subset(3).totals([1e30, 0.5, -1e30]), everything) == {0: 0.5}


def test_sparse_weights_are_never_made_dense():
    huge = sparse.coo_array(([3], ([10**5], [7])), shape=(10**6, 10**6))
    assert Subset(10**6).totals(huge).totals.tolist() == [10**5]


@pytest.mark.parametrize("count", [1, 2, 9, 40])
def test_near_keeps_the_nearest_others_in_order(count, monkeypatch):
    monkeypatch.setattr("anneal.spaces.near._BLOCK_ENTRIES", 250)
    distances = np.random.default_rng(0).choice([0, 1, 2, 3, np.inf], (count, count))
    expected = [
        sorted(set(range(count)) - {item}, key=lambda other: (distances[item, other], other))[:20]
        for item in range(count)
    ]
    assert Permutation(count, near=distances).near.tolist() == expected


def test_near_tells_numbers_from_distances():
    places = np.array([0, 10, 11, 13])
    distances = abs(places[:, None] - places)
    expected, ranking = [[1, 2, 3], [2, 3, 0], [1, 3, 0], [2, 1, 0]], distances.argsort()
    for given in distances, ranking, ranking[:, 1:]:
        assert Lists(4, 2, near=given).near.tolist() == expected
    assert Lists(4, 2, near=ranking[:, :2]).near.tolist() == [[1], [2], [1], [2]]
    one_way_ring = (np.arange(3) - np.arange(3)[:, None]) % 3  # Its rows are permutations too.
    assert Lists(3, 2, near=one_way_ring).near.tolist() == [[1, 2], [2, 0], [0, 1]]
    assert Lists(4, 2).near.shape == (4, 0)

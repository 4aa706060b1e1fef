"""A Series or a DataFrame is read by its labels, or else refused. It is never misread."""

import numpy as np
import pytest

from anneal import InputError
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Subset

pd = pytest.importorskip("pandas")

ITEMS, GROUPS = pd.Index(["a", "b", "c"]), pd.Series(["x", "y"])
WEIGHTS = pd.DataFrame([[1, 0], [3, 4], [0, 6]], ITEMS, GROUPS)
DISTANCES = pd.DataFrame([[0, 5, 1], [2, 0, 7], [9, 3, 0]], ITEMS, ITEMS)
BY_CHOICE = WEIGHTS.stack().to_frame().T


def shuffled(table):
    table = table.iloc[np.roll(np.arange(len(table)), 1)]
    return table if table.ndim == 1 else table.iloc[:, ::-1]


def sums(totals):
    return totals.weights, totals.totals, totals.starts


@pytest.mark.parametrize(
    ("table", "read"),
    [
        (WEIGHTS > 0, lambda t: Groups(ITEMS, GROUPS, allowed=t).allowed),
        (WEIGHTS > 0, lambda t: Lists(ITEMS, GROUPS, allowed=t).allowed),
        (BY_CHOICE.T > 0, lambda t: Choices((ITEMS, GROUPS), [0, 1], allowed=pad(t)).allowed),
        (DISTANCES, lambda t: Permutation(ITEMS, near=t).near),
        (WEIGHTS, lambda t: sums(Groups(ITEMS, GROUPS).totals(t))),
        (WEIGHTS["y"], lambda t: sums(Groups(ITEMS, GROUPS).totals(t))),
        (WEIGHTS["y"], lambda t: sums(Subset(ITEMS).totals(t))),
        (WEIGHTS.T[:1], lambda t: sums(Subset(ITEMS).totals(t))),
        (BY_CHOICE, lambda t: sums(Choices(ITEMS, GROUPS).totals(t))),
        (WEIGHTS.loc["b"], lambda t: Groups(7, GROUPS, t).least),
        (WEIGHTS["y"], lambda t: Permutation(ITEMS, t).repeats),
        (WEIGHTS["y"], lambda t: Box(dict.fromkeys(ITEMS, 0), t).high),
        (WEIGHTS, lambda t: Choices((ITEMS, GROUPS), 7).encode(t)),
        (WEIGHTS["x"] > 0, lambda t: Subset(ITEMS).encode(t)),
    ],
)
def test_the_order_of_a_table_does_not_matter(table, read):
    np.testing.assert_equal(read(shuffled(table)), read(table.to_numpy()))


def pad(mask):
    """Add a second value, which every cell may take."""
    if isinstance(mask, np.ndarray):
        return np.c_[mask, np.ones(len(mask))]
    return pd.concat([mask, mask.rename(columns={0: 1}) | True], axis=1)


def test_distances_may_have_a_depot_or_a_header_of_text():
    assert Lists(["c", "a", "b"], 1, near=DISTANCES).near.tolist() == [[2, 1], [0, 2], [1, 0]]
    assert Lists(["c", "b"], 1, near=DISTANCES).near.tolist() == [[1], [0]]
    assert Lists(3, 1, near=DISTANCES.iloc[:, ::-1]).near.tolist() == [[2, 1], [0, 2], [1, 0]]
    from_csv = pd.DataFrame(DISTANCES.to_numpy(), [7, 8, 9], ["7", "8", "9"])
    assert Lists([9, 7, 8], 1, near=from_csv).near.tolist() == [[2, 1], [0, 2], [1, 0]]


def test_columns_of_one_table_go_by_position():
    table = pd.DataFrame({"name": list("abcd"), "id": [1, 2, 3, 4], "weight": [5, 6, 7, 8]})
    for rows, labels in (table, "id"), (table.iloc[[3, 0, 2]], "name"):
        assert Groups(rows[labels], 2).totals(rows.weight).weights.tolist() == list(rows.weight)


def test_a_table_names_its_totals_and_a_series_its_coordinates():
    assert Subset(ITEMS).totals(WEIGHTS.T).label(1) == "y"
    assert Box(0, WEIGHTS["x"]).decode(np.zeros(3)) == {"a": 0, "b": 0, "c": 0}


@pytest.mark.parametrize(
    ("items", "index", "message"),
    [
        (ITEMS, ["a", "b", "d"], "lacks the item 'c'"),
        (ITEMS, ["a", "b", "c", "a"], "more than once"),
        (["1", "2", "3"], [3, 2, 1], "lacks the item '1'"),
        ([2, 0, 1], [0, 1, 2], "not plain which order"),
        (3, [2, 0, 1], "not plain which order"),
        (pd.Series(["a", None, "c"]), [0, 1, 2], r"the label at \[1\] is missing"),
    ],
)
def test_labels_that_do_not_fit_are_refused(items, index, message):
    with pytest.raises(InputError, match=message):
        Groups(items, 2).totals(pd.Series(1, index))

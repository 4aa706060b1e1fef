import numpy as np
import pytest

import anneal
from anneal import contract
from anneal.native.frames import frame_as_array
from anneal.spaces import Subset

pd = pytest.importorskip("pandas")


class Shop(anneal.Problem):
    """The index runs backwards, so reading by label and by position give different answers."""

    def __init__(self):
        self.price = pd.Series([5, -2, 7], [2, 1, 0])
        self.table = pd.DataFrame({"tax": [0.5, 0, 0], "rebate": [0, 0, 9]}, list("xyz"))

    @property
    def rebates(self):
        return self.table["rebate"].to_numpy()

    def worth(self, item):
        return self.price[item] + self.table[item, 0] - self.rebates[item]

    def initial_state(self, rng):
        return rng.integers(0, 2, len(self.table.index))

    def propose(self, state, rng):
        return rng.integers(3)

    def apply(self, state, item):
        state[item] = 1 - state[item]

    def delta(self, state, item):
        return (1 - 2 * state[item]) * self.worth(item)

    def energy(self, state):
        return sum([state[item] * self.worth(item) for item in range(3)])

    def decode(self, state):
        return list(self.table.index[state == 1])


@anneal.compiled
class CompiledShop(Shop):
    pass


def test_compiled_methods_see_arrays_both_ways_and_the_others_see_pandas():
    problem = CompiledShop()
    result = anneal.solve(problem, steps=300, seed=0)
    assert (result.compiled, result.best_energy, result.solution) == (True, -4, ["y", "z"])
    assert anneal.explain(problem, [1, 0, 0]).energy == 5.5
    assert sorted(anneal.exact(problem, 1).energies) == [-4, -2, -2, 0, 1.5, 3.5, 3.5, 5.5]
    assert anneal.check(problem).ok
    assert isinstance(problem.price, pd.Series)


class Basket(anneal.Problem):
    def __init__(self):
        self.space, self.price = Subset(3), pd.Series([5, -2, 7], [2, 1, 0])

    @anneal.cost(each="cell")
    def paid(self, taken, item):
        return taken * self.price[item]


def test_rules_see_arrays_whether_or_not_the_class_is_compiled():
    @anneal.compiled
    class Compiled(Basket):
        def paid(self, taken, item):
            return super().paid(taken, item)

    class Later(Compiled):
        @anneal.cost
        def fee(self, state):
            return self.price[2]

    first = np.array([1, 0, 0])
    assert (Basket().energy(first), Compiled().energy(first)) == (5, 5)
    assert contract.energy(Compiled(), first) == 5
    assert anneal.solve(Later(), steps=200, seed=0).solution == [1]
    assert anneal.explain(Later(), first).costs == {"paid": 5, "fee": 7}


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({"a": [1, 0], "b": [2, 3]}, "i"),
        ({"a": [True, False], "b": [2, 3]}, "i"),
        ({"a": pd.array([1, 0], "Int64"), "b": [2.0, 3.0]}, "f"),
    ],
)
def test_columns_of_numbers_become_one_array(columns, kind):
    array = frame_as_array(pd.DataFrame(columns))
    assert (array.tolist(), array.dtype.kind) == ([[1, 2], [0, 3]], kind)
    assert array.flags.c_contiguous


def test_a_frame_with_text_is_named_as_what_cannot_be_compiled():
    problem = CompiledShop()
    problem.table["name"] = list("abc")
    with pytest.raises(anneal.CompileError, match=r"self\.table is a DataFrame that machine code"):
        anneal.solve(problem, steps=10)

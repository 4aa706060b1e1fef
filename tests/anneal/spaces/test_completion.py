"""Yesterday's plan starts today's problem."""

import pytest

import anneal
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product

GRID = Choices((list("AB"), list("mt")), "xy", fixed={("B", "m"): "x"})
FILLED = {("A", "m"): "x", ("A", "t"): "x", ("B", "m"): "x", ("B", "t"): "y"}


class Flat(anneal.Problem):
    def __init__(self, space):
        self.space = space

    @anneal.cost
    def nothing(self, state):
        return 0


@pytest.mark.parametrize(
    ("space", "plan", "whole", "words"),
    [
        (Lists("abcd", 2), [["b", "a"], ["c"]], [["b", "a"], ["c", "d"]], "1 of 4 items ('d')"),
        (Lists("ab", 2, fixed={"a": 0}), [["b"], []], [["b", "a"], []], "('a')"),
        (Lists("ab", 2, allowed=[[1, 0], [1, 1]]), [["b"], []], [["b", "a"], []], "('a')"),
        (Groups("abcd", 2, [3, 1]), [["a", "b"], ["c"]], [["a", "b", "d"], ["c"]], "('d')."),
        (Groups("abc", 2, fixed={"a": 1}), [["a"], []], [["c"], ["a", "b"]], "'c') and changing"),
        (Permutation("abc", [1, 2, 1]), ["c", "b"], ["c", "b", "a", "b"], "('a', 'b')"),
        (Choices("ab", "xy"), {"b": "x"}, {"a": "y", "b": "x"}, "1 of 2 cells ('a')"),
        (GRID, {"A": ["x", "x"]}, FILLED, "(('B', 'm'), ('B', 't'))"),
        (GRID, {("A", "m"): "x", ("A", "t"): "x"}, FILLED, "2 of 2 x 2 cells"),
        (Product(p=Permutation(2)), {"p": [1]}, ([1, 0],), "(0) of p"),
    ],
)
def test_a_start_is_completed_but_a_plan_to_explain_is_not(space, plan, whole, words):
    result = anneal.solve(Flat(space), initial_state=plan, steps=0)
    assert result.solution == whole
    assert words in result.notes[0]
    with pytest.raises(anneal.InputError, match=r"lacks|nothing for|once, not twice"):
        anneal.explain(Flat(space), plan)


def test_a_table_may_lack_a_row():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"t": ["x"], "m": ["x"]}, ["A"])
    for plan in table, table.stack():
        assert GRID.decode(GRID.validate(plan)) == FILLED


@pytest.mark.parametrize("plan", [{"X": ["a", "z"]}, {"X": ["a"], "Z": ["b"]}])
def test_a_label_that_is_gone_is_refused_with_advice(plan):
    with pytest.raises(anneal.InputError, match=r"v: unknown \w+ '[zZ]'.*take it out of the plan"):
        Product(v=Lists("ab", "XY")).validate({"v": plan})


def test_a_result_is_explained_by_its_labels():
    class First(Flat):
        def nothing(self, state):
            return state[0]

    result = anneal.solve(First(Permutation("ab")), steps=50, seed=0)
    assert anneal.explain(result.problem, result).energy == 0
    assert anneal.explain(First(Permutation("ba")), result).energy == 1


def test_a_flat_energy_is_not_blamed_on_the_moves_of_a_space():
    assert "anneal.explain" in anneal.solve(Flat(Permutation(3)), steps=2_000, seed=0).notes[0]


def test_a_box_takes_pairs():
    assert Box([(0, 1), (-1, 2)]).low.tolist() == [0, -1]
    named = Box({"a": (0, 1), "b": (-1, 2)}, integer=True)
    assert named.decode(named.high) == {"a": 1, "b": 2}

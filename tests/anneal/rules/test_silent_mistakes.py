"""A rule that would quietly mean something else gets the right data, or is refused."""

import numpy as np
import pytest

import anneal
from anneal.native.compiler import CompiledMethods
from anneal.spaces import Box, Choices, Groups, Lists, Product, Subset

ROSTER = Choices((["Ann", "Bob"], 2), ["X", "f"])


def problem(rule, each="row", space=ROSTER, **members):
    members = {"names": ["X", "f"], **members, "space": space}
    return type("Ruled", (anneal.Problem,), {**members, "rule": anneal.cost(each=each)(rule)})()


def energy(problem):
    return problem.energy(problem.initial_state(anneal.Rng(0)))


def loops(self, row, nurse):
    for shift in row:
        if shift == "X":
            return 1
    return 0


def enumerates(self, row, nurse):
    for day, shift in enumerate(row):
        if shift != "X":
            return day
    return 0


def unpacks(self, row, nurse):
    _, last = row
    return int(last == "X")


def matches(self, row, nurse):
    match nurse:
        case "Ann":
            return 1
        case "Bob":
            return 2
    return 0


@pytest.mark.parametrize(
    "rule",
    [
        lambda self, row, nurse: len(row) if nurse == "Bob" else 0,
        lambda self, row, nurse: int("Bob" != nurse),  # noqa: SIM300
        lambda self, row, nurse: int(nurse in ("Zoe", "Bob")),
        lambda self, row, nurse: int("X" in row),
        lambda self, row, nurse: (row == "X").sum(),
        lambda self, row, nurse: int(row[len(row) - 1] == "X"),
        lambda self, row, nurse: sum(shift == "X" for shift in row),
        lambda self, row, nurse: sum(row[day] == "X" for day in range(2)),
        *(loops, enumerates, unpacks, matches),
    ],
)
def test_comparing_a_number_with_a_label_is_refused(rule):
    with pytest.raises(anneal.ProblemError, match=r"'X' is number 0|'Bob' is number 1|'Ann' is"):
        energy(problem(rule))


def test_so_is_comparing_an_element_of_a_factor():
    space = Product(a=Groups(2, ["X", "Y"]))
    with pytest.raises(anneal.ProblemError, match=r"list\(groups\).index\('Y'\)"):
        energy(problem(lambda self, state: int(state.a[0] == "Y"), None, space))


def renames(self, row, nurse):
    nurse = self.names[nurse]
    return int(nurse == "X")


def renames_within(self, row, nurse):
    def rename():
        nonlocal nurse
        nurse = self.names[nurse]

    rename()
    return int(nurse == "X")


def reuses_a_name(self, row, nurse):
    for shift in row:
        shift = self.names[shift]
    return int(shift == "X")


@pytest.mark.parametrize(
    "rule",
    [
        lambda self, row, nurse: int(self.names[nurse] == "X"),
        lambda self, row, nurse: int("X" == self.names[row[0]]),  # noqa: SIM300
        lambda self, row, nurse: row[int(self.names[nurse] == "X")],
        lambda self, row, nurse: sum(nurse == "X" for nurse in self.names),
        lambda self, row, nurse: sum(name == "X" for _, name in enumerate(self.names)),
        lambda self, row, nurse: sum(x == "X" for x in [self.names[k] for k in row]),
        lambda self, row, nurse: sum(map(lambda row: row == "X", self.names)),  # noqa: C417
        lambda self, row, nurse: int(row.dtype.kind == "f"),
        lambda self, row, nurse, mode="X": int(mode == "X"),
        lambda self, row, nurse: int(nurse == "no label"),
        *(renames, renames_within, reuses_a_name),
    ],
)
def test_a_rule_that_looks_a_label_up_is_accepted(rule):
    assert energy(problem(rule)) >= 0


def test_a_rule_on_items_that_are_never_left_out_is_refused():
    with pytest.raises(anneal.ProblemError, match="Only Lists with optional=True"):
        energy(problem(lambda self, item: 1, "a.unassigned", Product(a=Lists(2, 2))))


class Bins(anneal.Problem):
    def __init__(self):
        self.space = Groups(4, 2)
        self.weight, self.capacity = np.array([4, 3, 2, 1], np.uint8), np.uint32(7)

    @anneal.constraint(each="group")
    def overload(self, items, group):
        return self.weight[items].sum() - self.capacity


@anneal.compiled
class CompiledBins(Bins):
    pass


def test_unsigned_integers_on_self_are_signed_to_rules():
    assert anneal.explain(Bins(), [[0, 1, 2], [3]]).violations == [("overload", 0, 2)]
    fields = CompiledMethods(CompiledBins(), ["overload"]).fields
    assert [field.dtype for field in fields] == [np.int64] * 2


def test_an_amount_that_wrapped_round_is_refused():
    with pytest.raises(anneal.ProblemError, match="unsigned integers wraps round"):
        energy(problem(lambda *_: (np.zeros(1, np.uint64) - np.uint64(1))[0]))


def test_a_helper_and_a_property_give_pandas_by_position():
    series = pytest.importorskip("pandas").Series([1, 5], [1, 0])
    members = {"price": property(lambda self: series), "worth": lambda self, k: self.price[k]}
    shop = problem(lambda self, x, k: x * self.worth(k), "cell", Subset(2), **members)
    assert anneal.explain(shop, [0]).energy == 1


@pytest.mark.parametrize(
    "rule",
    [
        lambda self, row, k: self.table.loc[k, "hours"],
        lambda self, row, k: self.table.iloc[k, 0],
        lambda self, row, k: self.table.hours[k],
        lambda self, row, k: self.table["hours"][k],
    ],
)
def test_a_rule_that_uses_the_labels_of_pandas_is_told_what_to_write(rule):
    table = pytest.importorskip("pandas").DataFrame({"hours": [1, 2]})
    with pytest.raises(anneal.ProblemError, match=r"by position, as in self\.table\[i, j\]"):
        energy(problem(rule, table=table))


def test_a_point_is_not_indexed_by_name():
    with pytest.raises(anneal.ProblemError, match="from 0 in the order 'a', 'b'"):
        anneal.minimize(lambda point: point["a"], Box({"a": 0, "b": 0}, 1), steps=10)


@pytest.mark.parametrize("decorator", [anneal.cost, anneal.constraint])
def test_a_rule_has_no_weight(decorator):
    with pytest.raises(anneal.InputError, match=r"no weight=: (multiply|the search finds)"):
        decorator(weight=3)

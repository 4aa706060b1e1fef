import functools
import itertools
import math
import pickle
from fractions import Fraction

import cloudpickle
import numpy as np
import pytest

import anneal
from anneal import Violation, contract
from anneal.contract import Description
from anneal.kernels import Kernel
from anneal.rules import Rulebook
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset


class Vans(anneal.Problem):
    def __init__(self, **restrictions):
        self.place, self.demand = np.array([1, 4, 9, 2]), np.array([3, 3, 2, 5])
        self.space = Lists(list("abcd"), ["red", "blue"], optional=True, **restrictions)

    @anneal.cost(each="list")
    def driving(self, stops, van):
        return np.abs(np.diff(self.place[stops], prepend=0, append=0)).sum()

    @anneal.constraint(each="list")
    def load(self, stops, van):
        return self.demand[stops].sum() - 6

    @anneal.cost(each="unassigned")
    def skipped(self, item):
        return 10 * self.demand[item]

    @anneal.cost(each="list", combine="max")
    def most_stops(self, stops, van):
        return len(stops)

    @anneal.cost(each="list", guide=True)
    def nudge(self, stops, van):
        return 1000


def with_rule(function, decorator=anneal.cost, space=None, **members):
    space = Choices((["Ann", "Bob"], 3), 2) if space is None else space
    return type(
        "Mine", (anneal.Problem,), {"space": space, "mine": decorator(function), **members}
    )()


def explained(problem):
    return anneal.explain(problem, problem.initial_state(anneal.Rng(0)))


def test_a_hand_made_plan_is_explained_in_labels():
    plan = anneal.explain(Vans(), {"red": ["b", "a", "d"], "blue": []})
    assert plan.costs == {"driving": 4 + 3 + 1 + 2, "skipped": 20, "most_stops": 3}
    assert plan.violations == [Violation("load", "red", 5)]
    assert (plan.energy, plan.feasible) == (33, False)
    assert "load at red by 5" in str(plan)


def test_energy_and_feasibility_follow_from_the_rules_on_random_states():
    problem, rng, verdicts = Vans(), anneal.Rng(1), set()
    place, demand = (dict(zip("abcd", x.tolist())) for x in (problem.place, problem.demand))  # noqa: B905
    for _ in range(100):
        state = problem.initial_state(rng)
        routes = problem.decode(state).values()
        legs = [itertools.pairwise([0, *map(place.get, route), 0]) for route in routes]
        energy = sum(abs(a - b) for a, b in itertools.chain(*legs)) + max(map(len, routes))
        energy += 10 * sum(demand[item] for item in set("abcd").difference(*routes))
        fits = all(sum(map(demand.get, route)) <= 6 for route in routes)
        assert (problem.energy(state), problem.is_feasible(state)) == (energy, fits)
        verdicts.add(fits)
    assert verdicts == {True, False}


def test_a_plan_that_breaks_a_pin_is_not_repaired_to_be_explained():
    plan = anneal.explain(Vans(fixed={"a": "blue"}), {"red": ["a", "b"], "blue": ["d"]})
    assert plan.costs["driving"] == 8 + 4
    assert [(v.rule, "'a'" in v.where) for v in plan.violations] == [("space", True)]


def test_integer_costs_add_up_exactly_beyond_a_float():
    problem = with_rule(lambda self, value, cell: np.int64(2**62 + 1), anneal.cost(each="cell"))
    assert explained(problem).energy == 6 * (2**62 + 1)


@pytest.mark.parametrize("amount", [True, np.True_, np.float32(1), np.array(1), Fraction(1)])
def test_a_cost_may_be_any_kind_of_number(amount):
    assert explained(with_rule(lambda self, state: amount)).costs == {"mine": 1}


@pytest.mark.parametrize(("amount", "holds"), [(0.5, True), (0.51, False), (math.inf, False)])
def test_a_constraint_holds_up_to_its_tolerance(amount, holds):
    problem = with_rule(lambda self, state: amount, anneal.constraint(tolerance=0.5))
    assert explained(problem).violations == [Violation("mine", None, amount)] * (not holds)
    assert problem.is_feasible(problem.initial_state(anneal.Rng(0))) == holds


def test_an_infinite_cost_is_a_violation():
    problem = with_rule(lambda self, row, n: math.inf if n else 0, anneal.cost(each="row"))
    assert explained(problem).violations == [Violation("mine", "Bob", math.inf)]


def test_scopes_totals_and_the_factors_of_a_product():
    class Mixed(anneal.Problem):
        def __init__(self):
            self.space = Product(seats=Groups(list("xyz"), ["top", "low"]), at=Box([0], [9]))
            self.rivals = self.space.seats.scopes([("x", "y"), ("y", "z")])
            self.weight = self.space.seats.totals([1, 2, 4])

        @anneal.constraint(each="rivals")
        def apart(self, tables, pair):
            return int(tables[0] == tables[1])

        @anneal.cost(each="weight", combine="max")
        def heaviest(self, total, table):
            return total

        @anneal.cost(each="seats.group")
        def squares(self, members, table):
            return len(members) ** 2

        @anneal.cost
        def distance(self, state):
            return state.at[0]

    plan = anneal.explain(Mixed(), {"seats": {"top": ["x"], "low": ["y", "z"]}, "at": [0.5]})
    assert plan.costs == {"heaviest": 6, "squares": 5, "distance": 0.5}
    assert plan.violations == [Violation("apart", ("y", "z"), 1)]


def test_a_subclass_overrides_adds_and_drops_rules():
    class Strict(Vans):
        skipped = None

        @anneal.cost
        def fee(self, state):
            return 7

        def load(self, stops, van):
            return super().load(stops, van) + 4

    names = [rule.name for rule in Rulebook(Strict()).rules]
    assert names == ["driving", "load", "most_stops", "nudge", "fee"]
    assert anneal.explain(Strict(), [["a"], []]).violations == [Violation("load", "red", 1)]


def test_a_rule_survives_a_wrapper_and_a_journey_to_a_worker():
    def doubled(rule):
        return functools.wraps(rule)(lambda self, state: 2 * rule(self, state))

    problem = with_rule(lambda self, state: 4, lambda rule: doubled(anneal.constraint(rule)))
    assert explained(pickle.loads(cloudpickle.dumps(problem))).violations[0].amount == 8


def test_a_problem_without_rules_is_explained_by_its_two_methods():
    class Plain(anneal.Problem):
        space = Subset(3)

        def energy(self, state):
            return state.sum()

        def is_feasible(self, state):
            return state[0] == 0

    assert anneal.explain(Plain(), [1, 2]) == anneal.Explanation(2, {"energy": 2}, [])
    assert anneal.explain(Plain(), [0]).violations == [Violation("is_feasible", None, 1)]
    assert Description(Plain()).search_methods == ["energy", "is_feasible"]


def test_many_violations_are_abridged_to_the_worst_and_labels_stay_text():
    space = Choices([f"<b>\x1b[2J\n{n}" for n in range(50)], 2)
    plan = explained(with_rule(lambda self, _, n: n, anneal.constraint(each="cell"), space))
    assert len(plan.violations) == 49
    assert "mine at <b>\\x1b[2J 49 by 49, at" in str(plan)
    assert str(plan).endswith("45 by 45, and 44 more")
    assert "<b>" not in plan._repr_html_()


# What the rest of the library reads.


def test_a_space_gives_the_sweep_and_the_count_of_states():
    problem = with_rule(lambda self, state: 0, space=Permutation(4))
    assert Kernel.sweep_size(Vans()) == 4
    assert Description(problem).log_state_count == pytest.approx(math.log(24))
    assert Description(problem).lower_bound == -math.inf
    assert not Description(problem).constrained


@pytest.mark.parametrize("decorator", [anneal.constraint, anneal.cost(guide=True)])
def test_with_no_cost_the_lower_bound_is_zero(decorator):
    assert Description(with_rule(lambda self, state: 1, decorator)).lower_bound == 0


def test_a_new_cost_outdates_an_inherited_bound_and_needs_compiling_anew():
    @anneal.compiled
    class Bounded(Vans):
        lower_bound = 3

    class Rebate(Bounded):
        @anneal.cost
        def rebate(self, state):
            return -5

    assert (Description(Bounded()).lower_bound, Description(Bounded()).compiled) == (3, True)
    assert (Description(Rebate()).lower_bound, Description(Rebate()).compiled) == (-math.inf, False)


def test_a_start_of_the_problems_own_may_be_a_solution():
    class Started(Vans):
        def initial_state(self, rng):
            return {"red": ["c", "a"], "blue": []}

    assert contract.drawn_start(Started(), anneal.Rng(0)).items.tolist() == [[2, 0], [-1, -1]]


def test_a_program_may_mean_something_else_by_space():
    class Older(anneal.Problem):
        @property
        def space(self):
            raise MemoryError("every state")

        def initial_state(self, rng):
            return 5

        def neighbour(self, state, rng):
            return state + rng.choice([-1, 1])

        def energy(self, state):
            return state**2

    result = anneal.solve(Older(), steps=500, seed=0)
    assert (result.solution, result.costs, result.violations) == (0, {"energy": 0}, [])
    assert not hasattr(Older(), "is_feasible")


# Bad input.


@pytest.mark.parametrize(
    ("amount", "words"),
    [
        (None, "None; every path"),
        (math.nan, "nan; it must return a finite"),
        (-math.inf, "-inf"),
        (np.zeros(1), r"an array of shape \(1,\)"),
        ("3", "'3'; it must return a number"),
        (1j, "1j"),
        (10**400, "a number too large"),
        (True, "True; it must return the amount"),
        (np.False_, "False; it must return the amount"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_bad_amount_names_the_rule_and_the_part(amount, words):
    problem = with_rule(lambda self, row, n: amount if n else 0, anneal.constraint(each="row"))
    with pytest.raises(
        anneal.ProblemError, match=f"constraint mine, for row 'Bob', returned {words}"
    ):
        explained(problem)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (with_rule(lambda self, row, n: row.sort(), anneal.cost(each="row")), "'Ann', writes to"),
        (with_rule(lambda self, state: state.fill(0)), "mine writes to the state"),
        (with_rule(lambda self, s: s.sizes.fill(0), space=Lists(2, 2)), "writes to the state"),
        (with_rule(lambda self, a, b: 0, anneal.cost(each="rows")), "cost mine.*'rows'.*column"),
        (with_rule(lambda self, row: 0, anneal.cost(each="row")), r"\(self, part, number\)"),
        (with_rule(lambda self, row, n: 0), r"mine has no each.*\(self, state\)"),
        (with_rule(lambda: 0), r"\(self, state\)"),
        (
            with_rule(lambda self, a, b: 0, anneal.cost(each="unassigned"), Lists(2, 2, True)),
            "item\\)",
        ),
        (with_rule(lambda s: 0, lambda f: staticmethod(anneal.cost(f))), "an ordinary method"),
        (with_rule(lambda self, s: 0, energy=lambda self, s: 0), "both rules.*method energy"),
        (with_rule(lambda self, s: 0, is_feasible=lambda self, s: 0), "and a method is_feasible"),
        (with_rule(lambda self, s: 0, neighbour=lambda *_: 0), "both a space.*own neighbour"),
        (with_rule(lambda self, s: 0, plot=anneal.cost(lambda *_: 0)), "plot needs another name"),
        (
            with_rule(lambda *_: 0, anneal.cost(each="pairs"), pairs=Subset(2).scopes([[0, 1]])),
            "self.pairs was made from another space",
        ),
    ],
)
def test_an_ill_formed_class_is_refused(problem, words):
    with pytest.raises(anneal.ProblemError, match=words):
        explained(problem)


def test_no_rule_may_take_the_name_of_a_member_of_problem():
    for name in [name for name in vars(anneal.Problem) if name[0] != "_"]:
        with pytest.raises(anneal.ProblemError, match=f"{name} needs another name"):
            Rulebook(with_rule(lambda *_: 0, **{name: anneal.cost(lambda *_: 0)}))


def test_each_needs_a_space():
    with pytest.raises(anneal.ProblemError, match="mine has each='row', but Mine has no space"):
        anneal.solve(with_rule(lambda *_: 0, anneal.cost(each="row"), space="mine"))


def test_an_attribute_that_hides_a_rule_is_named():
    problem = Vans()
    problem.load = 6
    with pytest.raises(anneal.ProblemError, match=r"self\.load hides the constraint load"):
        anneal.solve(problem)


def test_a_rule_may_not_change_a_list():
    problem = with_rule(lambda self, s: s.pop(), space="none", initial_state=lambda *_: [1, 2])
    with pytest.raises(anneal.ProblemError, match="mine writes to the state"):
        problem.energy(state := [1, 2])
    assert state == [1, 2]


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        (lambda self, row, n: {}[n], KeyError),
        (lambda self, *_: self.space.near.fill(0), ValueError),
    ],
)
def test_another_exception_keeps_its_type_and_says_where(rule, kind):
    with pytest.raises(kind) as caught:
        explained(with_rule(rule, anneal.cost(each="row")))
    assert type(caught.value) is kind
    assert caught.value.__notes__ == ["This arose in the cost mine, for row 'Ann'."]


@pytest.mark.parametrize(
    ("decorator", "words"),
    [
        (anneal.cost(combine="min"), "combine of the cost late.*'min'"),
        (anneal.cost(guide="yes"), "guide of the cost late.*'yes'"),
        (anneal.cost(each=3), "each of the cost late.*3"),
        (anneal.constraint(tolerance=-1), "tolerance of the constraint late.*-1"),
        (lambda rule: anneal.cost("row"), "each='row'"),
        (lambda rule: anneal.cost(property(rule)), "ordinary method"),
        (lambda rule: anneal.cost(anneal.constraint(rule)), "late is a rule already"),
    ],
)
def test_a_bad_option_names_the_rule(decorator, words):
    def late(self, state):
        return 0

    with pytest.raises(anneal.InputError, match=words):
        decorator(late)

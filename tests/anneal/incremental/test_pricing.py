"""Random spaces and rules: what the kernels keep as they go is what a recount gives."""

import math

import numpy as np
import pytest

import anneal
from anneal.kernels import available_kernels
from anneal.native import streams
from anneal.native.objects import reachable
from anneal.rules import Rulebook
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset
from anneal.states import freeze
from tests.ruled import constraint, cost, every_state, noise, stated

pytestmark = pytest.mark.filterwarnings("ignore:no feasible state")

KINDS = (Choices, Groups, Subset, Permutation, Lists, Box, Product)


def random_space(kind, rng, most, continuous):
    """Pins, permissions and sizes are drawn around one hidden state, so that they can be met."""
    n, k = int(rng.integers(1, most + 1)), int(rng.integers(1, 4))
    k = 2 if kind is Subset else k
    hidden = rng.integers(k, size=n)
    near = {"near": rng.random((n, n))} if rng.random() < 0.5 else {}
    fixed = {cell: int(hidden[cell]) for cell in range(n) if rng.random() < 0.15}
    mask = (rng.random((n, k)) < rng.choice([0.6, 1])) | (hidden[:, None] == range(k))
    limits = {"fixed": fixed, "allowed": mask, **near}
    counts = np.bincount(hidden, minlength=k).tolist()
    slack = rng.integers(0, rng.integers(1, 4), (k, 2)).tolist()
    sizes = [(max(c - a, 0), min(c + b, n)) for c, (a, b) in zip(counts, slack, strict=True)]
    if kind is Choices:
        is_grid = rng.random() < 0.6
        return Choices((max(n // 2, 1), 2), k) if is_grid else Choices(n, k, **limits)
    if kind is Groups:
        return Groups(n, k, sizes if rng.random() < 0.7 else None, **limits)
    if kind is Subset:
        pins = {cell: bool(value) for cell, value in fixed.items()}
        return Subset(n, sizes[1] if rng.random() < 0.7 else None, fixed=pins, **near)
    if kind is Permutation:
        return Permutation(n, [1, *rng.choice([0, 1, 1, 1, 1, 2], n - 1).tolist()], **near)
    if kind is Lists:
        return Lists(n, k, bool(rng.integers(2)), **limits)
    if kind is Box:
        return Box(-hidden, rng.integers(2, size=n), rng.random(n) < (0.5 if continuous else 1))
    one, other = (
        random_space(KINDS[i], rng, most // 2, continuous) for i in rng.integers(6, size=2)
    )
    return Product(one=one, other=other)


def random_weights(rng, shape):
    weights = rng.integers(-3, 4, shape) * rng.choice([1, 0.1])
    return weights + (rng.random(shape) < 0.1) * rng.choice([0, 1e12])


def random_parts(space, rng):
    """Return scopes and totals by name."""
    parts = {}
    for number, factor in enumerate(getattr(space, "factors", {"": space}).values()):
        if isinstance(factor, Lists):
            continue
        cells = [rng.integers(factor.size, size=rng.integers(4)) for _ in range(rng.integers(4))]
        parts[f"scopes{number}"] = factor.scopes(list(map(factor.cells.labels_of, cells)))
        match factor:
            case Choices():
                shape = 2, factor.size * factor.value_count
            case Groups():
                shape = (factor.size, factor.value_count)[: rng.integers(1, 3)]
            case Subset():
                shape = 2, factor.size
            case _:
                continue
        parts[f"totals{number}"] = factor.totals(random_weights(rng, shape))
    return parts


def numbers_in(part):
    if hasattr(part, "placed"):
        return [part.placed(), part.sizes]
    return [x for each in part for x in numbers_in(each)] if isinstance(part, tuple) else [part]


def random_rule(each, rng, is_constraint):
    salt, unit, forbids = rng.random(), rng.choice([1, 1e-3, 1e6]), rng.choice([0, 0, 0, 0.01])

    def amount(*part):
        value = noise(salt, *numbers_in(part))
        if value < forbids:
            return math.inf
        return unit * (round(20 * value) - 17) if is_constraint else value - 0.3

    if is_constraint:
        return constraint(amount, each=each)
    combine = "max" if each and rng.random() < 0.3 else "sum"
    return cost(amount, each=each, combine=combine)


def random_problem(seed, most, is_small=False):
    rng = np.random.default_rng(seed)
    space = random_space(KINDS[seed % len(KINDS)], rng, most, continuous=not is_small)
    members = random_parts(space, rng)
    names = [None, *space.partitions(), *members]
    for number, each in enumerate(names):
        for is_constraint in (True, False):
            if rng.random() < (0.3 if is_constraint else 0.6):
                members[f"rule{number}{is_constraint}"] = random_rule(each, rng, is_constraint)
    members["base"] = random_rule(names[1], rng, False)
    if not is_small and rng.random() < 0.3:
        members["lure"] = cost(lambda *part: noise(*numbers_in(part)), each=names[-1], guide=True)
    return stated(space, **members)


class Forward(np.ndarray):
    """Machine code would read outside an array where Python counts from its end."""

    def __getitem__(self, index):
        for each in index if isinstance(index, tuple) else [index]:
            assert not (isinstance(each, int | np.integer) and each < 0)
        return super().__getitem__(index)


def forbid_negative_indices(replica):
    for owner in reachable(replica):
        arrays = {name: x for name, x in vars(owner).items() if isinstance(x, np.ndarray)}
        vars(owner).update({name: array.view(Forward) for name, array in arrays.items()})


def assert_recounted(kernel, book):
    replica, state = kernel._replicas[0], kernel.state(0)
    ledger, rules = replica.ledger, [rule for rule, *_ in kernel._walker.blueprint.rules]
    for number, rule in enumerate(rules):
        amounts = book.amounts(book.rules.index(rule), state)
        if rule.combine == "max":
            amounts = {0: max(amounts.values(), default=0)}
        running = ledger.amounts[ledger.first[number] : ledger.first[number + 1]]
        for part, amount in enumerate(np.where(running > 1e100, math.inf, running)):
            fresh = amounts.get(part, 0)
            fresh += ledger.safety[number] * (fresh != 0)
            assert amount == (0 if 0 < fresh <= rule.tolerance else fresh), (rule, part)
    broken = np.flatnonzero((ledger.amounts > 0) & (ledger.rule_of >= ledger.first_constraint))
    assert sorted(ledger.broken[: ledger.broken_count[0]]) == broken.tolist()
    for held, energy, violation in [
        (state, replica.cost, replica.violation),
        (kernel.best_state(0), kernel.best_energies[0], kernel.best_violations[0]),
    ]:
        assert freeze(book.space.validate(held)) == freeze(held)
        explanation = book.explain(held)
        assert energy == pytest.approx(explanation.energy, abs=1e-12)
        assert (violation == 0) == (not explanation.violations)
        assert violation == pytest.approx(kernel.violation(held))
    assert (replica.best_violation, replica.best_cost) <= (replica.violation, replica.cost)


@pytest.mark.parametrize("name", ["guided", "metropolis"])
@pytest.mark.parametrize("kind", range(len(KINDS)), ids=[kind.__name__ for kind in KINDS])
def test_running_amounts_match_a_recount_after_any_moves(name, kind):
    for seed in range(kind, 42, len(KINDS)):
        problem = random_problem(seed, 9)
        kernel, book = (
            available_kernels(problem)[name](problem, streams(seed, 1)),
            Rulebook(problem),
        )
        forbid_negative_indices(kernel._replicas[0])
        for temperature in (math.inf, 1.0, 0.0):
            for steps in (1, 2, 60 if name == "guided" else 8):
                kernel.advance(temperature, steps)
                assert_recounted(kernel, book)
            kernel.adapt(temperature, 0.5)


@pytest.mark.parametrize("kind", range(len(KINDS)), ids=[kind.__name__ for kind in KINDS])
def test_a_guided_run_finds_the_cheapest_feasible_state_or_else_the_least_broken(kind):
    for seed in range(kind, 21, len(KINDS)):
        problem = random_problem(seed, 4, is_small=True)
        judge = available_kernels(problem)["guided"](problem, streams(0, 1))

        def rank(state):
            is_feasible = problem.is_feasible(state) and problem.energy(state) < math.inf  # noqa: B023
            return 0 if is_feasible else judge.violation(state), problem.energy(state)  # noqa: B023

        best = min(map(rank, every_state(problem.space)))
        if best[1] < math.inf:
            options = {"seed": 0, "temperatures": (3, 0.1), "target": best[1] + 1e-9}
            # Only a feasible state can end a run early.
            result = anneal.solve(problem, steps=1500 if best[0] else 30_000, **options)
            assert rank(result.best_state) == pytest.approx(best), seed
            assert result.feasible == (best[0] == 0)

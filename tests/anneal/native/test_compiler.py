import linecache
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import MethodType, SimpleNamespace
from typing import NamedTuple
from unittest.mock import Mock

import numpy as np
import pytest

import anneal
from anneal.contract import Description
from anneal.kernels import CompiledObservable
from anneal.kernels.compiled_walker import CompiledWalker
from anneal.kernels.metropolis import MetropolisKernel
from anneal.native import streams
from anneal.native.compiler import CompiledMethods
from anneal.native.rewrite import rewritten
from tests.toys import Bits, Parabola, course


class Load(NamedTuple):
    taken: np.ndarray
    total: np.ndarray


@dataclass
class Limits:
    capacity: int
    owner: dict


BONUS = [3, 1, 4, 1, 5, 9]


def excess(weight, capacity, rate=2):
    return rate * max(0, weight - capacity)


class Packing(anneal.Problem):
    """A little of everything that people write."""

    PENALTY = 7
    move_weights = {"flip": 2, "pair": 1}

    def __init__(self):
        self._weights = [5, 3, 8, 2, 7, 4]
        self.extras = [(0, 1.5), (3, 0.5)]
        self.limits = Limits(14, {})
        self.unread = {"a": object()}

    @property
    def n(self):
        return len(self._weights)

    @staticmethod
    def sign(bit):
        return 1 - 2 * bit

    def initial_state(self, rng):
        return Load(np.zeros(self.n, np.int64), np.zeros(1, np.int64))

    def worth(self, load, scale=1):
        extra = any(load.taken[i] and rate > 1 for i, rate in self.extras)
        return scale * sum(BONUS[i] * load.taken[i] for i in range(self.n)) + int(extra)

    def energy(self, load):
        over = excess(load.total[0], self.limits.capacity)
        return self.PENALTY * over - self.worth(load) - self.worth(load, scale=2)

    def is_feasible(self, load):
        return load.total[0] <= self.limits.capacity

    def propose_flip(self, load, rng):
        return rng.integers(self.n) if rng.random() < 0.9 else None

    def apply_flip(self, load, i):
        load.total[0] += self.sign(load.taken[i]) * self._weights[i]
        load.taken[i] ^= 1

    def propose_pair(self, load, rng):
        return rng.choice(self.n, 2, replace=False)

    def apply_pair(self, load, pair):
        for i in pair:
            self.apply_flip(load, i)


class Taxed(Packing):
    def energy(self, load):
        return super().energy(load) + Packing.worth(self, load) + Taxed.PENALTY


@anneal.compiled
class CompiledTaxed(Taxed):
    pass


class Point(NamedTuple):
    x: float
    turns: int


class Drift(anneal.Problem):
    """The start is made of integers, and later states are not."""

    def __init__(self):
        self.width = 1

    def initial_state(self, rng):
        return Point(3, 0)

    def neighbour(self, point, rng):
        return point._replace(x=point.x + self.width * rng.uniform(-1, 1), turns=point.turns + 1)

    def energy(self, point):
        return math.fabs(point.x - 0.5)

    def tune(self, temperature, acceptance):
        self.width = self.width * (1.25 if acceptance > 0.4 else 0.75)


@anneal.compiled
class CompiledDrift(Drift):
    pass


@anneal.compiled
class CompiledBits(Bits):
    pass


@pytest.mark.parametrize("weights", [[1, -2, 3], [0.5, -2.0, 3.0], [1, 2]])
def test_vectors_of_any_types_have_a_product(weights):
    class Weighed(anneal.Problem):
        def total(self, state):
            return state @ self.weights + np.dot(self.weights, state) + state @ state

    problem, state = Weighed(), np.array([4, 0, 5])
    problem.weights = np.array(weights)
    found = CompiledObservable.of(problem, "total", [state])
    assert found(state) == problem.total(state) if len(weights) == 3 else found is None


@pytest.mark.parametrize(("plain", "fast"), [(Taxed, CompiledTaxed), (Drift, CompiledDrift)])
def test_the_decorator_changes_nothing_but_the_speed(plain, fast):
    slow, quick = (anneal.solve(cls(), steps=3000, seed=1) for cls in (plain, fast))
    assert course(slow) == course(quick)
    assert type(quick.best_state) is type(slow.best_state)


def test_a_tune_that_changes_only_values_takes_no_fingerprint(monkeypatch):
    kernel = MetropolisKernel(CompiledDrift(), streams(0, 1))
    monkeypatch.setattr("anneal.native.compiler.fingerprint", Mock(side_effect=AssertionError))
    kernel.adapt(1.0, 0.5)
    assert kernel._walker.fields == (1.25,)


EDITS = {
    "value": lambda problem, _: setattr(problem, "offset", 2),
    "type": lambda problem, _: setattr(problem, "offset", 0.5),
    "class attribute": lambda problem, _: setattr(type(problem), "offset", 3),
    "method": lambda problem, _: setattr(problem, "term", MethodType(lambda _, x: -x, problem)),
    "class method": lambda problem, _: setattr(type(problem), "term", lambda _, x: -x),
    "array in a closure": lambda _, outside: outside.table.fill(5),
    "array as a default": lambda _, outside: outside.default.fill(7),
    "member of a helper": lambda _, outside: setattr(outside.settings, "scale", 4),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_machine_code_follows_whatever_tune_changes(edit):
    table, default, settings = np.ones(1), np.ones(1), SimpleNamespace(scale=1)

    def helper(x, factors=default):
        return x * table[0] * factors[0] * settings.scale

    @anneal.compiled
    class Edited(Parabola):
        offset = 1

        def term(self, x):
            return helper(x)

        def energy(self, x):
            return self.term(x) + self.offset

    problem = Edited()
    assert CompiledWalker(Description(problem)).energy(2.0) == 3
    edit(problem, SimpleNamespace(table=table, default=default, settings=settings))
    assert CompiledWalker(Description(problem)).energy(2.0) == problem.energy(2.0) != 3


def test_solves_in_two_threads_equal_their_serial_results():
    def run(seed):
        return course(anneal.solve(CompiledBits(range(-20, 20)), steps=300_000, seed=seed))

    serial = [run(1), run(2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, [1, 2])) == serial


def test_compiled_code_releases_the_interpreter_lock():
    walker = CompiledWalker(Description(CompiledBits()))
    assert walker._walk.targetoptions["nogil"]


def test_array_bounds_are_checked():
    problem = CompiledBits()
    problem.initial_state = lambda rng: np.zeros(11, np.int64)
    with pytest.raises((IndexError, ValueError)):
        anneal.solve(problem, steps=1000)

    @anneal.compiled
    class Beyond(Bits):
        def propose(self, bits, rng):
            return len(bits)

    with pytest.raises(IndexError):
        anneal.solve(Beyond(), steps=10)


def test_a_subclass_that_changes_the_search_is_compiled_only_if_it_asks():
    class Renamed(CompiledBits):
        def decode(self, bits):
            return str(bits)

    class Changed(CompiledBits):
        def energy(self, bits):
            return 0

    assert Description(Renamed()).compiled
    assert not Description(Changed()).compiled


def test_messages_point_at_the_users_line():
    @anneal.compiled
    class UsesDict(Bits):
        prices = {1: 2}

        def price(self, i):
            return self.prices[i]

        def energy(self, bits):
            return self.price(1)

    @anneal.compiled
    class Counts(Bits):
        def energy(self, bits):
            self.constant += 1
            return 0

    @anneal.compiled
    class CallsLibrary(Bits):
        def energy(self, bits):
            return len(os.listdir())

    for cls, function, cause in [
        (UsesDict, UsesDict.price, "self.prices is a dict"),
        (Counts, Counts.energy, "can't assign"),
        (CallsLibrary, CallsLibrary.energy, "listdir"),
    ]:
        with pytest.raises(anneal.CompileError) as caught:
            anneal.solve(cls(), steps=10)
        message = str(caught.value)
        assert f"{__file__}, line {function.__code__.co_firstlineno + 1}," in message
        assert cause in message
        assert len(message.splitlines()) <= 4


def test_a_list_that_means_something_else_as_an_array_is_an_error():
    @anneal.compiled
    class Joined(Bits):
        first, second = [1, 2], [3, 4]

        def energy(self, bits):
            return len(self.first + self.second)

    with pytest.raises(anneal.CompileError, match="energy 2.*Python gives 4"):
        anneal.solve(Joined(), steps=10)


def test_source_that_was_edited_since_the_import_is_not_compiled(tmp_path):
    file, space = tmp_path / "edited.py", {}
    source = "def total(items):\n    return sum(x + 1 for x in items)\n"
    exec(compile(source, file, "exec"), space)
    for text, is_respelt in [(source, True), (source.replace("1", "2"), False)]:
        file.write_text(text)
        linecache.clearcache()
        assert (rewritten(space["total"]) is not space["total"].__code__) == is_respelt


def test_a_state_that_machine_code_cannot_hold_is_named():
    @anneal.compiled
    class Listed(Bits):
        def initial_state(self, rng):
            return [0] * 10

    with pytest.raises(anneal.CompileError, match="state is a list"):
        anneal.solve(Listed(), steps=10)


SCRIPT = """
import dataclasses, sys, types
from types import MethodType, SimpleNamespace
from typing import NamedTuple
from unittest.mock import Mock
import numpy as np
import anneal
from anneal.kernels import CompiledObservable

GLOBAL = {global_}
TABLE = np.array([0, {table}])
settings = types.ModuleType("settings")
settings.SCALE = {module}

class State(NamedTuple):
    x: int

@dataclasses.dataclass
class Job:
    hours: int

JOBS = (Job({field}),)

def hours_of(job):
    return job.hours

def inner(x, default={default}):
    return x + default + {helper} + hours_of(JOBS[0])

def make(cell):
    return lambda x: inner(x) + cell

outer = make({cell})

class Base(anneal.Problem):
    def offset(self):
        return {base}

@anneal.compiled
class Mine(Base):
    CONSTANT = {constant}
    def initial_state(self, rng): return State(0)
    def neighbour(self, state, rng): return State(state.x)
    def energy(self, state):
        return outer(state.x) + GLOBAL + TABLE[1] + settings.SCALE + self.offset() + self.CONSTANT

if __name__ == "__main__":
    with anneal.native.on_first_compile(lambda: print("compiled")):
        result = anneal.solve(Mine(), steps=100)
    print(result.best_energy, type(result.best_state) is State)
"""
ZEROS = dict.fromkeys(
    ["global_", "table", "module", "default", "helper", "cell", "base", "constant", "field"], 0
)


def test_an_edit_to_anything_that_the_code_reaches_takes_effect():
    def energy(**edit):
        space = {"__name__": __name__}
        exec(SCRIPT.format(**ZEROS | edit), space)
        return anneal.solve(space["Mine"](), steps=0).best_energy

    assert energy() == 0
    assert [energy(**{name: 1}) for name in ZEROS] == [1] * len(ZEROS)


def test_data_on_self_needs_no_new_code():
    first, second = (CompiledMethods(CompiledBits(w), ["energy"]).program for w in ([1], [2, 3]))
    assert first is second


def test_a_script_compiles_once_and_survives_a_damaged_cache(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT.format(**ZEROS))

    def run():
        environment = os.environ | {"ANNEAL_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, script], env=environment, text=True).split()

    assert run() == ["compiled", "0", "True"]
    assert run() == ["0", "True"]
    smallest = min(tmp_path.rglob("*.code"), key=os.path.getsize)
    smallest.write_bytes(smallest.read_bytes()[:100])
    largest = max(tmp_path.rglob("*.code"), key=os.path.getsize)
    whole = largest.read_bytes()
    start = whole.index(b"\x7fELF") + 64 if b"\x7fELF" in whole else len(whole) // 4
    largest.write_bytes(whole[:start] + bytes(4096) + whole[start + 4096 :])
    assert run() == ["compiled", "0", "True"]
    assert run() == ["0", "True"]


def python(code, folder, **variables):
    environment = {k: v for k, v in (os.environ | variables).items() if v is not None}
    environment["PYTHONPATH"] = str(Path(__file__).parents[3])
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=environment, cwd=folder, text=True)


def test_without_a_home_folder_nothing_is_cached(tmp_path):
    code = (
        "import pwd\n"
        "def unknown(_): raise KeyError\n"
        "pwd.getpwuid = unknown\n"
        "import anneal.native\n"
        "print(anneal.native.jit(lambda x: x + 1)(1))"
    )
    unset = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "ANNEAL_CACHE_DIR", "NUMBA_CACHE_DIR"])
    pytest.importorskip("pwd")
    assert python(code, tmp_path, **unset) == "2\n" and not list(tmp_path.iterdir())


def test_with_the_jit_disabled_your_problem_is_interpreted_and_ours_say_why_not(tmp_path):
    code = (
        "import anneal, problems\n"
        "from tests.toys import Bits\n"
        "result = anneal.solve(anneal.compiled(Bits)(), steps=2000, seed=0)\n"
        "print(result.best_energy, result.compiled, result.dropped)\n"
        "edges = [(0, 1), (1, 2)]\n"
        "for make in (problems.TSP.random, lambda k: problems.Coloring.from_edges(edges, k),\n"
        "             lambda _: problems.MaxCut.from_edges(edges)):\n"
        "    try: anneal.solve(make(9))\n"
        "    except anneal.InputError as error: print(error)"
    )
    own, *ours = python(code, tmp_path, NUMBA_DISABLE_JIT="1").splitlines()
    assert own == "0 False ['machine code, since NUMBA_DISABLE_JIT is set']"
    assert [line.startswith("NUMBA_DISABLE_JIT is set") for line in ours] == [True] * 3

import sys
import types

import pytest

import anneal
from anneal.bench import identify
from anneal.schedules import Linear, Reheating
from problems import Ising

SOURCE = """
import functools, threading
import anneal, networkx, numpy, problems, scipy.sparse

SCALE = 11

@functools.cache
def helper(x):
    return x + 12

class Part:
    __slots__ = ("size",)
    def __init__(self):
        self.size = 13

class Base(anneal.Problem):
    LIMIT = 14
    def energy(self, x):
        return SCALE * helper(x) + 15  # a comment
    @functools.cached_property
    def table(self):
        return 16
    @property
    def width(self):
        return 17

class Mine(Base):
    def __init__(self, number):
        self.part, self.lock, self.me = Part(), threading.Lock(), self
        self.data = {"a": [numpy.array([number[0]])], "b": {number[1]}}
        self.graph = networkx.path_graph(number[2])
        self.matrix = scipy.sparse.csr_array([[number[3]]])

class Heir(problems.Ising):
    def energy(self, spins):
        return super().energy(spins) + self.bonus

heir = Heir.from_edges([(0, 1, 22)])
heir.bonus = 23

def schedule(stage, power=24):
    return stage.start * 25

things = [Mine([18, 19, 20, 21]), heir, anneal.schedules.Reheating(schedule)]
"""


def digests(source):
    space = {"__name__": "script"}
    exec(source, space)
    return [identify(thing) for thing in space["things"]]


@pytest.mark.parametrize("number", range(11, 26))
def test_any_edit_to_code_or_data_shows(number):
    before, after = digests(SOURCE), digests(SOURCE.replace(str(number), "99"))
    assert sum(one != other for one, other in zip(before, after, strict=True)) == 1


def test_comments_and_layout_do_not():
    assert digests(SOURCE) == digests("\n\n" + SOURCE.replace("a comment", "another"))


def test_ours_are_known_by_their_data_alone(monkeypatch):
    things = [Ising.from_edges([(0, 1)]), Reheating(Linear(2))]
    before = list(map(identify, things))
    monkeypatch.setattr(Linear, "__call__", lambda self, stage: 1)
    things[0].some_cache = 1
    assert list(map(identify, things)) == before
    assert identify(Reheating(Linear(2.0))) == before[1] != identify(Reheating(Linear(3)))


def test_a_cache_that_fills_is_no_edit():
    class Memo(anneal.Problem):
        def __init__(self):
            self.seen = {}

        def initial_state(self, rng):
            return 0

        def neighbour(self, x, rng):
            return rng.integers(9)

        def energy(self, x):
            return self.seen.setdefault(x, x * x)

    problem = Memo()
    before = identify(problem)
    anneal.compare(problem, "linear", runs=1, steps=50)
    assert identify(problem) == before


def test_imports_within_a_function_and_its_attributes_count_but_its_docstring_does_not(monkeypatch):
    def digest(doc="Doc.", imported=1, attribute=1):
        monkeypatch.setitem(sys.modules, "rates", types.ModuleType("rates"))
        sys.modules["rates"].RATE, space = imported, {"__name__": "script"}
        exec(f"def f(stage):\n {doc!r}\n from rates import RATE\n return RATE * f.k", space)
        space["f"].k = attribute
        return identify(space["f"])

    assert digest() == digest(doc="Docs.")
    assert len({digest(), digest(imported=2), digest(attribute=2)}) == 3

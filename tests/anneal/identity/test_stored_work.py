"""A checkpoint and a folder accept and refuse the same things."""

import importlib
import pickle
import site
import sys

import numpy as np
import pytest

import anneal
from anneal.identity import format_1, identify
from problems import QUBO, TSP, Coloring, Ising
from problems.ising.lab import LatticeIsing

SOURCE = """
import collections, dataclasses, fractions, functools, pathlib, sqlite3, threading, types
import anneal, numpy as np

RARE, CALLS = 11, []

@dataclasses.dataclass
class Costs:
    table: list
    hits: int = 0

class Mine(anneal.Problem):
    scratch = np.zeros(1)

    def __init__(self, *numbers):
        self.costs, self.lock, self.memo = Costs([1, numbers[0]]), threading.Lock(), {}
        self.options = {"rate": fractions.Fraction(numbers[1], 7), "calls": 0}
        self.others = [types.SimpleNamespace(a=collections.deque([numbers[2]])), {(numbers[3],)}]
        self.file, self.shape = pathlib.Path(str(numbers[4])), lambda x: x + 17
        self.masked = np.ma.masked_equal([18, 99], numbers[5])

    def initial_state(self, rng):
        return 0

    def neighbour(self, x, rng):
        return x + rng.choice((-1, 1))

    @functools.cached_property
    def one(self):
        return min(1, 20)

    def energy(self, x):
        # docstring
        # effects
        return self.one * x * x + (RARE + 19 if x == 10**6 else 0)  # comment

    def decode(self, x):
        return "comment"

problem = Mine(12, 13, 14, 15, 16, 18)
"""
EFFECTS = (
    "CALLS.append(x); self.memo[x] = self.scratch[0] = x; "
    "self.costs.hits += 1; self.options['calls'] += 1"
)


def make(source=SOURCE):
    exec(source, space := {"__name__": "script"})
    return space["problem"]


@pytest.fixture(params=["checkpoint", "folder"])
def store(request, tmp_path):
    def run(problem):
        if request.param == "checkpoint":
            return anneal.solve(problem, steps=60, seed=0, checkpoint=tmp_path / "run").best_energy
        options = {"runs": 1, "steps": 60, "seed": 0, "workers": 1, "output": tmp_path / "runs"}
        return anneal.compare({"it": problem}, "linear", **options).runs[0].objective

    return run


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("anneal.bench.reports.comparison.write", lambda *_: None)


@pytest.mark.parametrize("effects", ["", EFFECTS])
def test_any_change_is_refused_and_named(store, effects):
    source = SOURCE.replace("# effects", effects)
    store(make(source))
    parts = ["RARE", "self.costs.table", r"self.options\['rate'\]", "self.others", "self.others"]
    parts += ["self.file", "self.shape", "self.masked", "Mine.energy", "Mine.one"]
    for number, part in enumerate(parts, 11):
        edited = source.replace(str(number), "99") if number != 18 else source.replace("18)", "99)")
        with pytest.raises(anneal.InputError, match=part):
            store(make(edited))


@pytest.mark.filterwarnings("error")
def test_words_and_layout_are_no_change(store):
    first = store(make())
    edited = SOURCE.replace("# docstring", '"""Now with words."""').replace("comment", "other")
    assert store(make(edited.replace("x * x +", "x * x \\\n +"))) == first


def test_what_the_problem_itself_writes_is_left_out_and_said(store):
    problem = make(SOURCE.replace("# effects", EFFECTS))
    first = store(problem)
    anneal.solve(problem, steps=500)
    with pytest.warns(anneal.AnnealWarning, match="changes whenever the problem runs: self.memo"):
        assert store(problem) == first


def test_what_cannot_be_read_is_said_and_still_shows_in_the_energies(store):
    def with_row(value):
        database = "self.db = sqlite3.connect(':memory:'); self.masked ="
        source = SOURCE.replace("self.masked =", database)
        problem = make(
            source.replace("self.one *", "self.db.execute('select * from t').fetchone()[0] +")
        )
        problem.db.execute(f"create table t as select {value}")
        return problem

    first = store(with_row(1))
    with pytest.warns(anneal.AnnealWarning, match="can't be read: self.db"):
        assert store(with_row(1)) == first
    with pytest.raises(anneal.InputError, match="seeded walk"):
        store(with_row(2))


def test_an_edit_to_an_installed_problem_is_refused(store, tmp_path, monkeypatch):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def installed(source):
        (folder / "installed_problem.py").write_text(source)
        importlib.invalidate_caches()
        sys.modules.pop("installed_problem", None)
        return importlib.import_module("installed_problem").problem

    store(installed(SOURCE))
    with pytest.raises(anneal.InputError, match="Mine.energy"):
        store(installed(SOURCE.replace("19", "99")))


def test_code_beside_an_environment_in_its_own_folder_is_followed(tmp_path, monkeypatch):
    """On Windows, `python -m venv .` makes the project's folder count as one of site-packages."""
    monkeypatch.setattr(site, "getsitepackages", lambda: [str(tmp_path)])
    monkeypatch.setattr(format_1, "_INSTALLED", (str(tmp_path),))

    def schedule(rate):
        monkeypatch.setitem(sys.modules, "rates", module := type(sys)("rates"))
        module.__file__ = str(tmp_path / "rates.py")
        exec(f"def rate(): return {rate}", vars(module))
        return identify(lambda stage: module.rate())

    assert schedule(1) == schedule(1) != schedule(2)


def test_another_version_of_python_compares_all_but_the_bytecode(store, monkeypatch):
    first = store(make())
    monkeypatch.setattr("anneal.identity.parts.PYTHON", "3.99:")
    with pytest.raises(anneal.InputError, match="RARE"):
        store(make(SOURCE.replace("11", "99")))
    with pytest.warns(anneal.AnnealWarning, match="another version of Python"):
        assert store(make()) == first


def test_places_on_the_globe_are_known_under_another_maths_library(store, monkeypatch):
    places, sine = np.random.default_rng(0).uniform(-80, 80, (9, 2)), np.sin
    first = store(TSP(places, metric="great_circle"))
    with monkeypatch.context() as patch:
        patch.setattr(np, "sin", lambda x: np.nextafter(sine(x), 2))
        elsewhere = TSP(places, metric="great_circle")
    assert store(elsewhere) == pytest.approx(first)
    with pytest.raises(anneal.InputError, match="identity"):
        store(TSP(places + 1e-9, metric="great_circle"))


@pytest.mark.parametrize("copy", [lambda x: x, lambda x: pickle.loads(pickle.dumps(x, 4))])
def test_a_built_in_problems_data_cannot_be_changed(copy):
    edges = [(0, 1), (1, 2)]
    for problem, name in [
        (Ising.from_edges(edges), "linear"),
        (Ising.from_edges(edges), "constant"),
        (QUBO.from_edges(edges), "quadratic"),
        (TSP.random(4), "coordinates"),
        (Coloring.from_edges(edges, 2), "k"),
        (LatticeIsing("chain", 4), "field"),
    ]:
        problem = copy(problem)
        with pytest.raises(ValueError, match="read-only|build a new one"):
            exec(f"problem.{name} += 5")
        with pytest.raises(anneal.InputError, match="build a new one"):
            setattr(problem, name, getattr(problem, name) + 5)


def test_decode_counts_once_the_energy_calls_it(store):
    source = SOURCE.replace("RARE + 19", "len(self.decode(x))")
    store(make(source))
    with pytest.raises(anneal.InputError, match="Mine.decode"):
        store(make(source.replace('"comment"', '"other"')))


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
def test_generators_set_up_and_caches_that_have_filled_are_no_change(store):
    source = "from random import randint\nBUILT, SEEN = [], {}\n" + SOURCE
    source = source.replace("self.masked =", "BUILT.append(randint(0, 10**9)); self.masked =")
    source = source.replace("return min(1, 20)", "return randint(1, 1)")
    source += "Mine.is_feasible = lambda self, x: SEEN.setdefault(x, True)\n"
    problem = make(source)
    first = store(problem)
    for steps in (100, 5000):
        type(problem)(12, 13, 14, 15, 16, 18)
        anneal.solve(problem, "constant(1e4)", steps=steps, seed=0)
        assert store(problem) == first


@pytest.mark.parametrize(
    "loader",
    [
        "    @functools.cached_property\n    def table(self): return self.load()\n",
        "    held = None\n"
        "    @property\n"
        "    def table(self):\n"
        "        self.held = self.held or self.load()\n"
        "        return self.held\n",
    ],
)
def test_data_that_is_loaded_on_first_use_counts(store, tmp_path, loader):
    file = tmp_path / "table"
    load = f"    def load(self): return pathlib.Path({str(file)!r}).read_text()\n"
    source = SOURCE.replace("    def decode", f"{loader}{load}    def decode")
    source = source.replace("self.one *", "len(self.table) *")
    file.write_text("12")
    problem = make(source)
    assert store(problem) == store(problem) == store(make(source))
    file.write_text("13")
    with pytest.raises(anneal.InputError, match="self.(table|held)"):
        store(make(source))


def test_a_counter_that_only_a_whole_run_moves_is_left_out(tmp_path):
    problem = make(SOURCE.replace("# effects", "self.costs.hits += abs(x) > 20"))
    options = {
        "schedule": "constant(1e9)",
        "steps": 9000,
        "seed": 0,
        "checkpoint": tmp_path / "run",
    }
    first = anneal.solve(problem, **options)
    with pytest.warns(anneal.AnnealWarning, match="self.costs.hits"):
        assert anneal.solve(problem, **options).steps == first.steps


def test_a_relative_import_within_a_function_is_followed(monkeypatch):
    def schedule(rate):
        for name in ("plans", "plans.rates"):
            monkeypatch.setitem(sys.modules, name, type(sys)(name))
        sys.modules["plans.rates"].RATE = rate
        space = {"__name__": "plans.main", "__package__": "plans"}
        exec("def cool(stage):\n from .rates import RATE\n return RATE", space)
        return identify(space["cool"])

    assert schedule(1) == schedule(1) != schedule(2)

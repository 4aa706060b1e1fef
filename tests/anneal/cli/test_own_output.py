"""`--initial` takes what `--output` wrote."""

import csv
import json
from pathlib import Path

import pytest

MINE = """
import collections, dataclasses, enum
import numpy as np
import anneal, problems

Board = collections.namedtuple("Board", "cells total")
Shift = enum.Enum("Shift", "EARLY LATE NIGHT")

@dataclasses.dataclass
class Plan:
    order: list
    load: np.ndarray

class Draws(anneal.Problem):
    "The energy tells apart any two states that differ in a value or a type."
    def __init__(self, draw):
        self.draw = draw
    def initial_state(self, rng):
        return self.draw(rng)
    def neighbour(self, state, rng):
        return self.draw(rng)
    def energy(self, state):
        import zlib
        with np.printoptions(threshold=10**6, floatmode="unique"):
            shown = (type(state), sorted(state)) if isinstance(state, set) else state
            return zlib.crc32(repr(shown).encode())

class Decoded(Draws):
    def decode(self, state):
        return {"=a": "x;1;2", "": " é\\n", "sum": [float(state.sum())]}

class Labelled(Draws):
    labels = ["a", "b"]
    def decode(self, state):
        return dict(zip(self.labels, state.tolist()))

class Converted(Draws):
    def state_to_data(self, state):
        return state.start
    def state_from_data(self, data):
        return range(data, 100)

def whole(rng):
    return int(rng.integers(99))

number = Draws(lambda rng: float(rng.random()))
word = Draws(lambda rng: f" {whole(rng):03}")
floats = Draws(lambda rng: [float(rng.random()) for _ in range(3)])
flags = Draws(lambda rng: rng.random(4) < 0.5)
grid = Draws(lambda rng: rng.integers(9, size=(2, 1100)))
pair = Draws(lambda rng: (whole(rng), (whole(rng), "007"), None, float("inf")))
chosen = Draws(lambda rng: {(whole(rng), 1) for _ in range(3)})
by_key = Draws(lambda rng: {whole(rng): [whole(rng)], (1, 2): []})
board = Draws(lambda rng: Board(rng.integers(9, size=3), whole(rng)))
plan = Draws(lambda rng: Plan([list(Shift)[whole(rng) % 3]], rng.random(2)))
decoded = Decoded(lambda rng: rng.random(3))
long = Decoded(lambda rng: rng.random(2000))
labelled = Labelled(lambda rng: rng.integers(99, size=2))
converted = Converted(lambda rng: range(whole(rng), 100))
unstorable = Draws(lambda rng: range(whole(rng), 100))
tour = problems.TSP(np.random.default_rng(0).random((9, 2)), labels="abcdefghi")
twins = problems.MaxCut.from_edges([(1, "1", 1.0), ("1", " 1", 2.0), (1, "", 4.0)])
"""
STATES = "number word floats flags grid pair chosen by_key board plan decoded long labelled"


@pytest.fixture
def solve(command):
    Path("mine.py").write_text(MINE, "utf-8")

    def run(file, *options):
        ran = command("solve", file, "--json", "--seed", 1, *options)
        assert ran.status == 0 and "warning" not in ran.err, ran.err
        return json.loads(ran.out)

    return run


def edit(name, column, value):
    with open(name, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    rows[1][column] = value
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.mark.parametrize("name", [*STATES.split(), "converted", "tour", "twins"])
def test_any_state_comes_back_from_any_format(solve, name):
    for output in ("out.json", "out.csv", "out.tsv"):
        first = solve(f"mine.py:{name}", "--steps", 8, "--output", output)
        again = solve(f"mine.py:{name}", "--steps", 0, "--initial", output, "--seed", 2)
        assert again["objective"] == first["objective"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("order,x,y\nc,0,0\nb,3,4\na,3,0\nd,0,4\n", []),
        ("#,x,y,\nc,0,0\nb,3,4\na,3,0\nd,0,4\n", ["--columns", "label=1"]),
        ("Name,Name (old),x,y\nc,p,0,0\nb,q,3,4\na,r,3,0\nd,s,0,4\n", ["--columns", "label=Name"]),
        ("N,x,y\n7,0,0\n5,3,4\n6,3,0\n1,0,4\n", ["--columns", "label=N"]),
        ("leg,label,x,y\nc,p,0,0\nb,p,3,4\na,p,3,0\nd,p,0,4\n", ["--columns", "label=leg"]),
        ("c,0,0\nb,3,4\na,3,0\nd,0,4\n", ["--columns", "label=1,x=2,y=3", "--start", "b"]),
        ("name,x,y\nname,0,0\n-b,3,4\n'=a,3,0\n1;2;3;4;5;6;7,0,4\n", []),
        ("name;x;y\nc;0,5;0\nb;3;4\na;3;0\nd;0;4\n", ["--open-path"]),
        (",a,b,c\na,0,1,5\nb,2,0,1\nc,1,7,0\n", []),
        ("source,target\nlabel,value\nvalue,007\n007,label\n", ["--problem", "coloring"]),
        ('source;target\n"a;1;2";"b;3;4"\n"b;3;4";"c;5;6"\n', ["--problem", "maxcut"]),
    ],
)
def test_the_solution_of_any_table_comes_back(command, text, options):
    Path("in.csv").write_text(text)
    for output in ("out.json", "out.csv", "out.tsv"):
        common = ["solve", "in.csv", *options, "--json", "--steps"]
        first = command(*common, 200, "--output", output)
        again = command(*common, 0, "--initial", output)
        assert (first.status, again.status) == (0, 0), first.err + again.err
        assert json.loads(again.out)["objective"] == json.loads(first.out)["objective"]


def test_a_plain_solution_has_no_state_column_and_may_be_edited(solve):
    solve("mine.py:floats", "--steps", 8, "--output", "out.csv")
    assert Path("out.csv").read_text().startswith("label,value\n")
    edit("out.csv", 1, "0.25")
    assert solve("mine.py:floats", "--steps", 0, "--initial", "out.csv")["solution"][0] == 0.25


@pytest.mark.parametrize("column", [0, 1])
def test_an_edit_is_never_overruled_by_the_stored_state(solve, command, column):
    solve("mine.py:decoded", "--steps", 8, "--output", "out.csv")
    edit("out.csv", column, "other")
    ran = command("solve", "mine.py:decoded", "--initial", "out.csv")
    assert ran.status == 2 and "just as --output wrote it" in ran.err


def test_the_state_of_another_problem_is_refused(solve, command):
    solve("mine.py:plan", "--steps", 8, "--output", "out.json")
    ran = command("solve", "mine.py:decoded", "--initial", "out.json")
    assert ran.status == 2 and "not a state of this problem" in ran.err


def test_a_state_that_cannot_come_back_is_said_so_when_it_is_written(solve, command):
    ran = command("solve", "mine.py:unstorable", "--steps", 8, "--output", "out.csv")
    assert ran.status == 0 and "state_to_data" in ran.err and Path("out.csv").exists()


@pytest.mark.parametrize("frame", ["pd.Series(x, NAMES)", "pd.DataFrame({'shift': x}, NAMES)"])
def test_a_solution_in_pandas_is_written_whole(command, frame):
    pytest.importorskip("pandas")
    name = frame[3:9].lower()
    Path(f"{name}.py").write_text(
        "import pandas as pd\nfrom tests.toys import Bits\nNAMES = [f'n{i}' for i in range(100)]\n"
        f"class Mine(Bits):\n    def decode(self, x): return {frame}\nproblem = Mine([1] * 100)\n"
    )
    ran = command("solve", f"{name}.py:problem", "--steps", 50, "--json", "--output", "r.csv")
    names = [f"n{i}" for i in range(100)]
    assert list(json.loads(ran.out)["solution"]) == names
    assert [row[0] for row in csv.reader(Path("r.csv").read_text().splitlines())][1:] == names

"""Every command takes every reader's options, and works beside broken plug-ins."""

import json
from pathlib import Path

import pytest

from tests.plugins import install

HEAP = """
from __future__ import annotations
from typing import Annotated
from anneal.cli import Reading, echo, load_problem
from anneal.storage import Format, Instance
from tests.toys import Bits

def read_heap(
    source,
    *,
    scale: Annotated[float, "Multiply each size → by this."] = 1.0,
    start: int | None = None,
    seed=0,
    strict=True,
    rows: list[int] | None = None,
):
    echo(f"given {(scale, start, seed, strict, rows)}", err=True)
    return Instance(Bits(), "partition", "a heap", "difference")

def weigh(file: str, reading: Reading):
    load_problem(file, reading)

FORMATS = [Format("heap", "partition", lambda source: source.suffix == ".heap", read_heap)]
"""
STOPS = "Site,East,North\n007,0,0\n8,3,4\n9,3,0\n10,0,4\n"
COLUMNS = ["--columns", "x=East,y=North"]
BENCH = ["bench", "--runs", 1, "--steps", 50, "--workers", 1, "--schedules", "linear"]
COMMANDS = [
    ["solve", "--steps", 50],
    BENCH,
    ["check", "--time", 0.2, "--purpose", "solve"],
    ["ising", "--temperatures", 2, "--sweeps", 20, "--workers", 1, "--model"],
]


@pytest.fixture
def heap(command, tmp_path, monkeypatch):
    groups = {"formats": "heap = heaps:FORMATS", "commands": "weigh = heaps:weigh"}
    install(tmp_path, monkeypatch, "heaps", HEAP, **groups)
    Path("a.heap").write_text("8\n")
    Path("stops.csv").write_text(STOPS)


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_a_readers_advice_can_be_taken(command, words):
    Path("edges.csv").write_text("One,Other\na,b\nb,c\n")
    assert "--columns" in command(*words, "edges.csv").err
    columns = ["--columns", "source=One,target=Other"]
    assert "--problem" in command(*words, "edges.csv", *columns).err
    assert command(*words, "edges.csv", *columns, "--problem", "ising").status == 0


@pytest.mark.parametrize("words", [*COMMANDS, ["weigh"]], ids=lambda words: words[0])
def test_a_plugins_options_arrive_with_their_types(command, heap, words):
    seed = "--seed" if words == ["weigh"] else "--read-seed"
    options = ["--scale=2", "--start", "007", seed, 5, "--no-strict", "--rows", "1,2"]
    ran = command(*words, "a.heap", *options)
    assert ran.status == 0 and "given (2.0, 7, 5, False, [1, 2])" in ran.err
    assert "Multiply each size" in command(words[0], "--help").out


def test_one_name_has_the_type_that_the_chosen_reader_gives_it(command, heap):
    ran = command("solve", "stops.csv", *COLUMNS, "--start", "007", "--json")
    assert json.loads(ran.out)["solution"][0] == "007"
    assert "--start takes a whole number" in command("solve", "a.heap", "--start", "x").err
    assert "--scale does not apply" in command("solve", "stops.csv", *COLUMNS, "--scale", 2).err


def test_among_several_files_an_option_goes_to_those_that_take_it(command, heap):
    ran = command(*BENCH, "stops.csv", "a.heap", "tests.toys:Parabola", *COLUMNS, "--scale", 3)
    assert ran.status == 0 and "given (3.0," in ran.err
    ran = command(*BENCH, "stops.csv", "a.heap", *COLUMNS, "--maximize")
    assert ran.status == 2 and "--maximize does not apply" in ran.err


def test_a_broken_command_is_named_and_spares_the_others(command, tmp_path, monkeypatch):
    groups = {"commands": "weigh = cracked:weigh", "formats": "heap = cracked:FORMATS"}
    install(tmp_path, monkeypatch, "cracked", "import library_that_is_absent", **groups)
    listed, asked = command("--help"), command("weigh")
    assert listed.status == 0 and "ising" in listed.out and "library_that_is_absent" in listed.err
    assert asked.status == 2 and "library_that_is_absent" in asked.err
    assert command("--version").status == 0
    Path("stops.csv").write_text(STOPS)
    assert command("solve", "stops.csv", *COLUMNS).status == 0
    ran = command("solve", "a.heap", "--scale", 2)
    assert ran.status == 2 and "library_that_is_absent" in ran.err


def test_a_label_is_no_file(command):
    Path("stops.csv").write_text("name,x,y\na,0,0\nr.csv,3,4\nc,1,1\n")
    assert command("solve", "stops.csv", "--start", "r.csv", "--output", "r.csv").status == 0
    assert Path("r.csv").read_text().splitlines()[1].startswith("1,r.csv,")


def test_lists_of_edges_that_look_like_something_else_get_advice_that_works(command):
    words = ["--problem", "maxcut", "--columns", "source=1,target=2", "--steps", 500, "--json"]
    for name in ("edges.txt", "edges.csv"):
        Path(name).write_text("3 2\n1 2\n1 3\n")
    assert "extension .csv" in command("solve", "edges.txt", *words).err
    assert json.loads(command("solve", "edges.csv", *words).out)["objective"] == 2
    Path("nx.edgelist").write_text("0 1 {'weight': 5}\n1 2 {'weight': 1}\n")
    assert "write_weighted_edgelist" in command("solve", "nx.edgelist", *words).err

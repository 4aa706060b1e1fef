import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import anneal
from anneal.files import archive

EXAMPLES = Path(__file__).parents[3] / "examples"
CITIES = EXAMPLES / "data" / "cities.tsp"
SQUARE = 'Name;X;Y;Note\n=A1;0;0;first\nÉvry;3,0;4;"x;y"\n007;3;0;@me\nD;0;4;\n'
TRIANGLE = "3 3\n1 2 1\n2 3 2\n1 3 4\n"


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def solved(command, *arguments):
    ran = command("solve", *arguments, "--json", "--seed", 0)
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def rows(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(
            csv.reader(file, delimiter=";" if ";" in Path(name).read_text("utf-8") else ",")
        )


def test_json_speaks_in_the_files_terms(command):
    answer = solved(command, write("g.txt", TRIANGLE), "--steps", "1e4")
    keys = "problem objective solution feasible stop_reason steps seconds seed kernel method"
    assert list(answer) == [
        *keys.split(),
        "algorithms",
        "compiled",
        "dropped",
        "notes",
        "agreement",
    ]
    assert (answer["compiled"], answer["notes"]) == (True, [])
    assert (answer["problem"], answer["objective"], answer["seed"]) == ("maxcut", 6, 0)
    assert answer["solution"]["1"] == answer["solution"]["2"] != answer["solution"]["3"]


def test_the_command_says_what_it_read_and_problem_overrides_it(command):
    write("g.txt", TRIANGLE)
    assert "Max-Cut" in command("solve", "g.txt").err
    assert "QUBO" in command("solve", "g.txt", "--problem", "qubo").err
    assert solved(command, "g.txt", "--problem", "qubo", "--maximize")["objective"] == 14


def test_a_target_is_a_floor_when_maximising(command):
    answer = solved(command, write("g.txt", TRIANGLE), "--target", 6, "--steps", 10**12)
    assert (answer["stop_reason"], answer["objective"]) == ("target", 6)
    assert solved(command, "g.txt", "--target", 7, "--steps", 9999)["stop_reason"] == "steps"


def test_a_route_keeps_the_users_columns_as_text_and_reads_back(command):
    answer = solved(command, write("in.csv", SQUARE), "--output", "out.csv")
    header, *stops = rows("out.csv")
    assert header == ["order", "Name", "X", "Y", "Note", "leg", "running_distance"]
    assert [stop[1].lstrip("'") for stop in stops] == answer["solution"] + answer["solution"][:1]
    assert {tuple(stop[1:5]) for stop in stops} >= {
        ("'=A1", "0", "0", "first"),
        ("Évry", "3,0", "4", "x;y"),
        ("007", "3", "0", "'@me"),
    }
    assert sum(int(stop[5]) for stop in stops) == int(stops[-1][6]) == answer["objective"] == 14
    assert sorted(solved(command, "out.csv")["solution"]) == sorted(answer["solution"])


def test_open_paths(command):
    answer = solved(command, write("in.csv", SQUARE), "--start", "007", "--end", "D")
    assert (answer["solution"][::3], answer["objective"]) == (["007", "D"], 11)
    assert solved(command, "in.csv", "--open-path", "--output", "o.csv")["objective"] == 10
    assert len(rows("o.csv")) == 5


def test_given_colours(command):
    write("given.csv", "Vertex;Colour\n1;red\n3;blue\n")
    graph = write("path.col", "p edge 3 2\ne 1 2\ne 2 3\n")
    answer = solved(command, graph, "--given", "given.csv")
    assert (answer["objective"], answer["solution"]["1"], answer["solution"]["3"]) == (
        3,
        "red",
        "blue",
    )


@pytest.mark.parametrize(
    ("file", "suffixes"),
    [
        (CITIES, ["json", "csv", "tsv", "tour"]),
        ("in.csv", ["json", "csv"]),
        (EXAMPLES / "data" / "exams.col", ["json", "csv"]),
        (EXAMPLES / "data" / "network.txt", ["json", "csv"]),
        (f"{EXAMPLES / 'qap.py'}:problem", ["json", "csv"]),
    ],
)
def test_initial_starts_from_what_output_wrote(command, file, suffixes):
    write("in.csv", SQUARE)
    for suffix in suffixes:
        first = solved(command, file, "--steps", 300, "--output", f"out.{suffix}")
        again = solved(command, file, "--steps", 0, "--initial", f"out.{suffix}")
        assert again["objective"] == first["objective"]


@pytest.mark.parametrize("file", ["cities.tsp", "exams.col", "network.txt"])
def test_summary_and_plot(command, file):
    ran = command("solve", EXAMPLES / "data" / file, "--steps", 2000, "--plot", "run.png")
    assert ran.status == 0 and "stopped" in ran.out and len(ran.out.splitlines()) < 10
    assert Path("run.png").read_bytes().startswith(b"\x89PNG")


def test_labels_cannot_steer_the_terminal_or_the_plot(command):
    write("in.csv", "name,x,y\n\x1b[2J[bold]a,0,0\n$\\bad{$,1,1\n")
    ran = command("solve", "in.csv", "--plot", "run.svg")
    assert ran.status == 0 and "\x1b" not in ran.out and "[bold]a" in ran.out


def test_a_problem_and_a_schedule_from_the_users_file(command):
    write("problems.py", "from tests.toys import Parabola\ncool = lambda stage: 1 - stage.progress")
    answer = solved(
        command, "problems.py:Parabola", "--schedule", "problems.py:cool", "--steps", 999
    )
    assert (answer["objective"], answer["solution"]) == (0, 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["g.txt", "--steps", "-1"], ["--steps", "-1"]),
        (["g.txt", "--time", "nan"], ["--time", "nan"]),
        (["g.txt", "--sweeps", "3"], ["--sweeps"]),
        (["g.txt", "--schedule", "quick"], ["quick", "geometric"]),
        (["g.txt", "--kernel", "quick"], ["quick", "metropolis"]),
        (["g.txt", "--problem", "sat"], ["sat", "maxcut"]),
        (["g.txt", "--colors", "3"], ["--colors", "g.txt"]),
        (["g.txt", "--output", "g.txt"], ["overwrite"]),
        (["g.txt", "--given", "a.csv", "--output", "a.csv"], ["overwrite", "--given"]),
        (["g.txt", "--initial", "a.csv", "--output", "a.csv", "--checkpoint", "c"], ["overwrite"]),
        (["g.txt", "--output", "a.tour"], ["a.tour", ".json"]),
        (["g.txt", "--output", "no/a.csv", "--time", "1e6"], ["no/a.csv"]),
        (["g.txt", "--plot", "a.doc", "--time", "1e6"], ["a.doc", ".png"]),
        (["g.txt", "--checkpoint", "bad.py"], ["bad.py", "not a checkpoint"]),
        (["g.txt", "--initial", "short.json"], ["short.json", "no value"]),
        (["missing.tsp"], ["missing.tsp"]),
        (["bad.py:x"], ["bad.py, line 2", "ZeroDivisionError"]),
        *(([name], [name, "TSPLIB", "DIMACS"]) for name in ("empty", "a.png", "a.opt.tour", ".")),
    ],
)
def test_bad_input_gets_one_message(command, arguments, words):
    for name, text in {"g.txt": TRIANGLE, "empty": "", "bad.py": "\n1 / 0"}.items():
        write(name, text)
    write("short.json", '{"1": 1}')
    write("a.opt.tour", "TYPE : TOUR\nDIMENSION : 2\nTOUR_SECTION\n1\n2\n-1\n")
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    ran = command("solve", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert all(word in ran.err for word in words) and "Traceback" not in ran.err
    assert Path("g.txt").read_text() == TRIANGLE


def launch(*arguments):
    line = [sys.executable, "-m", "anneal", "solve", *map(str, arguments), "--json"]
    return subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(file, process):
    while not file.exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_gives_the_best_so_far_and_saves(sent, status, tmp_path):
    file = tmp_path / "run"
    process = launch(CITIES, "--time", 600, "--checkpoint", file, "--checkpoint-interval", 0.05)
    wait_for(file, process)
    process.send_signal(sent)
    out, err = process.communicate()
    answer, tsp = json.loads(out), anneal.read(CITIES).problem
    assert (process.returncode, answer["stop_reason"]) == (status, "interrupted")
    assert "Traceback" not in err
    assert answer["objective"] == tsp.energy(tsp.encode(answer["solution"]))
    assert (
        archive.read(file, "checkpoint", 2)[1]["job"]["portable"]["best"][1] == answer["objective"]
    )


def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(command, tmp_path):
    """Forks, since twenty new interpreters would take longer than all the other tests here."""
    file, network = tmp_path / "run", EXAMPLES / "data" / "network.txt"
    killer = """
import os, random, signal, sys, threading, anneal
problem = anneal.read(sys.argv[1]).problem
anneal.solve(problem, steps=10**6)
random.seed(0)
for _ in range(20):
    delay = random.uniform(0.005, 0.03)
    if os.fork() == 0:
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
        anneal.solve(problem, steps=10**8, seed=0, checkpoint=sys.argv[2], checkpoint_interval=0)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) in (0, -signal.SIGKILL)
"""
    subprocess.run([sys.executable, "-c", killer, network, file], check=True)
    problem = anneal.read(network).problem
    whole = anneal.solve(problem, steps=10**8, seed=0)
    resumed = anneal.solve(problem, steps=10**8, seed=0, checkpoint=file)
    np.testing.assert_array_equal(resumed.final_states, whole.final_states)
    np.testing.assert_array_equal(resumed.trace.energy, whole.trace.energy)


def test_the_summary_abridges_each_factor_and_each_list(command):
    write(
        "long.py",
        "import anneal\nfrom anneal.spaces import *\n"
        "class Long(anneal.Problem):\n"
        "    space = Product(order=Permutation(500), vans=Lists(500, 2))\n"
        "    def energy(self, state): return int(state.order[0])\n"
        "problem = Long()",
    )
    ran = command("solve", "long.py:problem", "--steps", 0, "--seed", 0)
    assert ran.status == 0 and "order=[" in ran.out and "(500 in all; --output" in ran.out
    assert len(ran.out) < 1000

"""`anneal bench` on a TOML file, and `anneal tune`."""

import csv
from pathlib import Path

import pytest

import anneal
from anneal.bench import load

MINE = """
def alternate(problem, budget, seed):
    return [1, -1] * (len(problem.labels) // 2)

def quadratic(stage):
    return stage.start * (1 - stage.progress) ** 2
"""
RACE = """
problems = ["rings/*.txt", "./rings/ring4.txt"]
best_known = "known.csv"
sweeps = [10, 20]
runs = 2
seed = 3
workers = 1
output = "out"

[reading]
problem = "maxcut"

[contestants]
slow = "mine.py:quadratic"
ladder = { method = "tempering", replicas = 3 }
theirs = { solver = "mine.py:alternate", version = "1.2" }
"""
TUNE = ["--problem", "maxcut", "--sweeps", 10, "--trials", 4, "--runs", 6, "--seed", 1]
pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture(autouse=True)
def study(command):
    """The files lie in a folder below the one in which the command runs."""
    Path("study/rings").mkdir(parents=True)
    for n in (4, 6):
        edges = "".join(f"{k + 1} {(k + 1) % n + 1} 1\n" for k in range(n))
        Path(f"study/rings/ring{n}.txt").write_text(f"{n} {n}\n{edges}")
    Path("study/mine.py").write_text(MINE)
    Path("study/known.csv").write_text("problem,value\nring4,4\nring6,6\n")


def written(text, **options):
    Path("study/race.toml").write_text(text, **options)
    return "study/race.toml"


def test_a_file_holds_the_whole_comparison_and_flags_overrule_it(command):
    file = written(RACE, encoding="utf-8-sig", newline="\r\n")
    assert command("bench", file).status == 0
    comparison = load("study/out")
    assert [s.best_known for s in comparison.problems.values()] == [4, 6]
    assert len(comparison.runs) == 2 * 2 * 3 * 2 and not comparison.failures
    assert [(r.replicas, r.solver.split()[-1]) for r in comparison.runs[4:6]] == [(1, "1.2")] * 2
    assert comparison.runs[2].replicas == 3 and comparison.runs[-1].objective == 6

    ran = command("bench", file, "--steps", 50, "--runs", 1, "--output", "here", "--details")
    assert "On ring6.txt at 50 steps" in ran.out and len(load("here").runs) == 6


def test_each_problem_can_have_its_own_settings(command):
    file = written(
        'steps = 30\nruns = 1\nworkers = 1\ncontestants = ["linear", { stages = 2 }]\n[problems]\n'
        'small = { file = "rings/ring4.txt", problem = "maxcut", size = 10, best_known = 4 }\n'
        'spins = { file = "rings/*6.txt", problem = "ising", size = 20 }\n'
    )
    assert command("bench", file, "--output", "out").status == 0
    comparison = load("out")
    assert comparison.sizes == {"small": 10, "spins/ring6.txt": 20}
    assert [(s.maximize, s.best_known) for s in comparison.problems.values()] == [
        (True, 4),
        (False, None),
    ]
    assert list(comparison.schedules) == ["linear", "stages=2"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("runs = 2", "run = 2", "unknown setting 'run'"),
        ("runs = 2", "runs = 2 3", "line 5"),
        ("runs = 2", 'runs = "two"', "runs must be"),
        ("runs = 2", "trials = 2", "of anneal tune"),
        ("[contestants]", "[contestants]\ntolerance = 0.1", "move it above"),
        ("sweeps = [10, 20]", "", "give a budget"),
        ("rings/*.txt", "none/*.txt", "no file matches"),
        ("rings/*.txt", "rings\\ing4.txt", "single quotes"),
        ('["rings/*.txt", "./rings/ring4.txt"]', "[]", "names no problems"),
        ('"rings/*.txt"', "3", "must be text"),
        ('"out"', "3", "output must be text"),
        ('"tempering"', '"tampering"', "unknown method"),
        ("mine.py:alternate", "alternate", "FILE.py:NAME"),
        ("mine.py:alternate", "mine.py:quadratic", "problem, budget, seed"),
        ('version = "1.2"', "reads = 5", "can't take reads"),
    ],
)
def test_a_faulty_file_is_refused_before_any_run(command, old, new, cause):
    ran = command("bench", written(RACE.replace(old, new)))
    assert ran.status == 2 and cause in ran.err and not Path("study/out").exists()


def trials(folder):
    with Path(folder, "trials.csv").open() as file:
        return list(csv.DictReader(file))


def test_tune_gives_the_same_by_flags_by_a_file_and_in_python(command):
    pytest.importorskip("optuna")
    vary = ["--vary", "start=1:100", "--vary", "stages=2..5", "--vary", "end=0.1,0.5"]
    ran = command("tune", "study/rings/ring6.txt", *TUNE, *vary, "--workers", 1, "--output", "a")
    assert ran.status == 0 and "the default on 6 fresh seeds" in ran.out
    file = written(
        'problems = "rings/ring6.txt"\nworkers = 1\n[vary]\nstart = "1:100"\nstages = "2..5"\n'
        'end = "0.1,0.5"'
    )
    assert command("tune", file, *TUNE, "--output", "b").status == 0
    tuning = anneal.tune(
        anneal.read("study/rings/ring6.txt", "maxcut"),
        "geometric",
        {"start": (1, 100), "stages": range(2, 6), "end": {0.1, 0.5}},
        **{"sweeps": 10, "trials": 4, "runs": 6, "seed": 1, "workers": 1},
    )
    assert trials("a") == trials("b")
    assert [float(row["start"]) for row in trials("a")] == [
        t.parameters["start"] for t in tuning.trials
    ]


@pytest.mark.parametrize("choices", ['"mine.py:quadratic,lam"', '["mine.py:quadratic", "lam"]'])
def test_code_among_the_choices_is_found_beside_the_file(command, choices):
    pytest.importorskip("optuna")
    file = written(f'problems = "rings/ring4.txt"\nworkers = 1\nvary.schedule = {choices}')
    assert command("tune", file, *TUNE, "--output", "out").status == 0
    assert {row["schedule"] for row in trials("out")} == {"quadratic", "lam"}


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ([], "say what to vary"),
        (["start"], "LOW:HIGH"),
        (["start=[1, 10]"], "LOW:HIGH"),
        (["start=1-100"], "LOW:HIGH"),
        (["start=0,1:10"], "LOW:HIGH"),
        (["start=1,000"], "LOW:HIGH"),
        (["start=0.1..10"], "LOW:HIGH"),
        (["start=1:5", "start=1:9"], "twice"),
        (["hot=1:100"], "unknown parameter 'hot'"),
    ],
)
def test_a_faulty_range_is_refused(command, vary, cause):
    pytest.importorskip("optuna")
    flags = [word for each in vary for word in ("--vary", each)]
    ran = command("tune", "study/rings/ring6.txt", *TUNE, *flags, "--output", "out")
    assert ran.status == 2 and cause in ran.err and not Path("out").exists()

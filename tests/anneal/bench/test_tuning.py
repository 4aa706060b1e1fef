import csv
import functools
import math
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import anneal
from anneal.bench import Solver, load
from anneal.bench.tuning.ranges import checked_ranges
from anneal.bench.tuning.variants import Variants
from anneal.schedules import Constant, Geometric, Linear, Reheating
from problems import Ising
from tests.toys import Parabola, Rugged

pytest.importorskip("optuna")
pytestmark = pytest.mark.usefixtures("no_figures")


class Bowl(Parabola):
    def energy(self, x):
        return x * x


def aim(problem, budget, seed, x=1.0, y=0.0):
    """It is best at x = 30 and y = 0.7. Its noise is its own, so pairing does not remove it."""
    noise = random.Random(f"{seed} {x} {y}").gauss(0, 0.05)
    return 1 + math.log10(x / 30) ** 2 + (y - 0.7) ** 2 + noise


AIM = {"x": (1, 1000), "y": (-1, 1)}


def tune(problems=None, contestant=None, ranges=AIM, **options):
    defaults = {"trials": 20, "steps": 200, "runs": 10, "seed": 0, "workers": 1}
    return anneal.tune(problems or Bowl(), contestant or Solver(aim), ranges, **defaults | options)


def outcome(tuning):
    return tuning.trials, [(run.seed, run.objective) for run in tuning.comparison.runs]


def test_it_finds_a_known_optimum_and_drops_losers_early():
    tuning = tune(trials=60)
    assert 15 < tuning.parameters["x"] < 60 and 0.4 < tuning.parameters["y"] <= 1
    assert tuning.is_better and "beats the default on 10 fresh seeds" in str(tuning)
    assert tuning.best.function.keywords == tuning.parameters
    runs = [trial.runs for trial in tuning.trials]
    assert (runs[0], runs[-1]) == (64, 8) and sum(runs) < 64 * 60 / 2


def test_the_best_schedule_goes_straight_into_solve():
    tuning = tune(Rugged(), lambda t: Constant(t), {"t": (0.01, 1000)}, default=Constant(1000))
    assert tuning.best == Constant(tuning.parameters["t"]) and tuning.is_better
    run = tuning.comparison.runs[0]
    assert (
        anneal.solve(Rugged(), tuning.best, steps=200, seed=run.seed).best_energy == run.objective
    )


def test_a_parameter_with_no_effect_seldom_claims_a_gain():
    def idle(problem, budget, seed, x=0):
        return 10 + random.Random(f"{seed} {x}").random()

    options = {"contestant": Solver(idle), "ranges": {"x": (0, 1)}, "trials": 10, "runs": 32}
    assert sum(tune(seed=seed, **options).is_better for seed in range(20)) <= 2


def test_the_test_has_fresh_seeds_and_problems_that_the_search_never_saw():
    calls = []

    def noting(problem, budget, seed, x=1.0):
        calls.append((problem.name, seed))
        return x

    problems = {name: Bowl() for name in "abcdef"}
    for name, problem in problems.items():
        problem.name = name
    tuning = tune(problems, Solver(noting), {"x": (0, 1)}, trials=4)
    search, test = calls[:-40], calls[-40:]
    assert tuning.held_back == sorted({name for name, _ in test}) == ["b", "e"]
    assert {name for name, _ in search} == set("acdf")
    assert not {seed for _, seed in search} & {seed for _, seed in test}
    assert "2 held-back problems" in tuning.verdict


def test_workers_change_nothing():
    with ThreadPoolExecutor(3) as executor:
        assert outcome(tune(workers=None, executor=executor)) == outcome(tune())


@pytest.mark.parametrize("stop_at", [7, 120, 260, 430])
def test_a_tuning_that_is_cut_short_resumes_to_the_unbroken_result(stop_at, tmp_path):
    def interrupt(done, total):
        if done >= stop_at:
            raise KeyboardInterrupt

    unbroken = tune()
    with pytest.raises(KeyboardInterrupt) as stopped:
        tune(output=tmp_path, callback=interrupt)
    if stop_at > 232:  # The first batch has been judged.
        assert "not been tested" in stopped.value.result.verdict
    else:
        assert not hasattr(stopped.value, "result")
    saved = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.npz")}
    assert outcome(tune(output=tmp_path, seed=None)) == outcome(unbroken)
    assert len(saved) == stop_at
    assert all(file.stat().st_mtime_ns == written for file, written in saved.items())


def test_more_trials_extend_a_folder_and_other_changes_are_refused(tmp_path):
    tune(output=tmp_path, trials=13)
    tuning = tune(output=tmp_path, trials=22)
    assert outcome(tuning) == outcome(tune(trials=22))
    assert outcome(tune(output=tmp_path, trials=5)) == outcome(tuning)
    (judging,) = (tmp_path / "judging").glob(f"trial-{tuning.trials[0].trial}-*")
    assert load(judging).winner == "tuned"
    with (tmp_path / "trials.csv").open() as file:
        assert float(next(csv.DictReader(file))["x"]) == tuning.parameters["x"]
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    for change, cause in [
        ({"ranges": AIM | {"x": (1, 50)}}, "range of x"),
        ({"ranges": {"x": (1, 1000)}}, "list of parameters"),
        ({"contestant": Solver(functools.partial(aim, y=1))}, "contestant has changed"),
        ({"problems": [Bowl(), Rugged()]}, "list of problems"),
        ({"steps": 300}, "budget"),
        ({"seed": 1}, "seed"),
    ]:
        with pytest.raises(anneal.InputError, match=cause):
            tune(output=tmp_path, **change)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_a_stored_tuning_opens_and_extends(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "stored" / "tuning-1", tmp_path / "old")
    ring, options = Ising.from_edges([(0, 1, 1), (1, 2, -2)]), {"steps": 4, "seed": None}
    tuning = tune(ring, "linear", {"start": (1, 10)}, trials=2, output=folder, **options)
    assert (1, {"start": 1.18}) in [trial[:2] for trial in tuning.trials]
    assert tuning.seed == 1 and len(tuning.trials) == 2


def test_values_that_give_no_contestant_cost_no_trials():
    tuning = tune(Rugged(), Geometric, {"start": (0.1, 10), "end": (0.1, 10)}, trials=10, steps=40)
    assert len(tuning.trials) == 10 and "end=" in tuning.refusal
    assert all(trial.parameters["start"] >= trial.parameters["end"] for trial in tuning.trials)


def test_a_number_among_the_choices_need_not_suit_the_first_trials():
    ranges = {"start": [0.1001, 10, 100], "end": (0.1, 50)}
    assert len(tune(Rugged(), "geometric", ranges, trials=2, steps=9).trials) == 2


def test_a_field_applies_to_whichever_schedule_is_chosen():
    ranges = {"schedule": ["geometric", "linear"], "start": (1, 50)}
    tuning = tune(Rugged(), "geometric", ranges, trials=2, steps=40)
    assert tuning.best.start == tuning.parameters["start"]


def test_the_default_runs_on_the_kernel_of_the_trials():
    ring = Ising.from_edges([(0, 1, 1), (1, 2, -2)])
    tuning = tune(ring, lambda m: {"method": m}, {"m": ["annealing", "restarts"]}, steps=40)
    assert {run.kernel for run in tuning.comparison.runs} == {"metropolis"}


def test_a_solver_that_fills_a_cache_resumes_in_a_new_process(tmp_path):
    cache = {}

    def cached(problem, budget, seed, x=1.0):
        return cache.setdefault(x, x)

    options = {"contestant": Solver(cached), "ranges": {"x": (0, 1)}, "trials": 2}
    first = tune(output=tmp_path, **options)
    cache.clear()
    assert outcome(tune(output=tmp_path, **options)) == outcome(first)


def test_a_function_that_raises_for_some_values_costs_only_those():
    tuning = tune(Rugged(), lambda t=1: Constant(t / (t > 0.5)), {"t": (0, 1)}, trials=3, steps=9)
    assert "ZeroDivisionError" in tuning.refusal and tuning.parameters["t"] > 0.5


def test_few_choices_are_each_tried_once():
    ranges = {"method": ["annealing", "tempering"], "replicas": (2, 3)}
    tuning = tune(Rugged(), {"stages": 3}, ranges, steps=60)
    tried = sorted(tuple(trial.parameters.values()) for trial in tuning.trials)
    assert tried == [(method, count) for method in ranges["method"] for count in (2, 3)]
    assert tuning.best == {"stages": 3, **tuning.parameters}


def test_a_trial_that_raises_is_the_worst_and_costs_only_itself():
    def fragile(problem, budget, seed, x=0.9):
        return x if x > 0.5 else 1 / 0

    tuning = tune(contestant=Solver(fragile), ranges={"x": (0, 1)})
    assert 0.5 < tuning.parameters["x"] < 0.7 and tuning.trials[-1].gap == math.inf
    assert "ZeroDivisionError" in str(tuning)


def test_no_gain_is_claimed_over_a_default_that_fails_and_another_can_be_given(tmp_path):
    options = {"contestant": Solver(lambda p, b, s, x=None: x + 1), "ranges": {"x": (0, 1)}}
    tuning = tune(trials=2, output=tmp_path, **options)
    assert not tuning.is_better and "no gain is shown" in tuning.verdict
    assert "TypeError" in str(tuning)
    assert tune(trials=2, output=tmp_path, default=Solver(lambda *_: 5), **options).is_better


def test_a_contestant_that_always_fails_stops_the_search():
    with pytest.raises(anneal.InputError, match="every run.*ZeroDivisionError"):
        tune(contestant=Solver(lambda p, b, s, x=0: 1 / 0), ranges={"x": (0, 1)})


def test_a_best_value_at_the_end_of_its_range_is_pointed_out():
    tuning = tune(contestant=Solver(lambda p, b, s, x=9: x), ranges={"x": range(3, 9)})
    assert tuning.parameters == {"x": 3} and "x is at an end of its range" in str(tuning)


@pytest.mark.parametrize(
    ("contestant", "default"),
    [
        (lambda x: Geometric(10 * x, x), "geometric"),
        (lambda x: Linear(x, 0.5), "linear(end=0.5)"),
        (lambda x: Reheating("lam", height=1 / x), "reheating(lam)"),
        (lambda x=7: Linear(x), "linear(start=7)"),
        (lambda x: lambda stage: x, "geometric"),
        (lambda x: {"method": "tempering", "replicas": int(x)}, "method=tempering"),
        (lambda x: Solver(functools.partial(aim, x=x)), "aim(x=20.0)"),
    ],
)
def test_the_default_is_the_contestant_without_its_parameters(contestant, default):
    variants = Variants(contestant, checked_ranges({"x": (2, 200)}))
    assert str(variants.default([{"x": 3}, {"x": 50}])) == default


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ranges": {}}, "ranges by name"),
        ({"ranges": {"x": (5, 1)}}, r"\(low, high\)"),
        ({"ranges": {"x": (1, math.inf)}}, "finite"),
        ({"ranges": {"x": [1, 100]}}, "could mean two things"),
        ({"ranges": {"x": 3}}, "at least two values"),
        ({"ranges": {"z": (0, 1)}}, "must take z"),
        ({"contestant": "geometric"}, "unknown parameter 'x'; choose from start, end"),
        ({"contestant": lambda hot: Geometric(hot)}, "keywords x, y"),
        ({"contestant": Geometric, "ranges": {"start": (1, 2), "end": (3, 4)}}, "no values"),
        ({"contestant": "linear", "ranges": {"replicas": (1.2, 1.8)}}, "for whole numbers"),
        ({"contestant": "linear", "ranges": {"method": ["annealing", "oops"]}}, "'oops'"),
        ({"default": "fast"}, "unknown schedule"),
        ({"steps": [100, 200]}, "one budget"),
        ({"trials": 10**6}, "at most"),
        ({"runs": 5}, "at least 6"),
        ({"held_back": ["Bowl"]}, "leave some"),
        ({"callback": 3}, "callback"),
        ({"held_back": 5}, "unknown problem"),
        ({"held_back": ["other"]}, "unknown problem"),
    ],
)
def test_bad_input_is_refused_before_the_folder_is_made(options, cause, tmp_path):
    with pytest.raises(anneal.InputError, match=cause):
        tune(output=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_without_optuna_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(anneal.InputError, match=r"anneal\[tune\]"):
        tune()


def test_the_report_plots_each_parameter_and_keeps_names_as_text(tmp_path, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr("anneal.bench.reports.comparison._pictures", lambda *_: {})
    name = "=<script>$\\frac$"
    ranges = {name: ["<b>", "=1+1"], "gap": (1, 100)}
    tuning = tune(contestant=lambda **_: "linear", ranges=ranges, trials=3, output=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page and "<b>" not in page and page.count("<img") == 2
    assert "'=<script>" in (tmp_path / "trials.csv").read_text("utf-8")
    assert list(tuning.to_dataframe())[-2:] == [name, "parameter gap"]

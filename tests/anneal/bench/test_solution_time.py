"""The best run length and the growth with size, on solvers whose success is known."""

import csv
import math

import pytest

import anneal
from anneal.bench import Solver
from benchmarks.solution_time import Lottery, draw, study, true_best_length
from problems import Ising
from tests.toys import Bits

BUDGETS = [50 * 2**n for n in range(7)]


def compare(problems, function=draw, **options):
    defaults = {"steps": BUDGETS, "runs": 40, "seed": 0, "workers": 1}
    return anneal.compare(problems, [Solver(function)], **defaults | options)


def sure_from_its_hardness(problem, budget, seed):
    return int(budget.amount < problem.hardness)


def test_the_best_length_lies_in_its_interval():
    comparison = compare(Lottery(300), runs=300, best_known=0)
    (best,) = comparison.best_lengths()
    assert 50 < best.length.low <= true_best_length(300) <= best.length.high < 3200
    assert best.edge is None and not any("best run length" in note for note in comparison.notes)


@pytest.mark.parametrize(
    ("hardness", "edge", "length"),
    [(5, "shortest", (50, 0, 100)), (3000, "longest", (3200, 0, math.inf))],
)
def test_a_best_length_at_an_edge_is_warned_of(hardness, edge, length):
    comparison = compare(Lottery(hardness), sure_from_its_hardness, runs=40, best_known=0)
    (best,) = comparison.best_lengths()
    assert (best.edge, best.length, best.steps.value) == (edge, length, length[0])
    assert f"The best run length is the {edge}" in str(comparison)


def test_overhead_in_seconds_does_not_choose_the_length():
    comparison = compare(Lottery(300), runs=300, best_known=0)
    for run in comparison.runs:
        object.__setattr__(run, "seconds", 1 + 1e-6 * run.steps)
    (by_steps,), (by_seconds,) = comparison.best_lengths(), comparison.best_lengths("seconds")
    assert by_steps.length.value == 400 < by_seconds.length.value


def test_with_no_best_known_value_the_best_found_stands_in_and_is_said_to():
    found, known = compare(Lottery(300)), compare(Lottery(300), best_known=0)
    assert [cell.success for cell in found.cells] == [cell.success for cell in known.cells]
    assert "best that any run found" in str(found) and "best found 0" in found.details()
    assert "best that any run found" not in str(known)
    assert "Only one run reached it" in str(compare(Lottery(1), lambda p, b, seed: seed, steps=5))


def test_a_size_has_one_length_for_all_its_instances():
    problems = {"a": Lottery(100), "b": Lottery(400), "c": Lottery(1600), "d": Lottery(1e9)}
    options = {"sizes": {"a": 5, "b": 5, "c": 5, "d": 9}, "best_known": dict.fromkeys(problems, 0)}
    comparison = compare(problems, sure_from_its_hardness, **options)
    for quantile, expected in [(0, 100), (0.5, 400), (1, 1600)]:
        (growth,) = comparison.growth(quantile=quantile)
        solved, unsolved = growth.points
        assert solved.time.value == solved.budget.amount == expected and solved.instances == 3
    assert unsolved.time.value == math.inf > unsolved.time.low > 0 and growth.law is None


@pytest.mark.parametrize(
    ("law", "hardness", "slope"),
    [("power", lambda n: n**2, 2), ("exponential", lambda n: 50 * math.exp(0.08 * n), 0.08)],
)
def test_the_growth_lies_in_its_interval(law, hardness, slope):
    comparison = study(hardness, [9, 14, 24, 40], BUDGETS, instances=6, runs=30, seed=0)
    (growth,) = comparison.growth()
    fit = getattr(growth, law)
    assert 0.6 * slope < fit.slope.low <= slope <= fit.slope.high < 1.4 * slope
    assert growth.at(24) == pytest.approx(growth.points[2].time.value, rel=0.5)


def test_problems_of_one_class_have_their_sizes_and_get_a_study(tmp_path, monkeypatch):
    monkeypatch.setattr("anneal.bench.reports.comparison._MOST_FIGURES", 0)
    rings = {n: Ising.from_edges([(k, (k + 1) % n, 1) for k in range(n)]) for n in (4, 6, 8)}
    options = {"runs": 20, "sweeps": [20, 40], "seed": 0, "workers": 1}
    comparison = anneal.compare(rings, "geometric", output=tmp_path, **options)
    assert comparison.sizes == {"4": 4, "6": 6, "8": 8}
    assert {file.stem for file in (tmp_path / "figures").iterdir()} == {
        f"{quantity}-by-{axis}"
        for quantity in ("success", "steps", "seconds")  # Every median gap is 0.
        for axis in ("budget", "size")
    }
    with (tmp_path / "tts-growth.csv").open() as file:
        row = next(
            r for r in csv.DictReader(file) if (r["unit"], r["quantile"]) == ("steps", "0.5")
        )
    assert float(row["slope"]) == comparison.growth()[0].power.slope.value
    assert "fewer than 5 instances" in (tmp_path / "report.html").read_text("utf-8")
    assert anneal.compare([rings[4], Bits()], "linear", **options | {"runs": 1}).growth() == []


def test_runs_that_all_stop_at_a_lower_bound_give_the_time_that_99_per_cent_need():
    class Rare(Lottery):
        lower_bound = 0

        def neighbour(self, state, rng):
            return int(rng.random() >= 0.05)

    options = {"runs": 50, "steps": 2000, "seed": 0, "workers": 1}
    (cell,) = anneal.compare(Rare(0), "constant(0)", **options).cells
    assert {run.stop_reason for run in cell.records} == {"lower_bound"}
    time, truth = cell.time_to_solution("steps"), math.log(0.01) / math.log(0.95)
    assert truth / 2 < time.value < 2 * truth and truth < time.high


def test_an_instance_on_which_every_run_fails_is_the_slowest_and_no_success():
    def fragile(problem, budget, seed):
        return 1 // (problem.hardness < 1000) * sure_from_its_hardness(problem, budget, seed)

    problems = {"a": Lottery(100), "b": Lottery(400), "c": Lottery(1600)}
    comparison = compare(problems, fragile, runs=6)
    assert comparison.growth()[0].points[0].time.value == 400
    assert comparison.growth("seconds", 1)[0].points[0].time.value == math.inf
    comparison = compare(problems, fragile, runs=6, best_known=dict.fromkeys(problems, 0))
    assert (comparison.cells[-1].success.value, comparison.cells[-1].gap.value) == (0, math.inf)

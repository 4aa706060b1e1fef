import csv
import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import anneal
from anneal.bench import load
from anneal.bench.racing import contestants, manifest
from anneal.identity import Identity
from anneal.schedules import Constant, Geometric
from problems import TSP, Coloring, Ising
from tests.toys import Bits, Parabola, Rugged

STORED = Path(__file__).parents[2] / "stored" / "comparison-1"


def compare(problems=None, schedules=("geometric", "linear"), **options):
    defaults = {"runs": 3, "steps": 300, "seed": 1, "workers": 1}
    return anneal.compare(problems or Rugged(), schedules, **defaults | options)


def outcomes(comparison):
    return [(r.problem, r.schedule, r.seed, r.objective, r.steps) for r in comparison.runs]


def test_runs_are_paired_and_solve_repeats_each():
    comparison = compare(schedules=["geometric", "geometric", "lam"])
    first, second, third = comparison.cells
    assert second.schedule == "geometric #2" and first.scores == second.scores
    assert len(set(first.scores.values())) > 1
    assert [r.seed for r in third.records] == [r.seed for r in first.records]
    ends, run = comparison.problems["Rugged"].end_points, third.records[2]
    again = anneal.solve(Rugged(), "lam", steps=300, temperatures=ends, seed=run.seed)
    assert again.best_energy == run.objective


def test_cooling_beats_staying_hot():
    schedules = {"cool": Geometric(), "hot": Constant(100)}
    comparison = compare([Rugged(), Rugged(seed=1)], schedules, runs=10)
    assert [verdict.winner for verdict in comparison.verdicts] == ["cool"] * 3
    assert "Across these problems at 300 steps, cool beats hot" in str(comparison)


def test_budgets_in_sweeps_and_seconds():
    assert [r.steps for r in compare(steps=None, sweeps=[20, 5], runs=1).runs] == [
        120,
        120,
        480,
        480,
    ]
    timed = compare(steps=None, time_limit=0.01, runs=1)
    assert {run.stop_reason for run in timed.runs} == {"time_limit"}


def test_gaps_and_success_are_in_the_problems_own_terms():
    instance = anneal.storage.Instance(Bits(constant=-100), "bits", "bits", "gain", maximize=True)
    (cell,) = compare(instance, "geometric", best_known=125).cells
    assert (cell.median.value, cell.gap.value, cell.success.value) == (100, 0.2, 0)
    assert cell.time_to_solution("steps").value == math.inf
    (cell,) = compare(instance, "geometric", best_known=125, tolerance=0.2).cells
    assert cell.time_to_solution("steps").value == 300
    best = cell.curves.best[1]
    assert best[-1] == 100 and (np.diff(best[~np.isnan(best)]) >= 0).all()


def test_curves_are_the_quartiles_of_the_traces():
    comparison = compare(schedules="lam", runs=5, steps=4800)
    options = {"steps": 4800, "temperatures": comparison.problems["Rugged"].end_points}
    traces = [anneal.solve(Rugged(), "lam", seed=r.seed, **options).trace for r in comparison.runs]
    for name in ("best", "temperature", "acceptance"):
        expected = np.quantile([getattr(t, name) for t in traces], [0.25, 0.5, 0.75], axis=0)
        assert getattr(comparison.cells[0].curves, name) == pytest.approx(expected)


def test_an_infeasible_run_is_the_worst_however_low():
    class Far(Parabola):
        def is_feasible(self, x):
            return x < -5

    comparison = compare(Far(), {"stuck": Constant(0), "free": Constant(1e9)}, runs=7, steps=3000)
    assert comparison.winner == "free" and "infeasible" in str(comparison)


def test_conflicts_rank_colourings_that_all_have_some():
    clique = Coloring.from_edges([(u, v) for u in range(20) for v in range(u)], 4)
    comparison = compare(clique, "geometric", steps=2000)
    assert comparison.cells[0].median.value == 4 * math.comb(5, 2)


def test_a_report_with_nothing_to_draw(tmp_path):
    class Hopeless(Bits):
        def is_feasible(self, bits):
            return False

    compare(Hopeless(), Constant(math.inf), steps=[5, 9], best_known=0, output=tmp_path)
    assert "infeasible" in (tmp_path / "report.html").read_text("utf-8")


def test_a_problem_that_always_raises_does_not_stop_the_others():
    class Broken(Bits):
        def delta(self, bits, i):
            raise OSError("no licence server")

    comparison = compare([Broken(), Bits()])
    assert {(r.problem, r.error) for r in comparison.failures} == {
        ("Broken", "OSError: no licence server")
    }
    assert len(comparison.runs) == 12 and "failed runs count as the worst" in str(comparison)


def test_a_best_known_value_that_is_beaten_is_questioned():
    assert "check that value" in str(compare(Bits(), best_known=11))
    assert "check that value" not in str(compare(Bits(), best_known=0))


def test_a_schedule_with_the_wrong_signature_is_refused():
    with pytest.raises(anneal.InputError, match="takes a Stage"):
        compare(Bits(), lambda start, progress: start)


def test_a_folder_is_extended_by_only_what_is_missing(no_figures, tmp_path):
    first = compare(output=tmp_path, seed=None, runs=2)
    told = []
    options = {"schedules": ["linear", "lam"], "callback": lambda *now: told.append(now)}
    extended = compare(output=tmp_path, seed=None, **options)
    assert told == [(2, 6), (3, 6), (4, 6), (5, 6), (6, 6)]
    whole = compare(schedules=["geometric", "linear", "lam"], seed=first.seed)
    assert (
        outcomes(extended) == outcomes(load(tmp_path)) == outcomes(whole)[:2] + outcomes(whole)[3:]
    )

    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    for change, cause in [
        ({"seed": first.seed + 1}, "seed was"),
        ({"steps": 301}, "budget was 300 steps"),
        ({"replicas": 2}, "replicas"),
        ({"problems": Rugged(seed=1)}, "problem Rugged has changed"),
        ({"schedules": {"new": "huang", "lam": "lam(start=5)"}}, "schedule lam has changed"),
    ]:
        with pytest.raises(anneal.InputError, match=cause):
            compare(output=tmp_path, **{"seed": None} | change)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


def test_budgets_can_be_added_to_a_folder(no_figures, tmp_path):
    compare(output=tmp_path, steps=200)
    told = []
    more = compare(output=tmp_path, steps=[100, 200], callback=lambda *now: told.append(now))
    assert told[0] == (6, 12) and outcomes(more) == outcomes(compare(steps=[100, 200]))
    assert outcomes(compare(output=tmp_path, steps=100)) == outcomes(more)
    with pytest.raises(anneal.InputError, match="budget was 100 steps and 200 steps"):
        compare(output=tmp_path, steps=[100, 300])


def test_the_verdict_is_on_all_contestants_or_says_who_is_missing(no_figures, tmp_path):
    compare(schedules=["geometric", "linear", "lam"], steps=50, output=tmp_path)
    longer = compare(steps=[50, 99], output=tmp_path)
    assert longer.verdict.budget.amount == 50 and len(longer.ranking) == 3
    assert "The verdict leaves out lam," in str(compare(Bits(), steps=50, output=tmp_path))
    assert "No two contestants" in str(compare(Parabola(), "lam", steps=50, output=tmp_path))


def test_the_data_frame_has_the_rows_of_runs_csv(no_figures, tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = compare(schedules=["linear", lambda stage: 1 / 0], output=tmp_path).to_dataframe()
    saved = pandas.read_csv(tmp_path / "runs.csv")
    assert list(frame) == list(saved) and frame.error.notna().sum() == 3
    for column in ("objective", "seed", "seconds"):
        assert frame[column].to_numpy() == pytest.approx(saved[column].to_numpy(), nan_ok=True)


def test_identities_are_found_only_for_a_folder_and_checked_once(tmp_path, monkeypatch):
    identify, changes_since, found, checked = manifest.identify, Identity.changes_since, [], []
    monkeypatch.setattr("anneal.bench.reports.comparison.write", lambda *_: None)
    monkeypatch.setattr(manifest, "identify", lambda thing: found.append(thing) or identify(thing))
    monkeypatch.setattr(contestants, "identify", manifest.identify)
    monkeypatch.setattr(
        Identity, "changes_since", lambda *both: checked.append(both) or changes_since(*both)
    )
    compare(schedules="linear")
    assert found == []
    for _ in range(2):
        compare(schedules="linear", output=tmp_path)
    assert (len(found), len(checked)) == (4, 2)


def test_the_report_keeps_names_as_text_and_shows_errors(tmp_path):
    def broken(stage):
        raise ValueError("<b>too cold</b>")

    name = "=1+<script>$\\frac$ 温度/../\n"
    compare({name: Rugged()}, {name: "linear", "_broken": broken}, output=tmp_path, steps=[50, 99])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "&lt;b&gt;too cold" in page
    assert "http" not in page.replace("http-equiv", "").split("<img")[0] and 'src="data:' in page
    assert [f.read_bytes()[:4] for f in (tmp_path / "figures").iterdir()] == [b"%PDF"] * 7
    for table in ("runs", "summary", "curves"):
        with (tmp_path / f"{table}.csv").open(encoding="utf-8-sig") as file:
            assert next(csv.DictReader(file))["problem"].startswith("'=1+<script>")


def test_a_folder_of_the_first_format_opens_and_extends(no_figures, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "old")
    old = outcomes(load(folder))
    assert len(old) == 6 and {row[3] for row in old if row[0] == "TSP"} == {14}
    problems = [
        Ising.from_edges([(0, 1, 1), (1, 2, -2)]),
        TSP.from_coordinates([(0, 0), (3, 4), (3, 0), (0, 4)]),
        Coloring.from_edges([(0, 1), (1, 2), (0, 2), (2, 3)], 2),
    ]
    options = {"schedules": ["geometric", "reheating(lam(end=0.1), cycles=2)"], "output": folder}
    assert outcomes(compare(problems, runs=1, **options)) == old
    extended = outcomes(compare(problems[0], runs=2, **options))
    assert len(extended) == 8 and set(old) < set(extended)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"schedules": ["geometric", "fast"]}, "unknown schedule"),
        ({"schedules": []}, "at least one schedule"),
        ({"problems": Rugged}, "not the class"),
        ({"problems": "missing.tsp"}, "missing.tsp"),
        ({"steps": None}, "budget"),
        ({"sweeps": 3}, "one unit"),
        ({"steps": None, "time_limit": math.nan}, "time_limit"),
        ({"runs": 0}, "runs"),
        ({"runs": 10**12}, "at most"),
        ({"kernel": "lanes"}, "unknown kernel"),
        ({"sizes": 0}, "above zero"),
        ({"best_known": {"other": 1}}, "Rugged"),
    ],
)
def test_bad_input_is_refused_before_the_folder_is_made(options, cause, tmp_path):
    with pytest.raises(anneal.InputError, match=cause):
        compare(output=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_replicas_that_share_a_budget_are_said_to():
    comparison = anneal.compare(Bits(), "linear", runs=1, sweeps=100, replicas=64, workers=1)
    assert "The 64 replicas share the budget, 1.6 sweeps each" in str(comparison)

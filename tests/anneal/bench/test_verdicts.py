import numpy as np

from anneal.bench import Budget, Comparison, Record
from anneal.bench.cells import Subject


def judged(maximize=False, **problems):
    """Build a comparison from each problem's values by schedule."""
    runs = [
        Record(problem, schedule, Budget(1, "steps"), run, run, float(value), feasible=True)
        for problem, columns in problems.items()
        for schedule, values in zip("abcd", columns, strict=False)
        for run, value in enumerate(values)
    ]
    return Comparison(runs, dict.fromkeys(problems, Subject("", "", maximize, None)), {}, {}, [])


def noise(*means, runs=20, seed=0):
    return np.random.default_rng(seed).normal(np.array(means)[:, None], size=(len(means), runs))


def test_false_claims_are_rare_however_many_the_tests():
    comparisons = (judged(p=noise(0, 0, 0, 0, seed=seed).round()) for seed in range(200))
    assert sum(any(c.winner for c in each.contests) for each in comparisons) <= 16


def test_a_winner_must_beat_every_other():
    assert judged(p=noise(9, 0, 9)).winner == "b"
    assert judged(p=noise(9, 0, 0), maximize=True).winner == "a"
    (verdict,) = judged(p=noise(0, 0, 9)).verdicts
    assert verdict.winner is None and "beats c; no difference shown between a" in verdict.sentence


def test_failing_on_bad_runs_does_not_pay():
    comparison = judged(p=noise(0, 0))
    ours = [run for run in comparison.runs if run.schedule == "a"]
    for run in sorted(ours, key=lambda run: run.objective)[3:]:
        failed = Record("p", "a", run.budget, run.run, run.seed, error="OSError")
        comparison.runs[comparison.runs.index(run)] = failed
    (verdict,) = comparison.verdicts
    assert verdict.winner == "b" and verdict.sentence.endswith(f"({len(ours) - 3} of a).")


def test_too_few_runs_are_named_as_the_cause():
    assert "in 5 paired runs (it takes 6" in str(judged(p=noise(0, 99, runs=5)).verdicts[0])
    assert judged(p=noise(0, 99, runs=6)).winner == "a"


def test_disagreement_between_problems_is_not_hidden():
    split = judged(p=noise(0, 9), q=noise(900, 0)).verdicts[-1]
    assert split.winner is None and "depends on the problem" in split.sentence
    mostly = judged(p=noise(0, 9), q=noise(900, 0), r=noise(0, 9)).verdicts[-1]
    assert mostly.winner == "a" and "beaten on q" in mostly.sentence

import dataclasses

import numpy as np
import pytest

from anneal.bench import Budget, Comparison, Record
from anneal.bench.findings.wording import per_cent, roughly, with_interval
from anneal.bench.racing.subject import Subject
from anneal.statistics import Interval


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


def at_budgets(*comparisons):
    runs = [
        dataclasses.replace(run, budget=Budget(amount, "steps"))
        for amount, comparison in enumerate(comparisons, start=1)
        for run in comparison.runs
    ]
    return dataclasses.replace(comparisons[0], runs=runs)


def test_another_budget_does_not_weaken_a_test():
    alone = judged(p=noise(0, 99, runs=6))
    among = at_budgets(*(judged(p=noise(0, 0, runs=6, seed=seed)) for seed in range(5)), alone)
    assert among.contests[-1].p == alone.contests[0].p == 2 / 2**6 and among.winner == "a"


def test_the_verdict_tells_of_an_upset_at_another_budget():
    comparison = at_budgets(judged(p=noise(9, 0)), judged(p=noise(0, 9)), judged(p=noise(0, 9)))
    assert comparison.verdict.sentence.startswith("On p at 3 steps, a beats b (p < 0.001")
    assert comparison.verdict.sentence.endswith("At other budgets, b beats a at 1 steps.")


def test_among_many_problems_luck_makes_no_exception():
    comparison = judged(**{f"p{seed}": noise(0, 0, seed=seed) for seed in range(120)})
    assert {verdict.winner for verdict in comparison.verdicts} == {None, "a", "b"}
    assert "depends on the problem" not in comparison.verdict.sentence


def test_the_ranking_counts_paired_runs():
    comparison = judged(p=[[1] * 8, [0] * 8, [1] * 8], q=[[2] * 8, [0] * 8, [1] * 8])
    assert comparison.ranking == [("b", 1, ["a", "c"]), ("c", 3 / 8, ["a"]), ("a", 1 / 8, [])]


def test_many_problems_are_printed_in_brief():
    comparison = judged(**{f"p{seed}": noise(0, 9, seed=seed) for seed in range(45)})
    assert len(str(comparison).splitlines()) < 10
    assert comparison.details().count("lower is better") == 45


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        ((26561224, 26305917, 26648528), "26,560,000 (26,310,000 to 26,650,000)"),
        ((0.123456, 0.121111, 0.129999), "0.1235 (0.1211 to 0.13)"),
        ((55, 53, 58), "55 (53 to 58)"),
        ((7542, 7542, 7542), "7,542 (7,542 to 7,542)"),
        ((-0.001, -0.4, 0.5), "0 (-0.4 to 0.5)"),
        ((3.25, 1, np.inf), "3.25 (1 to ?)"),
    ],
)
def test_an_estimate_is_rounded_to_its_interval(estimate, text):
    assert with_interval(Interval(*estimate)) == text


def test_rough_figures_have_two_digits():
    figures = [0, 0.012345, 99.6, 123456, 999999, 1.26e7, 3.14e-6]
    assert list(map(roughly, figures)) == [
        "0",
        "0.012",
        "100",
        "120,000",
        "1.0e6",
        "1.3e7",
        "3.1e-6",
    ]
    assert list(map(per_cent, [1, 0.996, 0.5, 0.00123])) == ["100%", "> 99%", "50%", "0.12%"]

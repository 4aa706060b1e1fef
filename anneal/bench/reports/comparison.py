"""Writes a comparison's tables, figures and page."""

import collections
import contextlib
from functools import partial
from pathlib import Path
from typing import Any

from anneal.bench.findings.comparison import Comparison
from anneal.bench.findings.verdicts import Question
from anneal.bench.reports import sheets, tables
from anneal.bench.reports.page import Picture, figure_file, save_picture, write_page
from anneal.errors import InputError

OUTPUTS = (
    "runs.csv",
    "superseded.csv",
    "summary.csv",
    "tests.csv",
    "curves.csv",
    "tts-lengths.csv",
    "tts-sizes.csv",
    "tts-growth.csv",
    "report.html",
    "figures",
)
#: A problem's own figure takes about a second to draw.
_MOST_FIGURES = 12


def write_runs(comparison: Comparison, folder: Path) -> None:
    """Refresh the table for whoever is watching, who may well have it open in Excel."""
    with contextlib.suppress(InputError):
        sheets.write(folder / "runs.csv", sheets.runs(comparison.runs))


def write(comparison: Comparison, folder: Path) -> None:
    sheets.write(folder / "runs.csv", sheets.runs(comparison.runs))
    sheets.write(folder / "summary.csv", sheets.summary(comparison.cells))
    sheets.write(folder / "tests.csv", sheets.contests(comparison.contests))
    sheets.write(folder / "curves.csv", sheets.curves(comparison.cells))
    occasional = {
        "superseded.csv": sheets.runs(comparison.superseded),
        "tts-lengths.csv": sheets.best_lengths(comparison),
        "tts-sizes.csv": sheets.by_size(comparison),
        "tts-growth.csv": sheets.growth(comparison),
    }
    for name, sheet in occasional.items():
        if len(rows := list(sheet)) > 1 or (folder / name).exists():
            sheets.write(folder / name, rows)
    pictures = _pictures(comparison, folder)
    failures = collections.defaultdict(list)
    for record in comparison.failures:
        failures[record.problem, record.schedule, record.error].append(record)
    write_page(
        folder,
        "comparison",
        comparison=comparison,
        tables=tables,
        overview=pictures.get(None, []),
        sections=_sections(comparison, pictures),
        failures=list(failures.values()),
    )


def _sections(
    comparison: Comparison, pictures: dict[Question | None, list[Picture]]
) -> dict[str | None, list[dict[str, Any]]]:
    """Return the details by problem, with those across the problems first."""
    sections = collections.defaultdict(list)
    for verdict in sorted(comparison.verdicts, key=lambda verdict: verdict.problem is not None):
        question = verdict.problem, verdict.budget
        sections[verdict.problem].append(
            {
                "verdict": verdict,
                "cells": comparison.cells_in(*question),
                "contests": comparison.questions[question],
                "pictures": pictures.get(question, []),
            }
        )
    return sections


def _pictures(comparison: Comparison, folder: Path) -> dict[Question | None, list[Picture]]:
    """Return the figures of each question, and under None those of the whole."""
    from anneal.plot.comparison import plot_budgets, plot_comparison
    from anneal.plot.overview import overview

    pictures: dict[Question | None, list[Picture]] = collections.defaultdict(list)
    for name, figure in overview(comparison):
        pictures[None].append(save_picture(figure, folder, name))
    largest = dict(comparison.groups.keys())
    chosen = list(comparison.groups)
    if len(chosen) > _MOST_FIGURES:
        chosen = list(largest.items())[: _MOST_FIGURES // 2]  # Each has a second, by budget.
    for problem, budget in comparison.groups:
        stem = f"{list(comparison.problems).index(problem) + 1}-{problem[:60]}"
        figures = {f"{stem}-{budget}": partial(plot_comparison, comparison, problem, budget)}
        if budget == largest[problem] and len(comparison.budgets) > 1:
            figures[f"{stem}-budgets"] = partial(plot_budgets, comparison, problem)
        for name, draw in figures.items():
            # One that an earlier call drew must not go stale.
            if (problem, budget) in chosen or figure_file(folder, name).exists():
                pictures[problem, budget].append(save_picture(draw(), folder, name))
    return pictures

"""Writes a comparison's tables, figures and page."""

import base64
import contextlib
import itertools
import re
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anneal.bench import tables
from anneal.bench.comparison import Comparison
from anneal.errors import InputError
from anneal.files import make_folder, replacing, write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTPUTS = (
    "runs.csv",
    "superseded.csv",
    "summary.csv",
    "tests.csv",
    "curves.csv",
    "report.html",
    "figures",
)


def write_runs(comparison: Comparison, folder: Path) -> None:
    """Refresh the table for whoever is watching, who may well have it open in Excel."""
    with contextlib.suppress(InputError):
        write_csv(folder / "runs.csv", tables.runs_csv(comparison.runs))


def write(comparison: Comparison, folder: Path) -> None:
    write_csv(folder / "runs.csv", tables.runs_csv(comparison.runs))
    if comparison.superseded:
        write_csv(folder / "superseded.csv", tables.runs_csv(comparison.superseded))
    write_csv(folder / "summary.csv", tables.summary_csv(comparison.cells))
    write_csv(folder / "tests.csv", tables.contests_csv(comparison.contests))
    write_csv(folder / "curves.csv", tables.curves_csv(comparison.cells))
    page = _render(comparison, _sections(comparison, make_folder(folder / "figures")))
    with replacing(folder / "report.html") as scratch:
        scratch.write_text(page, "utf-8", "backslashreplace")


def _sections(comparison: Comparison, figures: Path) -> list[dict[str, Any]]:
    from anneal.plot.comparison import plot_budgets, plot_comparison

    sections = []
    for verdict in comparison.verdicts:
        problem, budget = scope = verdict.problem, verdict.budget
        contests = [c for c in comparison.contests if (c.problem, c.budget) == scope]
        section: dict[str, Any] = {"verdict": verdict, "contests": tables.contests(contests)}
        sections.append(section)
        if problem is None:
            continue
        cells = comparison.groups[problem, budget]
        stem = f"{list(comparison.problems).index(problem) + 1}-{problem[:60]}"
        pictures = {f"{stem}-{budget}": plot_comparison(comparison, problem, budget)}
        budgets = [other for name, other in comparison.groups if name == problem]
        if budget == budgets[-1] != budgets[0]:
            pictures[f"{stem}-budgets"] = plot_budgets(comparison, problem)
        section |= {
            "caption": tables.caption(cells[0]),
            "summary": tables.summary(cells),
            "pictures": [_save(figure, figures, name) for name, figure in pictures.items()],
        }
    return sections


def _save(figure: "Figure", folder: Path, name: str) -> str:
    """Write a figure as PDF, and return it as an address that holds the picture itself."""
    from anneal.plot.comparison import render

    name = re.sub(r"[^A-Za-z0-9.]+", "-", name.replace(",", ""))
    with replacing(folder / f"{name}.pdf") as scratch:
        scratch.write_bytes(render(figure, "pdf"))
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()


def _render(comparison: Comparison, sections: list[dict[str, Any]]) -> str:
    import jinja2

    failures = itertools.groupby(comparison.failures, lambda r: (r.problem, r.schedule, r.error))
    source = resources.files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(
        comparison=comparison,
        sections=sections,
        failures=[list(records) for _, records in failures],
    )

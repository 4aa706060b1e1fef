"""Writes a tuning's table, figures and page."""

import math
from collections.abc import Callable
from pathlib import Path

from anneal.bench.findings.wording import roughly
from anneal.bench.racing.contestants import spelt_out
from anneal.bench.reports import sheets, tables
from anneal.bench.reports.page import Picture, save_picture, write_page
from anneal.bench.tuning.proposals import BATCH
from anneal.bench.tuning.result import Candidate, Tuning

OUTPUTS = ("trials.csv", "report.html", "figures", "judging")


def write(tuning: Tuning, folder: Path, judging: Path) -> None:
    sheets.write(folder / "trials.csv", tuning.sheet())
    columns: dict[str, Callable[[Candidate], str]] = {
        "parameters": lambda each: spelt_out(each.parameters),
        "trial": lambda each: str(each.trial),
        "runs": lambda each: str(each.runs),
        "gap": lambda each: roughly(each.gap) if math.isfinite(each.gap) else "-",
        "failed": lambda each: str(len(each.errors)),
    }
    write_page(
        folder,
        "tuning",
        tuning=tuning,
        batch=BATCH,
        pictures=_pictures(tuning, folder),
        trials=tables.rows_of(tuning.trials, columns),
        judging=judging.relative_to(folder).as_posix(),
    )


def _pictures(tuning: Tuning, folder: Path) -> list[Picture]:
    from anneal.plot.tuning import plot_parameter

    return [
        save_picture(plot_parameter(tuning, name), folder, f"{number}-{name[:60]}")
        for number, name in enumerate(tuning.ranges, start=1)
    ]

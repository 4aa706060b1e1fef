"""Writes, draws and prints what `anneal solve` found."""

import functools
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from anneal.cli.delivery import Delivery
from anneal.cli.terminal import echo
from anneal.files import to_json
from anneal.printing import text_table
from anneal.storage.solutions import Answer
from anneal.storage.state_text import in_full

_SHOWN_ITEMS = 12


def hand_over(
    delivery: Delivery,
    answer: Answer,
    name: str,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
    error: BaseException | None,
) -> None:
    """Write the file first. If anything failed and there is no file, print the solution whole."""
    saved = output is not None and delivery.attempt(
        f"writing {output}", lambda: answer.write(output)
    )
    if output and not saved:
        delivery.keep_spare(to_json(answer.report), ".json")
    if error:
        delivery.fail(error, "the run broke off")
    if answer.decode_error:
        delivery.fail(answer.decode_error, "decode failed, so the state stands for the solution")
    drawn = plot is None or delivery.attempt(f"drawing {plot}", lambda: _draw(answer, name, plot))

    went_well = drawn and not (error or answer.decode_error or (output and not saved))
    text = to_json(answer.report) if as_json else _summary(answer, saved, saved or went_well)
    if not delivery.show(text) and not output:
        delivery.keep_spare(to_json(answer.report), ".json")
    for note in answer.result.notes:
        echo(note, err=True)


def _draw(answer: Answer, name: str, path: Path) -> None:
    from anneal.plot.run import save_run

    title = f"{name}: {answer.instance.objective_name} {answer.objective:.10g}"
    save_run(answer.result, path, title)


def _summary(answer: Answer, saved: bool, abridged: bool) -> str:
    result = answer.result
    objective = f"{answer.objective:.15g}" + ("" if result.feasible else " (not feasible)")
    facts = [
        (answer.instance.objective_name, objective),
        *result.describe_rules(),
        ("solution", _listing(answer.solution, saved, abridged)),
        *result.describe_run().items(),
    ]
    return text_table(facts, left=2)


def _listing(solution: Any, saved: bool, abridged: bool) -> str:
    """Abridge at every depth, since a route or a factor may be as long as a whole solution."""
    show = functools.partial(_member, saved=saved) if abridged else in_full
    solution = _plain(solution)
    if isinstance(solution, Mapping):
        items = (f"{label}={show(value)}" for label, value in solution.items())
    elif isinstance(solution, list):
        items = (show(item) for item in solution)
    else:
        return str(solution) if abridged else in_full(solution)
    count = _SHOWN_ITEMS if abridged else len(solution)
    shown = ", ".join(itertools.islice(items, count)).replace("\n", " ")
    if len(solution) <= count:
        return shown
    return f"{shown}, ... ({len(solution):,} in all{'' if saved else '; --output saves them'})"


def _member(value: Any, saved: bool) -> str:
    if not isinstance(plain := _plain(value), Mapping | list):
        return str(value)
    return f"[{_listing(plain, saved, abridged=True)}]"


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return value._asdict()
    return value.tolist() if hasattr(value, "tolist") else value

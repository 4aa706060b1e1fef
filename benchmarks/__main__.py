"""Reruns the benchmarks and rewrites their tables in docs/benchmarks.md.

python -m benchmarks                           all of them
python -m benchmarks tsp spins.update_rates    some modules, or single tables

ANNEAL_PEERS names the peers that the families run again: "pyvrp", "or_tools", or "" for neither.
The others keep the figures that the page has.
"""

import argparse
import importlib
import os
import platform
import re
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

from benchmarks.common import PAGE

MODULES = (
    "families",
    "planning",
    "spins",
    "tsp",
    "coloring",
    "own_problem",
    "start_up",
    "large_inputs",
    "checking",
    "error_bars",
    "schedules",
    "solution_time",
    "tuning",
    "ising_lab",
    "critical_points",
    "readings",
    "long_scans",
    "densities",
    "distributions",
    "ablations",
)
PACKAGES = (
    "numba",
    "numpy",
    "dwave-samplers",
    "openjij",
    "fast-tsp",
    "gcol",
    "simanneal",
    "mcising",
    "ortools",
    "pyvrp",
)


def tables(wanted: list[str]) -> Iterator[tuple[str, Callable[[int], Any]]]:
    for name in wanted:
        module, _, function = name.partition(".")
        found = importlib.import_module(f"benchmarks.{module}")
        by_name = {table.__name__: table for table in found.TABLES}
        for table in [by_name[function]] if function else found.TABLES:
            yield f"{module}.{table.__name__}", table


def machine() -> str:
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    vectors = next((name for name in ("avx512f", "avx2", "neon") if features.get(name)), "neither")
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"Processor: {binding.get_host_cpu_name()} ({vectors}), {os.cpu_count()} cores. "
        f"Python {platform.python_version()} on {platform.system()}, {packages}.\n"
    )


def record(name: str, text: str) -> None:
    """Replace what stands between a pair of marks, or add a new pair at the end of the page."""
    page, block = PAGE.read_text("utf-8"), f"<!-- {name} -->\n{text}<!-- end -->"
    page, found = re.subn(rf"(?s)<!-- {re.escape(name)} -->.*?<!-- end -->", lambda _: block, page)
    PAGE.write_text(page if found else f"{page}\n{block}\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", default=list(MODULES))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # One core for the peers too. They read it on import.
    record("machine", machine())
    for name, table in tables(arguments.names):
        text = table(arguments.seeds).markdown()
        print(text, flush=True)
        record(name, text)


if __name__ == "__main__":
    main()

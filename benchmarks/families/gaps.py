"""How far above the best known values a run ends: beside the peers, and in other units."""

import math
import os
import statistics
from collections.abc import Sequence

import anneal
from benchmarks.common import Table, per_cent, recorded
from benchmarks.families import cp_sat
from benchmarks.families.case import Case
from benchmarks.families.catalogue import load

SECONDS = 10
CP_SAT = f"OR-Tools is CP-SAT with {cp_sat.WORKERS} workers, on all cores."
PEERS = {"or_tools": "OR-Tools", "pyvrp": "PyVRP"}


def _gaps(case: Case, problem: anneal.Problem, seeds: int) -> list[float]:
    return [case.gap(anneal.solve(problem, time_limit=SECONDS, seed=s)) for s in range(seeds)]


def peer_gap(peer: str, title: str, name: str) -> float:
    """Run a peer, unless ANNEAL_PEERS leaves it out and the page has its figure."""
    figure = recorded(title).get(name, {}).get(PEERS[peer])
    if figure and peer not in os.environ.get("ANNEAL_PEERS", peer):
        return math.inf if figure == "none" else float(figure)
    case = load(name)
    return case.gap_of(getattr(case, peer)(SECONDS))


def _beside_peers(
    title: str, method: str, families: list[list[str]], seeds: int, peers: Sequence[str]
) -> Table:
    rows = []
    for names in families:
        medians = []
        for name in names:
            case = load(name)
            gaps = [_gaps(case, case.problem, seeds)]
            gaps += [[peer_gap(peer, title, name)] for peer in peers]
            rows.append([name, f"{case.best_known:,g}", *map(per_cent, gaps)])
            medians.append([statistics.median(solver) for solver in gaps])
        means = [statistics.fmean(solver) for solver in zip(*medians, strict=True)]
        rows.append(["mean", "", *(f"{m:.2f}" if math.isfinite(m) else "" for m in means)])
    return Table(
        title,
        f"{method} Per cent above the best known value after {SECONDS} s: our median and range "
        f'over {seeds} seeds, and one run of each peer. "none" means no feasible plan.',
        ["Instance", "Best known", "anneal", *map(PEERS.get, peers)],
        rows,
    )


def routing(seeds: int) -> Table:
    method = (
        "`examples/deliveries.py`, with capacities and then with time windows too. OR-Tools is "
        "its routing solver, with savings and then guided local search."
    )
    families = [["X-n101", "X-n251", "X-n502", "X-n1001"], ["R101", "RC208", "R1_2_1"]]
    return _beside_peers("Vehicle routing", method, families, seeds, list(PEERS))


def job_shops(seeds: int) -> Table:
    method, names = f"`examples/job_shop.py`. {CP_SAT}", ["ft10", "la21", "abz7", "ta01", "ta41"]
    return _beside_peers("Job shops", method, [names], seeds, ["or_tools"])


def flow_shops(seeds: int) -> Table:
    method, names = f"`examples/flow_shop.py`. {CP_SAT}", ["tai20_20", "tai50_20", "tai100_20"]
    return _beside_peers("Flow shops", method, [names], seeds, ["or_tools"])


def assignment(seeds: int) -> Table:
    method, names = f"`examples/assignment.py`. {CP_SAT}", ["c10200", "d10200", "e20400", "d201600"]
    return _beside_peers("Generalised assignment", method, [names], seeds, ["or_tools"])


def set_cover(seeds: int) -> Table:
    method, names = f"`examples/set_cover.py`. {CP_SAT}", ["scp41", "scpa1", "scpnre1"]
    return _beside_peers("Set cover", method, [names], seeds, ["or_tools"])


def bin_packing(seeds: int) -> Table:
    method = f"`examples/bin_packing.py`. {CP_SAT} Its model has a variable for each item and bin."
    names = ["t60", "u250", "u1000", "HARD0"]
    return _beside_peers("Bin packing", method, [names], seeds, ["or_tools"])


def rostering(seeds: int) -> Table:
    method = f"`examples/roster.py`, with four more rules in a subclass. {CP_SAT}"
    names = ["Instance4", "Instance8", "Instance13"]
    return _beside_peers("Rosters", method, [names], seeds, ["or_tools"])


def seating_and_curve(seeds: int) -> Table:
    """A share of runs takes 10 seeds to show, however few the other benchmarks use."""
    seeds, rows = max(seeds, 10), []
    for name in ("seating", "curve"):
        case = load(name)
        gaps = _gaps(case, case.problem, seeds)
        reached = sum(gap <= 0 for gap in gaps)
        rows.append([name, f"{case.best_known:,g}", per_cent(gaps), f"{reached} of {seeds}"])
    return Table(
        "Seating, and a curve fit",
        "`examples/seating.py` on 120 guests at 15 tables, scored by the pairs of friends who sit "
        "together, and `examples/curve_fit.py` on 200 points, scored by the sum of squares. "
        f"A run has {SECONDS} s.",
        ["Case", "Best known", "% worse", "Runs that reach it"],
        rows,
    )


def other_units(seeds: int) -> Table:
    units = {"As published": 1, "× 1,000": 1000, "÷ 1,000": 0.001}
    scaled = {"X-n251": "loads", "R101": "loads", "d10200": "workloads", "Instance8": "minutes"}
    rows = []
    for name, quantity in scaled.items():
        case = load(name)
        gaps = [_gaps(case, case.build(unit), seeds) for unit in units.values()]
        rows.append([name, quantity, *map(per_cent, gaps)])
    return Table(
        "Constraints in other units",
        "One constraint's data and its limits are scaled. Costs and other constraints stay as they "
        f"are. Per cent above the best known value after {SECONDS} s, over {seeds} seeds.",
        ["Instance", "Scaled", *units],
        rows,
    )


TABLES = [
    routing,
    job_shops,
    flow_shops,
    assignment,
    set_cover,
    bin_packing,
    rostering,
    seating_and_curve,
    other_units,
]

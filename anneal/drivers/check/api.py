"""`check`: runs the spot checks, and proves what enumeration can."""

from anneal import contract
from anneal.drivers.check import balance
from anneal.drivers.check.inquiry import Inquiry
from anneal.drivers.check.machine import compare_with_interpreter
from anneal.drivers.check.motion import judge_motion
from anneal.drivers.check.proof import Proof, enumerate_chain
from anneal.drivers.check.report import Report
from anneal.drivers.check.spots import SpotChecks
from anneal.errors import InputError, look_up, real_number
from anneal.kernels import available_kernels
from anneal.native import resolve_seed
from anneal.problem import Problem, Purpose


def check(
    problem: Problem,
    *,
    purpose: Purpose = "sample",
    seed: int | None = 0,
    time_limit: float = 10.0,
) -> Report:
    """Look for faults in a problem's energy and moves. Print the report to read it.

    `report.ok` is false if there is any fault, or with `purpose="solve"`, any that spoils solving.
    What doesn't fit in `time_limit` seconds, compilation aside, is reported as not checked.
    """
    contract.require_problem(problem)
    look_up("purpose", purpose, dict.fromkeys(("solve", "sample")))
    time_limit = real_number("time_limit", time_limit, 0, finite=False)
    report = Report(type(problem).__name__, purpose, resolve_seed(seed))
    try:
        contract.require_one_chain(problem)
    except InputError as error:
        report.unchecked.append(f"its energy and moves: {error}")
        return report

    inquiry = Inquiry(problem, report, min(time_limit, 1e9))
    spots = SpotChecks(inquiry)
    inquiry.allot(0.25)
    spots.run()
    if not inquiry.has_a_chain:
        spots.vouch_for_deltas()
        report.unchecked.append("the chain as a whole, until these faults are mended")
        return report
    inquiry.allot(0.2)
    judge_motion(inquiry, spots.moving)
    if inquiry.description.compiled:
        inquiry.allot(0.15)
        compare_with_interpreter(inquiry)
    _check_chain(inquiry, spots)

    if tuned := [name for name in available_kernels(problem) if name != "metropolis"]:
        names = ", ".join(map(repr, tuned))
        report.unchecked.append(f"the tuned kernels ({names}), which have moves of their own")
    if contract.defines(problem, "delta") and not any(k.delta for k in inquiry.description.moves):
        report.unchecked.append("delta, which is not used: it belongs with propose and one energy")
    if contract.defines(problem, "tune"):
        report.unchecked.append("the moves after tune has changed them")
    return report


def _check_chain(inquiry: Inquiry, spots: SpotChecks) -> None:
    report = inquiry.report
    inquiry.allot(0.7)
    table = enumerate_chain(inquiry)
    inquiry.allot(1.0)
    if not isinstance(table, str):
        with inquiry.enumerating() as obstacles:
            Proof(inquiry, table).run()
        report.unchecked += [f"the rest of the chain: {reason}" for reason in obstacles]
        return
    spots.vouch_for_deltas()
    with inquiry.enumerating():
        spots.conservation.judge()
    balance.spot_check(inquiry)
    if spots.saw_a_stay:
        report.spot_checked.append("the chain can stay put, so it is aperiodic if it is connected")
    if not report.has("disconnected"):
        period = "" if spots.saw_a_stay else ", and whether the chain is periodic"
        report.unchecked.append(f"whether all starts can reach each other{period}: {table}")

"""`check`: spot-checks a problem on random walks, and proves what enumeration can."""

from anneal import contract
from anneal.drivers.check import detailed_balance
from anneal.drivers.check.compiled_code import compare_with_interpreter, compare_with_recount
from anneal.drivers.check.context import CheckContext
from anneal.drivers.check.exhaustive import ExhaustiveCheck, enumerate_chain
from anneal.drivers.check.frozen_moves import find_frozen_moves
from anneal.drivers.check.pure_rules import check_rules
from anneal.drivers.check.random_walks import RandomWalks
from anneal.drivers.check.report import Report
from anneal.errors import InputError, look_up, real_number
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

    context = CheckContext(problem, report, min(time_limit, 1e9))
    walks = RandomWalks(context)
    if context.moves.rulebook:
        context.allot(0.15)
        check_rules(context, context.moves.rulebook)
    if context.has_a_chain:
        context.allot(0.25)
        walks.run()
    if not context.has_a_chain:
        walks.summarise_deltas()
        report.unchecked.append("the chain as a whole, until these faults are mended")
        return report
    if context.has_own_moves:
        context.allot(0.2)
        find_frozen_moves(context, walks.moving)
    if context.description.compiled:
        context.allot(0.15)
        is_incremental = context.description.is_incremental
        (compare_with_recount if is_incremental else compare_with_interpreter)(context)
    _check_chain(context, walks)

    if tuned := context.description.tuned_kernels:
        names = ", ".join(map(repr, tuned))
        report.unchecked.append(f"the tuned kernels ({names}), which have moves of their own")
    if contract.defines(problem, "delta") and not any(k.delta for k in context.description.moves):
        report.unchecked.append("delta, which is not used: it belongs with propose and one energy")
    if contract.defines(problem, "tune"):
        report.unchecked.append("the moves after tune has changed them")
    return report


def _check_chain(context: CheckContext, walks: RandomWalks) -> None:
    report = context.report
    context.allot(0.7)
    table = enumerate_chain(context)
    context.allot(1.0)
    if not isinstance(table, str):
        with context.enumerating() as obstacles:
            ExhaustiveCheck(context, table).run()
        report.unchecked += [f"the rest of the chain: {reason}" for reason in obstacles]
        return
    walks.summarise_deltas()
    if context.has_own_moves:
        with context.enumerating():
            walks.conserved.judge()
        detailed_balance.spot_check(context)
    if walks.saw_a_stay:
        report.spot_checked.append("the chain can stay put, so it is aperiodic if it is connected")
    if not report.has("disconnected"):
        period = "" if walks.saw_a_stay else ", and whether the chain is periodic"
        report.unchecked.append(f"whether all starts can reach each other{period}: {table}")

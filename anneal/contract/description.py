"""What a search may rely on in a problem, and which inherited parts no longer fit it."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any

from anneal.contract import members
from anneal.contract.moves import MoveKind, move_kinds
from anneal.errors import InputError, real_number
from anneal.native import Rng
from anneal.native.hooks import is_jit_disabled
from anneal.problem import Problem
from anneal.rules import RuleSpec, rules_of, space_of
from anneal.spaces import Space

if TYPE_CHECKING:
    from anneal.kernels import Kernel

#: From here on, a float can't tell one integer from the next.
LARGEST_EXACT = 2**53

_shared: ContextVar["Description | None"] = ContextVar("description", default=None)


class Description:
    """Each fact is worked out once, when it is first asked for: a bound may be slow to find."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._name = problem, type(problem).__name__

    @classmethod
    def of(cls, problem: Problem) -> "Description":
        """Return the problem's description that is being `shared`, or else a new one."""
        shared = _shared.get()
        return shared if shared and shared.problem is problem else cls(problem)

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        """Have one reading serve a whole set-up. A later one must see any change to the problem."""
        token = _shared.set(self)
        try:
            yield
        finally:
            _shared.reset(token)

    @cached_property
    def space(self) -> Space | None:
        return space_of(self.problem)

    @property
    def has_rules(self) -> bool:
        return bool(self._rules)

    @property
    def is_incremental(self) -> bool:
        """Whether it has a space or rules, for which a move prices the parts that it touched."""
        return self.has_rules or self.space is not None

    @cached_property
    def sweep_size(self) -> int | None:
        """The steps that touch each part of a state once, if the problem or its space says."""
        size = getattr(self.problem, "sweep_size", None)
        return self.space.size if size is None and self.space is not None else size

    @cached_property
    def model_state(self) -> Any:
        """A start that belongs to no run, and shows the form of the states. Don't change it."""
        return self.problem.initial_state(Rng(0))

    @cached_property
    def log_state_count(self) -> float | None:
        """ln of the number of states, feasible or not, if the problem or its space says."""
        count = getattr(self.problem, "log_state_count", None)
        if count is None and self.space is not None:
            return self.space.log_state_count
        return count() if callable(count) else count

    @cached_property
    def moves_since_count(self) -> list[str]:
        """The moves that a subclass has changed since `log_state_count` was written for others."""
        # A cached property is on the instance too, though no method assigns it.
        definers = (cls for cls in type(self.problem).__mro__ if "log_state_count" in vars(cls))
        author = members.owner(self.problem, "log_state_count") or next(definers, None)
        roots = [name for kind in self.moves for name in (kind.propose, kind.apply) if name]
        return members.changed_since(self.problem, author, roots) if author else []

    @cached_property
    def has_weighted_sweep(self) -> bool:
        """Whether it has a `weighted_sweep` that was written for its present energy and moves."""
        author = members.owner(self.problem, "weighted_sweep")
        if author is None or not members.defines(self.problem, "weighted_sweep"):
            return False
        return self.compiled and not members.changed_since(self.problem, author, self._methods)

    @cached_property
    def moves(self) -> tuple[MoveKind, ...]:
        """The kinds of move, with any `delta` that fits. It raises if the problem has no move."""
        return tuple(
            kind._replace(delta=None)
            if self.has_rules or kind.delta in self._stale_deltas
            else kind
            for kind in move_kinds(self.problem)
        )

    @property
    def in_place(self) -> bool:
        return self.moves[0].apply is not None

    @cached_property
    def constrained(self) -> bool:
        """Whether a search must ask `is_feasible` before it calls a state the best."""
        problem = self.problem
        if self.has_rules:
            return any(rule.is_constraint for rule in self._rules)
        if not members.defines(problem, "is_feasible"):
            return False
        declarer = members.owner(problem, "energy_is_penalty") or type(problem)
        is_stale = members.changed_since(problem, declarer, ("energy", "is_feasible"))
        return bool(is_stale) or not problem.energy_is_penalty

    @property
    def search_methods(self) -> list[str]:
        """The problem's own methods that the textbook kernel's loop calls."""
        kinds = self.moves if self.space is None else ()
        names = [name for kind in kinds for name in kind[2:] if name]
        if self.has_rules:
            return [*names, *(rule.name for rule in self._rules)]
        return [*names, "energy", *["is_feasible"] * self.constrained]

    @cached_property
    def lower_bound(self) -> float:
        """The energy below which no state lies, or -inf if the problem doesn't say."""
        if self.has_rules and not any(rule.is_energy for rule in self._rules):
            return 0.0
        bound = None if self._replaced_since_bound else getattr(self.problem, "lower_bound", None)
        bound = bound() if callable(bound) else bound
        if bound is None:
            return -math.inf
        bound = real_number("lower_bound", bound, finite=False)
        return bound if abs(bound) < LARGEST_EXACT else -math.inf  # Rounding could pass for it.

    @cached_property
    def compiled(self) -> bool:
        """Whether the textbook kernel is machine code. A subclass with new code must ask anew."""
        return bool(self._compiled_class) and not self._uncompiled and not is_jit_disabled()

    @cached_property
    def tuned_kernels(self) -> Mapping[str, "type[Kernel]"]:
        """By name, the problem's own kernels, unless they would ignore some of its code."""
        return {} if self.ignored_by_tuned_kernels else self.problem.tuned_kernels()

    @cached_property
    def ignored_by_tuned_kernels(self) -> list[str]:
        """The parts of the chain that a subclass has changed since they were written."""
        base = members.owner(self.problem, "tuned_kernels")
        if base is None or base is Problem:
            return []
        roots = [*self._methods, "is_feasible", "tune", "move_weights"]
        return members.changed_since(self.problem, base, roots)

    @property
    def has_own_start(self) -> bool:
        """Whether a subclass's `initial_state` replaces a tuned kernel's way to start."""
        problem = self.problem
        return members.depth(problem, "initial_state") < members.depth(problem, "tuned_kernels")

    def dropped(self, textbook: bool, bounded: bool = True) -> list[str]:
        """Return a sentence for each thing that the class has, and that a run can't use.

        The run is on the `textbook` kernel or not, and is `bounded` if a bound would stop it.
        """
        reasons = {"its lower_bound": self._replaced_since_bound} if bounded else {}
        if textbook:
            reasons["the tuned kernels"] = self.ignored_by_tuned_kernels
            reasons[" and ".join(self._stale_deltas)] = ["energy"] * bool(self._stale_deltas)
        lines = [
            f"{what}, since {self._name} has its own {' and '.join(names)}"
            for what, names in reasons.items()
            if names
        ]
        has_delta = members.depth(self.problem, "delta") <= members.depth(self.problem, "neighbour")
        if textbook and self.has_rules:
            deltas = [kind.delta for kind in move_kinds(self.problem) if kind.delta]
            lines += [f"{' and '.join(deltas)}, since the rules price each move"] * bool(deltas)
        elif (
            textbook and not self.in_place and has_delta and members.defines(self.problem, "delta")
        ):
            lines.append("delta, which belongs with propose and apply, and not with neighbour")
        if textbook and self._compiled_class and is_jit_disabled():
            lines.append("machine code, since NUMBA_DISABLE_JIT is set")
        elif textbook and self._uncompiled:
            lines.append(
                f"machine code, since {self._name} has its own {' and '.join(self._uncompiled)}; "
                f"put @anneal.compiled on {self._name} to compile that too"
            )
        return lines

    def blame_for_drift(self) -> str:
        """Return a clause on any code that a subclass has replaced beneath an inherited `delta`."""
        deltas = [kind.delta for kind in self.moves if kind.delta]
        roots = (*deltas, "energy", *(kind.apply for kind in self.moves if kind.apply))
        names = sorted({name for delta in deltas for name in self._replaced_since(delta, roots)})
        clause = f". It was written before {self._name} replaced {' and '.join(names)}"
        return f"{clause}, so give {self._name} an energy of its own too" if names else ""

    @cached_property
    def _rules(self) -> list[RuleSpec]:
        return rules_of(type(self.problem))

    @cached_property
    def _methods(self) -> list[str]:
        try:
            return self.search_methods
        except InputError:  # A series, or a problem for tuned kernels alone, needs no move.
            return ["energy"]

    @cached_property
    def _stale_deltas(self) -> list[str]:
        """Those that were written for an `energy` that a subclass has since replaced."""
        problem = self.problem
        return [
            kind.delta
            for kind in move_kinds(problem)
            if kind.delta and members.depth(problem, "energy") < members.depth(problem, kind.delta)
            if "energy" in self._replaced_since(kind.delta, ("energy",))
        ]

    @cached_property
    def _replaced_since_bound(self) -> list[str]:
        if getattr(self.problem, "lower_bound", None) is None:
            return []
        author = members.owner(self.problem, "lower_bound")
        if author and (known := rules_of(author)):
            names = [rule.name for rule in (*known, *self._rules)]
            return members.changed_since(self.problem, author, names)
        return self._replaced_since("lower_bound", ("energy", "is_feasible"))

    def _replaced_since(self, name: str, roots: tuple[str, ...]) -> list[str]:
        author = members.owner(self.problem, name)
        return members.replaced_since(self.problem, author, roots) if author else []

    @cached_property
    def _compiled_class(self) -> type | None:
        return members.owner(self.problem, "__compiled__")

    @cached_property
    def _uncompiled(self) -> list[str]:
        base = self._compiled_class
        return members.changed_since(self.problem, base, self._methods) if base else []

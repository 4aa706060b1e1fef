"""Tests that a rule depends on its part alone, without which a move can't be priced by parts."""

import types
from collections.abc import Iterator
from typing import Any

from anneal.drivers.check.context import CheckContext
from anneal.identity.parts import Parts
from anneal.native import Rng
from anneal.rules import Rulebook
from anneal.rules.amounts import for_part
from anneal.spaces import Partition, Space

_STATES = 24


def check_rules(context: CheckContext, rulebook: Rulebook) -> None:
    rng, purity, states = Rng(context.report.seed), _Purity(context, rulebook), list[Any]()
    try:
        while len(states) < _STATES and not (len(states) > 1 and context.is_late()):
            purity.method, purity.state = "initial_state", None
            states.append(context.moves.initial_state(rng))
            if len(states) == 1:
                purity.watch_attributes(states[0])
            else:
                purity.compare_orders(states[-1], states[-2])
    except Exception as error:
        context.failure(error, purity.method, purity.state)
    if context.has_a_chain:
        claim = f"each rule's amount depends on its part alone ({len(states)} states)"
        context.report.spot_checked.append(claim)


class _Purity:
    def __init__(self, context: CheckContext, rulebook: Rulebook) -> None:
        self._context, self._rulebook = context, rulebook
        #: What is being called, and on what, in case it raises.
        self.method, self.state = "initial_state", None

    def watch_attributes(self, state: Any) -> None:
        """Scratch space and caches are sound. They stay as they are when a call is repeated."""
        digests = self._digests()
        for index, rule in enumerate(self._rulebook.rules):
            changed = []
            for _ in range(2):
                self._amounts(index, state)
                before, digests = digests, self._digests()
                changed.append([path for path in digests if digests[path] != before.get(path)])
            if changed[1]:
                message = f"{rule} changes {changed[1][0]} each time that it is called"
                self._context.fault("unrepeatable", rule.name, message, state=state)
            elif changed[0]:
                self._context.report.unchecked.append(
                    f"whether {changed[0][0]}, which {rule} writes to, is only a cache or scratch "
                    "space, as it must be"
                )

    def compare_orders(self, state: Any, other: Any) -> None:
        """Ask for the parts in order, and then backwards, after those of another state."""
        rulebook, indices = self._rulebook, range(len(self._rulebook.rules))
        forwards = [self._amounts(index, state) for index in indices]
        for index in indices:
            self._amounts(index, other)
        for index in reversed(indices):
            rule, partition = rulebook.rules[index], rulebook.partitions[index]
            for number, again in self._backwards(index, state):
                first = forwards[index][number]
                if first != again and not self._context.tolerance.energies_agree(first, again):
                    message = (
                        f"{rule}{for_part(rule, partition, number)} is not repeatable: it gave "
                        f"{first:.12g}, then {again:.12g}"
                    )
                    self._context.fault("unrepeatable", rule.name, message, state=state)
                    break

    def _amounts(self, index: int, state: Any) -> dict[int, float]:
        self.method, self.state = self._rulebook.rules[index].name, state
        return self._rulebook.amounts(index, state)

    def _backwards(self, index: int, state: Any) -> Iterator[tuple[int, float]]:
        rulebook = self._rulebook
        self.method, self.state = rulebook.rules[index].name, state
        for number, part in reversed(list(rulebook.parts(index, state))):
            yield number, rulebook.amount(index, number, part)

    def _digests(self) -> dict[str, str]:
        held = vars(self._context.problem).items()
        own = {name: value for name, value in held if not isinstance(value, Space | Partition)}
        digests = Parts(types.SimpleNamespace(**own)).digests
        return {path: digest for path, digest in digests.items() if path.startswith("self.")}

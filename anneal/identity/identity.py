"""An identity as it is stored, and how a stored one is compared with today's."""

import contextlib
import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from anneal import contract
from anneal.copies import private_copy
from anneal.errors import warn
from anneal.identity.origins import is_ours
from anneal.identity.parts import Parts
from anneal.identity.probes import probe_states
from anneal.native import Rng
from anneal.problem import Problem
from anneal.rules import Rulebook, has_rules, space_of
from anneal.sets import holds_sets, with_sorted_sets

_WALK = "the energy along a seeded walk"
#: The parts that are on the object. In a dict of functions, each function itself is code.
_DATA = re.compile(r"self((\[.*\])?\..*)?", re.DOTALL)
_STEPS = 8
_MOST_NAMED = 4


class Identity(str):
    """Text to store: "#", a short digest to show, a space, and each part's digest as JSON."""

    #: What it was made from, since format 1 stored other digests of that.
    _thing: Any

    def changes_since(self, stored: str, *, mended: bool = False) -> str | None:
        """Name the parts that differ from a stored identity, or return None if it is the same.

        Warn of any part that could not be compared. If the user has `mended` a fault, only what is
        on the object and its energies must be the same.
        """
        if " " not in stored:
            from anneal.identity import format_1

            if not format_1.recognises(self._thing, stored):
                return "its data or its code"
            if unread := format_1.unread(self._thing, stored):
                _warn_not_compared(unread, "format 1 did not record")
            return None
        old, new = _facts(stored), _facts(self)
        caches = [*old["caches"], *new["caches"]]
        excused = {"can't be read": sorted({*old["opaque"], *new["opaque"]})}
        changed = []
        for path in _differing(new["parts"], old["parts"]):
            was, now = old["parts"].get(path, ""), new["parts"].get(path, "")
            if any(path == c or path.startswith((f"{c}.", f"{c}[")) for c in caches):
                excused.setdefault("changes whenever the problem runs", []).append(path)
            elif ":" in was and ":" in now and was.split(":")[0] != now.split(":")[0]:
                excused.setdefault("was read by another version of Python", []).append(path)
            elif mended and not (path == _WALK or _DATA.fullmatch(path)):
                excused.setdefault("was edited after the run raised", []).append(path)
            else:
                changed.append(path)
        if changed:
            return _listed(changed)
        for reason, paths in excused.items():
            if paths:
                _warn_not_compared(paths, reason)
        return None

    def succeeding(self, stored: str) -> str:
        """Return the text to store next. A cache that is full by now no longer shows as one."""
        return _with_caches(self, _facts(stored)["caches"] if " " in stored else [])

    def after_a_run(self, stored: str) -> str:
        """Return the text to store once a run has shown what else the problem's methods change."""
        if not _runs_users_code(self._thing):
            return stored
        before, now = _facts(self)["parts"], Parts(private_copy(self._thing))
        changed = [path for path in now.digests if now.digests[path] != before.get(path)]
        return _with_caches(stored, [path for path in changed if path not in now.empty])


def _with_caches(text: str, paths: list[str]) -> str:
    facts = _facts(text)
    return _text(facts | {"caches": sorted({*facts["caches"], *paths})})


def _text(facts: dict[str, Any]) -> str:
    text = json.dumps(facts)
    return f"#{hashlib.sha256(text.encode()).hexdigest()[:12]} {text}"


def _facts(text: str) -> dict[str, Any]:
    return json.loads(text.partition(" ")[2])


def _warn_not_compared(paths: list[str], reason: str) -> None:
    message = f"the stored work is taken to be of the same problem, without comparing what {reason}"
    warn(f"{message}: {_listed(paths)}")


def identify(thing: object) -> Identity:
    """Return the identity of a problem, a schedule or any function, for `ResultFolder.agree`.

    Ours are known by their data alone. The user's are known by their code as well, and a problem by
    its energies too, which show what neither holds.
    """
    if isinstance(thing, Problem) and _runs_users_code(thing):
        facts = _probe(private_copy(thing))
    else:
        parts = Parts(thing)
        facts = {"parts": parts.digests, "caches": [], "opaque": sorted(parts.opaque)}
    identity = Identity(_text(facts))
    identity._thing = thing
    return identity


def _runs_users_code(thing: object) -> bool:
    """The only rule of ours is the one by which `minimize` calls a user's function."""
    return not is_ours(type(thing)) or has_rules(thing)


def _probe(problem: Problem) -> dict[str, Any]:
    """Walk twice, to tell the data from what the problem's own methods load or keep changing."""
    fresh, energies, used = Parts(problem), _energies(problem, _STEPS), Parts(problem)
    again, later = _energies(problem, 2 * _STEPS)[: len(energies)], Parts(problem)
    digests = {path: digest for path, digest in fresh.digests.items() if path not in fresh.empty}
    digests = used.digests | digests | {_WALK: " ".join(energies)}
    caches = {*_differing(digests, used.digests), *_differing(digests, later.digests)} - {_WALK}
    caches |= {_WALK} if again != energies else set()
    return {"parts": digests, "caches": sorted(caches), "opaque": sorted(used.opaque)}


def _differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return [path for path in one | other if one.get(path) != other.get(path)]


def _energies(problem: Problem, steps: int) -> list[str]:
    """Rounded, so that another machine's maths library gives the same."""
    energies = []
    with contextlib.suppress(Exception, SystemExit):  # A run will meet it too, and report it.
        energy, rulebook = contract.unbound(problem, "energy"), Rulebook(problem)
        for state in _walk(problem, steps):
            # Rules are read one by one, since constraints and guides don't show in the energy.
            amounts = (rulebook.amounts(n, state).values() for n in range(len(rulebook.rules)))
            figures = [math.fsum(map(abs, each)) for each in amounts] or [energy(problem, state)]
            energies += [f"{float(figure):.9g}" for figure in figures]
            if not rulebook.rules:
                contract.is_feasible(problem, state)
    return energies


def _walk(problem: Problem, steps: int) -> Iterator[Any]:
    """Yield the state after every fourth step. A space's moves are ours, and so are not used."""
    rng = Rng(0)
    if (space := space_of(problem)) is not None:
        yield from probe_states(space, steps // 4, rng)
        return
    state = problem.initial_state(rng)
    kinds = [] if problem.is_series else contract.Description(problem).moves
    for step, kind in zip(range(steps), itertools.cycle(kinds)):
        state = with_sorted_sets(state) if holds_sets(state) else state
        state = contract.moved(problem, kind, state, rng)
        if step % 4 == 3:
            yield state


def _listed(paths: list[str]) -> str:
    more = len(paths) - _MOST_NAMED
    return ", ".join(paths[:_MOST_NAMED]) + f" and {more} more" * (more > 0)

"""An identity as it is stored, and how a stored one is compared with today's."""

import contextlib
import hashlib
import itertools
import json
import warnings
from typing import Any

from anneal import contract
from anneal.errors import AnnealWarning
from anneal.identity.origins import is_ours
from anneal.identity.parts import Parts
from anneal.native import Rng
from anneal.problem import Problem
from anneal.sets import holds_sets, with_sorted_sets
from anneal.states import private_copy

_WALK = "the energy along a seeded walk"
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

            return None if format_1.recognises(self._thing, stored) else "its data or its code"
        old, new = (json.loads(text.partition(" ")[2]) for text in (stored, self))
        caches = [*old["caches"], *new["caches"]]
        excused = {"can't be read": sorted({*old["opaque"], *new["opaque"]})}
        changed = []
        for path in dict.fromkeys((*new["parts"], *old["parts"])):
            was, now = old["parts"].get(path, ""), new["parts"].get(path, "")
            if was == now:
                continue
            if any(path == c or path.startswith((f"{c}.", f"{c}[")) for c in caches):
                excused.setdefault("changes whenever the problem runs", []).append(path)
            elif ":" in was and ":" in now and was.split(":")[0] != now.split(":")[0]:
                excused.setdefault("was read by another version of Python", []).append(path)
            elif mended and not (path.startswith(("self.", "self[")) or path in ("self", _WALK)):
                excused.setdefault("was edited after the run raised", []).append(path)
            else:
                changed.append(path)
        if changed:
            return _listed(changed)
        for reason, paths in excused.items():
            if paths:
                warn_not_compared(paths, reason)
        return None


def warn_not_compared(paths: list[str], reason: str) -> None:
    message = f"the stored work is taken to be of the same problem, without comparing what {reason}"
    warnings.warn(f"{message}: {_listed(paths)}", AnnealWarning, stacklevel=3)


def identify(thing: Any) -> Identity:
    """Return the identity of a problem, a schedule or any function, for `ResultFolder.agree`.

    Ours are known by their data alone. The user's are known by their code as well, and a problem by
    its energies too, which show what neither holds.
    """
    caches = []
    if isinstance(thing, Problem) and not is_ours(type(thing)):
        twin = thing
        with contextlib.suppress(Exception):  # If it can't be copied, its caches fill a little.
            twin = private_copy(thing)
        parts, walks, after = Parts(twin), (_energies(twin), _energies(twin)), Parts(twin)
        parts.digests[_WALK], after.digests[_WALK] = walks
        paths = parts.digests.keys() | after.digests.keys()
        caches = sorted(p for p in paths if parts.digests.get(p) != after.digests.get(p))
    else:
        parts = Parts(thing)
    facts = {"parts": parts.digests, "caches": caches, "opaque": sorted(parts.opaque)}
    text = json.dumps(facts)
    identity = Identity(f"#{hashlib.sha256(text.encode()).hexdigest()[:12]} {text}")
    identity._thing = thing
    return identity


def _energies(problem: Problem) -> str:
    """Rounded, so that another machine's maths library gives the same."""
    rng, energies = Rng(0), []
    with contextlib.suppress(Exception):  # A run will meet the same error, and report it.
        state = problem.initial_state(rng)
        kinds = [] if problem.is_series else contract.move_kinds(problem)
        for step, kind in zip(range(12), itertools.cycle(kinds)):
            state = with_sorted_sets(state) if holds_sets(state) else state
            state = contract.moved(problem, kind, state, rng)
            if step % 4 == 3:
                energies.append(f"{float(problem.energy(state)):.9g}")
    return " ".join(energies)


def _listed(paths: list[str]) -> str:
    more = len(paths) - _MOST_NAMED
    return ", ".join(paths[:_MOST_NAMED]) + f" and {more} more" * (more > 0)

"""Every use of what Numba keeps private.

A release of Numba may change any of it, and some would then fail in silence, by compiling for ever.
So each function here has a test of its effect, and no other package reaches past Numba's
extension API.
"""

from anneal.native.hooks.caches import CodeCache
from anneal.native.hooks.compiling import compile_helper, compile_leanly, is_lean, load_registries
from anneal.native.hooks.dispatchers import (
    around_compiling,
    around_finding_code,
    declared_options,
    declared_signatures,
    ignore_literals,
    is_dispatcher,
    is_jit_disabled,
    python_function,
)
from anneal.native.hooks.values import type_code, without_owner

__all__ = [
    "CodeCache",
    "around_compiling",
    "around_finding_code",
    "compile_helper",
    "compile_leanly",
    "declared_options",
    "declared_signatures",
    "ignore_literals",
    "is_dispatcher",
    "is_jit_disabled",
    "is_lean",
    "load_registries",
    "python_function",
    "type_code",
    "without_owner",
]

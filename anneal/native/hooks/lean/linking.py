"""Joins a function and its helpers into one LLVM module, which is optimised once."""

import collections
import functools
import re
from collections.abc import Collection
from typing import Any

from llvmlite import binding as llvm

#: Numba's pruning of reference counts knows the functions of its runtime by these names.
_RUNTIME = ("NRT_", "nrt_")
_SYMBOL = re.compile(r"@([\w.$]+)")
_DEFINITION_AND_CALL = 2


def simplified(text: str, builder: Any) -> Any:
    """Parse a module, and turn its variables into values before any caller inlines them."""
    module = llvm.parse_assembly(text)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    _add_simplification(passes)
    passes.run(module, builder)
    return module


def _add_simplification(passes: Any) -> None:
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()


def defined_names(module: Any) -> set[str]:
    return {function.name for function in module.functions if not function.is_declaration}


def allow_twins(module: Any) -> None:
    """Numba defines some functions in every module that needs them, such as one for `raise`."""
    for function in module.functions:
        if not function.is_declaration and function.linkage == llvm.Linkage.external:
            function.linkage = "weak_odr"


def spare_from_optimising(module: Any) -> None:
    """For a wrapper, which is long, runs once a call and does little but call Python's API."""
    for function in module.functions:
        if not function.is_declaration:
            _mark(function, "noinline", "optnone")


def fold_helpers(module: Any, exported: Collection[str], builder: Any) -> None:
    """Inline what asks for it or has one caller, and drop the reference counts that then cancel.

    All that is not exported becomes private, so LLVM may change how it is called, or drop it.
    """
    private = set()
    for function in module.functions:
        name = function.name
        if not (function.is_declaration or name.startswith(_RUNTIME) or name in exported):
            # Under its old name, the loader would hand it to later code that calls it as before.
            function.name, function.linkage = name + ".private", "internal"
            private.add(function.name)
        elif function.linkage == llvm.Linkage.weak_odr:
            function.linkage = "external"
    # Each helper has a variable for its constants. To load one from the cache imports its module.
    for variable in module.global_variables:
        if variable.linkage == llvm.Linkage.common and variable.name not in exported:
            variable.linkage = "linkonce_any"
    _inlining().run(module, builder)
    # LLVM would inline these too, but would optimise their code again at each level on the way up.
    mentions = collections.Counter(_SYMBOL.findall(str(module)))
    for name in private & defined_names(module):
        function = module.get_function(name)
        if mentions[name] == _DEFINITION_AND_CALL and b"noinline" not in b"".join(
            function.attributes
        ):
            _mark(function, "alwaysinline")
    _add_simplification(passes := _inlining())
    passes.add_refprune_pass()
    passes.run(module, builder)


def _inlining() -> Any:
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    return passes


def _mark(function: Any, *attributes: str) -> None:
    """These only save time, so they can be done without."""
    for attribute in attributes if _can_mark() else ():
        function.add_function_attribute(attribute)


@functools.cache
def _can_mark() -> bool:
    """Older releases of llvmlite put the attribute on the returned value, which LLVM refuses."""
    module = llvm.parse_assembly("declare i32 @f()")
    module.get_function("f").add_function_attribute("noinline")
    return "noinline i32" not in str(module)

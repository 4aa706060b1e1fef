"""Turns a typed function into LLVM code, and into less of it than Numba would."""

import collections
import functools
from collections.abc import Iterable
from typing import Any

from numba.core import ir, lowering, typed_passes

from anneal.native import elements
from anneal.native.hooks.lean import ownership
from anneal.native.hooks.lean.library import LeanLibrary
from anneal.native.hooks.replacing import replaced


def lower(state: Any) -> None:
    """Generate a function's LLVM code. That of a helper waits for a caller to link it."""
    flags = state.flags
    library = state.library = LeanLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
    is_helper = flags.no_cpython_wrapper and not flags.no_compile
    if is_helper:
        flags.no_compile = flags.no_cfunc_wrapper = True
    _LeanLowering().run_pass(state)
    if is_helper:
        # A dispatcher knows its code by a built-in function, which nothing calls.
        state.cr = state.cr._replace(cfunc=object().__sizeof__)
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [library])


def assignments_in(blocks: Iterable[Any]) -> list[Any]:
    return [statement for block in blocks for statement in block.find_insts(ir.Assign)]


class _Uncounted:
    def incref(self, *_: Any) -> None:
        pass

    decref = incref


class _LeanLower(lowering.Lower):
    """Counts no references for variables that borrow, and reaches an array's elements directly."""

    def init(self) -> None:
        super().init()
        self.library.environment = self.env
        self._borrowers: set[str] = set()
        if self.generator_info:
            return
        models, assignments = self.context.data_model_manager, assignments_in(self.blocks.values())
        is_counted = functools.cache(lambda kind: models[kind].contains_nrt_meminfo())
        owners = ownership.owners(assignments, self.fndesc.typemap, is_counted)
        writes = collections.Counter(assignment.target.name for assignment in assignments)
        self._borrowers = {name for name in writes.keys() - owners if is_counted(self.typeof(name))}
        for block in self.blocks.values():
            block.body = [s for s in block.body if not isinstance(s, ir.Del) or s.value in owners]
        # What the first block alone assigns, such as the arguments, needs no place on the stack.
        first = {each.target.name for each in assignments_in([self.blocks[self.firstblk]])}
        self._singly_assigned_vars |= {name for name in first - owners if writes[name] == 1}

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign) and statement.target.name in self._borrowers:
            with replaced(self.context, "nrt", _Uncounted()):
                super().lower_inst(statement)
        else:
            super().lower_inst(statement)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (place := self._element(array, index)) is None:
            return super().lower_getitem(result, expr, array, index, signature)
        kind = self.typeof(array.name).dtype
        value = self.context.unpack_value(self.builder, kind, place)
        return self.context.cast(self.builder, value, kind, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (place := self._element(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        given, kind = signature.args[2], self.typeof(array.name).dtype
        value = self.context.cast(self.builder, self._cast_var(value, given), given, kind)
        return self.context.pack_value(self.builder, kind, value, place)

    def _element(self, array: Any, index: Any) -> Any:
        kind, index_kind = self.typeof(array.name), self.typeof(index.name)
        if not elements.is_element(kind, index_kind):
            return None
        array, index = self.loadvar(array.name), self.loadvar(index.name)
        return elements.element_pointer(self.context, self.builder, kind, array, index_kind, index)


class _LeanLowering(typed_passes.NativeLowering):
    lowering_class = _LeanLower

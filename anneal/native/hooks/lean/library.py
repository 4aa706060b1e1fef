"""Holds a function's LLVM code until something needs it as machine code."""

import functools
from typing import Any

from numba.core import cgutils, codegen, environment

from anneal.native.hooks.lean import linking


class LeanLibrary(codegen.JITCodeLibrary):
    """Numba would optimise a helper, and make machine code of it, again for each caller in turn.

    This does neither until Python needs the function, or code that Numba's own compiler made.
    """

    #: The function's constants, which Numba refers to only weakly.
    environment: Any = None

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.enable_object_caching()
        self._sources: list[Any] = []

    def add_ir_module(self, source: Any) -> None:
        self._sources.append(source)

    def add_linking_library(self, library: Any) -> None:
        self._linking_libraries.append(library)

    @functools.cached_property
    def _own_module(self) -> Any:
        function, *wrappers = (
            linking.simplified(
                cgutils.normalize_ir_text(str(source)), self._codegen._pass_builder()
            )
            for source in self._sources
        )
        for wrapper in wrappers:
            linking.spare_from_optimising(wrapper)
            function.link_in(wrapper)
        linking.allow_twins(function)
        self._sources = []
        return function

    def finalize(self) -> None:
        self._codegen._check_llvm_bugs()
        module, libraries = self._final_module, [self]
        for library in libraries:
            if hasattr(self, "_reload_init"):  # Numba 0.62 has none.
                self._reload_init |= library._reload_init
            if isinstance(library, LeanLibrary):
                called = dict.fromkeys(library._linking_libraries)
                libraries += [other for other in called if other not in libraries]
                module.link_in(library._own_module, preserve=True)
            else:
                module.link_in(library._get_module_for_linking(), preserve=True)
        # Functions that call each other in a circle do so through variables with their names.
        names = [variable.name for variable in module.global_variables]
        prefix = codegen.RuntimeLinker.PREFIX
        exported = {name.removeprefix(prefix) for name in names if name.startswith(prefix)}
        exported |= linking.defined_names(self._own_module) | {self.environment.env_name}
        linking.fold_helpers(module, exported, self._codegen._pass_builder())
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)
        self._finalize_final_module()
        for variable in module.global_variables:
            if constants := environment.lookup_environment(variable.name):
                self._codegen.set_env(variable.name, constants)

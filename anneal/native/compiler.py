"""`@compiled`: a class's methods as machine code."""

import contextlib
import inspect
import types
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numba

from anneal.errors import CompileError, InputError
from anneal.native.bytecode import names_used, outside_values
from anneal.native.cache import DiskCache
from anneal.native.diagnostics import Diagnostics
from anneal.native.fingerprint import fingerprint, source_digest
from anneal.native.frames import as_searched
from anneal.native.hooks import around_compiling, is_dispatcher, python_function
from anneal.native.record import RecordSpec
from anneal.native.translate import Translator, as_data, is_data, is_own_function

C = TypeVar("C", bound=type)


def compiled(cls: C) -> C:
    """Run a problem's energy and moves as machine code.

    The class is unchanged and its methods still work from Python. Compilation happens at the first
    run and is cached on disk.
    """
    if not isinstance(cls, type):
        raise InputError("@anneal.compiled goes on a Problem class, not on a method or a function")
    cls.__compiled__ = True  # type: ignore[attr-defined]
    return cls


class ReachedMembers:
    """What some methods of an object reach: other methods, and attributes that hold data.

    Attributes are matched by name, so a few too many may be found. That costs nothing, since
    only code that is really called gets compiled.
    """

    def __init__(self, instance: Any, roots: Iterable[str]) -> None:
        self.methods: dict[str, Any] = {}
        self.functions: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        self.unusable: dict[str, str] = {}
        self.inherited: list[Any] = []
        self._instance = instance
        self._visited: set[Any] = set()
        for name in roots:
            self._visit_attribute(name)

    def _visit_attribute(self, name: str) -> None:
        if name in self._visited:
            return
        self._visited.add(name)
        try:
            value = getattr(self._instance, name)
        except Exception:  # Not ours after all, or a property that the code never reads.
            return
        if inspect.ismethod(value) and value.__self__ in (self._instance, type(self._instance)):
            self.methods[name] = value.__func__
            self._visit_function(value.__func__)
        elif is_own_function(value) or is_dispatcher(value):
            self.functions[name] = value
            self._visit_function(value)
        elif is_data(data := as_data(as_searched(self._instance, value))):
            self.values[name] = data
        else:
            self.unusable[name] = type(value).__name__

    def _visit_function(self, function: Any) -> None:
        if function in self._visited or not is_own_function(function):
            return
        self._visited.add(function)
        function = python_function(function)
        attributes = sorted(names_used(function.__code__)[1])
        for name in attributes:
            self._visit_attribute(name)
        for name, value in outside_values(function).items():
            if name == "__class__":
                value = super(value, type(self._instance))
            if isinstance(value, super | type | types.ModuleType):
                members = [m for m in (_member(value, a) for a in attributes) if is_own_function(m)]
                self.inherited += members if isinstance(value, super) else []
                for member in members:
                    self._visit_function(member)
            elif callable(value):
                with contextlib.suppress(TypeError):  # Not hashable, so not a function.
                    self._visit_function(value)


def _member(owner: Any, name: str) -> Any:
    # A module's `__getattr__` may import or warn, and is no part of what it defines.
    return vars(owner).get(name) if inspect.ismodule(owner) else getattr(owner, name, None)


class Program:
    """Compiled methods, shared by all objects whose code and constants are the same."""

    def __init__(self, owner: type, reached: ReachedMembers, key: str) -> None:
        self.key = key
        self._entries: dict[str, Any] = {}
        self._diagnostics = Diagnostics(owner.__name__, reached.unusable)
        translator = Translator(owner, key, self._diagnostics)
        translate = translator.function
        self._spec = RecordSpec(
            key,
            tuple(reached.values),
            {name: translate(method) for name, method in reached.methods.items()},
            {
                name: translate(function) if is_own_function(function) else function
                for name, function in reached.functions.items()
            },
        )
        #: Whether it makes or names floats of single precision, apart from those on `self`.
        self.is_single_precision = translator.saw_single_precision
        #: In compiled code, turns the tuple from `compile_methods` into a `self`.
        self.as_record = self._spec.constructor()

    def method(self, name: str) -> Any:
        """Return a method for compiled code to call, with a record as its first argument."""
        if name not in self._spec.methods:
            raise CompileError(f"{name} must be an ordinary method, with self, to be compiled")
        return self._spec.methods[name]

    def entry(self, build: Callable[..., Any], *settings: Any) -> Any:
        """Compile `build(program, *settings)`, a function that Python calls, and cache it."""
        key = fingerprint(self.key, build, settings)
        if key not in self._entries:
            function = build(self, *settings)
            function.__qualname__ = f"{function.__name__}_{key}"
            dispatcher = numba.njit(function, nogil=True, error_model="numpy")
            DiskCache(lambda: key).attach(dispatcher)
            around_compiling(dispatcher, self._diagnostics.compile_or_explain)
            self._entries[key] = dispatcher
        return self._entries[key]


_programs: dict[str, Program] = {}


def compile_methods(instance: Any, roots: Iterable[str]) -> tuple[Program, tuple[Any, ...]]:
    """Return the program for some of an object's methods, and the values that they read."""
    reached = ReachedMembers(instance, roots)
    key = fingerprint(
        (reached.methods, reached.functions, reached.inherited, tuple(reached.values)),
        source_digest(
            "compiler.py",
            "translate.py",
            "rewrite.py",
            "record.py",
            "generic.py",
            "forward_array.py",
        ),
    )
    if key not in _programs:
        _programs[key] = Program(type(instance), reached, key)
    return _programs[key], tuple(reached.values.values())

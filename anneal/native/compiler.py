"""`@compiled`: a class's methods as machine code."""

import contextlib
import copy
import dataclasses
import inspect
import types
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Self, TypeVar

from anneal.copies import private_copy
from anneal.errors import CompileError, InputError
from anneal.native.bytecode import names_used, outside_values
from anneal.native.cache import DiskCache
from anneal.native.diagnostics import Diagnostics
from anneal.native.fingerprint import Digest, fingerprint, is_library, source_digest
from anneal.native.frames import as_searched
from anneal.native.hooks import around_compiling, is_dispatcher, python_function
from anneal.native.jit import entry_point
from anneal.native.record import RecordSpec
from anneal.native.translate import Translator, as_data, is_data, is_own_function
from anneal.states import has_single_precision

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
        #: Equal for two readings only if their code and constants are. It is much quicker to
        #: make than a fingerprint, since it knows a function by its identity.
        self.stamp: list[Any] = []
        self._instance = instance
        self._visited: set[Any] = set()
        self._dataclasses: dict[str, Any] = {}
        for name in roots:
            self._visit_attribute(name)
        mentioned = sorted(name for name in self._visited if isinstance(name, str))
        self.values |= {name: as_data(one, mentioned) for name, one in self._dataclasses.items()}
        self.stamp += tuple(self.values), tuple(self.methods), tuple(self.functions)
        self.stamp += map(_stamp, (*self.methods.values(), *self.functions.values()))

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
            if dataclasses.is_dataclass(value):
                self._dataclasses[name] = value
        else:
            self.unusable[name] = type(value).__name__

    def _visit_function(self, function: Any) -> None:
        if function in self._visited or not is_own_function(function):
            return
        self._visited.add(function)
        function = python_function(function)
        code, outside = function.__code__, outside_values(function)
        attributes = sorted(names := names_used(code)[1])
        constants = function.__defaults__, function.__kwdefaults__, *outside.values()
        self.stamp += function, code, [_stamp(value, names) for value in constants]
        for name in attributes:
            self._visit_attribute(name)
        for name, value in outside.items():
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


def _stamp(value: Any, attributes: frozenset[str] = frozenset()) -> Any:
    """What may be edited in place is digested. A user's function gets a visit of its own."""
    if value is None or is_own_function(value) or (inspect.ismodule(value) and is_library(value)):
        return value
    # A kernel's function keeps the code that it first had, so it is known by its identity too.
    return value if is_dispatcher(value) else Digest.of(value, attributes)


def _member(owner: Any, name: str) -> Any:
    # A module's `__getattr__` may import or warn, and is no part of what it defines.
    return vars(owner).get(name) if inspect.ismodule(owner) else getattr(owner, name, None)


class Program:
    """Compiled methods, shared by all objects whose code and constants are the same."""

    def __init__(self, owner: type, reached: ReachedMembers, key: str) -> None:
        self.key = key
        self._entries: dict[Hashable, Any] = {}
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
        #: In compiled code, turns the fields of a `CompiledMethods` into a `self`.
        self.as_record = self._spec.constructor()

    def method(self, name: str) -> Any:
        """Return a method for compiled code to call, with a record as its first argument."""
        if name not in self._spec.methods:
            raise CompileError(f"{name} must be an ordinary method, with self, to be compiled")
        return self._spec.methods[name]

    def entry(self, build: Callable[..., Any], *settings: Hashable, **extras: Any) -> Any:
        """Compile `build(program, *settings, **extras)`, a function that Python calls.

        It is cached by the settings, so one of these must stand for any extras.
        """
        if (build, settings) not in self._entries:
            key = fingerprint(self.key, build, settings)
            function = build(self, *settings, **extras)
            function.__qualname__ = f"{function.__name__}_{key}"
            dispatcher = entry_point(function, DiskCache(lambda: key))
            around_compiling(dispatcher, self._diagnostics.compile_or_explain)
            self._entries[build, settings] = dispatcher
        return self._entries[build, settings]


_programs: dict[str, Program] = {}
#: By a class's name, its latest stamp and program. A run asks again after every call of `tune`.
_latest: dict[str, tuple[list[Any], Program]] = {}


def _program_for(owner: type, reached: ReachedMembers) -> Program:
    if (latest := _latest.get(owner.__qualname__)) and latest[0] == reached.stamp:
        return latest[1]
    key = fingerprint(
        (reached.methods, reached.functions, reached.inherited, tuple(reached.values)),
        source_digest(
            "compiler.py",
            "translate.py",
            "rewrite.py",
            "record.py",
            "generic.py",
        ),
    )
    if key not in _programs:
        _programs[key] = Program(owner, reached, key)
    _latest[owner.__qualname__] = reached.stamp, _programs[key]
    return _programs[key]


class CompiledMethods:
    """A base for what runs some of an object's methods: their program, and the values they read."""

    def __init__(self, instance: Any, roots: Iterable[str]) -> None:
        reached, self._owner = ReachedMembers(instance, roots), type(instance)
        self.program = program = _program_for(self._owner, reached)
        self.fields = fields = tuple(reached.values.values())
        self.is_single_precision = program.is_single_precision or has_single_precision(fields)

    def twin(self) -> Self:
        """Return one for another thread, with its own copy of each array that it may write."""
        twin = copy.copy(self)
        twin.fields = private_copy(self.fields)
        return twin

    def note_origin(self, error: Exception, suspects: Iterable[object] = ()) -> None:
        """An error from machine code has no traceback, so say how to get one."""
        where = "".join(f"{suspect}, in " for suspect in suspects)
        error.add_note(
            f"This arose in {where}the compiled code of {self._owner.__name__}. "
            "Remove @anneal.compiled and use the same seed to see the line."
        )

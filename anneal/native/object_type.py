"""A `NativeObject` in machine code: two pointers, to its block of words and to its guests.

The guests are the problem's record and the held values. They live on the stack of the function
that called `attach`.
"""

import collections
import functools
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    Signature,
    infer_getattr,
    infer_global,
)
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.numpy_support import from_dtype

from anneal.native.cache import describe
from anneal.native.elements import ForwardArray, array_at, plain
from anneal.native.fingerprint import fingerprint
from anneal.native.hooks import compile_helper
from anneal.native.objects import Slot, plan_digest

_WORD = ir.IntType(64)
_NUMBER_TYPES = {"bool": types.boolean, "int": types.int64, "float": types.float64}


@dataclass(eq=False)
class CompiledPlan:
    """The objects of a `MemoryImage.plan`, with the types of their guests."""

    plan: Any
    record: Any
    held: Any
    _methods: dict[Any, Any] = field(default_factory=dict)

    @functools.cached_property
    def tag(self) -> str:
        """The linker tells functions apart by name, also those that come from the cache."""
        guests = describe(self.record.values), describe(self.held)
        return fingerprint(plan_digest(self.plan), self.record.spec.tag, guests)[:20]

    @functools.cached_property
    def guests(self) -> Any:
        return types.Tuple([self.record, self.held])

    def slot(self, number: int, name: str) -> Slot | None:
        return dict(self.plan[number][1]).get(name)

    def type_of(self, slot: Slot) -> Any:
        match slot.kind:
            case "array":
                dtype, dimensions, writable = slot.detail
                return ForwardArray(
                    from_dtype(np.dtype(dtype)), dimensions, "C", readonly=not writable
                )
            case "tuple":
                named = slot.detail and _named_tuple(slot.detail)
                return types.BaseTuple.from_types(
                    [plain(self.type_of(part)) for part in slot.place], named
                )
            case "object" | "objects":
                return ObjectType(self, slot.place, is_tuple=slot.kind == "objects")
            case "call":
                return MethodType(self, None, slot.place)
            case "held":
                return self.held[slot.place]
        return _NUMBER_TYPES[slot.kind]

    def method(self, number: int, name: str, arguments: tuple[Any, ...]) -> Any:
        if (number, name, arguments) not in self._methods:
            cls, owner = self.plan[number][0], ObjectType(self, (number,))
            self._methods[number, name, arguments] = compile_helper(
                getattr(cls, name), (owner, *arguments)
            )
        return self._methods[number, name, arguments]


@functools.cache
def _named_tuple(fields: tuple[str, ...]) -> type:
    return collections.namedtuple("State", fields)


class ObjectType(types.Type):
    """One of the objects `numbers`, or the tuple of them."""

    def __init__(self, plan: CompiledPlan, numbers: tuple[int, ...], is_tuple: bool = False):
        self.plan, self.numbers, self.is_tuple = plan, numbers, is_tuple
        super().__init__(f"object{'s' * is_tuple}_{plan.tag}_{'_'.join(map(str, numbers))}")

    @property
    def key(self) -> Any:
        return self.plan, self.numbers, self.is_tuple

    def lends(self, name: str) -> bool:
        """A held value may be replaced while a variable still refers to it."""
        return name not in self.plan.plan[self.numbers[0]][0].held


class MethodType(types.Callable):
    """A method of one of the objects `numbers`, or with None, of the problem."""

    def __init__(self, plan: CompiledPlan, numbers: tuple[int, ...] | None, method: str) -> None:
        self.plan, self.numbers, self.method = plan, numbers, method
        super().__init__(f"{method}_{plan.tag}_{numbers}")

    @property
    def key(self) -> Any:
        return self.plan, self.numbers, self.method

    def of_problem(self, typing: Any, arguments: Any) -> tuple[Any, Any]:
        function = types.Dispatcher(self.plan.record.spec.methods[self.method])
        return function, function.get_call_type(
            typing, (self.plan.record, *map(plain, arguments)), {}
        )

    def get_call_type(self, typing: Any, arguments: Any, keywords: Any) -> Any:
        arguments = tuple(map(types.unliteral, arguments))
        if self.numbers is None:
            result = self.of_problem(typing, arguments)[1].return_type
        else:
            methods = (self.plan.method(n, self.method, arguments) for n in self.numbers)
            results = [method.signature.return_type for method in methods]
            result = typing.unify_types(*results)
        return Signature(types.unliteral(result), arguments, recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return MethodType


@register_model(ObjectType)
@register_model(MethodType)
class _ObjectModel(models.StructModel):
    """`which` is the object's place among its type's `numbers`."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        pointers = [("words", types.CPointer(types.int64)), ("guests", types.voidptr)]
        super().__init__(manager, numba_type, [*pointers, ("which", types.int64)])


_plan_for = functools.cache(CompiledPlan)


def attacher(plan: Any) -> Any:
    """Return `attach(words, record, held)`, which gives the root object in compiled code."""

    @intrinsic
    def attach(typing: Any, words: Any, record: Any, held: Any) -> Any:
        root = ObjectType(_plan_for(plan, record, held), (0,))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            context.nrt.incref(builder, held, arguments[2])
            guests = context.make_tuple(builder, root.plan.guests, arguments[1:])
            place = builder.bitcast(cgutils.alloca_once_value(builder, guests), cgutils.voidptr_t)
            block = context.make_array(words)(context, builder, arguments[0]).data
            return cgutils.make_anonymous_struct(builder, [block, place, _WORD(0)])

        return root(words, record, held), generate

    return attach


@intrinsic
def detach(typing: Any, root: Any) -> Any:
    """Return the held values. The object is of no use afterwards."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_guest(context, builder, root.plan, arguments[0], 1))

    return root.plan.held(root), generate


def _guest(context: Any, builder: Any, plan: CompiledPlan, value: Any, *path: int) -> Any:
    pointer_type = context.get_value_type(plan.guests).as_pointer()
    guests = builder.bitcast(builder.extract_value(value, 1), pointer_type)
    return cgutils.gep_inbounds(builder, guests, 0, *path)


def _word(builder: Any, value: Any, place: int, kind: Any = _WORD) -> Any:
    word = builder.gep(builder.extract_value(value, 0), [_WORD(place)], inbounds=True)
    return builder.bitcast(word, kind.as_pointer())


def _constant(builder: Any, pointer: Any) -> Any:
    """Tell LLVM that no store changes it, so that it may stay in a register."""
    loaded = builder.load(pointer)
    loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


@infer_getattr
class _ObjectAttributes(AttributeTemplate):
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> Any:
        if len(owner.numbers) == 1 and (slot := owner.plan.slot(owner.numbers[0], name)):
            return owner.plan.type_of(slot)
        return MethodType(owner.plan, owner.numbers, name)


@lower_getattr_generic(ObjectType)
def _get(context: Any, builder: Any, owner: ObjectType, value: Any, name: str) -> Any:
    slot = len(owner.numbers) == 1 and owner.plan.slot(owner.numbers[0], name)
    return _load(context, builder, owner.plan, value, slot) if slot else value


def _load(context: Any, builder: Any, plan: CompiledPlan, value: Any, slot: Slot) -> Any:
    kind = plan.type_of(slot)
    match slot.kind:
        case "int" | "float":
            return builder.load(_word(builder, value, slot.place, context.get_value_type(kind)))
        case "bool":
            return cgutils.is_true(builder, builder.load(_word(builder, value, slot.place)))
        case "tuple":
            parts = [_load(context, builder, plan, value, part) for part in slot.place]
            return context.make_tuple(builder, kind, parts)
        case "held":
            held = builder.load(_guest(context, builder, plan, value, 1, slot.place))
            context.nrt.incref(builder, kind, held)
            return held
        case "array":
            places = range(slot.place + 1, slot.place + 1 + kind.ndim)
            shape = [_constant(builder, _word(builder, value, place)) for place in places]
            pointer = context.get_data_type(kind.dtype).as_pointer()
            data = _constant(builder, _word(builder, value, slot.place, pointer))
            return array_at(context, builder, kind, data, shape)
    return value


@lower_setattr_generic(ObjectType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (owner, given), (value, new) = signature.args, arguments
    slot = owner.plan.slot(owner.numbers[0], name)
    new = context.cast(builder, new, given, kind := owner.plan.type_of(slot))
    if slot.kind == "held":
        place = _guest(context, builder, owner.plan, value, 1, slot.place)
        context.nrt.incref(builder, kind, new)
        context.nrt.decref(builder, kind, builder.load(place))
        builder.store(new, place)
    else:
        new = builder.zext(new, _WORD) if slot.kind == "bool" else new
        builder.store(new, _word(builder, value, slot.place, new.type))


@lower_builtin(MethodType, MethodType, types.VarArg(types.Any))
def _call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (method, *kinds), (value, *rest), result = signature.args, arguments, signature.return_type
    if method.numbers is None:
        function, typed = method.of_problem(context.typing_context, kinds)
        record = builder.load(_guest(context, builder, method.plan, value, 0))
        rest = [
            context.cast(builder, *each)
            for each in zip(rest, map(plain, kinds), typed.args[1:], strict=True)
        ]
        returned = context.get_function(function, typed)(builder, [record, *rest])
        return context.cast(builder, returned, typed.return_type, result)

    def call(number: int) -> Any:
        code = method.plan.method(number, method.method, tuple(kinds))
        context.add_linking_libs([code.library])
        returned = context.call_internal(builder, code.fndesc, code.signature, arguments)
        return context.cast(builder, returned, code.signature.return_type, result)

    if len(method.numbers) == 1:
        return call(method.numbers[0])
    outcome = cgutils.alloca_once_value(builder, context.get_constant_null(result))
    for which, number in enumerate(method.numbers):
        with builder.if_then(
            builder.icmp_signed("==", builder.extract_value(value, 2), _WORD(which))
        ):
            builder.store(call(number), outcome)
    return builder.load(outcome)


@infer_global(operator.getitem)
@infer_global(len)
class _TupleOfObjects(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        objects, *index = arguments
        if not (isinstance(objects, ObjectType) and objects.is_tuple):
            return None
        member = ObjectType(objects.plan, objects.numbers)
        return member(objects, types.int64) if index else types.int64(objects)


@lower_builtin(operator.getitem, ObjectType, types.int64)
def _member(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.insert_value(*arguments, 2)


@lower_builtin(len, ObjectType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _WORD(len(signature.args[0].numbers))

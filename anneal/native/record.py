"""What `self` is in machine code: a record of the attributes that the methods read."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numba import types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_builtin, lower_getattr_generic, models, register_model

from anneal.native.generic import map_arrays
from anneal.native.hooks import type_code, without_owner


@dataclass(eq=False)
class RecordSpec:
    """The names on `self`. Methods take the record as their first argument; functions don't."""

    tag: str
    fields: tuple[str, ...]
    methods: Mapping[str, Any]
    functions: Mapping[str, Any]

    def __post_init__(self) -> None:
        for name in self.methods:
            _register_call(name)

    def constructor(self) -> Any:
        """Return a compiled function that makes a `self` from a tuple of the fields' values."""

        @intrinsic
        def as_record(typing: Any, values: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
                return map_arrays(without_owner, context, builder, values, arguments[0])

            return RecordType(self, values)(values), generate

        return as_record


class RecordType(types.Type):
    def __init__(self, spec: RecordSpec, values: types.BaseTuple) -> None:
        self.spec, self.values = spec, values
        super().__init__(f"self#{spec.tag}_{type_code(values)}")

    @property
    def key(self) -> Any:
        return self.spec, self.values

    def lends(self, name: str) -> bool:
        return name in self.spec.fields


@register_model(RecordType)
class _RecordModel(models.ProxyModel):
    """Laid out as the tuple that it was made from, whose owner keeps the fields alive."""

    def __init__(self, manager: Any, record: RecordType) -> None:
        super().__init__(manager, record)
        self._proxied_model = manager.lookup(record.values)


@infer_getattr
class _RecordAttributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> Any:
        spec = record.spec
        if name in spec.fields:
            return record.values[spec.fields.index(name)]
        if name in spec.functions:
            return types.Dispatcher(spec.functions[name])
        if name not in spec.methods:
            return None

        class Call(AbstractTemplate):
            key = RecordType, name

            def generic(self, arguments: Any, keywords: Any) -> Any:
                method = types.Dispatcher(spec.methods[name])
                signature = method.get_call_type(self.context, (record, *arguments), keywords)
                return signature and signature.as_method()

        return types.BoundFunction(Call, record)


@lower_getattr_generic(RecordType)
def _read(context: Any, builder: Any, record: RecordType, value: Any, name: str) -> Any:
    if name in record.spec.functions:
        return context.get_dummy_value()
    index = record.spec.fields.index(name)
    field = builder.extract_value(value, index)
    return impl_ret_borrowed(context, builder, record.values[index], field)


@functools.cache
def _register_call(name: str) -> None:
    @lower_builtin((RecordType, name), RecordType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        method = types.Dispatcher(signature.args[0].spec.methods[name])
        return context.get_function(method, signature)(builder, arguments)

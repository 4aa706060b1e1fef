"""Logic on bundles of eight words, in which each of the 512 bits is a lane.

Such logic is a long run of simple operations whose shape depends on a few constants, like an adder
for so many inputs. A `circuit` is plain Python that is run once, as its caller is compiled, and
every operation on a `Wire` becomes an instruction. So its loops, lists and helpers leave no trace,
and take Numba no time.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

#: The words in a bundle.
WORDS = 8

_WORD, _INDEX = ir.IntType(64), ir.IntType(32)
_BUNDLE = ir.VectorType(_WORD, WORDS)


class BundleType(types.Type):
    def __init__(self) -> None:
        super().__init__("Bundle")


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: BundleType) -> None:
        super().__init__(manager, numba_type, _BUNDLE)


def _operator(instruction: str) -> Callable[["Wire", "Wire | int"], "Wire"]:
    def emit(left: "Wire", right: "Wire | int") -> "Wire":
        operands = left, right if isinstance(right, Wire) else Wire(left.builder, _WORD(right))
        if any(operand.is_bundle for operand in operands):
            operands = operands[0].spread(), operands[1].spread()
        return Wire(left.builder, getattr(left.builder, instruction)(*(o.value for o in operands)))

    return emit


class Wire:
    """A word or a bundle, with the operators of uint64. A word that meets a bundle is repeated."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value, self.is_bundle = builder, value, value.type == _BUNDLE

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("mul")
    __and__ = __rand__ = _operator("and_")
    __or__ = __ror__ = _operator("or_")
    __xor__ = __rxor__ = _operator("xor")
    __sub__, __lshift__, __rshift__ = map(_operator, ("sub", "shl", "lshr"))

    def __invert__(self) -> "Wire":
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("a circuit can't branch on a wire; return it, and let the caller decide")

    def spread(self) -> "Wire":
        """Return a bundle that has this word in every place."""
        return self if self.is_bundle else _bundled([self] * WORDS)

    def words(self) -> list["Wire"]:
        extract = functools.partial(self.builder.extract_element, self.value)
        return [Wire(self.builder, extract(_INDEX(place))) for place in range(WORDS)]

    def any(self) -> "Wire":
        """Return 1 if a bit of the bundle is set, and else 0."""
        builder, whole = self.builder, ir.IntType(64 * WORDS)
        is_set = builder.icmp_unsigned("!=", builder.bitcast(self.value, whole), whole(0))
        return Wire(builder, builder.zext(is_set, _WORD))

    def bit_count(self) -> "Wire":
        """Return the number of bits that are set in each word."""
        return self._call("ctpop", self)

    def rotated_right(self, places: "Wire") -> "Wire":
        return self._call("fshr", self, self, places.spread() if self.is_bundle else places)

    def _call(self, name: str, *operands: "Wire") -> "Wire":
        kind, name = self.value.type, f"llvm.{name}.{f'v{WORDS}' * self.is_bundle}i64"
        signature = ir.FunctionType(kind, [kind] * len(operands))
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return Wire(self.builder, self.builder.call(function, [o.value for o in operands]))


def _bundled(words: Sequence[Wire]) -> Wire:
    builder, bundle = words[0].builder, _BUNDLE(None)
    for place, word in enumerate(words):
        bundle = builder.insert_element(bundle, word.value, _INDEX(place))
    return Wire(builder, bundle)


def _shuffled(first: Wire, second: Wire, places: list[int]) -> Wire:
    """Return the words at these places of two bundles laid end to end."""
    indices = ir.VectorType(_INDEX, WORDS)(places)
    return Wire(first.builder, first.builder.shuffle_vector(first.value, second.value, indices))


class Memory:
    """A contiguous array of integers with no sign, taken as flat. Bounds are not checked.

    As in NumPy, an index gives one element, and a list of eight indices gives a bundle.
    """

    def __init__(self, builder: Any, data: Any) -> None:
        self.builder, self.data = builder, data

    def _address(self, index: Wire | int) -> Any:
        return self.builder.gep(
            self.data, [index.value if isinstance(index, Wire) else _WORD(index)]
        )

    def __getitem__(self, index: Wire | int | list[Wire]) -> Wire:
        if isinstance(index, list):
            return _bundled([self[each] for each in index])
        return Wire(self.builder, self.builder.zext(self.builder.load(self._address(index)), _WORD))

    def __setitem__(self, index: Wire | int, word: Wire) -> None:
        self.builder.store(word.value, self._address(index))

    def load(self, first: Wire | int) -> Wire:
        """Return the eight words from `first` on."""
        address = self.builder.bitcast(self._address(first), _BUNDLE.as_pointer())
        return Wire(self.builder, self.builder.load(address, align=8))

    def store(self, first: Wire | int, bundle: Wire) -> None:
        address = self.builder.bitcast(self._address(first), _BUNDLE.as_pointer())
        self.builder.store(bundle.value, address, align=8)

    def load_alternate(self, first: Wire) -> Wire:
        """Return every other word from `first` on. It reads nothing beyond the last of them."""
        lower, upper = self.load(first), self.load(first + (WORDS - 1))
        return _shuffled(lower, upper, [*range(0, WORDS, 2), *range(WORDS + 1, 2 * WORDS, 2)])

    def flip_alternate(self, first: Wire, flips: Wire) -> None:
        """Flip bits of the words that `load_alternate` reads."""
        none, starts = Wire(self.builder, _BUNDLE(None)), (0, WORDS - 1)
        for start, old in [(start, self.load(first + start)) for start in starts]:
            rows = [WORDS if place % 2 else place // 2 for place in range(start, start + WORDS)]
            self.store(first + start, old ^ _shuffled(flips, none, rows))


def circuit(function: Callable[..., Any]) -> Any:
    """Make a function of wires and memories callable from compiled code, and only from there.

    It takes integers, bundles, arrays, and tuples of these. It returns a wire, or tuples or lists
    of wires, which its caller gets as int64, bundles and tuples.
    """

    @intrinsic
    def call(typing: Any, *given: Any) -> Any:
        arguments = types.StarArgTuple.from_types([types.unliteral(kind) for kind in given])

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            found = function(*_wired(context, builder, arguments, values[0]))
            return _unwired(context, builder, found)

        return _result_type(function, arguments)(arguments), generate

    return call


@functools.cache
def _result_type(function: Callable[..., Any], arguments: Any) -> Any:
    """Run the function once into a module that is thrown away."""
    context = cpu_target.target_context
    signature = ir.FunctionType(ir.VoidType(), [context.get_value_type(arguments)])
    trial = ir.Function(ir.Module(), signature, "trial")
    builder = ir.IRBuilder(trial.append_basic_block())
    return _type_of(function(*_wired(context, builder, arguments, trial.args[0])))


def _wired(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        values = cgutils.unpack_tuple(builder, value, len(kind))
        parts = [_wired(context, builder, *pair) for pair in zip(kind, values, strict=True)]
        return kind.instance_class(*parts) if isinstance(kind, types.BaseNamedTuple) else parts
    if isinstance(kind, types.Array) and kind.layout == "C":
        return Memory(builder, context.make_array(kind)(context, builder, value).data)
    if isinstance(kind, types.Integer):
        return Wire(builder, context.cast(builder, value, kind, types.int64))
    return Wire(builder, value) if isinstance(kind, BundleType) else None


def _type_of(found: Any) -> Any:
    if isinstance(found, Wire):
        return BundleType() if found.is_bundle else types.int64
    return types.BaseTuple.from_types([_type_of(part) for part in found])


def _unwired(context: Any, builder: Any, found: Any) -> Any:
    if isinstance(found, Wire):
        return found.value
    parts = [_unwired(context, builder, part) for part in found]
    return context.make_tuple(builder, _type_of(found), parts)


@intrinsic(prefer_literal=True)
def stack_words(typing: Any, count: Any) -> Any:
    """Return an array of a constant number of unset words. It lasts until the function returns."""
    kind = types.uint64[::1]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, _WORD, size=count.literal_value)
        data.align, array = 64, context.make_array(kind)(context, builder)
        sizes = {"shape": [arguments[0]], "strides": [_WORD(8)], "itemsize": _WORD(8)}
        context.populate_array(array, data=data, meminfo=None, **sizes)
        return array._getvalue()

    return (kind(count), generate) if isinstance(count, types.IntegerLiteral) else None

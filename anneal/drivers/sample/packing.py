"""Many like values as a few arrays, since an archive is slow on each array and each number."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

#: A longer tuple is taken for a sequence of like things, and not for a record.
_MOST_FIELDS = 16
_NUMBERS = {bool: "b", int: "i", float: "f"}


def pack(values: Sequence[Any]) -> tuple[Any, ...]:
    """Return data from which `unpack` gives equal values of the same types, but plain tuples."""
    kind, *others = set(map(type, values)) or [type(None)]
    if others:
        return "plain", list(values)
    if kind is np.ndarray and len({(value.shape, value.dtype) for value in values}) == 1:
        return "arrays", np.array(values)
    if kind in _NUMBERS and (array := np.array(values)).dtype.kind == _NUMBERS[kind]:
        return "numbers", array
    if issubclass(kind, np.number | np.bool_):
        return "scalars", np.array(values)
    if kind is dict:
        return "dicts", pack(list(map(tuple, values))), pack([tuple(x.values()) for x in values])
    is_vector = kind is np.ndarray and {(x.ndim, x.dtype) for x in values} == {(1, values[0].dtype)}
    if not (is_vector or kind is list or issubclass(kind, tuple)):
        return "plain", list(values)
    lengths = np.array(list(map(len, values)))
    if is_vector:
        return "vectors", lengths, np.concatenate(values)
    if kind is not list and 0 < lengths.min() == lengths.max() <= _MOST_FIELDS:
        return "records", *map(pack, zip(*values, strict=True))
    items = pack(list(itertools.chain.from_iterable(values)))
    return "lists" if kind is list else "tuples", lengths, items


def unpack(data: tuple[Any, ...]) -> list[Any]:
    match data:
        case "arrays", array:
            return [array[row, ...] for row in range(len(array))]
        case "numbers", array:
            return array.tolist()
        case "dicts", keys, values:
            return list(map(dict, map(zip, unpack(keys), unpack(values))))
        case "vectors", lengths, array:
            return np.split(array, np.cumsum(lengths)[:-1])
        case "records", *fields:
            return list(zip(*map(unpack, fields), strict=True))
        case ("lists" | "tuples") as name, lengths, packed:
            items, kind = iter(unpack(packed)), list if name == "lists" else tuple
            return [kind(itertools.islice(items, length)) for length in lengths.tolist()]
    return list(data[1])

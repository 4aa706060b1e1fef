"""Respells idioms that Numba lacks: `super()`, generator expressions, `_replace` and `a @ b`."""

import ast
import dis
import inspect
import linecache
import types
from typing import Any

import numpy as np
from numba import types as numba_types
from numba.extending import intrinsic, overload

from anneal.native.bytecode import all_instructions, names_used, nested_code

#: Globals that the rewritten code reads.
PARENT, REPLACE, DOT = "__parent__", "__replace__", "__dot__"


def rewritten(function: types.FunctionType) -> types.CodeType:
    """Return the function's code, respelt if it needs that and its source is still the same.

    Otherwise it is left alone, and Numba's complaint points at the line.
    """
    code = function.__code__
    names, attributes = names_used(code)
    has_generator = any(part.co_name == "<genexpr>" for part in nested_code(code))
    has_product = any(step.argrepr == "@" for step in all_instructions(code))
    if not (has_generator or has_product or "super" in names or {"_replace", "dot"} & attributes):
        return code
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename, function.__globals__)))
        if _operands(_counterpart(tree, code)) != _operands(code):
            return code
        respelt = _Rewriter(code.co_varnames[0] if code.co_varnames else "").visit(tree)
        return _counterpart(ast.fix_missing_locations(respelt), code)
    except (SyntaxError, LookupError):
        return code


def _counterpart(tree: ast.Module, code: types.CodeType) -> types.CodeType:
    parts = nested_code(compile(tree, code.co_filename, "exec", dont_inherit=True))
    return {(p.co_name, p.co_firstlineno): p for p in parts}[code.co_name, code.co_firstlineno]


def _operands(code: types.CodeType) -> list[Any]:
    """Return what code says, less the details that differ between a notebook and a module."""
    return [
        (step.opname.replace("METHOD", "ATTR"), step.argval)
        for step in all_instructions(code)
        if step.opcode not in dis.hasjrel
        and step.opname not in ("PUSH_NULL", "EXTENDED_ARG")
        and not inspect.iscode(step.argval)
    ]


class _Rewriter(ast.NodeTransformer):
    def __init__(self, self_name: str) -> None:
        self._self_name = self_name

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(ast.ListComp(node.elt, node.generators), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.op, ast.MatMult):
            return node
        return ast.copy_location(ast.Call(_name(DOT), [node.left, node.right], []), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        result: ast.expr = node
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="super"))) as method):
                method.value = _name(PARENT)
                node.args.insert(0, _name(self._self_name))
            case ast.Call(func=ast.Attribute(value=result, attr="_replace"), args=[]):
                for change in node.keywords:
                    arguments = [result, ast.Constant(change.arg), change.value]
                    result = ast.Call(_name(REPLACE), arguments, [])
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id="np" | "numpy"), attr="dot"),
                args=[_, _],
                keywords=[],
            ):
                node.func = _name(DOT)
            case ast.Call(func=ast.Name(id="any" | "all" as which), args=[ast.ListComp() as items]):
                items.elt = ast.Call(_name("bool"), [items.elt], [])
                test = ast.In() if which == "any" else ast.NotIn()
                result = ast.Compare(ast.Constant(which == "any"), [test], [items])
        return ast.copy_location(result, node)


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def dot(left: Any, right: Any) -> Any:
    return left @ right


@overload(dot, strict=False)
def _overload_dot(left: Any, right: Any) -> Any:
    """Numba's own takes only two arrays of one type of float."""
    is_vector = [isinstance(one, numba_types.Array) and one.ndim == 1 for one in (left, right)]
    if not all(is_vector) or (
        left.dtype == right.dtype and left.dtype not in numba_types.integer_domain
    ):
        return lambda left, right: np.dot(left, right)

    def by_elements(left: Any, right: Any) -> Any:
        if len(left) != len(right):
            raise ValueError("the two vectors of a product differ in length")
        total = 0
        for index in range(len(left)):
            total += left[index] * right[index]
        return total

    return by_elements


@intrinsic(prefer_literal=True)
def replace_field(typing: Any, named: Any, field: Any, value: Any) -> Any:
    """`named._replace(field=value)`. A float field stays one when it is given an integer."""
    if getattr(field, "literal_value", None) not in getattr(named, "fields", ()):
        return None
    kinds, index = list(named), named.fields.index(field.literal_value)
    given = numba_types.unliteral(value)
    kinds[index] = typing.unify_pairs(kinds[index], given) or given
    result = numba_types.BaseTuple.from_types(kinds, named.instance_class)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [builder.extract_value(arguments[0], i) for i in range(len(kinds))]
        items[index] = context.cast(builder, arguments[2], value, kinds[index])
        made = context.make_tuple(builder, result, items)
        context.nrt.incref(builder, result, made)
        return made

    return result(named, field, value), generate

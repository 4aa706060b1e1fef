"""Holds the import rules that docs/architecture.md describes."""

import ast
import collections
import functools
import graphlib
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = sorted(
    file for package in ("anneal", "problems") for file in (ROOT / package).rglob("*.py")
)


@functools.cache
def parsed(file):
    return ast.parse(file.read_text("utf-8"))


@functools.cache
def layers():
    """Read the rank of each part of `anneal` from the table in the docs."""
    rows = re.findall(
        r"^\| (\d) \| (.*?) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M
    )
    return {name: int(rank) for rank, names in rows for name in re.findall(r"`(\w+)`", names)}


def imports(file):
    """Yield (module, name) for each import that runs, wherever in the file it stands."""
    pending = [parsed(file)]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            pending.extend(ast.iter_child_nodes(node))


def faults(file):
    package, part, *_ = (*file.relative_to(ROOT).with_suffix("").parts, None)
    rank = layers()
    for module, name in imports(file):
        top, inner, *_ = (*module.split("."), name)
        if top in ("matplotlib", "typer"):
            if not re.search(r"plot|figure|command|cli", str(file.relative_to(ROOT))):
                yield f"{top} belongs in plot and command files"
        elif top == "llvmlite" or module.startswith(("numba.core", "numba.extending")):
            if part != "native":
                yield "Numba's extension API belongs in anneal.native"
        elif package == "anneal" and top == "problems":
            yield "the framework knows no particular problem"
        elif package == "anneal" and top == "anneal" and not part.startswith("__"):
            if rank.get(inner, 0) > rank[part]:
                yield f"{part} may not import {inner}"
        elif package == "problems" and top == "anneal" and name:
            imported = importlib.import_module(module)
            public = dir(imported) if module == top else getattr(imported, "__all__", ())
            if name not in public:
                yield f"{module}.{name} is not public"


@pytest.mark.parametrize("package", ["anneal", "problems"])
def test_imports_follow_the_layers(package):
    files = [file for file in FILES if file.is_relative_to(ROOT / package)]
    assert files
    assert [f"{file.relative_to(ROOT)}: {fault}" for file in files for fault in faults(file)] == []


def module_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def test_problems_has_no_import_circle():
    files = {module_of(file): file for file in FILES if file.is_relative_to(ROOT / "problems")}
    needs = {
        module: {
            f"{source}.{name}" if f"{source}.{name}" in files else source
            for source, name in imports(file)
        }
        for module, file in files.items()
    }
    assert "problems.tsp.metrics" in needs["problems.tsp.model"]
    graphlib.TopologicalSorter(needs).prepare()  # It raises with the circle.


def test_no_two_classes_share_a_name():
    homes = collections.defaultdict(list)
    for file in FILES:
        for node in parsed(file).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module_of(file))
    assert homes["Kernel"] == ["anneal.kernels.base"]
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}

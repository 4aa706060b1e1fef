"""A space's states in tables and JSON, as they are written and as people edit them."""

import datetime
import json
import re
from pathlib import Path

import pytest

from anneal import AnnealWarning, InputError, Rng
from anneal.files import to_json, write_csv
from anneal.spaces import Box, Choices, Groups, Lists, Permutation, Product, Subset
from anneal.states import freeze
from anneal.storage import Source
from anneal.storage.plans import plan_as_json, plan_from_json, plan_from_table, plan_rows

AWKWARD = [1, "1", " 1", "", None, "None", "=a", "é\n1;2;3", (0, 1, 2), 2.5, "007", 7, object()]
DAYS = [datetime.date(2024, 1, 5), datetime.date(2024, 1, 25)]
VANS = Lists(["a", "b", "007"], ["Van 1", "Van 2"], optional=True)


def spaces(labels):
    return {
        "cells": Choices(labels, labels),
        "grid": Choices((labels, 2), labels),
        "groups": Groups(labels, labels),
        "pick": Subset(labels),
        "order": Permutation(labels, 2),
        "vans": Lists(labels, labels, optional=True),
        "point": Box(dict.fromkeys(labels, -1e4) if labels != 3 else [-1, 0, 0], 1e4),
        "whole": Box([0, 0], 5, True),
    }


@pytest.fixture
def read(tmp_path):
    def read(space, text):
        (path := tmp_path / "plan.csv").write_text(text, "utf-8")
        return space.decode(plan_from_table(space, Source(path)))

    return read


@pytest.mark.parametrize("labels", [3, AWKWARD, DAYS], ids=["count", "awkward", "days"])
def test_any_state_comes_back_even_with_rows_and_columns_reversed(labels, tmp_path):
    rng, path = Rng(0), tmp_path / "plan.csv"
    for space in *spaces(labels).values(), Product(**spaces(labels)):
        for delimiter in ",\t;":
            state = space.random_state(rng)
            header, *rows = (row[::-1] for row in plan_rows(space, state))
            write_csv(path, [header, *rows[::-1]], delimiter)
            assert freeze(plan_from_table(space, Source(path))) == freeze(state)
            plain = json.loads(to_json(plan_as_json(space, state)))
            assert freeze(plan_from_json(space, plain)) == freeze(state)


def test_the_layouts():
    space = Product(vans=VANS, shifts=Choices((["Ann"], 2), "DN"))
    state = space.encode([{"Van 2": ["007", "a"]}, {"Ann": ["N", "D"]}])
    assert [",".join(map(str, row)) for row in plan_rows(space, state)] == [
        "factor,row,column,list,position,item,value",
        "vans,,,Van 2,1,007,",
        "vans,,,Van 2,2,a,",
        "vans,,,,,b,",
        "shifts,Ann,0,,,,N",
        "shifts,Ann,1,,,,D",
    ]
    assert plan_as_json(space, state) == {
        "vans": {"Van 1": [], "Van 2": ["007", "a"]},
        "shifts": {"Ann": ["N", "D"]},
    }


@pytest.mark.parametrize(
    ("space", "text", "solution"),
    [
        (
            VANS,
            "Monday's plan\n\nNote;Item;List;Position\n;a;van 1;2,0\nnew;7;Van 1;1,5\n;b;Van 1;\n",
            {"Van 1": ["007", "a", "b"], "Van 2": []},
        ),
        (VANS, "list,position,item\n,3,a\nVan 2,10,b\n", {"Van 1": [], "Van 2": ["b"]}),
        (Permutation(3), "position,item\n10,0.0\n9,1.0\n1,2.0\n", [2, 1, 0]),
        (Subset("abcde"), "item,chosen\na,TRUE\nb,\nc,x\nd,0\n", ["a", "c"]),
        (Choices(2, [False, True]), "cell,value\n0,TRUE\n1,FALSE\n", [True, False]),
        (Choices(2, ["", "on"]), "cell,value\n0\n1,on\n", ["", "on"]),
        (Choices(2, DAYS), "cell,value\n0,1/25/24\n1,1/5/24\n", DAYS[::-1]),
        (Choices(2, DAYS), "cell,value\n0,05.01.2024\n1,25.01.2024 00:00\n", DAYS),
        (
            Permutation(["09:00", "13:30"]),
            "position,item\n1,1:30 PM\n2,9:00:00\n",
            ["13:30", "09:00"],
        ),
        (Box([0, 0], 1e4), "coordinate\tvalue\n0\t1.234\n1\t5\n", [1.234, 5]),
        (Box([0, 0], 10), "coordinate;value\n0;1,234\n1;5\n", [1.234, 5]),
    ],
)
def test_a_table_may_be_edited_and_saved_by_a_spreadsheet(read, space, text, solution):
    assert read(space, text) == solution


def test_a_shared_position_goes_by_the_rows_with_a_warning(read):
    with pytest.warns(AnnealWarning, match="line 3: 'a' has the same position as 'b'"):
        assert read(Permutation("ab"), "position,item\n1,b\n1,a\n") == ["b", "a"]


@pytest.mark.parametrize(
    ("space", "text", "message"),
    [
        (VANS, "label,value\na,1\n", "the columns list, position, item"),
        (VANS, "list,position,item\n", "no rows"),
        (VANS, "list,position,item\nVan 3,1,a\n", "line 2: unknown list 'Van 3'; the lists are"),
        (VANS, "list,position,item\nVan 1,first,a\n", "line 2: the position must be a number"),
        (VANS, "list,position,item\nVan 1,1,a\n,,a\n", "line 3: 'a' is listed twice"),
        (Groups("ab", 2), "item,group\na,0\nb,\n", "line 3: the group is missing"),
        (Groups("ab", 2), "item,group\nc,0\n", "If it no longer exists, take it out"),
        (Choices(1, ["Ab", "aB"]), "cell,value\n0,ab\n", "unknown value 'ab'"),
        (Choices(1, ["2024-01-05", "2024-05-01"]), "cell,value\n0,1/5/2024\n", "the month first"),
        (Subset(1), "item,chosen\n0,2\n", "line 2: chosen must be 1 or 0"),
        (Box([0, 0], 1e4), "coordinate;value\n0;1,234\n1;5\n", "or thousands; write it"),
        (Product(a=Subset(1)), "factor,item,chosen\nb,0,1\n", "line 2: unknown factor 'b'"),
    ],
)
def test_a_faulty_table_is_refused(read, space, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(space, text)


def test_what_a_file_lacks_is_left_for_the_run_to_fill_in(tmp_path):
    (path := tmp_path / "plan.csv").write_text("item,group\na,0\n", "utf-8")
    space = Groups("ab", 2)
    for start in plan_from_table(space, Source(path)), plan_from_json(space, [["a"], []]):
        assert "filling in 1 of 2 items ('b')" in space.repairs(start)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (3, "expected an entry for each list, not 3"),
        ({"Van 1": "a"}, "expected a list of items"),
        ({"Van 1": ["c"]}, "unknown item 'c'"),
        ({"Van 1": ["a"], "van 1": ["b"]}, "two keys spell the same list"),
    ],
)
def test_faulty_json_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        plan_from_json(VANS, data)


MINE = """
import anneal
from anneal.spaces import Lists

class Plain(anneal.Problem):
    def __init__(self):
        self.space = Lists("abcd", ["x", "y"], fixed={"a": "x"})

    @anneal.cost(each="list")
    def digits(self, items, number):
        return sum((item + 1) * 10 ** (place + 4 * number) for place, item in enumerate(items))

class Decoded(Plain):
    def decode(self, state):
        return state.sizes
"""


@pytest.fixture
def solve(command):
    Path("plans.py").write_text(MINE)
    return lambda name, *more: command("solve", f"plans.py:{name}", "--json", "--steps", 0, *more)


@pytest.mark.parametrize("name", ["Plain", "Decoded"])
@pytest.mark.parametrize("file", ["out.csv", "out.tsv", "out.json"])
def test_initial_takes_what_output_wrote(solve, name, file):
    first, other = solve(name, "--seed", 1, "--output", file), solve(name, "--seed", 2)
    again = solve(name, "--seed", 2, "--initial", file)
    objectives = [json.loads(ran.out)["objective"] for ran in (first, again, other)]
    assert objectives[0] == objectives[1] != objectives[2]


def test_an_edit_that_breaks_a_pin_is_repaired_with_a_note(solve):
    Path("in.csv").write_text("list,position,item\ny,1,a\ny,2,b\nx,1,d\nx,2,c\n")
    report = json.loads(solve("Plain", "--initial", "in.csv").out)
    assert report["solution"] == {"x": ["d", "c", "a"], "y": ["b"]}
    assert "repaired by changing 1 of 4 items ('a')" in " ".join(report["notes"])


def test_beside_an_own_decode_the_plan_may_be_edited_and_the_solution_may_not(solve):
    report = json.loads(solve("Decoded").out)
    Path("in.json").write_text(json.dumps(report | {"plan": {"x": list("dcba")}}))
    assert json.loads(solve("Decoded", "--initial", "in.json").out)["objective"] == 1234
    Path("in.json").write_text(json.dumps(report | {"solution": [9, 9]}))
    assert 'make the edit in "plan"' in solve("Decoded", "--initial", "in.json").err

"""No cell slides into another column, and no column is dropped, without a word."""

import re
import shlex

import pytest

import anneal
from anneal import InputError


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " "])
@pytest.mark.parametrize(
    ("text", "options", "line"),
    [
        ("name,x,y\nA,0,0\nUnit,12,3,4\n", {}, 3),
        ("name,x,y,load\nA,0,0,1\nB,3,4\nC,5,5,1\n", {}, 3),
        ("x,y\nA,1,2\nB,3,4\n", {}, 2),
        ("u,v,w\na,b,1\nb,c,1,200\n", {"kind": "maxcut"}, 3),
        ("u,v,w\na,b,1\nb,7\nc,a,1\n", {"kind": "coloring"}, 3),
        ("A,0,0\nUnit,12,3,4\nC,5,5\n", {"columns": "label=1,x=2,y=3"}, 2),
        ("1,2\n2,3,4\n3,1\n", {"kind": "coloring", "columns": "source=1,target=2"}, 2),
    ],
)
def test_a_row_of_another_width_is_refused(read, text, options, line, delimiter):
    with pytest.raises(InputError, match=f"line {line}: . cells"):
        read(text.replace(",", delimiter), **options)


def test_a_stray_delimiter_that_fills_an_empty_last_cell_is_seen(read):
    with pytest.raises(InputError, match="line 3: 5 cells under 4 headings"):
        read("name,x,y,note\nA,0,0,\nUnit 4, 12,3,4,\n")


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,note\nA,0,0\nB,3,4,gate\n",
        "name,x,y,load\nA,0,0,1,\nB,3,4,2,\n",
        "name,x,y\nA,0,0,,,\nB,3,4\n",
        "name,x,y,,\nA,0,0\nB,3,4,,\n",
    ],
)
def test_uneven_rows_that_can_mean_only_one_thing_are_read(read, text):
    assert read(text).problem.coordinates.tolist() == [[0, 0], [3, 4]]


def test_given_colours_keep_to_their_width(read, tmp_path):
    (given := tmp_path / "given.csv").write_text("vertex;colour\na;light;blue\n")
    with pytest.raises(InputError, match="given.csv, line 2: 3 cells"):
        read("u,v\na,b\n", "coloring", given=given)


@pytest.mark.parametrize(
    ("text", "columns", "length"),
    [
        ("x,y,z\n0,0,0\n0,0,5\n", None, 10),
        ("Z (m);X;Y\n0;0;0\n12;3;4\n", None, 26),
        ("0,0,0\n3,4,12\n", "x=1,y=2,z=3", 26),
        ("x,y,up\n0,0,0\n3,4,12\n", "z=up", 26),
        ("x,y,z\n0,0,0\n3,4,12\n", "z=", 10),
        ("x,y,z\n0,0,0\n3,9,4\n", "x=x,y=z", 10),
        ("x,y,z\n0,0,\n3,4,\n", None, 10),
    ],
)
def test_a_third_coordinate_counts(read, text, columns, length):
    assert anneal.solve(read(text, columns=columns).problem, seed=0).best_energy == length


def test_a_gap_in_the_third_coordinate_is_refused(read):
    with pytest.raises(InputError, match="line 3: 'z' must be a number.*--columns z="):
        read("x,y,z\n0,0,1\n3,4,\n")


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("name,lat,lon,altitude,note\nA,0,0,5,a\nB,1,1,9,\n", {}, "'altitude', 'note'"),
        ("0,0,7\n1,1,8\n", {"columns": "x=1,y=2"}, "column 3"),
        ("u,v,w,Type\na,b,2,Directed\n", {"kind": "maxcut"}, "'Type'"),
        ("u,v,w\na,b,2\n", {"kind": "coloring"}, "'w'"),
        (",a,b,note\na,0,1,x\nb,1,0,y\n", {}, "'note'"),
    ],
)
def test_columns_that_are_not_used_are_named(read, text, options, named):
    assert f"(not used: {named})" in read(text, **options).description


def follow_advice(read, text, kind, name):
    """Give the first `--columns` that each message suggests, until the file is read."""
    options = {}
    for _ in range(3):
        try:
            return read(text, kind, name, **options)
        except InputError as error:
            advice = re.search(r"--columns (\S*[^\s,])", str(error))
            options = {"columns": shlex.split(advice[1])[0]}
    pytest.fail("the advice doesn't work")


@pytest.mark.parametrize("name", ["graph.txt", "graph.tsv", "graph.edges"])
@pytest.mark.parametrize("space", ["\t", " ", "  "])
@pytest.mark.parametrize(
    ("text", "kind", "best"),
    [
        ("1 2\n2 3\n1 3\n", "maxcut", 2),
        ("0 1\n1 2\n2 0\n", "coloring", 3),
        ("1 2\n2 3\n", "tsp", 4),
        ("1 2 5\n2 3 4\n1 3 7\n", "tsp", 16),
        ("1 2 5\n2 3 4\n1 3 7\n", "maxcut", 12),
        ("a b\nb 1\n1 a\n", "coloring", 3),
    ],
)
def test_the_advice_for_a_plain_edge_list_works(read, text, kind, best, space, name):
    snap = "# Undirected graph, saved once\n# Nodes: 3 Edges: 3\n# FromNodeId\tToNodeId\n"
    for top in ("", snap):
        instance = follow_advice(read, top + text.replace(" ", space), kind, name)
        result = anneal.solve(instance.problem, steps=500, seed=0)
        assert instance.objective(result.best_energy) == best


def test_a_first_line_that_could_be_counts_or_an_edge_is_refused(read):
    text = "3 2\n1 2\n1 3\n"
    with pytest.raises(InputError, match="line 2: .*counts.*tsv and give --columns source=1,tar"):
        read(text, "maxcut", "graph.txt")
    assert "3 edges" in read(text, "maxcut", "graph.tsv", columns="source=1,target=2").description


def test_a_label_may_begin_as_a_comment_does(read):
    instance = read("#a #b\n#b c\nc #a\n", "maxcut", "tags.txt", columns="source=1,target=2")
    assert instance.problem.labels == ["#a", "#b", "c"]


def test_a_row_of_units_is_no_edge(read):
    with pytest.raises(InputError, match="line 2: .*dashes"):
        read("u,v,w\n-,-,kg\na,b,1\n", "coloring")

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from problems.coloring import formats

TEXT = b"c a paw\np edge 5 4\ne 1 2\ne 2 3\ne 3 1\ne 3 4\n"
BINARY = b"19\nc a paw\np edge 5 4\n" + bytes([0, 0b10000000, 0b11000000, 0b00100000, 0])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("dimacs") / "graph.col"

    def read(content, **options):
        path.write_bytes(content)
        return anneal.read(path, **options)

    return read


def edges(instance):
    problem = instance.problem
    return [
        (problem.labels[u], problem.labels[v])
        for u, v in zip(problem.tails, problem.heads, strict=True)
    ]


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        BINARY,
        TEXT.rstrip(),
        TEXT.upper(),
        TEXT.replace(b"\n", b"\r\n"),
        TEXT.replace(b"\n", b"\r", 3),
        TEXT.replace(b"\n", b" \n\nc\n").replace(b" ", b"\t "),
        TEXT.replace(b"edge", b"col"),
        TEXT.replace(b"5 4", b"5 8"),
        TEXT + b"e 2 1\n",
        b"\xef\xbb\xbfc caf\xe9\n" + TEXT,
        b"c\n" * 2000 + TEXT,
        TEXT.replace(b"e 1 2", b"d 2 L2\nv 0.5 1\nx MAXLENGTH 3\ne 1 2"),
    ],
    ids=range(13),
)
def test_every_way_to_save_a_graph_reads_the_same(read, content):
    instance = read(content)
    assert edges(instance) == [(1, 2), (1, 3), (2, 3), (3, 4)]
    assert instance.description == "a DIMACS graph of 5 vertices and 4 edges"


@pytest.mark.parametrize("content", [TEXT, BINARY])
def test_the_objective_follows_the_option(read, content):
    fewest, two = read(content), read(content, colors=2)
    assert (fewest.objective_name, fewest.problem.k) == ("colours used", None)
    assert (two.objective_name, two.problem.k) == ("conflicts", 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + b"e 1 6\n", "line 7: a vertex .* 1 to 5, not '6'"),
        (TEXT + b"e 0 1\n", "line 7: a vertex .* not '0'"),
        (TEXT + b"e 1 nan\n", "line 7: .*'nan'"),
        (TEXT + b"e 1\n", "line 7: expected an edge"),
        (TEXT + b"e 1 4 2\n", "line 7: weights or separations"),
        (TEXT + b"n 1 4\n", "line 7: weights or demands"),
        (TEXT + TEXT, "line 8: expected an edge"),
        (TEXT[:-6], "line 2: .* promises 4 edges, but the file ends after 3"),
        (b"e 1 2\n", "line 1: expected the line 'p edge"),
        (b"c nothing\n", "only comments"),
        (b"p edge 4000000000 1\ne 1 2\n", "line 1: the number of vertices"),
        (b"p edge 4 4000000000\ne 1 2\n", "line 1: the number of edges"),
        (BINARY[:-1], "need 5 bytes after the preamble, not 4"),
        (BINARY[:-1] + b"\x01", "vertex 5 has bits past the diagonal"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(anneal.InputError, match=f"graph.col.*{message}"):
        read(content)


@pytest.mark.parametrize("content", [TEXT, TEXT.rstrip(), BINARY])
def test_too_many_edges_are_refused(read, content, monkeypatch):
    monkeypatch.setattr(formats, "MOST_EDGES", 3)
    with pytest.raises(anneal.InputError, match="more than the limit"):
        read(content)


@given(
    st.sampled_from([TEXT, BINARY]),
    st.lists(st.tuples(st.integers(0, 45), st.integers(0, 3), st.binary(max_size=3)), max_size=3),
)
def test_a_damaged_file_gives_a_problem_or_an_input_error(read, content, damage):
    for place, length, insert in damage:
        content = content[:place] + insert + content[place + length :]
    with contextlib.suppress(anneal.InputError):
        assert anneal.solve(read(content, kind="coloring").problem, steps=100, seed=0).feasible


def test_the_published_files(data, best_known):
    read = {file: anneal.read(data / file) for file in best_known if file.startswith("coloring/")}
    assert all(one.problem.lower_bound() <= best_known[file] for file, one in read.items())
    assert edges(read["coloring/DSJC125.1.col"]) == edges(read["coloring/DSJC125.1.col.b"])
    assert len(edges(read["coloring/DSJC125.1.col"])) == 736
    assert len(edges(read["coloring/queen5_5.col"])) == 160
    assert read["coloring/homer.col"].description.endswith("1,628 edges (1 self loop dropped)")

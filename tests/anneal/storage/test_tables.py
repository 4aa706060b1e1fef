"""Spreadsheets as people save them must give what a clean one gives, or say why not."""

import gzip
import zipfile

import networkx as nx
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from anneal.storage import source
from anneal.storage.tables import grid
from anneal.storage.tables import workbook as workbooks

CLEAN = "name,x,y\nÉvry,0,0\n007,1200.5,0\nB c,1200.5,-4.25\n"
POINTS = [[0, 0], [1200.5, 0], [1200.5, -4.25]]
LABELS = ["Évry", "007", "B c"]


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("-", "−"),
        CLEAN.replace("name,x,y", " NAME , X (m), Y [m] ").replace(",0", ", 0"),
        "Stops, May, 2026\n,,\n\n" + CLEAN.replace("\n007", "\n,,\n\n007") + ",,\n",
        "Stops, May, 2026\n" + CLEAN.replace(",", ";").replace(".", ","),
        ",name,x,y,\n,Évry,0,0,\n,007,1200.5,0,\n,B c,1200.5,-4.25,\n",
        'id,y,note,x,name\n1,0,"a;b\nc",0,Évry\n2,0,,1.2005E+03,007\n3,-4.25,x,1200.5,B c\n',
        CLEAN.replace("\n007", "\nname,x,y\n007"),
        CLEAN + "Évry,0,0\n",
    ],
)
def test_places(read, text):
    problem = read(text).problem
    assert (problem.coordinates.tolist(), problem.labels) == (POINTS, LABELS)


def test_options_settle_what_is_ambiguous(read):
    for content, options in [
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace("name,x,y", "Ort,Ost,Nord"), {"columns": "x=ost,y=Nord"}),
        (CLEAN.replace("name,x,y\n", ""), {"columns": "label=1,x=2,y=3"}),
        (gzip.compress(CLEAN.encode()), {"name": "table.csv.gz"}),
        (CLEAN.replace(",", "\t"), {"name": "table.txt"}),
    ]:
        problem = read(content, **options).problem
        assert (problem.coordinates.tolist(), problem.labels) == (POINTS, LABELS)
    assert read("x;y\n1.234;0\n", decimal=",").problem.coordinates[0, 0] == 1234
    assert read("x;y\n1.234;0\n", decimal=".").problem.coordinates[0, 0] == 1.234


def test_latitude_and_longitude_give_great_circles(read):
    problem = read("City;Lat;Lng\nA;0;90° W\nB;90,000 N;0\n").problem
    assert problem.coordinates.tolist() == [[0, -90], [90, 0]]
    assert problem.distance(0, 1) == pytest.approx(6371 * np.pi / 2, rel=1e-4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 2: .*--encoding"),
        ("x;y\n1.234;0\n", "line 2: '1.234'.*--decimal"),
        ("x;y\n1,5;0\n2.5;0\n", "line 3: .*'2.5'"),
        ("name,x,y\nA,1,5,2,5\n", "line 2: 5 cells"),
        (CLEAN + "D,3\n", "line 5: a coordinate is missing"),
        (CLEAN + "D,nan,1\n", "line 5: .*'nan'"),
        (CLEAN + "D,1e999,1\n", "line 5: .*too large"),
        (CLEAN + "007,1,1\n", "line 5: '007' also .* line 3"),
        (CLEAN.replace("007", '"007'), "line 3: a quote"),
        ("x,y,lat,lon\n1,2,3,4\n", "--columns"),
        ("x,X,y\n1,2,3\n", "line 1: .*could each be the x"),
        ("lat,lon\n120,5\n", "line 2: a latitude"),
        ("x,y\n", "no places"),
        ("Exam1,Exam2\nA,B\nI,J\nJ,K\n", "no headings that we know"),
        (";a;b\na;0;1,200\nb;950;0\n", "line 2: '1,200'.*--decimal"),
        ("1,2\n3,4\n5,6\n", "--columns"),
        ("from,to\na,b\n", "--problem"),
        ("0,1,2\n0,0,3\n0,0,0\n", "one triangle"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\nTotal,3,4,5\n", "line 5: 'Total' labels a row"),
        (",a,b,c\na,0,1,2\nb,1,0,3\n", "line 1: 'c' labels a column"),
        ("0,1,2\n1,0,3\n2,3,0\n3,4,5\n7,7,7\n", "--columns"),
        (CLEAN + "Total,2401,-4.25\n", "line 5: .*'Total'"),
        ("0,1,2\n1,0,\n2,3,0\n", "line 2: a distance is missing"),
        ("", "empty"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message):
    with pytest.raises(anneal.InputError, match=f"table.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("0,1.5,2\n1.5,0,3\n2,3,0\n", [1, 2, 3]),
        ("Distances\n\n0;1,5;2\n1,5;0;3\n2;3;0\n", [1, 2, 3]),
        ("a,b,c\n0,1.5,2\n1.5,0,3\n2,3,0\n", "abc"),
        ("a,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", "abc"),
        (",a,b,c\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", "abc"),
        (",i,j,k\ni,0,1.5,2\nj,1.5,0,3\nk,2,3,0\n", "ijk"),
        ("a,b,c\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", "abc"),
        ("c,a,,b,note\n2,0,a,1.5,x\n3,1.5,b,0,y\n0,2,c,3,z\n", "abc"),
        (",x,y,z\nx,0,1.5,2\ny,1.5,0,3\nz,2,3,0\n", "xyz"),
        ("Table 1\nkm,c,a,b\na,2,-,1.5\nb,3,1.5,-\nc,-,2,3\n", "abc"),
        (",0,1,2\n0,0,1.5,2\n1,1.5,0,3\n2,2,3,0\n", "012"),
        (",a,b,c\na\nb,1.5\nc,2,3\n", "abc"),
        (",a,b,c\na,,1.5,2\nb,,,3\nc,,,\n", "abc"),
        ("0\n1.5,0\n2,3,0\n", [1, 2, 3]),
    ],
)
def test_matrices(read, text, labels):
    problem = read(text).problem
    distances = [[problem.distance(a, b) for b in range(3)] for a in range(3)]
    assert (distances, list(problem.labels)) == (
        [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]],
        list(labels),
    )


def test_a_matrix_leads_from_row_to_column(read):
    assert read(",a,b\na,0,1\nb,7,0\n").problem.distance(1, 0) == 7


EDGES = "From;To;Weight\n01;b;1,5\nb;c;2\nc;01;4\n"


def graphml():
    graph = nx.Graph([("01", "b", {"weight": 1.5}), ("b", "c", {"weight": 2.0})])
    graph.add_edge("c", "01", weight=4.0)
    return "\n".join(nx.generate_graphml(graph))


@pytest.mark.parametrize(("content", "name"), [(EDGES, "e.csv"), (graphml(), "e.graphml")])
@pytest.mark.parametrize(
    ("kind", "best"), [("maxcut", 6), ("coloring", 3), ("tsp", 7.5), ("ising", -7.5), ("qubo", 0)]
)
def test_graphs(read, content, name, kind, best):
    instance = read(content, kind, name)
    result = anneal.solve(instance.problem, steps=5000, seed=0)
    assert instance.objective(result.best_energy) == best
    assert sorted(result.solution) == ["01", "b", "c"]


def test_an_option_can_say_which_problem_a_graph_poses(read):
    assert read(EDGES, colors=2).kind == "coloring"
    assert read(EDGES, start="b").problem.first_city == 1


def test_weights_are_never_dropped_or_doubled_in_silence(read):
    strong = EDGES.replace("Weight", "Strength")
    with pytest.raises(anneal.InputError, match="weight=Strength"):
        read(strong, "maxcut")
    assert "'Strength'" in read(strong, "maxcut", columns="weight=strength").description
    assert "weight 1" in read(strong, "maxcut", columns="weight=").description
    with pytest.raises(anneal.InputError, match="line 5: .* twice"):
        read(EDGES + "b;01;1,5\n", "maxcut")


def test_labels_that_look_like_headings_stay_labels(read):
    assert read("from,to,km\nX,Y,1\nY,Z,2\n", "tsp").problem.labels == ["X", "Y", "Z"]


def test_a_flawed_column_may_still_hold_the_weights(read):
    for cell in ("", "10 min"):
        with pytest.raises(anneal.InputError, match="weight=time"):
            read(f"from,to,time\na,b,3\nb,c,{cell}\n", "maxcut")


def test_two_orders_at_one_address_are_two_stops(read):
    assert read("id,name,x,y\n1,A,0,0\n2,B,1,1\n3,A,0,0\n").problem.labels == ["1", "2", "3"]


def test_workbooks(tmp_path):
    rows = [
        ["Stops"],
        [],
        ["Name", "X", "Y"],
        *([n, *p] for n, p in zip(LABELS, POINTS, strict=True)),
    ]
    problem = anneal.read(workbook(tmp_path, notes=[["hello"]], stops=rows)).problem
    assert (problem.coordinates.tolist(), problem.labels) == (POINTS, LABELS)
    book = workbook(tmp_path, may=rows, june=rows[:-1])
    with pytest.raises(anneal.InputError, match="--sheet from 'may', 'june'"):
        anneal.read(book)
    assert anneal.read(book, sheet="June").problem.n == 2


def test_limits_hold_for_compressed_files_too(read, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    monkeypatch.setattr(workbooks, "MAX_BYTES", 2**20)
    monkeypatch.setattr(grid, "MOST_ROWS", 100)
    with pytest.raises(anneal.InputError, match="limit of 1 MiB"):
        read(gzip.compress(bytes(2**21)), name="big.csv.gz")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", bytes(2**21))
    with pytest.raises(anneal.InputError, match="unpacks"):
        anneal.read(tmp_path / "big.xlsx")
    with pytest.raises(anneal.InputError, match="100 rows"):
        read("x,y\n" + "1,2\n" * 101)


EDITS = st.lists(
    st.tuples(
        st.integers(0, 10_000),
        st.integers(0, 5),
        st.sampled_from([b"", b"\n", b",", b";", b'"', b"-", b"\0", b"\xff", b"9e999", b"x", b"0"]),
    ),
    min_size=1,
    max_size=4,
)


@pytest.mark.parametrize(
    ("text", "name", "kind"),
    [
        (CLEAN, "t.csv", None),
        (",a,b,c\na,0,1.5,2\nb,1.5,0,3\nc,2,3,0\n", "t.csv", "tsp"),
        ("0,1\n1,0\n", "t.csv", "tsp"),
        *((EDGES, "t.csv", kind) for kind in ("tsp", "maxcut", "coloring")),
        (graphml(), "t.graphml", "maxcut"),
        (None, "t.xlsx", None),
    ],
)
def test_a_damaged_file_gives_a_problem_or_our_error(read, tmp_path, text, name, kind):
    whole = text.encode() if text else workbook(tmp_path, a=[["x", "y"], [1, 2]]).read_bytes()

    @given(EDITS)
    def damage(edits):
        data = whole
        for place, removed, inserted in edits:
            place %= len(data) + 1
            data = data[:place] + inserted + data[place + removed :]
        try:
            assert isinstance(read(data, kind, name).problem, anneal.Problem)
        except anneal.InputError as error:
            assert name in str(error)

    damage()

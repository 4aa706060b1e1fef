"""A table that is not quite a square of distances never becomes another problem."""

import contextlib
import itertools
import re

import pytest

import anneal
from anneal import InputError

DISTANCES = [
    [0, 950, 820, 400, 610],
    [950, 0, 370, 730, 520],
    [820, 370, 0, 515, 290],
    [400, 730, 515, 0, 340],
    [610, 520, 290, 340, 0],
]
PARTS = {"all": lambda i, j: True, "lower": lambda i, j: j <= i, "upper": lambda i, j: j >= i}


@pytest.fixture
def read(tmp_path):
    def read(text, kind="tsp"):
        (tmp_path / "matrix.csv").write_text(text)
        problem = anneal.read(tmp_path / "matrix.csv", kind).problem
        return [[problem.distance(a, b) for b in range(problem.n)] for a in range(problem.n)]

    return read


def table(labels, above, beside, part):
    rows = [
        [labels[i]] * beside + [str(d) if PARTS[part](i, j) else "" for j, d in enumerate(row)]
        for i, row in enumerate(DISTANCES)
    ]
    return [[""] * beside + list(labels)] * above + rows


def slips(rows, above, beside):
    """Yield the table with a distance split in two or left out, or without its last row."""
    for i, row in enumerate(rows[above:], above):
        for j, cell in enumerate(row[beside:], beside):
            for cells in ([cell[:1], cell[1:]], []) if len(cell) > 1 else ():
                yield [*rows[:i], row[:j] + cells + row[j + 1 :], *rows[i + 1 :]]
    if above or rows[0][-1]:  # A bare lower triangle is still whole without it.
        yield rows[:-1]


@pytest.mark.parametrize("ends", ["", ","], ids=["padded", "ragged"])
@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("labels", ["ABCDE", "12345"])
def test_no_slip_gives_other_distances(read, labels, part, ends):
    def as_text(rows):
        return "".join(",".join(row).rstrip(ends) + "\n" for row in rows)

    for above, beside in itertools.product((0, 1), repeat=2):
        rows = table(labels, above, beside, part)
        assert read(as_text(rows)) == DISTANCES
        for slipped in slips(rows, above, beside):
            with contextlib.suppress(InputError):
                assert read(as_text(slipped)) == DISTANCES, as_text(slipped)


@pytest.mark.parametrize("kind", [None, "tsp"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",A,B,C\nA,0,1,200,400\nB,1200,0,5\nC,400,5,0\n", "line 2: 5 cells"),
        (",A,B,C\nA,0,7,4\nB,7,0,5\nC,5,0\n", "line 4: "),
        ("0,7,4,9\n7,0,1,200,6\n4,5,0,8\n9,6,8,0\n", "line 2: 5 cells"),
        (",a,b,c\na,0\nb,1,0\n", "line 1: 'c' labels a column"),
        (",A,B,C,D\nA,0,5,6,inf\nB,5,0,8,9\nC,6,8,0,4\n", "line 1: 'D' labels a column"),
        ("999,600,4\n2,999,5\n7,1,999\n", "line 1: .*3 edges or a matrix.*target=2,weight=3"),
        ("A\n,a,b\na,0,5\nb,5,0\nB\n,a,b\na,0,7\nb,7,0\n", "must be square"),
        ("0,1,2,3\n1,0,5,6\n2,5,0,7\n3,6,7,0\n", "line 1: .*write id in the corner"),
        ("0,101,205,317\n101,0,5,6\n205,5,0,7\n317,6,7,0\n", "line 1: .*write id in the corner"),
        ("-,5,6,9\n5,-,7,8\n6,7,-,4\n9,8,4,-\n", "line 1: .*write 0 along the diagonal"),
        (",5,6\n5,,7\n6,7,\n", "line 1: .*write 0 along the diagonal"),
        ("0,7,4,9\n7,0,5,6\n4,5,0,8\n", "must be square"),
        ("0,7,4\n7,0,5\n4,5,0\n9,6,8\n", "must be square"),
    ],
)
def test_a_square_that_is_not_one_is_refused(read, text, message, kind):
    with pytest.raises(InputError, match=message):
        read(text, kind)


@pytest.mark.parametrize(
    "text", ["5\n6,7\n8,9,4\n", "5\n6,5\n8,9,5\n", "5,6,8\n,7,9\n,,4\n", "B,5\nC,6,7\nD,8,9,4\n"]
)
def test_a_triangle_without_its_diagonal_is_refused(read, text):
    with pytest.raises(InputError, match="3 places if it includes the diagonal, and 4 if not"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        ",1,2,3\n1,0,5,6\n2,5,0,7\n3,6,7,0\n",
        ",1,2,3\n1,,5,6\n2,5,,7\n3,6,7,\n",
        "0,a,b,c\na,0,5,6\nb,5,0,7\nc,6,7,0\n",
        "c,b,a,\n6,5,0,a\n7,0,5,b\n0,7,6,c\n",
        "Year,2024,2025\n,a,b,c\na,0,5,6\nb,5,0,7\nc,6,7,0\n",
        "2024,3\n,1,2,3\n1,0,5,6\n2,5,0,7\n3,6,7,0\n",
        "9999\n5,9999\n6,7,9999\n",
        "9,5,6\n5,8,7\n6,7,1\n",
        "0.0,5,6\n5,0,7\n6,7,0E+00\n",
        "0 5 6\n5 0 7\n6 7 0\n",
    ],
)
def test_a_square_that_can_mean_one_thing_is_read(read, text):
    assert read(text) == [[0, 5, 6], [5, 0, 7], [6, 7, 0]]


def test_the_sides_of_a_rectangle_are_no_ids(read):
    assert read("0,3,4,5\n3,0,5,4\n4,5,0,3\n5,4,3,0\n")[0] == [0, 3, 4, 5]


def test_a_few_edges_are_no_matrix(read):
    assert read("u,v,km\nb,c,4\nd,b,6\nb,a,5\na,d,2\nc,a,6\n")[0] == [0, 4, 6, 5]
    assert read("u,v,km\na,b,1\nb,c,9\nc,a,4\nd,b,7\nd,a,3\n")[0] == [0, 1, 4, 3]
    assert read("from,to,km\na,b,1\nb,c,1\nc,a,1\n")[0] == [0, 1, 1]
    assert read("from,to,km\n1,2,1\n3,1,1\n2,3,1\n")[0] == [0, 1, 1]


def as_csv(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("delimiter", ", ")
@pytest.mark.parametrize("ids", [[1, 2], [2, 3, 4], [1, 2, 4, 5], [101, 102, 105, 110], [7, 30, 9]])
def test_ids_after_a_zero_are_refused_with_advice_that_works(read, ids, delimiter):
    between = [row[: len(ids)] for row in DISTANCES[: len(ids)]]
    rows = [[0, *ids], *([label, *row] for label, row in zip(ids, between, strict=True))]
    with pytest.raises(InputError, match="write id in the corner .* names above"):
        read(as_csv(rows, delimiter), None)
    assert read(as_csv(rows, delimiter).replace("0", "id", 1), None) == between
    assert read(as_csv(["ABCDE"[: len(rows)], *rows], delimiter), None) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [[abs(i - j) for j in range(50)] for i in range(50)],
        [[round(1.4 * abs(i - j)) for j in range(9)] for i in range(9)],
        [[0, 1, 2], [1, 0, 3], [2, 3, 0]],
        [[0, 60, 25, 9], [60, 0, 39, 90], [25, 39, 0, 22], [9, 90, 22, 0]],
    ],
    ids=["a line", "a rounded line", "three places", "one detour"],
)
def test_ordinary_distances_are_no_ids(read, rows):
    assert read(as_csv(rows), None) == rows


@pytest.mark.parametrize("corner", ["", "NaN", "０"])
def test_a_bare_matrix_whose_first_zero_is_odd_does_not_lose_a_place(read, corner):
    text = "\n".join(",".join(map(str, row)) for row in DISTANCES)
    with pytest.raises(InputError, match="id in the corner"):
        read(corner + text[1:])
    assert read("id" + text[1:]) == [row[1:] for row in DISTANCES[1:]]


ERRORS = ["#DIV/0!", "#N/A", "#WERT!", "#¡VALOR!", "#NAME?", "####", "Err:502"]
RISING = [[0, 5, 9, 14], [5, 0, 6, 11], [9, 6, 0, 7], [14, 11, 7, 0]]
BARE = {
    "whole": DISTANCES,
    "fractions": [[distance / 8 for distance in row] for row in DISTANCES],
    "lower": [row[: i + 1] for i, row in enumerate(DISTANCES)],
    "rising": RISING,
    "a line": [[abs(i - j) for j in range(6)] for i in range(6)],
    "ties": [[0, 5, 5, 8], [5, 0, 6, 4], [5, 6, 0, 7], [8, 4, 7, 0]],
    "one way": [[0, 5, 9, 14], [4, 0, 6, 11], [8, 6, 0, 7], [15, 11, 7, 0]],
    "upper": [[""] * i + row[i:] for i, row in enumerate(DISTANCES)],
}


def with_corner(corner, rows):
    return as_csv([[corner, *rows[0][1:]], *rows[1:]])


@pytest.mark.parametrize("layout", BARE)
def test_an_error_in_the_corner_is_named(read, layout):
    for corner in ERRORS:
        with pytest.raises(InputError, match=f"line 1.*{re.escape(repr(corner))}"):
            read(with_corner(corner, BARE[layout]), None)


@pytest.mark.parametrize("layout", ["whole", "fractions", "lower"])
def test_other_junk_in_the_corner_is_named(read, layout):
    for corner in ["?", "x", "O", "NULL", "None", "<NA>", "-Inf", "0 km", "'0", "0*", "ï»¿0"]:
        with pytest.raises(InputError, match=f"line 1: with {re.escape(repr(corner))} in the"):
            read(with_corner(corner, BARE[layout]), None)


@pytest.mark.parametrize(
    ("corner", "layout"),
    [("oops", "whole"), ("Filiale", "lower"), ("?", "rising"), ("nan", "a line")],
)
def test_labels_that_could_be_distances_get_a_warning(read, corner, layout):
    with pytest.warns(UserWarning, match=f"{re.escape(repr(corner))} on line 1 is taken as a"):
        assert len(read(with_corner(corner, BARE[layout]))) == len(BARE[layout]) - 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("corners", "ids"),
    [
        (["Filiale", "Zone 0", "i\\j", "*", "nan", ""], [1, 2, 3, 4]),
        (["Filiale", "Distance (m)"], [101, 102, 105, 110]),
        (["From/To", "store_id", "km", "#"], [950, 820, 400, 610]),
    ],
)
def test_numbers_under_a_caption_are_labels(read, corners, ids):
    between = [row[1:] for row in DISTANCES[1:]]
    rows = [[0, *ids], *([label, *row] for label, row in zip(ids, between, strict=True))]
    for corner in corners:
        assert read(with_corner(corner, rows), None) == between


@pytest.mark.parametrize("zero", ["0E-02", "0.00e-15", "-0e+7", "0,0E-3", "0E1", "+.0e-1"])
@pytest.mark.parametrize("layout", ["whole", "lower", "one way"])
def test_a_zero_may_have_any_exponent(read, zero, layout):
    rows = BARE[layout]
    spelt = [[zero if cell == 0 and i else cell for cell in row] for i, row in enumerate(rows)]
    assert read(as_csv(spelt, ";"), None) == read(as_csv(rows))
    spelt[0][0] = zero
    assert read(as_csv(spelt, ";"), None) == read(as_csv(rows))

import datetime
import io
import zipfile

import openpyxl
import pytest

from anneal import InputError


def book(rows, formats=None, replace=()):
    """Return a workbook's bytes, with its XML edited to be as another program writes it."""
    workbook, plain, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    for address, number_format in (formats or {}).items():
        workbook.active[address].number_format = number_format
    workbook.save(plain)
    unmet = dict(replace)
    with zipfile.ZipFile(plain) as parts, zipfile.ZipFile(edited, "w") as archive:
        for name in parts.namelist():
            xml = parts.read(name).decode().replace("<v></v>", "<v/>").replace(" />", "/>")
            for old in [old for old in unmet if old in xml]:
                xml = xml.replace(old, unmet.pop(old))
            archive.writestr(name, xml)
    assert not unmet
    return edited.getvalue()


PLACES = [["name", "metres", "x", "y"], ["A", 0, "=B2/1000", 0], ["B", 3000, 3, 4]]
ZERO_AS_RESULT = {"<v/>": "<v>0</v>"}
SAVED_BY_EXCEL = {' fullCalcOnLoad="1"': ""}


@pytest.mark.parametrize("written", [{}, ZERO_AS_RESULT], ids=["openpyxl", "XlsxWriter"])
@pytest.mark.parametrize(
    ("rows", "kind", "address"),
    [
        (PLACES, None, "C2"),
        ([["name", "x", "y"], ['="A"&1', 0, 0]], None, "A2"),
        ([['=LOWER("X")', "y"], [1, 2]], None, "A1"),
        (
            [[None, *"abc"], ["a", 0, 1, 2], ["b", "=C2+1", 0, 3], ["c", "=D2", "=D3", 0]],
            None,
            "B3",
        ),
        ([[0, 5, 7], ["=B1", 0, 3], ["=C1", "=C2", 0]], None, "A2"),
        ([["u", "v", "w"], ["a", "b", "=1+1"]], "maxcut", "C2"),
        ([["u", "v", "strength"], ["a", "b", "=1+1"]], "maxcut", "C2"),
        ([["u", "v"], [1, "=A2+1"]], "coloring", "B2"),
    ],
)
def test_a_formula_that_was_never_calculated_is_refused(read, rows, kind, address, written):
    with pytest.raises(InputError, match=f"cell {address} .*never calculated"):
        read(book(rows, replace=written), kind, "book.xlsx")


def test_a_formula_that_failed_is_no_vertex(read):
    with pytest.raises(InputError, match="line 3: 'v' holds the error '#N/A'"):
        read(book([["u", "v"], ["a", "b"], ["b", "#N/A"]]), "coloring", "book.xlsx")


def test_a_given_colour_must_be_calculated(read, tmp_path):
    (given := tmp_path / "given.xlsx").write_bytes(book([["vertex", "colour"], ["a", "=1+1"]]))
    with pytest.raises(InputError, match="cell B2"):
        read("u,v\na,b\n", "coloring", given=given)


@pytest.mark.parametrize(
    ("written", "x"), [(ZERO_AS_RESULT | SAVED_BY_EXCEL, 0), ({"<v/>": "<v>1.5</v>"}, 1.5)]
)
def test_a_formula_gives_its_result(read, written, x):
    problem = read(book(PLACES, replace=written), name="book.xlsx").problem
    assert problem.coordinates.tolist() == [[x, 0], [3, 4]]


def test_a_formula_in_a_column_that_is_not_used_does_no_harm(read):
    rows = [["x", "y", "sum"], [0, 0, "=A2+B2"], [3, 4, "=A3+B3"]]
    assert read(book(rows), name="book.xlsx").problem.labels == range(1, 3)


@pytest.mark.parametrize(
    ("value", "number_format", "label"),
    [
        (501, "00000", "00501"),
        (5011234, "00000\\-0000", "00501-1234"),
        (7, '"Stop "000', "Stop 007"),
        (1.1, "0.00", "1.10"),
        (1234567, "#,##0_);[Red](#,##0)", "1,234,567"),
        (-5, "000", "-005"),
        (0.25, "0%", "25%"),
        (0.1 + 0.2, "General", "0.3"),
        (1.25, "0", "1.25"),
        (True, "General", "TRUE"),
        (datetime.date(2026, 3, 1), "d-mmm", "1-Mar"),
        (datetime.date(2026, 3, 1), "mm-dd-yy", "2026-03-01"),
        (datetime.datetime(2026, 3, 1, 14, 5), "dd/mm/yyyy hh:mm", "01/03/2026 14:05"),
        (datetime.time(14, 5), "h:mm AM/PM", "2:05 PM"),
    ],
)
def test_labels_are_as_the_sheet_shows_them(read, value, number_format, label):
    tables = [
        ([["id", "x", "y"], [value, 0, 0], ["b", 3, 4]], ["A2"]),
        ([["from", "to"], [value, "b"]], ["A2"]),
        ([[None, value, "b"], [value, 0, 5], ["b", 5, 0]], ["A2", "B1"]),
    ]
    for rows, addresses in tables:
        content = book(rows, dict.fromkeys(addresses, number_format))
        assert read(content, "tsp", "book.xlsx").problem.labels == [label, "b"]


def test_a_whole_number_stored_with_a_point_is_shown_without(read):
    content = book([["id", "x", "y"], [1, 0, 0]], replace={"<v>1</v>": "<v>1.0</v>"})
    assert read(content, name="book.xlsx").problem.labels == ["1"]


def test_one_number_in_two_formats_is_one_vertex(read):
    content = book([["u", "v"], [501, 7], [7, 501]], {"A2": "00000"})
    assert read(content, "coloring", "book.xlsx").problem.labels == ["00501", "7"]


def test_a_route_keeps_shown_labels_and_stored_coordinates(command, tmp_path):
    rows = [["id", "x", "y"], [501, 0.25, 0], [7, 3, 4]]
    (tmp_path / "book.xlsx").write_bytes(book(rows, {"A2": "00000", "B2": "0%"}))
    assert command("solve", "book.xlsx", "--start", "00501", "--output", "route.csv").status == 0
    assert "1,00501,0.25,0," in (tmp_path / "route.csv").read_text()
    assert command("solve", "book.xlsx", "--initial", "route.csv").status == 0


@pytest.mark.parametrize(
    ("values", "number_format"),
    [
        ([datetime.datetime(2026, 3, 1, hour) for hour in (9, 12, 15)], "dd/mm/yyyy"),
        ([datetime.datetime(2026, 3, day) for day in (1, 2, 3)], "mmm-yy"),
        ([datetime.datetime(year, 3, 1) for year in (1926, 2026, 2027)], "d/m/yy"),
        ([datetime.time(9, 0, second) for second in (0, 1, 2)], "h:mm"),
        ([1, -1, 2], "0;[Red]0"),
        ([-1, 1, 2], "0;[Red]0"),
    ],
)
def test_values_that_are_shown_alike_stay_apart(read, values, number_format):
    a, b, c = values
    formats = dict.fromkeys(["A2", "A3", "A4", "B2", "B3", "B4"], number_format)
    edges = book([["u", "v"], [a, b], [b, c], [a, c]], formats)
    assert "3 vertices and 3 edges" in read(edges, "coloring", "book.xlsx").description
    places = book([["id", "note", "x", "y"], *([v, None, 0, 5] for v in values)], formats)
    assert len(set(read(places, name="book.xlsx").problem.labels)) == 3

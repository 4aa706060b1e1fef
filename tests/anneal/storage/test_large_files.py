"""Files too large to check number by number give the same answers and messages as small ones."""

import csv
import gc
import io
import itertools
import random
import tracemalloc
from decimal import Decimal

import numpy as np
import pytest

import anneal
from anneal.storage import RECORDS_A_BATCH, Source
from anneal.storage.shapes import new_shapes
from anneal.storage.tables import SEPARATOR, TableRow, is_number, read_table
from anneal.storage.tables.packed import PackedCells

N = 150
DISTANCES = np.random.default_rng(0).integers(1, 10**6, (N, N)) * (1 - np.eye(N)) / 4
NAMES = [f"Łódź, {number}" for number in range(N)]


def table(rows, **style):
    csv.writer(text := io.StringIO(), **style).writerows(rows)
    return text.getvalue()


def cells(spell=str):
    return [[spell(distance) for distance in row] for row in DISTANCES.tolist()]


def labelled(rows):
    return [["", *NAMES], *([name, *row] for name, row in zip(NAMES, rows, strict=True))]


def distances(instance):
    return instance.problem.identity()[1]


def german(distance):
    return f"{distance:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "content",
    [
        table(cells()),
        table(cells("{:.10e}".format), delimiter=" ", lineterminator="\r"),
        table(labelled(cells("{:,}".format)), quoting=csv.QUOTE_ALL),
        "\ufeffKilometres\n\n" + table(labelled(cells(german)), delimiter=";"),
        table([NAMES, *cells(lambda distance: distance or 10**6)]),
        table([row[0], *row[:0:-1], "note"] for row in labelled(cells(" {} ".format))),
    ],
    ids=["bare", "spaces", "quoted", "german", "huge diagonal", "columns reversed"],
)
def test_a_wide_matrix_is_read_in_any_style(read, content):
    assert (distances(read(content)) == DISTANCES).all()


@pytest.mark.parametrize("half", [np.triu, np.tril])
@pytest.mark.parametrize("blank", ["", "-"])
def test_a_wide_triangle_is_mirrored(read, half, blank):
    rows = np.where(half(np.ones((N, N))), cells(), blank).tolist()
    assert (distances(read(table(labelled(rows)))) == half(DISTANCES) + half(DISTANCES).T).all()


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("", "a distance is missing"),
        ("1_0", "must be a number, not '1_0'"),
        ("023,456.5", "must be a number, not '023,456.5'"),
        ("1,5", "the table's decimal mark is '.'"),
        ("1e999", "is too large: '1e999'"),
    ],
)
def test_a_fault_deep_in_a_matrix_has_its_line(read, cell, cause):
    rows = cells("{:,}".format)
    rows[140][130] = rows[145][3] = cell
    with pytest.raises(anneal.InputError, match=f"line 142: .*{cause}"):
        read(table(labelled(rows)))


def test_the_last_row_can_settle_the_decimal_mark(read):
    rows = cells(lambda distance: f"{distance % 998 + 1:.0f}.000")
    rows[-1][0] = "1,5"
    assert distances(read(table(labelled(rows), delimiter=";")))[0, 1] == 1000 * float(rows[0][1])


def test_a_matrix_takes_a_few_times_its_own_size(read, monkeypatch):
    matrix = np.random.default_rng(0).integers(1, 10**4, (300, 300)) * (1 - np.eye(300, dtype=int))
    content = table(matrix.tolist()).encode()
    read("0,1\n1,0")  # Imports the formats.
    monkeypatch.setattr("anneal.storage.source.MAX_BYTES", len(content))  # That much is reserved.
    tracemalloc.start()
    read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * matrix.nbytes  # A string for each cell would take 8 more.


def test_texts_of_one_shape_are_all_numbers_or_none():
    verdicts = {}
    for letters in itertools.product("017,-", repeat=5):
        for text in ("".join(letters), "".join(letters) + ".5"):
            new_shapes(text, SEPARATOR, shapes := set())
            assert verdicts.setdefault(shapes.pop(), is_number(text)) == is_number(text)
    assert len(verdicts) < 5**5 / 2


def test_packed_cells_behave_as_their_list():
    plain = tuple(f"{number}ł" * (number % 3) for number in range(130))
    packed = PackedCells(SEPARATOR.join(plain))
    assert packed == plain != PackedCells(SEPARATOR.join(plain[1:]))
    assert [packed[index] for index in range(-130, 130)] == 2 * [*plain]
    for start, stop in itertools.combinations([0, 1, 63, 64, 65, 128, 130, 133], 2):
        joined = TableRow(1, packed, 133).joined(range(start, stop))
        assert joined.split(SEPARATOR) == [*plain, "", "", ""][start:stop]


def explicit(words, per_line):
    lines = (" ".join(words[first : first + per_line]) for first in range(0, len(words), per_line))
    header = "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION\n"
    return f"DIMENSION: {N}\n{header}" + "\n".join(lines)


@pytest.mark.parametrize("per_line", [1, 7, N * N])
def test_a_tsplib_matrix_of_several_batches(read, per_line):
    words = sum(cells(), [])
    assert len(words) > RECORDS_A_BATCH
    assert (distances(read(explicit(words, per_line), name="a.tsp")) == DISTANCES).all()
    words[20_000], words[21_000] = "2e200", "x"
    with pytest.raises(anneal.InputError, match=f"line {20_000 // per_line + 5}: .*'2e200'"):
        read(explicit(words[:-1], per_line), name="a.tsp")


def test_a_qubo_of_several_batches(read):
    rows, columns = np.triu_indices(200)
    lines = [f"{i + 1} {j + 1} {i - 3 * j}" for i, j in zip(rows, columns, strict=True)]
    assert len(lines) > RECORDS_A_BATCH
    header = f"200 {len(lines)}"
    qubo = read("\n".join([header, *lines]), name="a.sparse").problem
    assert qubo.energy(np.ones(200, np.int8)) == (rows - 3 * columns) @ (1 + (rows != columns))
    lines[19_000] = "150 201 -300"  # It has the shape of many lines before it.
    with pytest.raises(anneal.InputError, match=r"line 19002: an index .* not '201'"):
        read("\n".join([header, *lines]), name="a.sparse")


def test_places_in_several_batches(read):
    lines = ["x,y", *(f"{number},-{number}.5" for number in range(RECORDS_A_BATCH))]
    assert (read("\n".join(lines)).problem.coordinates.sum(axis=1) == -0.5).all()
    with pytest.raises(anneal.InputError, match=f"line {len(lines) + 1}: a coordinate must be"):
        read("\n".join([*lines, "1,x"]))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_the_plain_end_of_a_line_is_split_as_csv_splits_it(tmp_path, monkeypatch, delimiter):
    monkeypatch.setattr("anneal.storage.tables.delimited._LONG_LINE", 0)
    monkeypatch.setattr("anneal.storage.tables.delimited._CHARACTERS_A_BUFFER", 4)
    rng, file = random.Random(0), tmp_path / "table.csv"
    parts = [*'11a" \n\r\f\xa0ł', "\r\n", *delimiter * 5]
    for _ in range(300):
        text = "".join(rng.choices(parts, k=rng.randrange(40)))
        file.write_bytes(text.encode())
        stream = io.StringIO(f"{text}\nend{delimiter}end", newline="")
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        *rows, (last, _) = [(list(map(str.strip, row)), reader.line_num) for row in reader]
        if last != ["end", "end"]:
            with pytest.raises(anneal.InputError, match="never closes"):
                read_table(Source(file), delimiter=delimiter)
            continue
        lines = [1, *(end + 1 for _, end in rows)]
        expected = [(line, row) for line, (row, _) in zip(lines, rows, strict=False) if any(row)]
        found = read_table(Source(file), delimiter=delimiter).rows
        assert [(r.line, [r.cell(c) for c in range(r.width)]) for r in found] == expected
        assert all(row.cells[-1] for row in found)


@pytest.mark.parametrize("worth_importing", [0, 2**40], ids=["SciPy", "NumPy"])
@pytest.mark.parametrize("last", ["+5.", "-.5", "-0.0", "1e-999", "4.9e-324", "−1 234.5"])
def test_long_numbers_become_the_nearest_floats(read, monkeypatch, worth_importing, last):
    monkeypatch.setattr("anneal.storage.tables.numbers._WORTH_IMPORTING", worth_importing)
    rng = np.random.default_rng(0)
    floats = (rng.normal(size=200) * 10.0 ** rng.integers(-30, 30, 200)).tolist()
    halfway = [f"{(Decimal(x) + Decimal(np.nextafter(x, 0))) / 2:E}" for x in floats]
    texts = [*map(repr, floats), *map("{:+.18e}".format, floats), *halfway, "9007199254740993"]
    pairs = zip(texts[::2], [*texts[1::2], last], strict=True)
    expected = np.array([*map(float, texts), float(last.replace("−", "-").replace(" ", ""))])
    assert read(table([["x", "y"], *pairs])).problem.coordinates.tobytes() == expected.tobytes()
    with pytest.raises(anneal.InputError, match="line 3: a coordinate is too large"):
        read(table([["x", "y"], halfway[:2], [halfway[2], "1e999"]]))


def test_the_garbage_collector_runs_again_after_a_bad_file(read):
    with pytest.raises(anneal.InputError):
        read("x,y\n1,a")
    assert gc.isenabled()


@pytest.mark.parametrize("cell", [".", "", "1.2.3", "1.5x", "1,5", "٣.5"])
def test_a_fault_among_plain_fractions_has_its_line(read, cell):
    rows = cells()
    rows[-1][-2] = cell
    with pytest.raises(anneal.InputError, match=f"line {N}: a distance"):
        read(table(rows))

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anneal
from anneal import InputError
from problems.tsp import read_tour, write_tour

POINTS = """NAME : three
TYPE : TSP
DIMENSION : 3
EDGE_WEIGHT_TYPE : ATT
NODE_COORD_SECTION
1 0 0
2 30 0
3 0 40
EOF
"""
TOUR = "TYPE : TOUR\nDIMENSION : 3\nTOUR_SECTION\n1 3\n2\n-1\nEOF\n"


def matrix_file(layout, weights):
    header = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    return f"TYPE: TSP\n{header}EDGE_WEIGHT_SECTION\n{weights}\n"


MATRIX = matrix_file("UPPER_ROW", "1 2 3\n4 5\n6")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tsplib") / "input.tsp"

    def save(text):
        path.write_bytes(text.encode())
        return path

    return save


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("FULL_MATRIX", "9 1 2 3 1 9 4 5 2\n4 9 6 3 5 6 9"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_matrix_layouts(saved, layout, weights):
    problem = anneal.read(saved(matrix_file(layout, weights))).problem
    found = [[problem.distance(a, b) for b in range(4)] for a in range(4)]
    assert found == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


@pytest.mark.parametrize(
    "text",
    [
        POINTS,
        "\ufeff" + POINTS.replace("\n", " \r\n\r\n"),
        POINTS.lower().replace(" : ", ":").replace(" ", "\t"),
        POINTS.replace("1 0 0\n2 30 0", "002 3e1 0.0\n1 0 0").replace("EOF\n", ""),
        POINTS.replace("EOF", "TOUR_SECTION\n1 3\n2 -1\n3 2 1 -1\n-1\nEOF"),
        POINTS.replace("NODE_COORD_SECTION", "TOUR_SECTION\n1\n3\n2\n-1\nNODE_COORD_SECTION"),
    ],
)
def test_ways_of_saving_give_one_problem(saved, text):
    problem = anneal.read(saved(text)).problem
    assert problem.leg_lengths([0, 1, 2]).tolist() == [10, 16, 13]
    assert problem.decode([2, 0, 1]) == [3, 1, 2]


def test_a_matrix_may_come_with_points_in_space(saved):
    points = "NODE_COORD_TYPE: THREED_COORDS\nNODE_COORD_SECTION\n"
    points += "".join(f"{city} 0 0 {city}\n" for city in range(1, 5))
    assert anneal.read(saved(MATRIX + points)).problem.distance(2, 3) == 6


def test_ends_arrive_as_text(saved):
    instance = anneal.read(saved(POINTS), start="02", end="1")
    assert anneal.solve(instance.problem, seed=0).solution == [2, 3, 1]
    assert instance.objective_name == "path length"
    assert not anneal.read(saved(POINTS), open_path=True).problem.closed
    with pytest.raises(InputError, match="input.tsp: 'Rome' is not among"):
        anneal.read(saved(POINTS), start="Rome")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POINTS.replace("ATT", "XRAY1"), "line 4.*XRAY1.*EUC_2D"),
        (POINTS.replace(": TSP", ": CVRP"), "line 2.*CVRP"),
        (POINTS.replace("3 0 40\n", ""), "line 8: expected 3 cities.*after 2"),
        (POINTS.replace("EOF", "4 1 1"), "line 9.*more data than DIMENSION"),
        (POINTS.replace("30", "nan"), "line 7.*'nan'"),
        (POINTS.replace("30", "1e200"), "line 7.*'1e200'"),
        (POINTS.replace("30", "30,5"), "line 7.*'30,5'"),
        (POINTS.replace("3 0 40", "4 0 40"), "line 8.*'4'"),
        (POINTS.replace("3 0 40", "2 0 40"), "line 8: city 2 appears twice"),
        (POINTS.replace("3 0 40", "3 0 40 7"), "line 8.*2 coordinates"),
        (POINTS.replace(": 3", ": 99999999999"), "line 3.*2,000,000"),
        (POINTS.replace("EOF", "FIXED_EDGES_SECTION"), "line 9: FIXED_EDGES_SECTION is not"),
        (POINTS.replace("DIMENSION : 3\n", ""), "line 4: expected DIMENSION"),
        (MATRIX.replace(": 4", ": 10001"), "line 2.*10,000"),
        (MATRIX.replace("\n6", ""), "line 7: expected 6 weights.*after 5"),
        (MATRIX.replace("6", "6 7"), "line 8.*there are more"),
        (MATRIX.replace("5", "inf"), "line 7.*'inf'"),
        (MATRIX.replace("TSP", "ATSP"), "need a FULL_MATRIX"),
        (TOUR, "formats are.*TSPLIB"),
    ],
)
def test_a_fault_is_named_with_its_line(saved, text, message):
    with pytest.raises(InputError, match=f"input.tsp.*{message}"):
        anneal.read(saved(text))


PATCHES = st.text(max_size=3) | st.sampled_from(["\n", "-1", "0", "9" * 30, "1e999", "EOF", ":"])


@settings(max_examples=300)
@given(
    st.sampled_from([POINTS, MATRIX, TOUR]),
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 8), PATCHES), min_size=1, max_size=3),
)
def test_a_damaged_file_gives_a_problem_or_our_error(saved, original, damage):
    text = original
    for place, length, patch in damage:
        text = text[:place] + patch + text[place + length :]
    with contextlib.suppress(InputError):
        if original is TOUR:
            tour = read_tour(saved(text))
            assert sorted(tour) == list(range(len(tour)))
        else:
            problem = anneal.read(saved(text), "tsp").problem
            assert np.isfinite(problem.energy(np.arange(problem.n)))


def test_a_tour_is_read_as_it_was_written(tmp_path):
    write_tour(tmp_path / "a.tour", np.array([2, 0, 1]))
    assert "TOUR_SECTION\n3\n1\n2\n-1\n" in (tmp_path / "a.tour").read_text()
    assert read_tour(tmp_path / "a.tour").tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOUR.replace("\n2\n", "\n1\n"), "line 5: city 1 appears twice"),
        (TOUR.replace("\n2\n", "\n"), "expected 3 cities"),
        (POINTS, "line 2.*TOUR"),
    ],
)
def test_a_bad_tour_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_tour(saved(text))


def test_published_tours_have_their_published_lengths(data, best_known):
    tours = sorted(data.glob("tsp/*.opt.tour"))
    assert tours
    for tour in tours:
        name = f"tsp/{tour.name.removesuffix('.opt.tour')}.tsp"
        assert anneal.read(data / name).problem.energy(read_tour(tour)) == best_known[name]


def test_every_published_instance_reads(data, best_known):
    in_order = {"pcb442": 221440, "att532": 309636, "gr666": 423710}
    for name in (name for name in best_known if name.startswith("tsp/")):
        if "linhp318" in name:
            with pytest.raises(InputError, match="FIXED_EDGES_SECTION"):
                anneal.read(data / name)
            continue
        problem = anneal.read(data / name).problem
        length = problem.energy(np.arange(problem.n))
        assert length == in_order.get((data / name).stem, length) >= best_known[name]
        assert problem.symmetric == name.endswith(".tsp")

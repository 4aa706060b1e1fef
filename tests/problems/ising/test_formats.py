import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anneal
from anneal import InputError

GRAPH = "3 2\n1 2 5\n3 2 -1.5\n"
SPARSE = "2 3\n1 1 -1\n1 2 2\n2 2 -2\n"
QBSOLV = "c small\np qubo 0 2 2 1\n0 0 -1\n1 1 -2\nc couplers\n0 1 4\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("spins") / "problem.txt"

    def read(text, *arguments, **options):
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return anneal.read(file, *arguments, **options)

    return read


@pytest.mark.parametrize(
    ("text", "kind", "options", "found", "objective"),
    [
        (GRAPH, None, {}, "maxcut", 5),
        (
            "\ufeff# note\r\n" + GRAPH.replace("\n", " \r\n\r\n").replace(" ", "\t"),
            None,
            {},
            "maxcut",
            5,
        ),
        (GRAPH, "qubo", {}, "qubo", -3),
        (GRAPH, "ising", {}, "ising", -6.5),
        (SPARSE, None, {}, "qubo", -2),
        (SPARSE, None, {"maximize": True}, "qubo", 1),
        (SPARSE, "maxcut", {}, "maxcut", 2),
        (SPARSE, "ising", {}, "ising", -5),
        (QBSOLV, None, {"maximize": True}, "qubo", 1),
        ("0 0\n", None, {}, "maxcut", 0),
    ],
)
def test_look_alikes_are_told_apart_or_read_as_asked(read, text, kind, options, found, objective):
    instance = read(text, kind, **options)
    result = anneal.solve(instance.problem, seed=0)
    assert (instance.kind, instance.objective(result.best_energy)) == (found, objective)


@pytest.mark.parametrize("topology", ["0", "unconstrained"])
def test_qbsolv_headers(read, topology):
    result = anneal.solve(read(QBSOLV.replace("qubo 0", f"qubo {topology}")).problem, seed=0)
    assert (result.best_energy, result.solution) == (-2, {0: 0, 1: 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\n1 2 5\n", "line 2: expected 2 entries, but found only 1"),
        (GRAPH + "1 3 1\n", "line 4: the header promises 2"),
        ("3 1\n1 4 1\n", "line 2: an index .* not '4'"),
        ("3 1\n0 1 1\n", "line 2: an index .* not '0'"),
        ("3 1\n1 2 nan\n", "line 2: a weight .* not 'nan'"),
        ("3 1\n1 2 1e300\n", "line 2: a weight .* not '1e300'"),
        ("3 1\n1 2\n", "line 2: expected two indices and a weight"),
        ("3 3\n1 2 1\n1 3 1\n2 1 1\n", "line 4: this pair is also on line 2"),
        ("99999999999 1\n1 2 1\n", "line 1: the number of variables"),
        ("3 4000000000\n1 2 1\n", "line 1: the number of entries"),
        ("p qubo 0 4000000000 0 0\n", "line 1: the number of variables"),
        ("p qubo chimera 2 0 0\n", "line 1: .*chimera"),
        ("p qubo 0 2\n", "line 1: expected 'p qubo"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=f"problem.txt, {message}"):
        read(text)


@given(
    st.sampled_from([GRAPH, SPARSE, QBSOLV]),
    st.sampled_from([None, "maxcut", "qubo", "ising"]),
    st.integers(0, 50),
    st.integers(0, 6),
    st.binary(max_size=4) | st.text("0123456789-+.e \n\rcp", max_size=4).map(str.encode),
)
def test_a_damaged_file_gives_a_problem_or_an_input_error(read, text, kind, at, cut, junk):
    whole = text.encode()
    at %= len(whole)
    try:
        problem = read(whole[:at] + junk + whole[at + cut :], kind).problem
    except InputError as error:
        assert "problem.txt" in str(error)
    else:
        assert np.isfinite(problem.energy(problem.initial_state(anneal.Rng(0))))


def test_every_published_file_is_read_as_its_kind(data, best_known):
    for file in best_known:
        if (folder := file.partition("/")[0]) in ("maxcut", "qubo"):
            assert anneal.read(data / file).kind == folder


@pytest.mark.parametrize(
    "file",
    [
        *("maxcut/G1.txt", "maxcut/G11.txt", "maxcut/t3g7_5555", "maxcut/toruspm3-8-50.dat.gz"),
        *("qubo/bqp250-1.sparse", "qubo/gka1b.sparse", "qubo/bqp250_1.qubo"),
    ],
)
def test_a_default_run_reaches_the_published_value(data, best_known, file):
    instance = anneal.read(data / file, **({"maximize": True} if file.endswith(".qubo") else {}))
    result = anneal.solve(instance.problem, seed=0, target=instance.objective(best_known[file]))
    assert instance.objective(result.best_energy) == best_known[file]


@pytest.mark.parametrize(
    ("text", "options", "objective"),
    [
        ("# ObjectiveOffset 10\n1 1\n1 1 -3\n", {}, 7),
        ("# ObjectiveOffset 10\n1 1\n1 1 -3\n", {"maximize": True}, 10),
        ("# ObjectiveOffset -1.5\n2 1\n1 2 -3\n", {}, -7.5),
        ("c ObjectiveOffset: 10\n" + QBSOLV, {}, 8),
        ("# ObjectiveOffset 10\ni,j,value\n1,1,-3\n", {"kind": "qubo"}, 7),
    ],
)
def test_an_objective_offset_counts(read, text, options, objective):
    instance = read(text, **options)
    assert instance.objective(anneal.solve(instance.problem, seed=0).best_energy) == objective


@pytest.mark.parametrize(
    ("comment", "kind"),
    [("# ObjectiveOffset 10", "ising"), ("% offset = -4", "maxcut"), ("c constant: 3", "qubo")],
)
def test_another_constant_is_said_to_be_left_out(read, comment, kind):
    assert "comment on line 1 is left out" in read(f"{comment}\n{GRAPH}", kind).description


@pytest.mark.parametrize(
    ("comments", "message"),
    [("# ObjectiveOffset ten\n", "line 1: .*'ten'"), ("# ObjectiveOffset 1\n" * 2, "line 2: ")],
)
def test_a_doubtful_offset_is_refused(read, comments, message):
    with pytest.raises(InputError, match=message):
        read(comments + SPARSE)


@pytest.mark.parametrize("comment", ["c-----", "comment", "C=="])
def test_any_line_that_begins_with_c_is_a_comment(read, comment):
    problem = read(QBSOLV.replace("c small", comment).replace("c couplers", comment)).problem
    assert anneal.solve(problem, seed=0).best_energy == -2


@pytest.mark.parametrize("kind", ["maxcut", "qubo", "ising"])
@pytest.mark.parametrize("label", ["cable offset 1", "c ObjectiveOffset 1", "# constant 2"])
def test_a_record_of_a_table_is_no_comment(read, label, kind):
    assert "constant" not in read(f"source,target,weight\n{label},b,-3\n", kind).description

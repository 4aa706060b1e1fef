import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import anneal
from problems import QUBO, Ising, MaxCut
from problems.ising.model import stencil_of


@pytest.fixture(params=[7, 2**16])
def any_bands(request, monkeypatch):
    for module in ("terms", "matrix"):
        monkeypatch.setattr(f"problems.ising.{module}.ENTRIES_A_BAND", request.param)


def quadratic(model):
    rows = model.quadratic, model.neighbours, model.row_starts
    return sparse.csr_array(rows, shape=(model.size, model.size)).toarray()


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array]
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, np.uint8, bool])
def test_every_form_of_a_matrix_gives_the_same_weights(form, dtype, any_bands):
    rng = np.random.default_rng(0)
    matrix = (rng.integers(-128, 128, (23, 23)) * (rng.random((23, 23)) < 0.6)).astype(dtype)
    whole = matrix.astype(float)
    qubo = QUBO(form(matrix), maximize=True)
    assert (qubo.linear == -whole.diagonal()).all()
    assert (quadratic(qubo) == -(whole + whole.T) * (1 - np.eye(23))).all()
    upper = np.triu(matrix, 1)
    pairs = np.triu(whole, 1) + np.triu(whole, 1).T
    either_side = np.where(np.add.outer(range(23), range(23)) % 2, upper, upper.T)
    for layout in (upper, upper.T, upper + upper.T, either_side):
        assert (quadratic(Ising(form(layout))) == -pairs).all()
        assert (quadratic(MaxCut(form(layout))) == pairs / 2).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_a_fault_is_found_in_any_band(form, any_bands):
    matrix = np.ones((20, 20))
    matrix[0, 1] += 1e-15
    matrix[19, 17], matrix[19, 18] = 3, 0
    with pytest.raises(anneal.InputError, match=r"\[17, 19\] is 1.0 and \[19, 17\] is 3.0"):
        MaxCut(form(matrix))
    matrix[19, 19] = np.nan
    with pytest.raises(anneal.InputError, match="one is nan"):
        QUBO(form(matrix))


def test_repeats_add_up_in_the_order_of_the_list(any_bands):
    """Another order would change the last bits, and with them the identity of stored work."""
    rng = np.random.default_rng(0)
    edges = [(*rng.permutation(5)[:2].tolist(), rng.normal()) for _ in range(200)]
    sums = np.zeros((5, 5))
    for u, v, weight in edges:
        sums[[u, v], [v, u]] += weight
    assert (quadratic(QUBO.from_edges(edges, range(5))) == sums).all()


@pytest.mark.parametrize(("build", "dtype"), [(QUBO, float), (Ising, np.int8), (MaxCut, float)])
def test_a_dense_model_takes_little_more_than_its_weights(build, dtype, monkeypatch):
    monkeypatch.setattr("problems.ising.matrix.ENTRIES_A_BAND", 2**12)
    monkeypatch.setattr("problems.ising.stencil._MANY_ENTRIES", 2**18)
    matrix = (1 - np.eye(600)).astype(dtype)
    tracemalloc.start()
    build(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * matrix.size


def test_narrow_offsets_change_no_answer(monkeypatch):
    matrix = np.random.default_rng(0).integers(-9, 10, (12, 12))
    wide = QUBO(matrix)
    monkeypatch.setattr("problems.ising.stencil._MANY_ENTRIES", 1)
    narrow = QUBO(matrix)
    assert stencil_of(narrow).offsets.dtype == np.int16
    assert anneal.identity.identify(narrow) == anneal.identity.identify(wide)
    one, other = (anneal.solve(model, steps=2000, seed=0) for model in (wide, narrow))
    assert one.best_energy == other.best_energy == one.best_state @ matrix @ other.best_state
    for size in (2**15, 2**15 + 1):
        ends = MaxCut.from_edges([(0, size - 1)], range(size)).neighbours
        assert ends.tolist() == [size - 1, 0]

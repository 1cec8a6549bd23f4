import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from support import DTYPES, FORMATS, RANDOMS, SIZES, cells, poisson, random_sparse, whole_numbers


def with_diagonal(random, size, dtype):
    """Powers of two on the diagonal keep every division exact."""
    a = random_sparse(random, (size, size), dtype).toarray()
    np.fill_diagonal(a, random.choice([1, 2, 4], size))
    return a


@given(RANDOMS, SIZES, DTYPES, DTYPES, st.booleans(), st.booleans(), st.sampled_from([(), (1,), (9,)]), FORMATS)
def test_a_solve_undoes_a_product(place, random, size, dtype, x_dtype, lower, unit, columns, form):
    a = with_diagonal(random, size, dtype)
    adjoint = bool(random.integers(2))
    stored = sp.coo_array(a.conj().T if adjoint else a)
    matrix = place.matrix(stored.asformat("csr" if form == "scrambled" or size == 0 else form))
    triangle = np.tril(a) if lower else np.triu(a)
    if unit:
        np.fill_diagonal(triangle, 1)
    x = whole_numbers(random, (size, *columns), x_dtype)
    b = triangle @ x
    for _ in range(2):
        found = gossamer.solve_triangular(
            matrix.H if adjoint else matrix, place.dense(b), lower=lower, unit_diagonal=unit
        )
        place.check(found, x.astype(b.dtype))


@given(RANDOMS, SIZES, DTYPES)
def test_factorisations_recover_the_factors(place, random, size, dtype):
    both = with_diagonal(random, size, dtype)
    lower, upper = np.tril(both, -1) + np.eye(size, dtype=dtype), np.triu(both)
    x = whole_numbers(random, size, dtype)

    def on_pattern(product, pattern):
        where = np.nonzero(pattern)
        return place.matrix(sp.coo_array((product[where], where), shape=(size, size)))

    lu = gossamer.ilu0(on_pattern(lower @ upper, both))
    np.testing.assert_array_equal([cells(lu.factors), cells(lu.L), cells(lu.U)], [both, lower, upper])
    place.check(lu @ place.dense(lower @ upper @ x), x)
    place.check(lu.rmatvec(place.dense((lower @ upper).conj().T @ x)), x)

    root = np.tril(both)
    cholesky = gossamer.ic0(on_pattern(root @ root.conj().T, both))
    np.testing.assert_array_equal(cells(cholesky.L), root, strict=True)
    place.check(cholesky.solve(place.dense(root @ root.conj().T @ x)), x)


def iterations(solver, a, b, preconditioner):
    iterations = []
    x, info = solver(a, b, M=preconditioner, callback=iterations.append)
    assert info == 0
    assert float(abs(a @ x - b).max()) < 1e-3
    return len(iterations)


@pytest.mark.parametrize(("solver", "factor"), [("cg", gossamer.ic0), ("bicg", gossamer.ilu0)])
def test_scipy_solvers_take_the_preconditioners(solver, factor):
    a, b, solve = poisson(40), np.ones(1600), getattr(scipy.sparse.linalg, solver)
    assert iterations(solve, a, b, factor(a)) < 0.6 * iterations(solve, a, b, None)


@pytest.mark.parametrize("factor", [gossamer.ic0, gossamer.ilu0])
def test_cupy_solvers_take_the_preconditioners(gpu_place, factor):
    if not hasattr(gpu_place, "cupy"):
        pytest.skip("PyTorch has no such solvers")
    solve = pytest.importorskip("cupyx.scipy.sparse.linalg").cg
    a, b = gpu_place.sparse(poisson(40)), gpu_place.dense(np.ones(1600))
    assert iterations(solve, a, b, factor(a)) < 0.6 * iterations(solve, a, b, None)


def test_shared_values_are_read_afresh():
    source = sp.csr_array([[2.0, 0], [4, 1]])
    matrix = gossamer.Matrix(source, copy=False)
    assert gossamer.solve_triangular(matrix, [2, 5]).tolist() == [1, 1]
    source.data[:] = [1, 1, 3]
    assert gossamer.solve_triangular(matrix, [2, 5]).tolist() == [2, 1]
    for pivot in (0, np.nan, np.inf):
        source.data[2] = pivot
        with pytest.raises(np.linalg.LinAlgError, match="row 1"):
            gossamer.solve_triangular(matrix, [2, 5])


@pytest.mark.parametrize("factor", [gossamer.ic0, gossamer.ilu0])
def test_a_preconditioner_survives_pickling(factor):
    original, b = factor(poisson(5)), np.arange(25.0)
    copy = pickle.loads(pickle.dumps(original))
    assert repr(copy) == repr(original)
    np.testing.assert_array_equal(copy @ b, original @ b)


def test_a_boost_replaces_small_pivots():
    lu = gossamer.ilu0(np.ones((2, 2)), boost=(1e-8, 0.5))
    assert cells(lu.U).tolist() == [[1, 1], [0, 0.5]]


@pytest.mark.parametrize(
    ("a", "b", "x"),
    [
        ([[2, 1], [1, 0]], [3, 1], [1, 1]),
        ([[2, 0, 1], [0, 4, 2], [1, 2, 0]], [5, 14, 5], [1, 2, 3]),
        ([[0, 1], [1, 0]], [2, 3], [3, 2]),
    ],
)
def test_a_boost_adds_a_missing_diagonal(place, a, b, x):
    matrix = place.matrix(sp.csr_array(np.array(a, float)))
    with pytest.raises(np.linalg.LinAlgError, match="no entry on the diagonal; give a boost"):
        gossamer.ilu0(matrix)
    lu = gossamer.ilu0(matrix, boost=(0, 2.0**-26))
    found = lu @ place.dense(np.array(b, float))
    np.testing.assert_allclose(found.tolist(), x, rtol=1e-6)


KERSHAW = np.array([[3.0, -2, 0, 2], [-2, 3, -2, 0], [0, -2, 3, -2], [2, 0, -2, 3]])
PHASES = np.diag([1, 1j, -1, 1e3j])
DEFINITE = {
    "kershaw": sp.csr_array(KERSHAW),
    "single": sp.csr_array(KERSHAW.astype(np.float32)),
    "complex and scaled": sp.csr_array(PHASES @ KERSHAW @ PHASES.conj()),
    "among others": sp.block_diag([poisson(6), sp.csr_array(KERSHAW * 1e-200), poisson(3)], format="csr"),
    "biharmonic": sp.csr_array(poisson(30) @ poisson(30)),
}


@pytest.mark.parametrize("name", DEFINITE)
def test_a_definite_matrix_that_breaks_down_is_shifted(place, name):
    a = DEFINITE[name]
    with pytest.raises(np.linalg.LinAlgError, match="not positive"):
        gossamer.ic0(place.matrix(a), shift=0)
    cholesky = gossamer.ic0(place.matrix(a))
    assert 0 < cholesky.shift < 1
    assert f"shift {cholesky.shift:g}" in repr(cholesky)
    root, where = cells(cholesky.L), a.nonzero()
    shifted = a.toarray() + cholesky.shift * np.diag(a.diagonal())
    np.testing.assert_allclose((root @ root.conj().T)[where], shifted[where], rtol=1e-5)


def test_a_shifted_factor_speeds_up_conjugate_gradients():
    a, b, solve = DEFINITE["biharmonic"], np.random.default_rng(0).random(900), scipy.sparse.linalg.cg
    assert iterations(solve, a, b, gossamer.ic0(a)) < 0.4 * iterations(solve, a, b, None)


def test_the_shift_is_zero_unless_it_is_needed_or_given():
    assert gossamer.ic0(poisson(4)).shift == 0
    assert gossamer.ic0(np.zeros((0, 0))).shift == 0
    assert 0 < gossamer.ic0(np.array([[1, -1, 0], [-1, 2, -1], [0, -1, 1]])).shift < 0.01  # singular
    given = gossamer.ic0(np.array([[1, 2], [2, 1]]), shift=3)
    assert (given.shift, cells(given.L).tolist()) == (3, [[2, 0], [1, np.sqrt(3)]])
    assert pickle.loads(pickle.dumps(given)).shift == 3


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: gossamer.solve_triangular(np.diag([1, 0]), [1, 1]), np.linalg.LinAlgError, "row 1 .* no entry"),
        (lambda: gossamer.ilu0(np.ones((2, 2))), np.linalg.LinAlgError, "row 1 .* zero pivot"),
        (lambda: gossamer.ic0(np.array([[1, 2], [2, 1]])), np.linalg.LinAlgError, "row 1 .* not positive"),
        (lambda: gossamer.ic0(poisson(9) - 2 * sp.eye(81)), np.linalg.LinAlgError, "not positive definite"),
        (lambda: gossamer.ic0(np.diag([1, 1, -1])), np.linalg.LinAlgError, "row 2 .* diagonal entry that is not pos"),
        (lambda: gossamer.ic0([[4, 1], [1, np.nan]]), np.linalg.LinAlgError, "row 1 .* NaN"),
        (lambda: gossamer.ic0([[np.inf, 1], [1, 4]]), np.linalg.LinAlgError, "row 0 .* infinity"),
        (lambda: gossamer.ilu0([[4, np.nan], [0, 1]], boost=(1, 1)), np.linalg.LinAlgError, "row 0 .* NaN"),
        (lambda: gossamer.ilu0(np.float32([[1e-30, 1], [1e30, 1]])), np.linalg.LinAlgError, "row 1 .* overflow"),
        (lambda: gossamer.ilu0(np.ones((2, 2), "f"), boost=(0, 1e-60)), np.linalg.LinAlgError, "replacement is 0"),
        (lambda: gossamer.solve_triangular(np.diag([1, np.nan]), [1, 1]), np.linalg.LinAlgError, "row 1 .* NaN"),
        (lambda: gossamer.ic0(np.eye(2), shift=-1), ValueError, "shift is -1"),
        (lambda: gossamer.ic0(np.eye(2), shift="auto"), TypeError, "real number or None"),
        (lambda: gossamer.ilu0(np.eye(2), boost=(1, np.nan)), ValueError, "replacement is not finite"),
        (lambda: gossamer.ic0(np.ones((2, 3))), ValueError, r"shape \(2, 3\), but must be square"),
        (lambda: gossamer.solve_triangular(np.eye(2), [1, 2, 3]), ValueError, r"b has shape \(3,\)"),
        (lambda: gossamer.ilu0(np.eye(2), boost=0.1), TypeError, "a tolerance and a replacement"),
        (lambda: gossamer.ilu0(np.eye(2), boost=(-1, 1)), ValueError, "tolerance is -1"),
        (lambda: gossamer.ilu0(np.eye(2), boost=(1, 1j)), TypeError, "complex boost"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()

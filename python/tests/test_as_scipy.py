"""as_scipy() gives a SciPy array that other libraries take, with SciPy's answers."""

import copy
import pickle
import warnings

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import gossamer
from support import DTYPES, FORMATS, RANDOMS, SIZES, cells, poisson, random_sparse, whole_numbers


@pytest.fixture
def products(monkeypatch):
    """Gets an item for each product that runs on Gossamer."""
    from gossamer import _scipy_arrays

    calls, operand = [], _scipy_arrays._operand
    monkeypatch.setattr(_scipy_arrays, "_operand", lambda *arguments: calls.append(0) or operand(*arguments))
    return calls


def assert_same(found, expected):
    if sp.issparse(expected):
        assert (found.format, found.nnz) == (expected.format, expected.nnz)
        found, expected = found.toarray(), expected.toarray()
    np.testing.assert_array_equal(found, expected, strict=True)


@given(RANDOMS, SIZES, SIZES, st.one_of(DTYPES, st.just("int16")), DTYPES, FORMATS, FORMATS)
def test_products_are_scipys(random, rows, cols, dtype, other_dtype, form, other_form):
    source = random_sparse(random, (rows, cols), dtype, form)
    a, s = source.tocsr(), gossamer.as_scipy(source)
    b = random_sparse(random, (cols, 5), other_dtype, other_form).tocsr()
    x = whole_numbers(random, (cols, 3), other_dtype)
    assert isinstance(s, sp.csr_array)
    for product in (
        lambda m: m @ x,
        lambda m: m.dot(x[:, 0]),
        lambda m: x.T @ m.T,
        lambda m: x[:, 1] @ m.tocsc().T,
        lambda m: m @ b,
        lambda m: b.T @ m.T,
        lambda m: m.T @ m,
        lambda m: m @ x.real.astype("int8").tolist() if cols else m @ x,
    ):
        assert_same(product(s), product(a))


@pytest.mark.parametrize("width", [2, 13, 64, 65])
def test_transposed_products_do_not_depend_on_the_threads(width):
    a = sp.random_array((3000, 700), density=0.05, format="csr", rng=0)
    x, threads, results = np.random.default_rng(0).random((3000, width)), gossamer.get_num_threads(), []
    try:
        for count in (1, 2, 5):
            gossamer.set_num_threads(count)
            results.append(gossamer.as_scipy(a).T @ x)
    finally:
        gossamer.set_num_threads(threads)
    np.testing.assert_allclose(results[0], a.T @ x, rtol=1e-13)
    assert all(np.array_equal(result, results[0]) for result in results)


def test_derived_arrays_multiply_on_gossamer_too(products):
    s = gossamer.as_scipy(poisson(3))
    for derived in (s.T, s.copy(), s.astype("float32"), s[[0, 2]], s.tocsc().tocsr(), 2 * s, s @ s, copy.deepcopy(s.T)):
        products.clear()
        derived @ np.ones(9)
        assert products


def test_follows_changes_in_place():
    source = random_sparse(np.random.default_rng(3), (9, 9), form="scrambled")
    s, x = gossamer.as_scipy(source), np.arange(9.0)
    assert all(np.shares_memory(getattr(s, name), getattr(source, name)) for name in ("data", "indices", "indptr"))
    for change in (
        lambda: np.multiply(source.data, 3, out=source.data),
        lambda: np.subtract(8, s.indices, out=s.indices),
        s.sum_duplicates,
        s.eliminate_zeros,
        lambda: setattr(s, "data", s.data.astype("complex64")),
        lambda: s.setdiag(7),
    ):
        s @ x, s.T @ x
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", sp.SparseEfficiencyWarning)
            change()
        assert_same(s @ x, s.toarray() @ x)
        assert_same(s.T @ x, s.toarray().T @ x)
    s.indptr = s.indptr[:-1]
    with pytest.raises(ValueError, match="no longer fit"):
        s @ x


def test_shares_with_a_matrix_but_not_with_its_copies():
    matrix = gossamer.Matrix(poisson(3))
    earlier, x = matrix.copy(), np.arange(9.0)
    matrix @ x
    s = gossamer.as_scipy(matrix)
    assert np.shares_memory(s.data, matrix.data) and np.shares_memory(s.indices, matrix.indices)
    s.data[:2] = 0
    assert_same(matrix @ x, s @ x)
    s.eliminate_zeros()
    assert_same(cells(matrix), s.toarray())
    assert_same(cells(earlier), poisson(3).toarray())
    assert_same(gossamer.as_scipy(matrix.T).toarray(), s.toarray().T)


def test_pickles_name_only_public_things():
    s = gossamer.as_scipy(poisson(3)[:4])
    for array in (s, s.T):
        pickled = pickle.dumps(array)
        assert b"gossamer._" not in pickled and type(pickle.loads(pickled)) is type(array)
        assert_same(pickle.loads(pickled), array)


def test_refusals(products):
    with pytest.raises(ValueError, match="dimension mismatch"):
        gossamer.as_scipy(poisson(3)) @ np.ones(4)
    with pytest.raises(ValueError, match="indices"):
        gossamer.as_scipy(sp.csr_array(([1.0], [5], [0, 1]), shape=(1, 2)))
    assert not products


@pytest.mark.parametrize(
    ("module", "name", "options", "attribute", "multiplies_in_python"),
    [
        ("decomposition", "TruncatedSVD", {"n_components": 4, "random_state": 0}, "components_", True),
        ("decomposition", "NMF", {"n_components": 3, "random_state": 0, "max_iter": 20, "tol": 0}, "components_", True),
        ("linear_model", "LogisticRegression", {"tol": 1e-10}, "coef_", True),
        ("linear_model", "Ridge", {"tol": 1e-12}, "coef_", True),
        ("cluster", "KMeans", {"n_clusters": 3, "n_init": 1, "random_state": 0}, "cluster_centers_", False),
    ],
)
@pytest.mark.filterwarnings("ignore:Maximum number of iterations")
def test_scikit_learn_gives_the_same_answers(products, module, name, options, attribute, multiplies_in_python):
    estimator = getattr(pytest.importorskip(f"sklearn.{module}"), name)
    x, y = sp.random_array((120, 30), density=0.2, format="csr", rng=0), np.arange(120) % 3
    expected, found = (getattr(estimator(**options).fit(m, y), attribute) for m in (x, gossamer.as_scipy(x)))
    np.testing.assert_allclose(found, expected, atol=1e-7)
    assert products or not multiplies_in_python


def test_csgraph_takes_it():
    graph = abs(poisson(4))
    assert_same(csgraph.shortest_path(gossamer.as_scipy(graph)), csgraph.shortest_path(graph))
    assert_same(csgraph.laplacian(gossamer.as_scipy(graph)).toarray(), csgraph.laplacian(graph).toarray())


def test_pyamg_takes_it(products):
    pyamg = pytest.importorskip("pyamg")
    a, b = poisson(12), np.ones(144)
    for solver in (pyamg.ruge_stuben_solver, pyamg.smoothed_aggregation_solver):
        np.testing.assert_allclose(a @ solver(gossamer.as_scipy(a.copy())).solve(b, tol=1e-10), b, atol=1e-8)
    assert products


def test_a_matrix_follows_changes_to_the_indices_that_it_lent():
    matrix, x = gossamer.Matrix(poisson(3)), np.arange(9.0) ** 2
    s = gossamer.as_scipy(matrix)
    for change in (lambda: np.subtract(8, s.indices, out=s.indices), lambda: s.indices.fill(2)):
        for _ in range(10):
            matrix @ x, matrix.T @ x
        change()
        assert_same(matrix @ x, s @ x)
        assert_same(matrix.T @ x, s.T @ x)
        assert_same(matrix.max(axis=1).toarray(), s.toarray().max(axis=1))
    s.indices[0] = 9
    with pytest.raises(ValueError, match="lent to SciPy"):
        matrix @ x

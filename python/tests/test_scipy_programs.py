"""Programs written for scipy.sparse give the same results when only the import changes."""

import contextlib
import io
import pickle
import warnings

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg
from hypothesis import given

import gossamer
from support import ALL_DTYPES, FORMATS, RANDOMS, SIZES, open_place, random_sparse

PROGRAMS = []


def program(function):
    PROGRAMS.append(function)
    return function


def links(sp, rng, n=60, count=400):
    return sp.csr_matrix((np.ones(count), (rng.integers(n, size=count), rng.integers(n, size=count))), shape=(n, n))


@program
def finite_elements_in_a_loop(sp, rng):
    n = 40
    K, f = sp.lil_matrix((n + 1, n + 1)), np.full(n + 1, 1 / n)
    for e in range(n):
        for a in range(2):
            for b in range(2):
                K[e + a, e + b] += n if a == b else -n
    for node in (0, K.shape[0] - 1):
        K[node, :] = 0
        K[node, node] = 1
        f[node] = 0
    K = K.tocsr()
    u = sp.linalg.spsolve(K, f)
    return u, K * u, K


@program
def heat_by_crank_nicolson(sp, rng):
    n = 12
    D = sp.diags([1.0, -2.0, 1.0], [-1, 0, 1], shape=(n, n))
    L = sp.kron(sp.eye(n), D) + sp.kron(D, sp.identity(n))
    left, right = (sp.eye(n * n) - 0.1 * L).tocsc(), sp.eye(n * n) + 0.1 * L
    lu, u = sp.linalg.splu(left), rng.random(n * n)
    for _ in range(3):
        u = lu.solve(right * u)
    return u, sp.linalg.expm_multiply(L.tocsc(), u), sp.linalg.norm(L), sp.linalg.norm(L, np.inf), (L - L.T).nnz


@program
def pagerank(sp, rng):
    A = links(sp, rng)
    degrees = np.array(A.sum(axis=1)).flatten()
    degrees[degrees != 0] = 1 / degrees[degrees != 0]
    P, x = sp.spdiags(degrees.T, 0, *A.shape, format="csr") * A, np.full(60, 1 / 60)
    for _ in range(10):
        x = 0.85 * (x * P) + 0.15 / 60
    return x, A.sum(0).A1, (A**3).diagonal(), A.getnnz(axis=1), A.getrow(3), A.getcol(4), A[5].indices


@program
def spectral_clustering(sp, rng):
    A = links(sp, rng)
    A = A.maximum(A.T)
    A.setdiag(0)
    A.eliminate_zeros()
    count, labels = sp.csgraph.connected_components(A, directed=False)
    L = sp.csgraph.laplacian(A, normed=True)
    order = sp.csgraph.reverse_cuthill_mckee(A, symmetric_mode=True)
    values = sp.linalg.eigsh(L, k=3, which="LA", return_eigenvectors=False)
    return count, labels, L, np.sort(values), A[order][:, order], sp.csgraph.dijkstra(A, indices=0)


@program
def tf_idf(sp, rng):
    indptr, indices = [0], []
    for _ in range(30):
        indices += list(rng.integers(50, size=12))
        indptr.append(len(indices))
    X = sp.csr_matrix(([1] * len(indices), indices, indptr), dtype=np.int64)
    X.sum_duplicates()
    df = np.bincount(X.indices, minlength=X.shape[1])
    X = X.astype(np.float64)
    np.log(X.data, X.data)
    X.data += 1
    X = X * sp.diags(np.log(31 / (1 + df)) + 1)
    X = sp.csr_matrix(X.multiply(1 / np.sqrt(X.multiply(X).sum(axis=1))))
    similar = (X * X[0].T).toarray().ravel()
    return X, similar, X.argmax(axis=1), X.max(axis=0), X.mean(axis=0), X[2:4].todense(), [row.nnz for row in X]


@program
def single_cell(sp, rng):
    X = sp.csr_matrix(rng.poisson(0.3, (50, 40)).astype(np.float32))
    X = X[np.asarray((X > 0).sum(axis=1)).ravel() >= 8, :][:, np.ravel(X.sum(axis=0)) > 10]
    X.data /= np.repeat(np.ravel(X.sum(1)), np.diff(X.indptr))
    X = np.log1p(X * 1e4)
    mean = X.mean(axis=0)
    return (
        X,
        np.float32(1) > X,
        X.power(2).mean(axis=0) - np.square(mean),
        X - mean,
        X[:, 3].toarray(),
        sp.issparse(X),
        X.dtype,
    )


@program
def recommender(sp, rng):
    users, items = rng.integers(30, size=200), rng.integers(20, size=200)
    R = sp.coo_matrix((rng.integers(1, 6, 200).astype(float), (users, items))).tocsr()
    by_item, Y = R.tocsc() * 2, rng.random((20, 3))
    X = np.array([np.linalg.solve(Y[r.indices].T @ Y[r.indices] + np.eye(3), Y[r.indices].T @ r.data) for r in R])
    raters = by_item.indices[by_item.indptr[4] : by_item.indptr[5]]
    values = sp.linalg.svds(R, k=3, return_singular_vectors=False, rng=0)
    return X, raters, R[users[:5], items[:5]], np.sort(values), R.T.dot(X), R[3, items[:3]], R[users[0], items[0]]


@program
def spin_chain(sp, rng):
    x, z = sp.csr_array([[0, 1], [1, 0]], dtype=complex), sp.diags_array([1.0, -1.0])
    y = 1j * (x @ z)

    def at(operator, site):
        return sp.kron(sp.kron(sp.eye_array(2**site), operator), sp.eye_array(2 ** (4 - site)), format="csr")

    H = sum(at(s, k) @ at(s, k + 1) for k in range(4) for s in (x, y, z))
    energy = sp.linalg.eigsh(H, k=1, which="SA")[0]
    return H, (H - H.conj().T).nnz, energy, sp.linalg.expm(-0.1j * H.tocsc()), H.trace(), sp.linalg.matrix_power(H, 3)


@program
def saddle_point(sp, rng):
    A = sp.diags([-1.0, 4.0, -1.0], [-1, 0, 1], shape=(20, 20), format="csr")
    B = sp.csr_matrix(np.eye(20)[::5])
    K = sp.bmat([[A, B.T], [B, None]], format="csc")
    b = rng.random(24)
    ilu = sp.linalg.spilu(K)
    x, info = sp.linalg.gmres(K, b, M=sp.linalg.LinearOperator(K.shape, ilu.solve), rtol=1e-12)
    stacked = sp.vstack([A, B]), sp.hstack((A, B.T)) * b, sp.block_diag([A, B]) * np.ones(40), sp.tril(A, -1) * b[:20]
    return x, info, *stacked, sp.linalg.aslinearoperator(K).matmat(np.eye(24, 2)), sp.linalg.inv(A.tocsc())


@program
def baseline_by_least_squares(sp, rng):
    y, w = rng.random(50), np.ones(50)
    D = sp.diags([1.0, -2.0, 1.0], [0, -1, -2], shape=(50, 48))
    W = sp.spdiags(w, 0, 50, 50)
    for _ in range(3):
        W.setdiag(w)
        z = sp.linalg.spsolve((W + 100 * D.dot(D.transpose())).tocsc(), w * y)
        w = 0.1 * (y > z) + 0.9 * (y < z)
    return (
        z,
        sp.dia_array((rng.random((3, 6)), [-2, 0, 3]), shape=(5, 7)),
        sp.linalg.lsqr(D, y, atol=1e-14, btol=1e-14)[3],
    )


@program
def cooccurrence_counts(sp, rng):
    counts = sp.dok_array((15, 15), dtype=np.int32)
    for i, j in rng.integers(15, size=(300, 2)):
        counts[i, j] += 1
        counts[j, i] = counts[i, j]
    C = counts.tocoo()
    total, margins = C.sum(), C.sum(axis=0)
    pmi = sp.csr_array((np.log(C.data * total / (margins[C.row] * margins[C.col])), (C.row, C.col)), shape=C.shape)
    pmi[pmi < 0] = 0
    pmi.eliminate_zeros()
    return C, pmi, pmi.nnz, *sp.find(sp.triu(pmi, k=1)), sp.csr_array([0, 2, 0]), pmi.sum(1) @ pmi


@program
def graph_convolution(sp, rng):
    A = links(sp, rng).tocoo()
    A = A + A.T.multiply(A.T > A) - A.multiply(A.T > A) + sp.eye(A.shape[0])
    scale = sp.diags(np.power(np.array(A.sum(1)), -0.5).flatten())
    N = A.dot(scale).transpose().dot(scale).tocoo().astype(np.float32)
    again = pickle.loads(pickle.dumps(N))
    return sp.isspmatrix_coo(N), N, again * rng.random((60, 4)), N.getH(), -N / 2, abs(N).max(), N.reshape(30, 120)


@program
def triplets_as_programs_collect_them(sp, rng):
    warnings.simplefilter("ignore", sp.SparseEfficiencyWarning)
    rows, columns = np.zeros(6), np.zeros(6)
    rows[:], columns[:] = rng.integers(4, size=(2, 6))
    edges = [(0, 1), (2, 0), (2, 2)]
    return (
        sp.coo_matrix((rng.random(6), (rows, columns)), shape=(4, 4)),
        sp.csc_array(([1, 2, 3], tuple(zip(*edges, strict=True))), shape=(3, 3)),
        sp.coo_array(([1, 2], ([0, 3],)), shape=(5,)),
        isinstance(sp.csr_array((5,)), sp.sparray),
    )


def test_triplets_may_be_columns_of_a_table_but_no_fractions():
    table = pytest.importorskip("pandas").DataFrame({"user": list("aba"), "item": [0, 1, 1], "stars": [3.0, 4, 5]})
    ratings = gossamer.csr_matrix((table.stars, (table.user.astype("category").cat.codes, table["item"])))
    assert ratings.toarray().tolist() == [[3, 5], [0, 4]]
    for bad in (0.5, np.nan, np.float32(2**24)):
        with pytest.raises(TypeError, match="row must hold integers"):
            gossamer.csr_array(([1], ([bad], [0])))


def summary(x):
    """What a program could go on to depend on."""
    if gossamer.issparse(x):
        return type(x).__name__.endswith("matrix") and not isinstance(x, gossamer.Matrix), x.toarray()
    return isinstance(x, np.matrix), np.asarray(str(x) if isinstance(x, np.dtype) else x)


@pytest.mark.parametrize("run", PROGRAMS, ids=lambda run: run.__name__)
def test_programs_give_scipys_results(run):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        wanted = run(scipy.sparse, np.random.default_rng(0))
    for number, (x, y) in enumerate(zip(run(gossamer, np.random.default_rng(0)), wanted, strict=True)):
        (is_matrix, found), (should_be_matrix, expected) = summary(x), summary(y)
        assert (is_matrix, gossamer.issparse(x)) == (should_be_matrix, gossamer.issparse(y)), number
        assert (found.shape, found.dtype.kind) == (expected.shape, expected.dtype.kind), number
        if found.dtype.kind in "fc":
            tolerance = 1e-4 if found.dtype == np.float32 else 1e-7
            np.testing.assert_allclose(found, expected, tolerance, tolerance, err_msg=str(number))
        else:
            np.testing.assert_array_equal(found, expected, err_msg=str(number))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS)
def test_an_spmatrix_follows_scipys(random, rows, cols, dtype, form):
    source = random_sparse(random, (rows + 1, cols + 1), dtype, form)
    ours, theirs = gossamer.spmatrix(source), scipy.sparse.csr_matrix(source.toarray())
    for call in (
        lambda a: a * a.T,
        lambda a: (a.T * a) ** 2,
        lambda a: a * np.ones((cols + 1, 2), dtype),
        lambda a: np.ones(rows + 1, dtype) * a,
        lambda a: a + a.multiply(a),
        lambda a: a.sum(axis=0),
        lambda a: a.sum(1),
        lambda a: a.max(axis=1),
        lambda a: a.argmin(axis=0),
        lambda a: a[rows],
        lambda a: a[:, -1],
        lambda a: a[[0, rows], [cols, 0]],
        lambda a: a.todense(),
        lambda a: a.getH().asfptype(),
        lambda a: a != 0,
    ):
        (is_matrix, found), (should_be_matrix, expected) = summary(call(ours)), summary(call(theirs))
        assert is_matrix == should_be_matrix
        np.testing.assert_array_equal(found, expected, strict=True)


def test_an_spmatrix_works_on_every_device(place):
    cells, x = np.array([[1.0, 2, 0], [0, 0, 3], [4, 0, 5]]), np.array([1.0, 10, 100])
    a = gossamer.csr_matrix(place.dense(cells))
    place.check(a * place.dense(x), cells @ x)
    place.check((a * a - a**2 + 2 * a).toarray(), 2 * cells)
    np.testing.assert_array_equal(a.get() * x, cells @ x)
    place.check(a[:, 1].toarray(), cells[:, 1:2])
    assert (a.sum(axis=1).shape, a.max(axis=0).shape, a[0].shape) == ((3, 1), (1, 3), (1, 3))
    place.check(
        gossamer.spdiags(place.dense(cells), [0, 1, -2], 3, 4).toarray(),
        scipy.sparse.spdiags(cells, [0, 1, -2], 3, 4).toarray(),
    )


def test_gossamers_own_calls_take_an_spmatrix(tmp_path):
    a, b = gossamer.diags([-1.0, 4, -1], [-1, 0, 1], (5, 5)), np.ones(5)
    np.testing.assert_allclose(a * gossamer.linalg.cg(a, b, M=gossamer.ic0(a))[0], b)
    assert gossamer.evaluate("sum(A * A)", A=a) == (gossamer.Matrix(a) * a).sum() == 88
    assert type(gossamer.Matrix(a) @ a) is type(gossamer.hstack([a, gossamer.Matrix(a)])) is gossamer.Matrix
    gossamer.write(tmp_path / "a.mtx", a)
    assert (gossamer.read(tmp_path / "a.mtx") != a).nnz == 0
    for ambiguous in (lambda: np.multiply(a, a), lambda: np.power(a, 2), lambda: np.multiply(b, a, out=np.eye(5))):
        with pytest.raises(TypeError, match="dia_matrix"):
            ambiguous()


@pytest.mark.parametrize("axis", [None, 0, 1, (1, 0)])
@pytest.mark.parametrize("order", [None, "fro", 0, 1, -1, 2, 3, np.inf, -np.inf])
def test_norms_are_numpys(place, order, axis):
    cells = np.array([[3, -4, 1], [0, 2, 0], [0, 6, -7], [5, 1, 0]])
    if order == 2 and axis not in (0, 1) and place.device != "cpu":
        with pytest.raises(ValueError, match="runs on the CPU"):
            gossamer.linalg.norm(place.dense(cells), order, axis)
        return
    with np.errstate(divide="ignore"):
        try:
            expected = np.linalg.norm(cells, order, axis)
        except ValueError:
            with pytest.raises(ValueError, match="no norm"):
                gossamer.linalg.norm(place.dense(cells), order, axis)
        else:
            np.testing.assert_allclose(gossamer.linalg.norm(place.dense(cells), order, axis).tolist(), expected)


def test_no_power_in_a_norm_leaves_the_range(place):
    a = gossamer.Matrix(place.dense([[3e200, 4e200, 5e200], [3e-200, 4e-200, 5e-200], [1, np.inf, 0], [0, 0, 0]]))
    for order, size in ((2, 50**0.5), (3, 6)):
        found = place.host(gossamer.linalg.norm(a, order, axis=1))
        np.testing.assert_allclose(found, [size * 1e200, size * 1e-200, np.inf, 0], rtol=1e-14)


def test_print_lists_the_first_and_last_entries(place):
    a = gossamer.Matrix(place.dense(np.array([[0, 1.5], [2j, 0]])))
    assert str(a.H).splitlines()[1:] == ["  (1, 0)\t(1.5-0j)", "  (0, 1)\t-2j"]
    with contextlib.redirect_stdout(io.StringIO()) as text:
        print(gossamer.eye(10**4, dtype=int, device=place.device))
    assert text.getvalue().count("\n") == 52 and text.getvalue().endswith("(9999, 9999)\t1\n")


@pytest.mark.parametrize("name", ["cupy_gpu"])
def test_a_cupy_program_makes_its_matrices_on_the_gpu(name):
    place = open_place(name)
    import gossamer.cupy as sp

    a = sp.csr_matrix(scipy.sparse.csr_matrix([[1.0, 2], [0, 3]])) + sp.eye(2) + sp.diags([4.0], [-1], shape=(2, 2))
    assert isinstance(a, sp.csr_matrix) and not isinstance(a, sp.csc_matrix)
    place.check(sp.vstack([a, sp.coo_matrix((1, 2))]) * place.dense([1.0, 10]), np.array([22.0, 44, 0]))
    place.check(sp.random(3, 3, density=1, data_rvs=np.ones).sum(axis=0), np.full((1, 3), 3.0))

import concurrent.futures
import importlib
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from support import DTYPES, RANDOMS, SIZES, cells, poisson, random_sparse, whole_numbers

MAKERS = {
    "jacobi": gossamer.jacobi,
    "block_jacobi": lambda a: gossamer.jacobi(a, block_size=5),
    "ilu0": lambda a: gossamer.ilu0(a, ordering="multicolor"),
    "ic0": lambda a: gossamer.ic0(a, ordering="multicolor"),
    "amg": gossamer.amg,
    "amg_with_options": lambda a: gossamer.amg(a, near_null_space=np.ones(a.shape[0]), smoother="l1_jacobi", degree=2),
}
each_maker = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def dominant(random, size, dtype):
    a = random_sparse(random, (size, size), dtype).toarray()
    a += a.conj().T
    np.fill_diagonal(a, 1 + 2 * abs(a).sum(axis=1))
    return a


def cg_iterations(a, multiply):
    b = np.random.default_rng(0).standard_normal(a.shape[0])
    m, iterations = scipy.sparse.linalg.LinearOperator(a.shape, multiply, dtype=a.dtype), []
    _, info = scipy.sparse.linalg.cg(a, b, rtol=1e-8, M=m, maxiter=200, callback=iterations.append)
    assert info == 0
    return len(iterations)


def on_host(place, m):
    return lambda x: place.host(m @ place.dense(x))


@given(RANDOMS, SIZES, DTYPES, DTYPES, st.sampled_from([(), (0,), (3,)]), st.integers(1, 6))
def test_each_is_the_inverse_that_it_says(place, random, size, dtype, b_dtype, columns, block_size):
    a = dominant(random, size, dtype)
    matrix = place.matrix(sp.csr_array(a))
    b = whole_numbers(random, (size, *columns), b_dtype)
    lu, cholesky = gossamer.ilu0(matrix, ordering="multicolor"), gossamer.ic0(matrix, ordering="multicolor")
    block, back = np.arange(size) // block_size, np.ix_(*[np.argsort(lu.order)] * 2)
    for m, approximation in [
        (gossamer.jacobi(matrix, block_size=block_size), a * (block[:, None] == block)),
        (gossamer.amg(matrix), a),  # A small matrix is inverted.
        (lu, (cells(lu.L) @ cells(lu.U))[back]),
        (cholesky, (cells(cholesky.L) @ cells(cholesky.L).conj().T)[back]),
    ]:
        x = m @ place.dense(b)
        assert type(x) is place.array_type
        assert place.host(x).dtype == np.result_type(dtype, b_dtype)
        np.testing.assert_allclose(approximation @ place.host(x), b, atol=1e-4)


@each_maker
def test_rmatvec_is_the_adjoint(place, make):
    random = np.random.default_rng(1)
    a = poisson(15).astype(complex)
    a.data *= 1 + 0.05 * (random.random(a.nnz) + 1j * random.random(a.nnz))
    m = make(place.matrix(a))
    x, y = (whole_numbers(random, 225, "complex128") for _ in range(2))
    expected = np.vdot(x, place.host(m.matvec(place.dense(y))))
    assert np.vdot(place.host(m.rmatvec(place.dense(x))), y) == pytest.approx(expected, rel=1e-10)


@each_maker
def test_a_pickle_gives_the_same_bits(place, make):
    m = make(place.matrix(poisson(15)))
    b = place.dense(np.arange(225.0))
    place.check(pickle.loads(pickle.dumps(m)) @ b, place.host(m @ b))


@each_maker
def test_scipy_takes_it_for_m(make):
    a, b = poisson(15).astype(np.int64), np.arange(225.0)
    for solver in (scipy.sparse.linalg.cg, scipy.sparse.linalg.gmres, scipy.sparse.linalg.bicg):
        x, info = solver(a, b, rtol=1e-9, M=make(a))
        assert info == 0
        np.testing.assert_allclose(a @ x, b, atol=1e-5)


@each_maker
@pytest.mark.parametrize("gpu_place", ["cupy_gpu"], indirect=True)
def test_cupy_takes_it_for_m_and_a_graph_replays_it(gpu_place, make):
    a, b = gpu_place.sparse(poisson(15)), gpu_place.dense(np.arange(225.0))
    m = make(a)
    x, info = importlib.import_module("cupyx.scipy.sparse.linalg").cg(a, b, M=m)
    assert info == 0
    assert np.linalg.norm((a @ x - b).get()) < 2e-5 * np.linalg.norm(b.get())
    expected = (m @ b).get()
    with gpu_place.new_stream() as stream:
        stream.begin_capture()
        replayed = m @ b
        stream.end_capture().launch(stream)
        stream.synchronize()
    gpu_place.check(replayed, expected)


@each_maker
def test_neither_threads_nor_sharing_change_a_bit(make):
    a, b, threads = poisson(70), np.random.default_rng(2).random(4900), gossamer.get_num_threads()
    try:
        gossamer.set_num_threads(1)
        expected = make(a) @ b
        gossamer.set_num_threads(3)
        m = make(a)
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            np.testing.assert_array_equal(list(pool.map(m.solve, [b] * 6)), [expected] * 6)
    finally:
        gossamer.set_num_threads(threads)


def with_jumps(side):
    """Diffusion whose coefficient jumps by up to six orders of magnitude between patches."""
    patches = 10 ** np.random.default_rng(3).uniform(-3, 3, (6, 6))
    k = np.kron(patches, np.ones((side // 6, side // 6))).ravel()
    links = sp.coo_array(sp.triu(poisson(side), 1))
    links.data = 2 / (1 / k[links.row] + 1 / k[links.col])
    links = links + links.T
    return sp.csr_array(sp.diags(links.sum(axis=1) + k * poisson(side).sum(axis=1)) - links)


@pytest.mark.parametrize("problem", ["plane", "cube", "anisotropic", "rotated", "jumps", "elasticity"])
def test_amg_needs_at_most_half_as_many_iterations_again_as_pyamg(problem):
    pyamg = pytest.importorskip("pyamg")
    gallery, motions = pyamg.gallery, None
    if problem == "elasticity":
        a, motions = gallery.linear_elasticity((50, 50))
    elif problem in ("anisotropic", "rotated"):
        stencil = gallery.diffusion_stencil_2d(0.01, 0.5 if problem == "rotated" else 0, "FE")
        a = gallery.stencil_grid(stencil, (70, 70), format="csr")
    else:
        a = with_jumps(72) if problem == "jumps" else gallery.poisson((100,) * 2 if problem == "plane" else (22,) * 3)
        a = sp.csr_array(a)
        a.indices, a.indptr = a.indices.astype(np.int32), a.indptr.astype(np.int32)
    ours = gossamer.amg(a, near_null_space=motions)
    theirs = pyamg.smoothed_aggregation_solver(a, B=motions).aspreconditioner()
    assert cg_iterations(a, ours.matvec) <= 1.5 * cg_iterations(a, theirs.matvec)
    assert ours.operator_complexity < 2


def test_the_iterations_of_amg_hardly_grow(place):
    for a in (poisson(30), poisson(300), with_jumps(120)):
        assert cg_iterations(a, on_host(place, gossamer.amg(place.matrix(a)))) <= 18


def test_amg_takes_new_values(place):
    a = poisson(40)
    m = gossamer.amg(place.matrix(a))
    levels, b = m.levels, place.dense(np.arange(1600.0))
    before = place.host(m @ b)
    m.update_values(place.matrix(4 * a))
    assert m.levels == levels
    assert levels[0] == (1600, a.nnz)
    with pytest.raises(ValueError, match="a new pattern needs a new set-up"):
        m.update_values(place.matrix(sp.csr_array(a @ a)))
    with pytest.raises(TypeError, match="a is float32, but the preconditioner is float64"):
        m.update_values(place.matrix(a.astype(np.float32)))
    place.check(m @ b, before / 4)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gossamer.amg(np.ones((2, 3))), ValueError, "must be square"),
        (lambda: gossamer.amg([[0, 1], [1, 0]]), np.linalg.LinAlgError, "row 0 .* zero on the diagonal"),
        (lambda: gossamer.amg(np.eye(3), smoother="sor"), ValueError, "'chebyshev' or 'l1_jacobi'"),
        (lambda: gossamer.amg(np.eye(3), degree=0), ValueError, "degree must be from 1 to 8"),
        (lambda: gossamer.amg(np.eye(3), block_size=2), ValueError, "divide A's 3 rows"),
        (lambda: gossamer.amg(np.eye(3), near_null_space=np.ones((2, 3))), ValueError, "must have 3 rows"),
        (lambda: gossamer.amg(np.eye(3), near_null_space=[1j, 1, 1]), TypeError, "complex near_null_space"),
        (lambda: gossamer.amg(np.eye(3)) @ np.ones(4), ValueError, "matrix of 3 rows"),
        (lambda: gossamer.jacobi([[1, 0], [0, 0]]), np.linalg.LinAlgError, "row 1 .* missing"),
        (lambda: gossamer.jacobi(np.ones((2, 2)), block_size=2), np.linalg.LinAlgError, "singular"),
        (lambda: gossamer.jacobi(np.eye(2), block_size=257), ValueError, "from 1 to 256"),
        (lambda: gossamer.ic0(np.eye(2), ordering="rcm"), ValueError, "'natural' or 'multicolor'"),
        (lambda: gossamer.IncompleteLU(np.eye(2), [1, 1]), ValueError, "each of the 2 rows once"),
    ],
)
def test_errors_name_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()

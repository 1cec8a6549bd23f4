"""gossamer.linalg, beside SciPy's solvers."""

import os
import pickle
import signal
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from hypothesis import given, settings
from hypothesis import strategies as st

import gossamer
from gossamer import linalg
from support import DTYPES, FORMATS, RANDOMS, poisson, random_sparse

METHODS = ["cg", "minres", "bicgstab", "gmres"]
A = poisson(12)
B = np.random.default_rng(0).normal(size=144)
MATRICES = Path(os.environ.get("GOSSAMER_TEST_DATA", "../shared")) / "matrices"


def residual(a, x, b):
    return np.linalg.norm(b - a @ x) / np.linalg.norm(b)


@settings(max_examples=15)
@given(RANDOMS, st.integers(1, 14), DTYPES, FORMATS, st.sampled_from([*METHODS, "solve"]))
def test_any_format_and_dtype_is_solved(place, random, size, dtype, form, method):
    part = random_sparse(random, (size, size), dtype)
    a = sp.csr_array(part @ part.conj().T + 20 * sp.eye_array(size), dtype=dtype)
    b = random.normal(size=size).astype(dtype)
    matrix = place.matrix(a if form == "scrambled" else a.asformat(form))
    x = getattr(linalg, method)(matrix, place.dense(b), rtol=1e-4)
    if method != "solve":
        x, info = x
        assert info == 0
    assert type(x) is place.array_type and place.host(x).dtype == dtype
    assert residual(a.astype(complex), place.host(x), b) < 1.1e-4


@pytest.mark.parametrize("method", METHODS)
def test_operators_and_callbacks_are_taken(place, method):
    run, a, b = getattr(linalg, method), place.matrix(A), place.dense(B)

    class Operator:
        shape, dtype = A.shape, np.dtype(float)

        def matvec(self, x):
            y = a @ x
            x[:] = 0
            return y

    seen = []
    options = {"callback_type": "x"} if method == "gmres" else {}
    x, info = run(Operator(), b, rtol=1e-9, M=lambda r: r / 4, callback=lambda x: seen.append(x * 1), **options)
    assert info == 0 and residual(A, place.host(x), B) <= 1e-9
    place.check(seen[-1], place.host(x))
    assert residual(A, place.host(seen[0]), B) > 1e-7
    for m in (gossamer.jacobi(a), gossamer.ic0(a), gossamer.amg(a), place.sparse(sp.eye_array(144).tocsr())):
        x, info = run(place.sparse(A), b, rtol=1e-9, M=m)
        assert info == 0 and residual(A, place.host(x), B) <= 1e-9
    place.check(run(a, b, x, rtol=1e-8)[0], place.host(x))


def test_iterations_and_results_are_those_of_scipy():
    for method, options in (("cg", {}), ("bicgstab", {}), ("gmres", {"callback_type": "pr_norm", "restart": 9})):
        ours, theirs = [], []
        getattr(linalg, method)(A, B, callback=lambda x, to=ours: to.append(np.array(x)), **options)
        getattr(sla, method)(A, B, callback=lambda x, to=theirs: to.append(np.array(x)), **options)
        assert abs(len(ours) - len(theirs)) <= 1
        np.testing.assert_allclose(ours[:12], theirs[:12], rtol=1e-7, atol=1e-9)
        assert getattr(linalg, method)(A, B, rtol=1e-14, maxiter=2)[1] == 2
    x, info = linalg.minres(A, B[:, None], "Mb", shift=1.5, rtol=1e-9, M=sla.aslinearoperator(sp.eye(144)), check=True)
    assert info == 0 and residual(A - 1.5 * sp.eye(144), x, B) <= 1e-9
    assert linalg.cg([[2, 0], [0, 4]], [1, 1])[0].tolist() == pytest.approx([0.5, 0.25])


@pytest.mark.parametrize("options", [{}, {"damp": 0.7, "calc_var": True}, {"x0": np.ones(30)}, {"iter_lim": 3}])
def test_lsqr_returns_what_scipy_does(place, options):
    a = sp.random_array((144, 30), density=0.2, format="csr", rng=1)
    theirs = sla.lsqr(a, B, atol=1e-4, **options)
    options = {name: place.dense(value) if name == "x0" else value for name, value in options.items()}
    x, *numbers, variances = linalg.lsqr(place.matrix(a), place.dense(B), atol=1e-4, **options)
    np.testing.assert_allclose(place.host(x), theirs[0], atol=1e-8)
    np.testing.assert_allclose(numbers, theirs[1:-1], rtol=1e-4)
    np.testing.assert_allclose(place.host(variances), theirs[-1], rtol=1e-6)


def test_lsqr_takes_an_operator_and_admits_what_rounding_prevents():
    x, stop, *_ = linalg.lsqr(sla.aslinearoperator(A), B, atol=0, btol=1e-9, iter_lim=999)
    assert stop == 1 and residual(A, x, B) <= 1e-9
    assert linalg.lsqr(A.astype("float32"), B.astype("float32"), atol=0, btol=1e-9, iter_lim=9999)[1] == 4
    assert linalg.lsqr(A, B * np.nan)[1:3] == (7, 0)
    assert linalg.lsqr(A, B * 0)[1:3] == (0, 0)


@pytest.mark.parametrize("method", METHODS)
def test_no_failure_gives_an_info_of_zero(place, method):
    def run(a, b, **options):
        return getattr(linalg, method)(place.matrix(a), place.dense(b), **options)

    assert run(A, B, maxiter=0)[1] > 0
    assert run(A, B * np.nan)[1] > 0
    assert run(A.astype("float32"), B.astype("float32"), rtol=1e-10)[1] > 0
    assert 0 != run(sp.csr_array(A - sp.diags_array(A.sum(1))), B, maxiter=10**9)[1] < 10**4
    x, info = run(A, 0 * B, x0=place.dense(B))
    assert info == 0
    place.check(x, np.zeros(144))


def test_bad_arguments_are_named():
    for call, kind, words in (
        (lambda: linalg.cg(A[:5], B), ValueError, "must be square"),
        (lambda: linalg.cg(A, B[1:]), ValueError, r"b has shape \(143,\)"),
        (lambda: linalg.cg(A, B, B[1:]), ValueError, "x0 has shape"),
        (lambda: linalg.cg(A, B, M=sp.eye(3)), ValueError, "M has shape"),
        (lambda: linalg.cg(A, B, M=lambda r: r[1:]), ValueError, "the product with M has shape"),
        (lambda: linalg.cg(A, B, M=lambda r: r * 1j), TypeError, "is complex"),
        (lambda: linalg.cg(A, B, M=lambda r: 1 / 0), ZeroDivisionError, "division"),
        (lambda: linalg.cg(A, B, atol=-1), ValueError, "atol"),
        (lambda: linalg.cg("A", B), TypeError, "A must be a matrix"),
        (lambda: linalg.minres(sp.triu(A), B, check=True), ValueError, "non-symmetric matrix"),
        (lambda: linalg.minres(A, B, M=-sp.eye(144)), ValueError, "indefinite preconditioner"),
        (lambda: linalg.solve(A, B, method="cg"), ValueError, 'are "cg with jacobi", "cg with amg"'),
        (lambda: linalg.solve(A[:5], B), ValueError, "lsqr"),
        (lambda: linalg.solve(sla.aslinearoperator(A), B), TypeError, "needs the entries"),
    ):
        with pytest.raises(kind, match=words):
            call()


def test_a_solver_serves_many_right_hand_sides_and_tells_what_it_did(place):
    b = np.stack([B, 0 * B, B**2], axis=1)
    solver = linalg.Solver(place.sparse(A))
    x, reports = solver.solve(place.dense(b), report=True)
    np.testing.assert_allclose(A @ place.host(x), b, atol=1e-6)
    assert [report.method for report in reports] == ["cg with jacobi", None, "cg with jacobi"]
    first = reports[0]
    assert first.residual == pytest.approx(residual(A, place.host(x)[:, 0], B), rel=1e-3)
    assert len(first.history[0][1]) == first.iterations + 1 and "symmetric, with a positive diagonal" in str(first)
    place.check(pickle.loads(pickle.dumps(solver)).solve(place.dense(B)), place.host(x)[:, 0])
    with pytest.raises(np.linalg.LinAlgError, match="rounding errors") as caught:
        solver.solve(place.dense(B), rtol=1e-20)
    assert caught.value.report.stop == "stagnation" and residual(A, place.host(caught.value.x), B) < 1e-13


def test_later_columns_skip_the_methods_that_failed(place):
    a, b = sp.csr_array(A - 1.3 * sp.eye_array(144)), np.stack([B, B**2], axis=1)
    x, (first, second) = linalg.solve(place.matrix(a), place.dense(b), report=True)
    np.testing.assert_allclose(a @ place.host(x), b, atol=1e-6)
    assert len(first.history) == 2 and [method for method, _ in second.history] == [first.method]
    assert linalg.solve(place.matrix(a), place.dense(B), method="gmres with lu", report=True)[1].iterations == 1


@settings(max_examples=25)
@given(RANDOMS, st.integers(1, 300), st.floats(0, 6), st.floats(0, 12))
def test_the_lu_solves_scrambled_and_badly_scaled_systems(place, random, size, row_length, decades):
    a = sp.random_array((size, size), density=min(row_length / size, 1), rng=random)
    a = sp.csr_array(a + sp.eye_array(size) * random.choice([0, 1e-3, 1]))[random.permutation(size)]
    b = a @ random.normal(size=size)
    a = sp.csr_array(a @ sp.diags_array(10 ** random.uniform(-decades, decades, size)))
    x = place.host(linalg.solve(place.matrix(a), place.dense(b), method="gmres with lu"))
    assert np.linalg.norm(b - a @ x) <= 1.1e-8 * np.linalg.norm(b)


@given(RANDOMS, st.integers(1, 8), st.booleans())
def test_solve_succeeds_exactly_where_there_is_a_solution(random, size, symmetric):
    left, right = random.integers(-3, 4, (2, size, random.integers(max(size - 2, 1), size + 1)))
    a = left @ (left if symmetric else right).T
    b = a @ random.integers(-3, 4, size) if random.random() < 0.3 else random.integers(-3, 4, size)
    if np.linalg.matrix_rank(np.c_[a, b]) == np.linalg.matrix_rank(a):
        assert np.linalg.norm(b - a @ linalg.solve(a, b)) <= 1.01e-8 * np.linalg.norm(b)
    else:
        with pytest.raises(linalg.ConvergenceError, match="no solution"):
            linalg.solve(a, b)


def test_values_that_change_in_place_are_seen(place):
    values, b = place.dense(A.data), place.dense(B)
    a = gossamer.Matrix((values, place.dense(A.indices), place.dense(A.indptr)), shape=A.shape, copy=False)
    first, solver = linalg.cg(a, b)[0], linalg.Solver(a)
    values *= 2
    place.check(2 * linalg.cg(a, b)[0], place.host(first))
    assert residual(A, place.host(solver.solve(b)), B) <= 1e-8


def test_a_signal_ends_a_solve(place):
    size = 300_000
    a = place.matrix(sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(size, size), format="csr"))
    b = place.dense(np.ones(size))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            linalg.cg(a, b, rtol=1e-12)
    finally:
        signal.signal(signal.SIGALRM, before)


def test_graphs_run_on_any_stream_and_repeat_their_bits(gpu_place):
    a, b = poisson(150), np.ones(150**2)

    def results():
        matrix, vector = gpu_place.matrix(a), gpu_place.dense(b)
        runs = [linalg.cg(matrix, vector), linalg.minres(matrix, vector), linalg.bicgstab(matrix, vector)]
        runs += [linalg.cg(matrix, vector, M=make(matrix)) for make in (gossamer.amg, gossamer.ic0)]
        assert all(info == 0 for _, info in runs)
        return [gpu_place.host(x) for x, _ in runs]

    with gpu_place.new_stream():
        elsewhere = results()
    for x, y in zip(results(), elsewhere, strict=True):
        assert x.tobytes() == y.tobytes() and residual(a, x, b) <= 1e-5


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("transposed", [False, True])
def test_gradients_match_differences(torch_place, dtype, transposed):
    torch = torch_place.torch
    source = sp.csr_array(np.array([[4, 1, 0], [0, 3, -1], [2, 0, 5]]) * (1 + 0.5j if dtype == "complex128" else 1.0))
    a = torch_place.matrix(source).T if transposed else torch_place.matrix(source)
    values, b = (torch_place.dense(x).requires_grad_() for x in (source.data, np.arange(6.0).reshape(3, 2)))

    def run(values, b):
        return linalg.solve(a, b, rtol=1e-13, values=values)

    assert torch.autograd.gradcheck(run, (values, b), fast_mode=True)
    assert torch.autograd.gradgradcheck(run, (values, b), fast_mode=True)


def test_a_sparse_tensor_and_a_solver_carry_gradients(torch_place):
    torch = torch_place.torch
    source = sp.coo_array(np.array([[4.0, 1, 0], [0, 3, -1], [2, 0, 5]]))
    a, dense = torch_place.sparse(source).requires_grad_(), torch_place.dense(source.toarray()).requires_grad_()
    b = torch_place.dense(np.arange(3.0)).requires_grad_()
    for_a, for_b = torch.autograd.grad(torch.linalg.solve(dense, b).square().sum(), (dense, b))
    linalg.solve(a, b.detach()).square().sum().backward()
    torch.testing.assert_close(a.grad.to_dense(), for_a * (dense != 0))
    linalg.Solver(a.detach()).solve(b).square().sum().backward()
    torch.testing.assert_close(b.grad, for_b)


@pytest.mark.parametrize("name", ["nos1", "nos3", "nos6"])
def test_real_matrices_take_about_as_many_iterations_as_in_scipy(name):
    path = MATRICES / f"{name}.mtx.gz"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    a = gossamer.read(path).to_scipy()
    b = a @ np.random.default_rng(0).normal(size=a.shape[0])
    ours, theirs = [], []
    assert sla.cg(a, b, rtol=1e-8, maxiter=9999, callback=theirs.append)[1] == 0
    assert linalg.cg(a, b, rtol=1e-8, maxiter=9999, callback=ours.append)[1] == 0
    assert len(ours) <= 1.1 * len(theirs)
    assert residual(a, linalg.solve(a, b), b) <= 1e-8


def test_a_singular_circuit_with_zeros_on_its_diagonal_is_solved(place):
    path = MATRICES / "rajat01.mtx.gz"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    a = gossamer.read(path).to_scipy().astype(float)
    b = a @ np.random.default_rng(0).normal(size=a.shape[0])
    assert residual(a, place.host(linalg.solve(place.matrix(a), place.dense(b))), b) <= 1e-8
    with pytest.raises(linalg.ConvergenceError, match="no solution"):
        linalg.solve(place.matrix(a), place.dense(np.arange(a.shape[0], dtype=float)))

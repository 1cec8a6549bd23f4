import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from support import DTYPES, FORMATS, RANDOMS, SIZES, CuPyPlace, TorchPlace, cells, poisson, random_sparse, whole_numbers

ORIENTATIONS = st.sampled_from([lambda a: a, lambda a: a.T, lambda a: a.conj(), lambda a: a.T.conj()])
DENSE_DTYPES = DTYPES | st.sampled_from(["int8", "int64", "bool", "float16"])
WIDTHS = st.sampled_from([(), (0,), (1,), (2,), (9,), (40,)])


def strided(place, x, style):
    """The same values, laid out in another way."""
    if style == "columns" and x.ndim == 2:
        return place.dense(x.T).T
    if style == "gaps":
        return place.dense(np.repeat(x, 2, axis=-1))[..., ::2]
    if style == "reversed" and not isinstance(place, TorchPlace):
        return place.dense(x[::-1])[::-1]
    return place.dense(x)


STYLES = st.sampled_from(["rows", "columns", "gaps", "reversed"])


@given(RANDOMS, SIZES, SIZES, DTYPES, FORMATS, st.booleans(), ORIENTATIONS, WIDTHS, DENSE_DTYPES, STYLES)
def test_dense_products_match_scipy(place, random, m, n, dtype, form, copy, orient, width, dense_dtype, style):
    source = random_sparse(random, (m, n), dtype, form)
    a, expected = orient(place.matrix(source, copy=copy or form == "coo")), orient(source.toarray())
    x = whole_numbers(random, (a.shape[1], *width), dense_dtype)
    z = whole_numbers(random, (*width, a.shape[0]), dense_dtype)
    right, left = expected @ x, z @ expected
    if isinstance(place, TorchPlace) and (dtype, dense_dtype) == ("float32", "float16"):
        right, left = right.astype(dense_dtype), left.astype(dense_dtype)  # A half tensor keeps its type.
    for _ in range(2):  # The second time, plans exist.
        place.check(a @ strided(place, x, style), right)
        place.check(strided(place, z, style) @ a, left)


@given(RANDOMS, SIZES, SIZES, SIZES, DTYPES, DTYPES, FORMATS, FORMATS, st.booleans(), st.booleans())
def test_sparse_products_match_scipy(place, random, m, k, n, dtype, other_dtype, form, other_form, adjoint, copy):
    left = random_sparse(random, (k, m) if adjoint else (m, k), dtype, form)
    right = random_sparse(random, (k, n), other_dtype, other_form)
    a, b = place.matrix(left, copy=copy or form == "coo"), place.matrix(right)
    expected = (left.toarray().conj().T if adjoint else left.toarray()) @ right.toarray()
    for _ in range(3):
        c = (a.H if adjoint else a) @ b
        assert c.device == place.device
        np.testing.assert_array_equal(cells(c), expected, strict=True)


@given(RANDOMS, SIZES, SIZES, DTYPES, st.none() | st.tuples(*[st.integers(1, 4)] * 2), st.booleans(), WIDTHS)
def test_a_mask_leaves_the_other_rows_alone(place, random, m, n, dtype, block, transposed, width):
    source = random_sparse(random, (m, n), dtype)
    a = place.matrix(source).to_bsr(block) if block else place.matrix(source)
    a, dense = (a.T, source.toarray().T) if transposed else (a, source.toarray())
    x, before = (whole_numbers(random, (size, *width), dtype) for size in a.shape[::-1])
    chosen = random.random(-(-a.shape[0] // a.blocksize[0])) < 0.5
    touched = np.repeat(chosen, a.blocksize[0])[: a.shape[0]].reshape(-1, *[1] * len(width))
    indices = random.permutation(np.flatnonzero(chosen))
    for rows in (place.dense(chosen), place.dense(indices), place.dense(indices.astype("int32")), indices.tolist()):
        out = place.dense(before)
        assert a.matvec(place.dense(x), rows=rows, out=out) is out
        place.check(out, np.where(touched, dense @ x, before))
    place.check(a.matvec(place.dense(x), rows=indices), np.where(touched, dense @ x, np.zeros((), dtype)))


def test_out_may_be_strided_wider_or_the_input_itself(place):
    source = poisson(4).astype("float32")
    a, x = place.matrix(source), np.arange(16.0)
    table = place.dense(np.full((16, 2), np.nan))
    a.matvec(place.dense(x.astype("float32")), out=table[:, 1])
    place.check(table, np.column_stack([np.full(16, np.nan), source @ x]))
    line = place.dense(np.arange(17.0))
    a.matvec(line[:16], out=line[1:])
    place.check(line[1:], source @ x)


def test_another_librarys_sparse_matrix_is_an_operand(place):
    source = poisson(3)
    np.testing.assert_array_equal(cells(place.matrix(source) @ place.sparse(source)), (source @ source).toarray())


def test_awkward_numpy_operands():
    source = poisson(2)
    a, x = gossamer.Matrix(source), np.arange(4.0)
    packed = np.zeros(4, "i1,f8")
    packed["f1"] = x
    for operand in (x.astype(">f8"), packed["f1"], np.frombuffer(x.tobytes()), x.tolist()):
        np.testing.assert_array_equal(a @ operand, source @ x, strict=True)
    padded = np.zeros(4, "f8,c16")
    padded["f1"] = 1j * x
    np.testing.assert_array_equal(a @ padded["f1"], source @ (1j * x))
    np.testing.assert_array_equal(a @ np.broadcast_to(2.0, (4, 3)), source @ np.full((4, 3), 2.0))
    np.testing.assert_array_equal(cells(source @ a), (source @ source).toarray())


def test_a_large_result_is_an_ordinary_array():
    source = poisson(100)
    x = whole_numbers(np.random.default_rng(0), (10_000, 20))
    y = gossamer.Matrix(source) @ x
    gossamer.release_cached_memory()
    y += 1
    assert y.flags.c_contiguous
    np.testing.assert_array_equal(y, source @ x + 1, strict=True)


def test_sizes_past_32_bits(place):
    arrays = tuple(map(place.dense, ([2.0, 3.0], [2**40, 5], [0, 1, 2])))
    wide = gossamer.Matrix(arrays, shape=(2, 2**41))
    c = (place.matrix(sp.csr_array([[1.0, 10.0]])) @ wide).to_scipy()
    assert (c.indices.tolist(), c.data.tolist()) == ([5, 2**40], [30, 2])


@pytest.mark.parametrize("place", ["numpy", "cupy_gpu"], indirect=True)  # torch has no iterative solvers.
def test_solvers_take_a_matrix(place):
    source = poisson(6)
    solvers = pytest.importorskip("cupyx.scipy.sparse.linalg") if isinstance(place, CuPyPlace) else scipy.sparse.linalg
    x, status = solvers.cg(place.matrix(source), place.dense(source @ np.ones(36)))
    assert status == 0
    np.testing.assert_allclose(place.host(x), 1, rtol=1e-4)
    oblong = source[:, :9] * (1 + 2j)
    adjoint = solvers.aslinearoperator(place.matrix(oblong)).H
    for y in (np.arange(36.0), np.arange(72.0).reshape(36, 2)):
        place.check(adjoint @ place.dense(y), oblong.conj().T @ y)


def test_a_matrix_names_its_kernel(place):
    a = place.matrix(poisson(600))
    assert a.explain().startswith("spmv: sell, because" if place.device == "cpu" else "spmv: cached_x, because")
    assert a.T.explain(32).startswith("spmm: ")
    assert "blocks" in a.to_bsr((2, 2)).explain()
    with pytest.raises(ValueError, match="0 columns"):
        a.explain(0)

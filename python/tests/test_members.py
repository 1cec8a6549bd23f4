"""Every member of Matrix against SciPy's csr_array, over all types, formats and shapes."""

import contextlib
import operator
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from gossamer import Matrix, Vector
from gossamer._protocols import ZERO_KEEPING_FUNCTIONS
from support import ALL_DTYPES, AXES, FORMATS, RANDOMS, SIZES, cells, operand, random_sparse

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SHAPES = st.tuples(SIZES, SIZES)


def same(place, result, expected, close=False):
    """In shape, type and values."""
    if isinstance(result, (Matrix, Vector)):
        result = result.toarray()
    result = result if isinstance(result, (int, float, np.generic)) else place.host(result)
    expected = expected.toarray() if sp.issparse(expected) else expected
    if close:
        tolerance = 2e-5 if np.asarray(expected).dtype.char in "fF" else 1e-12
        np.testing.assert_allclose(result, expected, rtol=tolerance, atol=tolerance, strict=True)
    else:
        np.testing.assert_array_equal(result, expected, strict=True)


@given(RANDOMS, SHAPES, ALL_DTYPES, FORMATS)
def test_formats_and_arrays(place, random, shape, dtype, form):
    a, reference = operand(place, random, shape, dtype, form)
    for name in ("csr", "csc", "coo"):
        b = a.asformat(name)
        assert (b.format, b.size, b.ndim) == (name, b.nnz, 2)
        data = place.host(b.data)
        if name == "coo":
            arrays = (data, (place.host(b.row), place.host(b.col)))
        else:
            arrays = (data, place.host(b.indices), place.host(b.indptr))
        same(place, b, reference)
        np.testing.assert_array_equal(getattr(sp, f"{name}_array")(arrays, shape=shape).toarray(), reference.toarray())
    for b in (a.copy(), a.tobsr((2, 3)), a.T.tobsr((2, 3)).transpose(), a.conj().conjugate(), a.todense()):
        same(place, b, reference)
    same(place, a.T.toarray(order="F"), reference.T)
    same(place, a.real, reference.toarray().real)
    same(place, a.H.imag, reference.toarray().conj().T.imag)
    for found, expected in zip(a.nonzero(), reference.toarray().nonzero(), strict=True):
        np.testing.assert_array_equal(place.host(found), expected)


@given(RANDOMS, SHAPES, ALL_DTYPES, ALL_DTYPES, FORMATS)
def test_astype(place, random, shape, dtype, other, form):
    a, reference = operand(place, random, shape, dtype, form)
    if a.dtype.kind == "c" and np.dtype(other).kind not in "cb":
        with pytest.raises(TypeError, match="imaginary"):
            a.astype(other)
    elif a.dtype.kind != "f" or other != "uint64":  # Processors differ on negative floats.
        whole = reference.astype("int64") if a.dtype.kind == "f" and "int" in other else reference
        same(place, a.astype(other), whole.toarray().astype(other))


@given(RANDOMS, SHAPES, ALL_DTYPES, FORMATS, AXES, st.integers(-15, 15))
def test_reductions(place, random, shape, dtype, form, axis, offset):
    a, reference = operand(place, random, shape, dtype, form)
    dense = reference.toarray()
    same(place, a.sum(axis), dense.sum(axis))
    same(place, a.count_nonzero(axis), np.count_nonzero(dense, axis))
    np.testing.assert_array_equal(place.host(a.getnnz(axis or 0)), sp.coo_matrix(a.get()).getnnz(axis or 0))
    same(place, a.diagonal(offset), dense.diagonal(offset))
    same(place, a.trace(offset), dense.trace(offset))
    for name in ("mean", "var", "std"):
        same(place, getattr(a, name)(axis), getattr(dense, name)(axis), close=True)
    for name in ("min", "max", "argmin", "argmax"):
        if (dense.size if axis is None else shape[axis]) == 0:
            with pytest.raises(ValueError, match="no cells"):
                getattr(a, name)(axis)
        else:
            same(place, getattr(a, name)(axis), getattr(dense, name)(axis))


@given(RANDOMS, st.sampled_from(["min", "max", "nanmin", "nanmax", "argmin", "argmax"]), AXES)
def test_extremes_of_the_stored_cells(place, random, name, axis):
    source = random_sparse(random, (6, 7)) + sp.eye_array(6, 7) * 9
    if "nan" in name:
        source.data[::5] = np.nan
    # For a whole matrix, SciPy counts the stored entries in place of the cells.
    for explicit in (False, not (name.startswith("arg") and axis is None)):
        expected = getattr(source, name)(axis, explicit=explicit)
        result = getattr(place.matrix(source), name)(axis, explicit=explicit)
        same(place, result, expected.astype("int64") if "arg" in name and axis is not None else expected)


def test_a_long_float32_sum_loses_nothing(place):
    a = place.matrix(sp.csr_array(np.float32([2**24, *[1] * 1000])[:, None]))
    for total in (a.sum(axis=0), a.T.tocsr().sum(axis=1)):
        place.check(total, np.float32([2**24 + 1000]))


def test_sums_take_a_dtype_and_an_out(place):
    a = place.matrix(sp.csr_array(np.float32([[2**24, 1, 1], [0.5, 0, 0.5]])))
    out = place.dense(np.zeros(2))
    assert a.sum(axis=(-1,), dtype="float64", out=out) is out
    place.check(out, np.array([2.0**24 + 2, 1]))
    same(place, a.sum((0, 1), dtype="int64"), np.int64(2**24 + 2))
    same(place, np.var(a, axis=0, ddof=1), np.var(cells(a), axis=0, ddof=1), close=True)
    for axis, error in ((2, ValueError), ((0, 0), ValueError), (1.5, TypeError)):
        with pytest.raises(error, match="axis"):
            a.sum(axis)


@given(RANDOMS, SHAPES, ALL_DTYPES, FORMATS, AXES, st.sampled_from(["l1", "l2", "max"]))
def test_normalize(place, random, shape, dtype, form, axis, norm):
    a, reference = operand(place, random, shape, dtype, form)
    dense = reference.toarray() / 1 if a.dtype.kind in "biu" else reference.toarray()
    sizes, options = abs(dense), {"axis": axis, "keepdims": True}
    norms = {
        "l1": sizes.sum(**options),
        "l2": np.sqrt((sizes**2).sum(**options)),
        "max": sizes.max(**options, initial=0),
    }
    same(place, gossamer.normalize(a, axis, norm), dense / np.where(norms[norm] == 0, 1, norms[norm]), close=True)


@pytest.mark.parametrize("name", ZERO_KEEPING_FUNCTIONS)
@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_functions_that_keep_zeros(place, name, dtype):
    a, reference = operand(place, np.random.default_rng(5), (5, 6), dtype, "scrambled")
    if a.dtype.kind == "c":
        if name in ("floor", "ceil", "trunc", "deg2rad", "rad2deg"):
            with pytest.raises(TypeError, match="real values"):
                getattr(a, name)()
            return
        a, reference = a * (0.3 + 0.07j), reference * (0.3 + 0.07j)  # off the branch cuts
    result = getattr(np, name)(a)
    same(place, result, getattr(np, name)(reference.toarray()), close=True)
    assert result.nnz == reference.nnz


OPERATORS = [operator.add, operator.sub, operator.mul, operator.eq, operator.ne, operator.lt, operator.ge, np.maximum]


@given(RANDOMS, SHAPES, ALL_DTYPES, ALL_DTYPES, FORMATS, st.sampled_from(OPERATORS))
def test_operators_follow_numpy(place, random, shape, dtype, other, form, apply):
    (a, x), (b, y) = operand(place, random, shape, dtype, form), operand(place, random, shape, other, "scrambled")
    x, y = x.toarray(), y.toarray()
    reference = operator.ne if apply is operator.sub and dtype == other == "bool" else apply
    same(place, apply(a, b), reference(x, y))
    same(place, apply(a, 3), apply(x, 3))
    if shape[0] > 0:
        same(place, apply(a, place.dense(y[0])), reference(x, y[0]))


@given(RANDOMS, SHAPES, SIZES, ALL_DTYPES, ALL_DTYPES, FORMATS)
def test_products_follow_numpy(place, random, shape, width, dtype, other, form):
    (a, x), (b, y) = operand(place, random, shape, dtype, form), operand(place, random, (shape[1], width), other, "csc")
    expected = x.toarray() @ y.toarray()
    for result in (a.dot(b), a.dot(place.dense(y.toarray())), place.dense(x.toarray()) @ b):
        same(place, result, expected, close=expected.dtype.kind in "fc")


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32", "complex64"])
def test_scaling_many_entries(place, dtype):
    dense = np.random.default_rng(2).integers(1, 100, (256, 256)).astype(dtype)
    a = Matrix(place.dense(dense))
    same(place, 3 * a, 3 * dense)
    same(place, a / 4, dense / 4)


def test_members_leave_absent_cells_alone(place):
    source = sp.csr_array([[2.0, 0], [0, 0]])
    a, weights = place.matrix(source), np.array([[0.5], [np.inf]])
    same(place, a.multiply(place.dense(weights)), source.multiply(weights))
    same(place, a.multiply(np.inf), source.multiply(np.inf))
    same(place, a.power(-1), source.power(-1))
    same(place, a.astype("int8").power(9, dtype="int64"), np.array([[512, 0], [0, 0]]))
    same(place, round(a / 3, 2), np.round(source.toarray() / 3, 2))
    place.check(a - place.dense(source.toarray()), np.zeros((2, 2)))
    assert type(a.maximum(1)) is type(a.minimum(a)) is Matrix
    place.check(a.minimum(place.dense(np.ones((2, 2)))), np.array([[1.0, 0], [0, 0]]))
    with pytest.raises(NotImplementedError):
        a.power(0)


def test_scipy_s_constructors(place):
    data, row, col = map(place.dense, (np.array([1, 2, 3]), np.array([1, 0, 1]), np.array([2, 1, 2])))
    expected = np.array([[0, 2, 0], [0, 0, 4]])
    for name in ("csr", "csc", "coo", "bsr"):
        make = getattr(gossamer, f"{name}_array")
        assert make((data, (row, col))).format == make((2, 3)).format == name
        assert isinstance(make((2, 3)), gossamer.csr_array) == (name == "csr")
        same(place, make((data, (row, col))), expected)
    same(place, gossamer.csc_array((data, col, place.dense(np.array([0, 1, 3])))), np.array([[0, 0], [0, 2], [1, 3]]))
    np.testing.assert_array_equal(cells(Matrix((2, 3), dtype="int8")), np.zeros((2, 3), "int8"), strict=True)


def test_a_very_tall_matrix_needs_no_offset_for_each_row(place):
    row, col = map(place.dense, (np.array([10**12 - 1, 7, 7]), np.array([0, 1, 0])))
    a = Matrix((place.dense(np.array([2**62, -3, 5])), (row, col)), shape=(10**12, 2))
    assert [place.host(x).tolist() for x in a.nonzero()] == [[7, 7, 10**12 - 1], [0, 1, 0]]
    assert (a.argmax(), a.argmin(), (a // 2 + a).count_nonzero()) == (2 * 10**12 - 2, 15, 3)
    same(place, a.sum(axis=0), np.array([2**62 + 5, -3]))
    same(place, gossamer.normalize(abs(a).sqrt(), axis=0, norm="max").max(axis=0), np.ones(2))


def test_a_vector(place):
    dense = np.array([[0, 2.0, 0], [3, 1, -1]])
    a, x = place.matrix(sp.csr_array(dense)), dense.max(axis=0)
    v = a.max(axis=0)
    assert (v.shape, v.ndim, v.dtype, v.device, v.nnz) == ((3,), 1, "float64", place.device, 2)
    for result, expected in (
        (v * 2 - v, x),
        (v + 1, x + 1),
        (np.sqrt(v), np.sqrt(x)),
        (a * v, dense * x),
        (v * a, dense * x),
        (a @ v, dense @ x),
        (v @ a.T, dense @ x),
        (place.dense(dense) @ v, dense @ x),
        (v @ place.dense(x), x @ x),
        (v @ v, x @ x),
        (pickle.loads(pickle.dumps(v)).sum().item(), x.sum()),
        (v.argmin(), x.argmin()),
    ):
        same(place, result, expected)
    np.testing.assert_array_equal(v.to_scipy().toarray(), x, strict=True)


def test_a_linear_operator_multiplies_all_columns_at_once(monkeypatch):
    source, x = random_sparse(np.random.default_rng(1), (5, 4)), np.ones((4, 3))
    widths, matvec = [], Matrix.matvec
    monkeypatch.setattr(Matrix, "matvec", lambda a, b: widths.append(b.shape[1]) or matvec(a, b))
    np.testing.assert_array_equal(gossamer.aslinearoperator(source).matmat(x), source @ x)
    assert widths == [3]


def test_sparse_results_along_the_rows_of_a_very_tall_matrix(place):
    arrays = (place.dense(x) for x in ([3.0, -2, 4], [5, 2**39, 5], [0, 2, 3]))
    a = gossamer.csc_array(tuple(arrays), shape=(2**40, 2))
    for greatest in (a.max(axis=1), a.T.max(axis=0)):
        assert (greatest.shape, greatest.indices.tolist(), greatest.data.tolist()) == ((2**40,), [5], [4])
    for normalized in (gossamer.normalize(a, axis=1), gossamer.normalize(a.T, axis=0)):
        place.check(normalized.data, np.array([3 / 5, -1, 4 / 5]))
    assert gossamer.linalg.norm(a, np.inf) == 7
    assert a.todok().nnz == a.nnz


@pytest.mark.parametrize("dtype", ["float32", "int64", "complex128"])
def test_sums_drop_what_cancels_and_csc_stays_csc(place, dtype):
    values = np.array([[1, 0, 2], [0, 3, 4]], dtype)
    a, b = gossamer.csc_array(place.dense(values)), gossamer.csr_array(place.dense(values * (values != 2)))
    for result, expected in ((a - b, values * (values == 2)), (2 * a, 2 * values), (a + -a, 0 * values)):
        assert (result.format, result.nnz) == ("csc", np.count_nonzero(expected))
        place.check(result.toarray(), expected)
    assert (b - a).format == "csr"


def test_writing_to_a_copy_of_the_pattern_changes_no_later_one(place):
    a = gossamer.Matrix(place.dense(np.eye(2)))
    for name in ("indices", "indptr", "row"):
        with contextlib.suppress(ValueError):  # NumPy's are read-only.
            getattr(a, name)[1] = 7
        assert getattr(a, name)[1] == 1


def test_a_full_matrix_becomes_dense_whatever_its_order(place):
    for indices, expected in (([1, 0, 0, 1], [[2.0, 1], [3, 4]]), ([0, 0, 0, 1], [[3.0, 0], [3, 4]])):
        a = gossamer.Matrix(tuple(map(place.dense, ([1.0, 2, 3, 4], indices, [0, 2, 4]))))
        a.sum_duplicates()
        a.toarray()[...] = 0
        place.check(a.toarray(), np.array(expected))
        place.check(a.T.toarray(), np.array(expected).T)

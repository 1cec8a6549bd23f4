"""Reading and writing cells, and changes of shape, against SciPy and NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from support import ALL_DTYPES, FORMATS, RANDOMS, SIZES, from_arrays, random_sparse, whole_numbers

KINDS = st.sampled_from(["int", "all", "slice", "list", "array", "mask"])


def subscript(random, size, kind, count=None):
    if kind == "all" or (size == 0 and kind == "int"):
        return slice(None)
    if kind == "int":
        return int(random.integers(-size, size))
    if kind == "slice":
        start, stop = (None if random.random() < 0.3 else int(random.integers(-size - 2, size + 3)) for _ in "ab")
        return slice(start, stop, int(random.choice([1, 1, 2, 3, -1, -2])))
    if kind == "mask" and count is None:
        return random.random(size) < 0.5
    indices = random.integers(-size, size or 1, 0 if size == 0 else random.integers(0, 9) if count is None else count)
    return indices.tolist() if kind == "list" else indices.astype(random.choice(["int8", "int32", "int64"]))


def random_key(random, shape, kinds):
    """Two arrays are either paired or crossed."""
    rows, columns = (subscript(random, size, kind) for size, kind in zip(shape, kinds, strict=True))
    if isinstance(rows, (int, slice)) or isinstance(columns, (int, slice)):
        return rows, columns
    if random.random() < 0.5 or 0 in shape:
        return np.ix_(rows, columns)
    return rows, subscript(random, shape[1], kinds[1], len(np.arange(shape[0])[rows]))


def placed(place, key):
    return tuple(place.dense(x) if isinstance(x, np.ndarray) else x for x in key)


def operand(place, random, shape, dtype, form):
    """A matrix that is read through a conjugation half of the time, and its cells."""
    a = random_sparse(random, shape, dtype, form)
    matrix = from_arrays(place, a)
    return (matrix.conj(), a.toarray().conj().astype(dtype)) if random.random() < 0.5 else (matrix, a.toarray())


def on_host(place, x):
    if not gossamer.issparse(x):
        return np.asarray(place.host(x))
    copy = x.to_scipy()
    if isinstance(x, gossamer.Matrix) and x.format != "coo":
        assert x.has_canonical_format == copy.has_canonical_format
    return copy.toarray()


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.tuples(KINDS, KINDS))
def test_reading_is_scipys(place, random, rows, columns, dtype, form, kinds):
    a, dense = operand(place, random, (rows, columns), dtype, form)
    for _ in range(3):
        key = random_key(random, a.shape, kinds)
        result = a[placed(place, key)]
        np.testing.assert_array_equal(on_host(place, result), dense[key], strict=True)
        if any(isinstance(x, slice) for x in key):  # SciPy mishandles an array beside a slice with a step.
            assert gossamer.issparse(result)
        elif dense[key].size > 0:
            assert gossamer.issparse(result) == sp.issparse(sp.csr_array(dense)[key])


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.tuples(KINDS, KINDS))
def test_writing_is_numpys(place, random, rows, columns, dtype, form, kinds):
    a, dense = operand(place, random, (rows, columns), dtype, "csc" if form == "bsr" else form)
    copy, transpose, before = a.copy(), a.T, dense.copy()
    for way in random.permutation(["zero", "number", "dense", "row", "sparse"])[:3]:
        key = random_key(random, a.shape, kinds)
        shape = dense[key].shape
        value = given_value = {"zero": 0, "number": 3}.get(way)
        if value is None:
            value = whole_numbers(random, shape[-1:] if way == "row" else shape, dtype)
            given_value = place.dense(value)
        if way == "sparse" and len(shape) == 2:
            numbers = np.arange(dense.size).reshape(dense.shape)[key]
            if len(np.unique(numbers)) == numbers.size:  # Otherwise an absent cell does not overwrite an entry.
                given_value = gossamer.Matrix(given_value)
        a[placed(place, key)] = given_value
        dense[key] = value
        np.testing.assert_array_equal(on_host(place, a), dense, strict=True)
    np.testing.assert_array_equal(on_host(place, transpose), dense.T)
    np.testing.assert_array_equal(on_host(place, copy), before)


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.booleans())
def test_masks_of_cells(place, random, rows, columns, dtype, form, sparse):
    a, dense = operand(place, random, (rows, columns), dtype, "csr" if form == "bsr" else form)
    mask = random.random(a.shape) < 0.3
    key = gossamer.Matrix(place.dense(mask)) if sparse else place.dense(mask)
    place.check(a[key], dense[mask])
    dense[mask] = whole_numbers(random, mask.sum(), dtype)
    a[key] = place.dense(dense[mask])
    np.testing.assert_array_equal(on_host(place, a), dense)


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.integers(-15, 15), st.none() | SIZES)
def test_setdiag_is_scipys(place, random, rows, columns, dtype, form, k, length):
    a, dense = operand(place, random, (rows, columns), dtype, form)
    expected, kind, values = sp.csr_array(dense), a.format, whole_numbers(random, length or (), dtype)
    k = k % (rows + columns + 1) - rows
    try:
        expected.setdiag(values, k)
    except ValueError:
        with pytest.raises(ValueError, match="k exceeds"):
            a.setdiag(place.dense(values), k)
    else:
        a.setdiag(place.dense(values), k)
    np.testing.assert_array_equal(on_host(place, a), expected.toarray(), strict=True)
    assert a.format == kind


@given(RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.sampled_from("CF"), st.tuples(SIZES, SIZES))
def test_reshape_and_resize_are_scipys(place, random, rows, columns, dtype, form, order, size):
    a, dense = operand(place, random, (rows, columns), dtype, form)
    for shape in [(columns, rows), (-1,), (-1, 1), *([(2, -1)] if dense.size % 2 == 0 else [])]:
        result = a.reshape(shape, order=order)
        np.testing.assert_array_equal(on_host(place, result), dense.reshape(shape, order=order), strict=True)
    expected = sp.csr_array(dense)
    expected.resize(size)
    a.resize(*size)
    np.testing.assert_array_equal(on_host(place, a), expected.toarray(), strict=True)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("form", ["csr", "csc"])
def test_a_reshaped_matrix_knows_whether_its_rows_are_sorted(form, order):
    dense = np.arange(1, 13).reshape(3, 4)
    result = gossamer.Matrix(dense).asformat(form).reshape(4, 3, order=order)
    np.testing.assert_array_equal(result[np.indices((4, 3))[0], range(3)].toarray(), dense.reshape(4, 3, order=order))


@pytest.mark.parametrize(
    "key",
    [
        ...,
        (..., 1),
        (None, 1),
        (1, None),
        (1, 2, None),
        (None, 1, 2, None),
        (slice(None), None, 1),
        (None, slice(None), 1),
        (np.array([[0, 1], [2, 0]]), 1),
        (1, np.array([[0, 1], [2, 0]])),
        (np.array([[0, 1]]), np.array([[2], [0]])),
        ([0], [1, 2]),
        ([True, False, True], [0, 1]),
        (np.array(1), np.uint8(2)),
        slice(1, None, 10**30),
        range(2),
    ],
    ids=str,
)
def test_rare_keys(key):
    dense = np.arange(12.0).reshape(3, 4)
    a = gossamer.Matrix(dense)
    result = a[key]
    np.testing.assert_array_equal(result.toarray() if gossamer.issparse(result) else result, dense[key], strict=True)
    dense[key] = a[key] = -dense[key]
    np.testing.assert_array_equal(a.toarray(), dense)


def test_bad_keys_and_values_change_nothing(place):
    dense = np.arange(12.0).reshape(3, 4)
    a = gossamer.Matrix(place.dense(dense))
    bad = [3, (0, -5), [0, 3], (0, [2**40]), [0.5], "a", (0, 0, 0), (..., ...), [True], ([0, 1], [0, 1, 2]), None]
    for key in [*bad, np.ones((3, 3), bool), np.zeros((2, 2), int), a, (slice(0), [9])]:
        with pytest.raises(IndexError):
            a[key]
        for value in (0, 1):
            with pytest.raises(IndexError):
                a[key] = value
    for key, value in [((0, 0), [1, 2]), (0, [1, 2]), (slice(2), a), (([0, 1], [0, 1]), [1, 2, 3])]:
        with pytest.raises(ValueError, match="shape mismatch"):
            a[key] = value
    with pytest.raises(TypeError, match="imaginary"):
        a[0, 0] = 1j
    with pytest.raises(ValueError, match="cannot reshape"):
        a.reshape(5, -1)
    place.check(a.toarray(), dense)


def test_sparse_values_are_broadcast_and_may_be_the_matrix():
    dense = np.arange(9.0).reshape(3, 3) % 4
    a = gossamer.Matrix(dense)
    for target in (a, dense):
        target[::-1, :] = target
        target[:2] = target[[2]]
        target[:, 1] = target[0]
        target[:, 1:] = target[:, [0]]
    np.testing.assert_array_equal([row.toarray() for row in a], dense)
    np.testing.assert_array_equal([row.toarray() for row in a.T], dense.T)


def test_products_follow_assignments(place):
    a, x = gossamer.eye_array(4, device=place.device), place.dense(np.arange(1.0, 5))
    dense = np.eye(4)
    for key, value in [((1, 1), 5), ((2, 2), 6), ((0, 3), 2), ((slice(None), 3), 0)]:
        a[key] = dense[key] = value
        place.check(a @ x, dense @ place.host(x))
        place.check(a.T @ x, dense.T @ place.host(x))


def test_a_series_of_updates_copies_the_values_once_and_spares_copies():
    a = gossamer.eye_array(3)
    a[0, 0] += 1
    storage = a._view.storage
    a[1, 1] += 2
    a[2] *= 4
    assert a._view.storage is storage
    copy = a.copy()
    a[0, 0] += 1
    assert (a.diagonal().tolist(), copy.diagonal().tolist()) == ([3, 3, 4], [2, 3, 4])


def test_shared_values_are_written_through():
    source = sp.csr_array(np.eye(2))
    a = gossamer.Matrix(source, copy=False)
    a[1, 1] = 5
    a[:, :] = sp.csr_array([[0, 7], [0, 0]])  # A new entry ends the sharing.
    np.testing.assert_array_equal(source.toarray(), [[1, 0], [0, 5]])


def test_boundary_conditions_on_a_million_rows_keep_the_pattern(place):
    n = 10**6
    a = gossamer.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n), device=place.device)
    rows = place.dense(np.arange(0, n, 2))
    a[rows, :] = 0
    a[:, rows] = 0
    a[rows, rows] = 1
    assert a.nnz == 3 * n - 2
    place.check(a @ place.dense(np.ones(n)), np.tile([1.0, 2.0], n // 2))


def test_huge_shapes_with_few_entries():
    n = 10**12
    a = gossamer.Matrix(([1, 2], ([0, 1], [5, n - 1])), shape=(2, n))
    assert a[:, [-1, 5, 5]].toarray().tolist() == [[0, 1, 1], [2, 0, 0]]
    assert a.T[1::2][2, 0] == 1
    a[1, n // 2] = 3
    a[0, :] = 0
    column = a.reshape(-1, 1)
    assert [x.tolist() for x in gossamer.find(column)] == [[n + n // 2, 2 * n - 1], [0, 0], [3, 2]]
    small = gossamer.eye_array(2)
    small.resize(n, 1)
    assert (small.shape, small.nnz, small[0, 0]) == ((n, 1), 1, 1)


def test_an_index_that_torch_traces_is_refused(torch_place):
    from torch.fx.experimental.proxy_tensor import make_fx

    a = gossamer.Matrix(np.eye(2))
    for index in (0, [0]):
        with pytest.raises(ValueError, match="an index"):
            make_fx(lambda i: a[i])(torch_place.dense(index))

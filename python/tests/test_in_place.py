"""Changes in place reach a matrix's views and plans, and never its copies."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gossamer
from gossamer import Matrix
from support import ALL_DTYPES, FORMATS, RANDOMS, SIZES, NumPyPlace, cells, operand, poisson


def through_data(a):
    a.data *= 2


def through_new_data(a):
    a.data = a.data * 2


def by_operator(a):
    a *= 2


def through_the_transpose(a):
    transpose = a.T
    transpose /= 0.5


@pytest.mark.parametrize("double", [through_data, through_new_data, by_operator, through_the_transpose])
@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
def test_no_plan_keeps_old_values(place, double, form):
    source = sp.csr_array(sp.triu(poisson(6))).asformat(form)
    a, x = place.matrix(source), np.arange(36.0)
    view = a.T
    for factor in (1, 2, 4):
        copies = a.copy(), +a, a.conj(), a.real, a.astype(a.dtype), copy.deepcopy(a), a.tocoo(), a.tocsc(copy=True)
        for _ in range(10):  # enough to make the full plans
            place.check(a @ place.dense(x), factor * (source @ x))
            place.check(view @ place.dense(x), factor * (source.T @ x))
        np.testing.assert_array_equal(cells(a @ a), factor**2 * (source @ source).toarray())
        place.check(a.max(axis=0).toarray(), factor * source.toarray().max(axis=0))
        double(a)
        for other in copies:
            np.testing.assert_array_equal(cells(other), factor * source.toarray())


def test_data_stays_the_matrix_s_own(place):
    a = place.matrix(sp.csr_array([[1.0, 2], [0, 3]]))
    data, ones = a.data, place.dense(np.ones(2))
    a *= 2
    place.check(data, np.array([2.0, 4, 6]))
    for value in (5, 7):
        data[1] = value
        place.check(a.T @ ones, np.array([2.0, 6 + value]))
    a.data = place.dense(np.array([1, 2, 2**62]))
    place.check(a @ place.dense(np.array([1, 1])), np.array([3, 2**62]))
    a.data[2] = 1
    place.check(a.sum(axis=0), np.array([1, 3]))
    with pytest.raises(ValueError, match=r"shape \(3,\)"):
        a.data = ones


def test_data_of_a_conjugate(place):
    a = place.matrix(sp.csr_array([[1j, 2]]))
    for other in (a.H, a.conj()):
        place.check(other.data, np.array([-1j, 2]))
        other.data *= 2
    adjoint = a.H
    adjoint *= 1j
    np.testing.assert_array_equal(cells(a), [[1, -2j]])


def test_scaling_reaches_a_shared_source():
    source = sp.csr_array([[1, 2]])
    a = Matrix(source, copy=False)
    a *= 3
    assert source.data.tolist() == [3, 6]
    source.data.flags.writeable = False
    a = Matrix(source, copy=False)
    assert not a.data.flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        a *= 3


def test_what_cannot_be_done_in_place_makes_a_new_matrix():
    a = b = Matrix([[1, 2]])
    b *= 0.5
    c = a
    c += a
    assert (cells(a).tolist(), cells(b).tolist(), cells(c).tolist()) == ([[1, 2]], [[0.5, 1]], [[2, 4]])


def test_the_pattern_cannot_be_written(place):
    a = place.matrix(sp.csr_array([[1.0, 2]]))
    for array in (a.indices, a.indptr, a.row):
        if isinstance(array, np.ndarray):
            assert not array.flags.writeable
        else:
            array[...] = 99
    np.testing.assert_array_equal(cells(a), [[1, 2]])


@given(
    RANDOMS, SIZES, SIZES, ALL_DTYPES, FORMATS, st.permutations(["sort_indices", "eliminate_zeros", "sum_duplicates"])
)
def test_tidying(place, random, rows, columns, dtype, form, steps):
    a, reference = operand(place, random, (rows, columns), dtype, form)
    before, theirs = a.copy(), a.to_scipy()
    for step in steps:
        assert getattr(a, step)() is getattr(theirs, step)() is None
        ours = a.to_scipy()
        assert (a.has_sorted_indices, a.has_canonical_format) == (ours.has_sorted_indices, ours.has_canonical_format)
        assert (a.nnz, a.format) == (theirs.nnz, theirs.format)
        np.testing.assert_array_equal(ours.toarray(), reference.toarray(), strict=True)
    np.testing.assert_array_equal(cells(pickle.loads(pickle.dumps(before))), reference.toarray(), strict=True)


@pytest.mark.parametrize("width", [(), (5,)])
def test_the_first_product_has_the_bits_of_later_ones(place, width):
    random = np.random.default_rng(3)
    a = place.matrix(sp.random_array((3000, 3000), density=0.004, format="csr", dtype="float32", rng=random))
    x = place.dense(random.random((3000, *width), "float32"))
    for b in (a, a.T):
        assert len({place.host(b @ x).tobytes() for _ in range(20)}) == 1


@given(RANDOMS, ALL_DTYPES, st.sampled_from(["csr", "csc", "scrambled"]))
def test_single_cells_that_wait_are_seen_by_every_later_call(random, dtype, form):
    a, reference = operand(NumPyPlace(), random, (4, 5), dtype, form)
    expected, transposed, copies = reference.toarray(), a.T, []
    for _ in range(40):
        i, j, value = int(random.integers(-4, 4)), random.integers(-5, 5), expected.dtype.type(random.integers(3))
        action = random.integers(12)
        if action < 5:
            a[i, j] = expected[i, j] = value
        elif action < 7:
            transposed[j, i] = expected[i, j] = value
        elif action == 7:
            copies.append((a.copy(), expected.copy()))
        elif action == 8:
            a[i, :] = expected[i, :] = 0
        else:
            assert a[i, j] == transposed[j, i] == a.H[j, i].conjugate() == expected[i, j]
            assert type(a[i, j]) is expected.dtype.type
    for matrix, values in [*copies, (a, expected)]:
        np.testing.assert_array_equal(cells(matrix), values, strict=True)


def test_a_loop_of_new_entries_rebuilds_the_matrix_once(monkeypatch):
    calls, assign = [], gossamer._core.assign_values
    monkeypatch.setattr(gossamer._core, "assign_values", lambda *arguments: calls.append(0) or assign(*arguments))
    a = gossamer.eye_array(50, dtype="int8")
    for i in range(a.shape[0]):
        a[i, a.shape[1] - 1 - i] += 2
    with pytest.raises(OverflowError):
        a[0, 0] = 300
    assert (a.sum(), a.nnz, len(calls)) == (150, 100, 1)

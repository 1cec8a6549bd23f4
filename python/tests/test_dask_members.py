"""The members of a partitioned matrix give what those of a whole one do."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gossamer
from support import RANDOMS, cells, random_sparse, whole_numbers

da = pytest.importorskip("dask.array")
gd = pytest.importorskip("gossamer.dask")

TYPES = st.sampled_from(["float32", "float64", "complex128", "int16", "int64"])
LENGTHS = st.integers(1, 9)


def both(random, shape, dtype):
    """A whole matrix, and the same in blocks of rows or of columns."""
    whole, blocks = gossamer.Matrix(random_sparse(random, shape, dtype)), int(random.integers(1, 6))
    return whole, gd.partition(whole, blocks=blocks) if random.random() < 0.6 else gd.partition(
        whole.T, blocks=blocks
    ).T


def dense(x):
    x = x.compute(scheduler="sync") if hasattr(x, "compute") else x
    return np.asarray(x.toarray() if hasattr(x, "toarray") else x)


def assert_same(lazy, expected):
    expected = dense(expected)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(dense(lazy), expected, rtol=1e-5, atol=1e-6, strict=True)


@settings(max_examples=24)
@given(RANDOMS, LENGTHS, LENGTHS, TYPES, st.sampled_from(["add", "sub", "mul", "ne", "gt", "truediv"]))
def test_operators_broadcast(random, rows, cols, dtype, name):
    apply = getattr(operator, name)
    whole, lazy = both(random, (rows, cols), dtype)
    shape = [(rows, cols), (rows, 1), (1, cols)][random.integers(3)]
    other, lazy_other = both(random, shape, "float64")
    array = whole_numbers(random, shape) + 5
    with np.errstate(all="ignore"):
        for y, lazy_y in ((2, 2), (other, lazy_other), (other, other), (array, da.from_array(array, chunks=2))):
            assert_same(apply(lazy, lazy_y), apply(whole, y))
            assert_same(apply(lazy_y, lazy), apply(y, whole))
        assert_same(apply(lazy, np.arange(1, cols + 1)), apply(whole, np.arange(1, cols + 1)))
        assert_same(apply(lazy, lazy.max()), apply(whole, whole.max()))


def test_results_stay_partitioned_where_absent_cells_stay_zero():
    whole, lazy = both(np.random.default_rng(1), (7, 5), "int32")
    for member in (
        lambda a: abs(-a) ** 2,
        lambda a: np.log1p(abs(a)).astype("float32"),
        lambda a: a.multiply(np.arange(5)).power(3),
        lambda a: np.square(a.copy()).dot(2).transpose(),
        lambda a: a.maximum(a.sign()) % 3,
        lambda a: (a * 1j).conj().imag,
        lambda a: (a > 1) | (a < -1),
    ):
        assert isinstance(member(lazy), gd.Matrix)
        assert_same(member(lazy), member(whole))
    assert isinstance(lazy + 1, da.Array)
    with pytest.raises(ValueError, match=r"\(7, 5\) and \(7,\)"):
        lazy * np.ones(7)


@settings(max_examples=15)
@given(RANDOMS, LENGTHS, LENGTHS, TYPES, st.sampled_from([None, 0, 1, -1]))
def test_reductions(random, rows, cols, dtype, axis):
    whole, lazy = both(random, (rows, cols), dtype)
    for name in ("sum", "mean", "min", "max", "argmin", "argmax", "count_nonzero", "var", "std"):
        assert_same(getattr(lazy, name)(axis), getattr(whole, name)(axis))


def test_reductions_keep_nan_and_digits():
    x = np.array([[1e9 + 1, 0], [1e9 + 2, np.nan], [1e9 + 3, 5], [1e9 + 4, np.nan]])
    lazy = gd.partition(x, blocks=4)
    assert_same(lazy.var(0, ddof=1), x.var(0, ddof=1))
    huge = gd.partition(np.array([[3e200], [0], [-3e200], [0]]), blocks=2)
    assert huge.std().compute() == pytest.approx(3e200 / np.sqrt(2))
    assert_same(lazy.argmax(0), x.argmax(0))
    assert_same(lazy.min(0), x.min(0))
    with pytest.raises(ValueError):
        lazy[:0].max()


@settings(max_examples=25)
@given(RANDOMS, LENGTHS, LENGTHS, TYPES, st.data())
def test_selection(random, rows, cols, dtype, data):
    whole, lazy = both(random, (rows, cols), dtype)
    expected, picked, mask = cells(whole), random.integers(-rows, rows, random.integers(9)), random.random(rows) < 0.5
    down, across, columns = data.draw(st.slices(rows)), data.draw(st.slices(cols)), random.integers(0, cols, 3)
    for key in (down, picked, mask, (down, across), (picked, across), (down, columns), np.ix_(picked, columns)):
        assert_same(lazy[key], expected[key])
    for key in (-1, (slice(None), 0), (0, -1)):
        assert_same(lazy[key], expected[key])
    assert_same(lazy[lazy.count_nonzero(1) > 1], expected[(expected != 0).sum(1) > 1])
    for key in ([rows], np.ones(rows + 1, bool), ([0], [0]), [0.5]):
        with pytest.raises(IndexError):
            lazy[key]


@settings(max_examples=15)
@given(RANDOMS, st.integers(0, 7), st.integers(0, 7), TYPES)
def test_stacking(random, rows, cols, dtype):
    (a, lazy_a), (b, lazy_b) = both(random, (rows, cols), dtype), both(random, (rows, cols), "int16")
    for lazy_stack, stack in ((gd.vstack, np.vstack), (gd.hstack, np.hstack)):
        assert_same(lazy_stack([b, lazy_a, lazy_b]), stack([cells(b), cells(a), cells(b)]))
    with pytest.raises(ValueError, match="equally many columns"):
        gd.vstack([lazy_a, np.ones((1, cols + 1))])


@pytest.mark.parametrize(
    "text",
    [
        "X / nrow(X) + ncol(t(X) %*% X)",
        "colVars(X) + t(rowVars(t(X)))",
        "rowVars(X) + rowIndexMax(X)",
        "rowIndexMax(t(X))",
        "diag(rowSums(X)) %*% log1p(abs(X))",
        "diag(t(X) %*% X)",
    ],
)
def test_functions_of_expressions(text):
    x = gossamer.Matrix(random_sparse(np.random.default_rng(2), (9, 6)))
    assert_same(gd.evaluate(text, X=gd.partition(x, blocks=3)), gossamer.evaluate(text, X=x))


def test_blocks_on_a_gpu(gpu_place):
    whole, lazy = both(np.random.default_rng(3), (9, 6), "float32")
    for member in (
        lambda a: (a * np.arange(6) > 2).sum(0),
        lambda a: a[[5, 1, 7]].sqrt().max(1),
        lambda a: a.var(),
        lambda a: a.argmax(0),
        lambda a: a + 1,
    ):
        assert_same(member(lazy.to("cuda")), member(whole))
    assert_same(gd.hstack([lazy.to("cuda"), whole]), gossamer.hstack([whole, whole]))


def test_the_default_type_of_delayed_blocks_rounds_no_integer():
    with pytest.raises(ValueError, match="block 0"):
        gossamer.dask.from_delayed([np.array([[2**53 + 1]])], heights=[1], columns=1).compute()

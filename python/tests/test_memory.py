"""Cost follows the entries and the answer, never the shape alone."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp

import gossamer
import gossamer.dask as gd
from gossamer import Matrix, evaluate

ROWS = 2**40  # An offset for each would not fit any machine.
SMALL = sp.csc_array(np.array([[1.0, 0, 2], [0, 0, -3], [4, 0, 0], [0, 5, 6]]))
PLACES = np.array([0, 7, 10**9, ROWS - 1])
TALL = (SMALL.data, PLACES[SMALL.indices], SMALL.indptr.astype("int64"))
SQUARE = sp.csr_array(np.arange(9.0).reshape(3, 3))


def used_rows(a):
    """Of a matrix that has TALL's rows, as a dense array."""
    entries = (a.T.to_scipy() if a.format == "bsr" else a.to_scipy().T).tocoo()
    entries.eliminate_zeros()
    assert a.shape[0] == ROWS
    assert np.isin(entries.col, PLACES).all()
    return sp.coo_array((entries.data, (np.searchsorted(PLACES, entries.col), entries.row)), (4, a.shape[1])).toarray()


TALL_RESULTS = {
    "scale": lambda c, b: c * 2,
    "sum": lambda c, b: c + c,
    "negate": lambda c, b: abs(-c) / 4,
    "compare": lambda c, b: c > 1,
    "complex": lambda c, b: (c * 1j).conj() - c,
    "product": lambda c, b: c @ b,
    "add": lambda c, b: gossamer.add(c, c, 2, 3),
    "prune": lambda c, b: gossamer.prune(c, 2),
    "sort": lambda c, b: gossamer.sort(c),
    "blocks": lambda c, b: c.to_bsr((2, 1)) * 2,
    "convert": lambda c, b: pickle.loads(pickle.dumps(c.astype("float32"))),
    "expression": lambda c, b: evaluate("t(X) * 2 + (C %*% B) * colSums(C)", X=c.T, C=c, B=b),
}


@pytest.mark.parametrize("name", TALL_RESULTS)
@pytest.mark.parametrize("copy", [True, False])
def test_a_tall_matrix_stays_in_columns(place, name, copy):
    tall = Matrix(tuple(map(place.dense, TALL)), shape=(3, ROWS), copy=copy).T
    expected = TALL_RESULTS[name](Matrix(SMALL), Matrix(SQUARE)).toarray()
    np.testing.assert_array_equal(used_rows(TALL_RESULTS[name](tall, place.matrix(SQUARE))), expected, strict=True)


def test_small_results_of_a_tall_matrix(place):
    tall, dense = Matrix(tuple(map(place.dense, TALL)), shape=(3, ROWS)).T, SMALL.toarray()
    assert (evaluate("sum(C)", C=tall), evaluate("min(C)", C=tall)) == (15, -3)
    place.check(evaluate("colSums(C)", C=tall), dense.sum(0, keepdims=True))
    for gram in (tall.T @ tall, evaluate("t(C) %*% C", C=tall)):
        place.check(gram.toarray(), dense.T @ dense)
    assert "svg" in tall._repr_svg_()


def test_coordinates_of_either_lopsided_shape(place):
    entries = SMALL.tocoo()
    data, far, near = map(place.dense, (entries.data.astype("int64"), PLACES[entries.row], entries.col))
    for a in (Matrix((data, (far, near)), shape=(ROWS, 3)), Matrix((data, (near, far)), shape=(3, ROWS)).T):
        np.testing.assert_array_equal(used_rows(a * 2), 2 * SMALL.toarray())


def test_results_that_are_not_tall_have_their_usual_format():
    a = Matrix(SMALL)
    assert {b.format for b in (a @ SQUARE, gossamer.add(a, a), gossamer.sort(a))} == {"csr"}
    assert (a * 2).format == "csc"


def test_a_partitioned_tall_matrix():
    local, dense = Matrix(TALL, shape=(3, ROWS)).T, SMALL.toarray()
    tall = gd.partition(local, blocks=2)
    for lazy, expected in [
        (tall, dense),
        (gd.evaluate("C * 2 + L", C=tall, L=local), 3 * dense),
        (gd.evaluate("C * 2", C=tall) @ SQUARE, 2 * dense @ SQUARE),
        (local @ gd.partition(SQUARE, blocks=2), dense @ SQUARE),
    ]:
        np.testing.assert_array_equal(used_rows(lazy.compute()), expected)
    for gram in (tall.T @ tall, tall.T @ local, local.T @ tall, gd.evaluate("t(C) %*% C", C=tall)):
        np.testing.assert_array_equal(gram.compute().toarray(), dense.T @ dense)
    assert gd.evaluate("sum(C)", C=tall).compute() == 15


PEAK = """
import numpy as np, gossamer
def peak():
    return next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM")) * 1024
rows, length = 4096, 32
arrays = np.ones((rows * length, 8, 8)), np.tile(np.arange(length) * 99, rows), np.arange(rows + 1) * length
A = gossamer.Matrix(arrays, shape=(8 * rows, 8 * rows), copy={copy})
x, X = np.ones(8 * rows), np.ones((8 * rows, 8))
before = peak()
for _ in range(2):
    {call}
print((peak() - before) / arrays[0].nbytes)
"""


@pytest.mark.parametrize(
    ("call", "copies"),
    [("A @ X", 0), ("A.T @ x", 1), ("X.T @ A", 1), ("A * 2", 1), ("-A", 1), ("gossamer.evaluate('sum(A)', A=A)", 1.5)],
)
@pytest.mark.parametrize("copy", [True, False])
def test_blocks_cost_at_most_one_copy(call, copies, copy):
    """CSR has an index for each value, which makes it half as large again."""
    output = subprocess.run([sys.executable, "-c", PEAK.format(call=call, copy=copy)], check=True, capture_output=True)
    assert float(output.stdout) < copies + 0.25

"""COO, LIL, DOK and DIA behave as SciPy's do, though a matrix is always stored compressed."""

import copy
import io
import pickle
from array import array

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given, settings

import gossamer
from support import RANDOMS

CELLS = np.array([[4.0, 0, 1, 0], [0, 5, 0, 2], [-1, 0, 6, 0], [0, 3, 0, 7]])
TRIPLETS = [1.0, 2, 3, 4], ([2, 0, 1, 2], [0, 1, 2, 0])
ORDER = np.array([3, 1, 0, 2])

# Each changes or replaces `a`, which `make` made. `sp` is either library.
STATEMENTS = {
    "coo": [
        "a.data *= np.array([1, 10, 100, 1000])",
        "held = a.data; a.tocsr(); held[:] = 1",
        "a.data = np.arange(4)",
        "a.sum_duplicates()",
        "a.tocoo().data[0] = 9",
        "b = a.copy(); b.data[0] = 9; a.row[1] = 3; a = a + b",
        "a.T.data[0] = 9",
        "a = a.T.copy()",
        "a.tocsr().data[:] = 0",
        "keep = a.row != 0; a.data = a.data[keep]; a.row = a.row[keep]; a.col = a.col[keep]",
        "a = sp.csr_array(CELLS).tocoo(); held = a.data; a.row = ORDER[a.row]; held += 1",
        "a = make(scipy.sparse.coo_array(TRIPLETS, shape=(4, 4)))",
    ],
    "lil": [
        "a[0, :] = 0; a[:, 0] = 0; a[0, 0] = 1",
        "a[1, 1] = 0; a[0, 1] = 0",
        "a.setdiag(0)",
        "a.rows[1] = [0, 2]; a.data[1] = [8, 9]",
        "a.rows[1].pop(); a.data[1].pop(); a[3, 0] = 5",
        "a[np.ix_([1, 2], [0, 3])] += np.ones((2, 2)); a[np.ix_([2, 0], [0, 3])] += np.ones((2, 2))",
        "a[2, 2] = 0; a = a[1:3]",
        "b = a; b += a.T; b[0, 0] = 0",
    ],
    "dok": ["a[0, 0] = 0; a[1, 2] = a.get((1, 3), 8) + a.get((1, 2), 8) + ((0, 2) in a) + ((0, 1) in a)"],
    "dia": [
        "a = sp.diags([[1.0, 0, 3], [4.0, 5]], [0, -1]); a.data[1] += 1",
        "a = sp.diags([1.0, 2, 4]); a.data[0] = 1 / a.data[0]",
        "a = make((CELLS[:2].copy(), [1, -1]), shape=(4, 4)); a.data[0, 1] = 9",
        "a.data = a.data * 2",
    ],
    "csr": [
        "data = a.data.copy(); a = make((data, a.indices, a.indptr)); a @ CELLS; data *= 2",
        "data = a.data.copy(); a = make((data, a.indices, a.indptr), copy=True); data *= 2",
        "a.indices, a.indptr = a.indices.astype('int32'), a.indptr.astype('int32')",
        "a = make((array('d', [1, 2]), array('i', [1, 0]), np.array([0.0, 1, 2])))",
        "a.name = 'K'; a = copy.deepcopy(pickle.loads(pickle.dumps(a))); a *= len(a.name) + 1",
        "file = io.BytesIO(); sp.save_npz(file, a); file.seek(0); a = sp.load_npz(file); a = a * a",
        "a = np.round(a.T / 4)",
    ],
}


def shown(a):
    if a.format == "lil":
        return a.rows.tolist(), a.data.tolist()
    if a.format == "dia":  # What lies outside the matrix means nothing.
        return a.offsets.tolist(), a.data.shape
    if a.format == "dok":
        return dict(a.items())
    return (a.row.tolist(), a.col.tolist(), a.data.tolist()) if a.format == "coo" else a.nnz


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize(("form", "statement"), [(form, x) for form, each in STATEMENTS.items() for x in each])
def test_statements_do_what_scipys_do(form, statement, kind):
    outcomes = []
    for sp in (scipy.sparse, gossamer):
        make = getattr(sp, f"{form}_{kind}")
        a = make(TRIPLETS, shape=(4, 4)) if form == "coo" else make(CELLS)
        names = {"sp": sp, "make": make, "a": a, "copy": copy, "io": io, "pickle": pickle, "array": array}
        exec(statement, globals() | names, names)
        a = names["a"]
        outcomes.append((a.dtype, (a @ np.eye(a.shape[1])).tolist(), a.format == form and shown(a)))
    assert outcomes[0] == outcomes[1]


@settings(max_examples=15)
@given(RANDOMS)
def test_reads_and_writes_of_lil_may_alternate(random):
    a, cells = gossamer.lil_array((5, 6), dtype="int16"), np.zeros((5, 6), "int16")
    for _ in range(25):
        i, j = random.permutation(5)[:2], random.permutation(6)[:2] - 3
        keys = [(i[0], j[0]), (i, j), np.ix_(i, j), (i[0], j), (i, j[0]), (slice(1, 3), j), i[0], (i[:, None], j)]
        key, turned = keys[random.integers(len(keys))], random.random() < 0.3
        mine, theirs = (a.T, cells.T) if turned and isinstance(key, tuple) else (a, cells)
        key = key[::-1] if mine is not a else key
        if random.random() < 0.6:
            mine[key] = theirs[key] = random.integers(2, size=np.shape(theirs[key]))
        found = mine[key]
        np.testing.assert_array_equal(found.toarray() if gossamer.issparse(found) else found, theirs[key], strict=True)
        if random.random() < 0.1:
            assert a.nnz == np.count_nonzero(cells)
    np.testing.assert_array_equal(a.toarray(), cells)


def test_triplets_and_diagonals_are_on_the_matrixs_device(place):
    data, (row, col) = TRIPLETS
    a = gossamer.coo_array((place.dense(data), (place.dense(row), place.dense(col))))
    a.data *= place.dense([1.0, 10, 100, 1000])
    place.check(a.row, np.array(row))
    assert a.T.to("cpu").col.tolist() == row
    assert gossamer.coo_array(TRIPLETS).to(place.device).data.tolist() == data
    place.check(a.toarray(), np.array([[0, 20, 0], [0, 0, 300], [4001.0, 0, 0]]))
    b = a.todia()
    b.data[1] += 1
    place.check(b.offsets, np.array([-2, 1]))
    place.check(b.diagonal(1), np.array([21.0, 301]))


def test_arrays_that_do_not_fit_are_refused_when_the_matrix_is_used():
    a = gossamer.coo_array(TRIPLETS)
    a.col[0] = 7
    with pytest.raises(ValueError, match=r"col\[0\] is 7"):
        a.toarray()
    a.col[0] = 1
    assert a.sum() == 10
    b = a.tocsr()
    with pytest.raises(AttributeError, match="read-only"):
        b.indices = b.indices[::-1]
    assert not any(hasattr(b, name) for name in ("keys", "rows", "offsets"))


def test_the_older_classes_are_classes():
    a = gossamer.csc_matrix(CELLS)
    b = type(a)((a.data * 2, a.indices, a.indptr), shape=a.shape)
    assert type(b) is gossamer.csc_matrix
    assert (b.toarray() == 2 * CELLS).all()
    assert (a == a[:2]) is False
    with pytest.warns(Warning, match="imaginary"):
        assert ((a * (1 + 1j)).astype(float) != gossamer.csr_matrix(CELLS + 1j, dtype=int)).nnz == 0
    a.shape = 2, 8
    assert (a.sum(axis=1, out=np.zeros((2, 1))) == [[12], [15]]).all()


@pytest.mark.parametrize("make", [gossamer.csr_array, gossamer.csr_matrix])
def test_matrix_transpose(make):
    assert gossamer.matrix_transpose(make(CELLS)).toarray().tolist() == CELLS.T.tolist()


@pytest.mark.skipif(np.lib.NumpyVersion(scipy.__version__) < "1.18.0", reason="older releases have no way to ask")
def test_scipys_operator_makes_one_product(monkeypatch):
    monkeypatch.setattr(gossamer.Matrix, "matvec", None)
    operator = scipy.sparse.linalg.aslinearoperator(gossamer.Matrix(CELLS * 1j))
    assert (operator.matmat(CELLS) == 1j * CELLS @ CELLS).all()
    assert (operator.rmatmat(CELLS) == -1j * CELLS.T @ CELLS).all()

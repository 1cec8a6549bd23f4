"""The class of a matrix reads (data, indices, indptr) in that matrix's format, as in SciPy."""

import copy
import pickle

import numpy as np
import pytest

import gossamer
from support import cells

CELLS = np.array([[4.0, 0, 1, 0], [0, 5, 0, 2], [-1, 8, 6, 0], [0, 3, 0, 7]])

# Each changes or replaces `a`. `b` has the other format.
STATEMENTS = [
    "pass",
    "a = a.T",
    "a = a.H.copy()",
    "a = a[:3]",
    "a = a[:, [3, 0]]",
    "a = a + b",
    "a = a @ b",
    "a = abs(a).astype('float32')",
    "a = a.tocoo().tocsc()",
    "a = a.tolil().tocsr()",
    "a = gossamer.Matrix(a, copy=False)",
    "a = gossamer.hstack([a, a])",
    "a = copy.copy(copy.deepcopy(a))",
    "a = pickle.loads(pickle.dumps(a))",
    "a += b",
    "a *= b",
    "a.T[0, 1] = 9",
    "a[1] = b[[2]]",
    "a[:2, :3] = 1",
    "a.setdiag(1, 1)",
    "a.resize((5, 3))",
    "a.data = a.data * 2",
    "a[0, 0] = 0; a.eliminate_zeros()",
    "a.sum_duplicates()",
]


@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize("form", ["csr", "csc"])
def test_a_matrix_is_rebuilt_by_its_class(place, form, statement):
    source = gossamer.Matrix(place.dense(CELLS))
    names = {"a": source.asformat(form), "b": (source * 2).asformat("csc" if form == "csr" else "csr")}
    exec(statement, {"gossamer": gossamer, "copy": copy, "pickle": pickle}, names)
    a = names["a"]
    for kind in (type(a), a.__class__):
        rebuilt = kind((a.data, a.indices, a.indptr), shape=a.shape)
        assert rebuilt.format == a.format
        np.testing.assert_array_equal(cells(rebuilt), cells(a))
        assert kind(a.toarray()).format == a.format


def test_formats_in_name_and_subclasses_keep_their_class():
    class Mine(gossamer.Matrix):
        pass

    a = gossamer.csc_array(CELLS)
    assert {type(a.asformat(form)) for form in ("csr", "coo", "lil", "dok", "dia", "bsr")} == {gossamer.Matrix}
    assert type(Mine(CELLS).T) is Mine

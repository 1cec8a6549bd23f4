"""A matrix on a GPU needs no array library. This file runs itself in a process that can import none."""

import operator
import subprocess
import sys

import numpy as np
import pytest

import gossamer

FLOATS = np.array([[4, 0, -1.5], [0, 2, 0], [3, 0, 8]])
LARGE = np.array([[2**62 + 1, 0, -7], [0, 2**53 + 1, 0], [3, 0, -(2**61) - 1]])


def assigned(a, key, value):
    a[key] = value
    return a


# Each gives the same for a dense array as for a matrix.
CALLS = [
    lambda a: a @ a.T,
    lambda a: a.sum(),
    lambda a: a.sum(axis=0),
    lambda a: a.T.sum(axis=0),
    lambda a: a.max(),
    lambda a: a.min(axis=1),
    lambda a: a.argmax(axis=0),
    lambda a: a.diagonal(),
    lambda a: a.trace(),
    lambda a: a[2, 0],
    lambda a: a[1],
    lambda a: a[[2, 0]][:, ::-1],
    lambda a: a[[0, 2], [2, 2]],
    lambda a: a[np.array([[0, 1], [2, 2]]), np.array([[0, 1], [0, 1]])],
    lambda a: a[a != 0],
    lambda a: assigned(a, (1, slice(None)), [5, 0, 6]),
    lambda a: assigned(a, [0, 2], a[[1]]),
    lambda a: a.nonzero()[1].astype(int),
    lambda a: a + a.T,
    lambda a: a * a[[0]],
    lambda a: operator.imul(a, 3),
    lambda a: a - 1,
    lambda a: a > 2,
    lambda a: -a.conj(),
    lambda a: a.imag,
]
REAL_CALLS = [
    abs,
    lambda a: a % 5,
    lambda a: a // 3,
    lambda a: a**2,
    lambda a: a.astype("int8" if a.dtype.kind == "i" else "f4"),
]


def use_numpy_alone(device):
    sys.modules.update(cupy=None, torch=None, jax=None)
    for cells in (FLOATS, LARGE, FLOATS + 2j * FLOATS.T):
        for call in CALLS + REAL_CALLS * (cells.dtype.kind != "c"):
            result = call(gossamer.Matrix(cells).to(device))
            if gossamer.issparse(result):
                assert result.device == device
                result = result.toarray()
            assert isinstance(result, np.ndarray | np.generic)
            np.testing.assert_array_equal(result, call(cells.copy()), strict=True)
    a = gossamer.Matrix(FLOATS).to(device)
    assert (a.data.tolist(), a.indices.tolist(), a.count_nonzero()) == ([4, -1.5, 2, 3, 8], [0, 2, 1, 0, 2], 5)
    assert a.maximum(1).device == device
    np.testing.assert_allclose(a.std(axis=0), FLOATS.std(axis=0))
    np.testing.assert_allclose(a.power(2).log1p().toarray(), np.log1p(FLOATS**2))
    assert (gossamer.eye_array(2**17, device=device) * 2).sum() == 2**18
    tall = gossamer.Matrix(([5.0, 6, 7], ([2**30, 3, 3], [0, 0, 1])), shape=(2**31, 2)).to(device)
    assert tall.max(axis=1).data.tolist() == [7, 5]
    assert [x.tolist() for x in tall.nonzero()] == [[3, 3, 2**30], [0, 1, 0]]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", id="cupy_gpu")])
def test_no_call_on_matrices_needs_an_array_library(device):
    if device not in gossamer.devices():
        pytest.skip("there is no GPU")
    subprocess.run([sys.executable, __file__, device], check=True)


if __name__ == "__main__":
    use_numpy_alone(sys.argv[1])

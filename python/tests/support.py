"""One library on one device, and seeded operands. Their values are small whole numbers, so every sum is exact."""

import importlib

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import strategies as st

import gossamer

DTYPES = st.sampled_from(["float32", "float64", "complex64", "complex128"])
INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
ALL_DTYPES = st.sampled_from(["float64", "float32", "complex64", "complex128", *INTEGERS])
AXES = st.sampled_from([None, 0, 1, -1])
FORMATS = st.sampled_from(["csr", "csc", "coo", "bsr", "scrambled"])
SIZES = st.integers(0, 14)
RANDOMS = st.integers(0, 2**32 - 1).map(np.random.default_rng)


class NumPyPlace:
    device = "cpu"
    array_type = np.ndarray

    def dense(self, x):
        return np.array(x, order="C")

    def host(self, x):
        return x

    def sparse(self, a):
        return a.copy()

    def export(self, matrix):
        return matrix.to_scipy().toarray()

    def matrix(self, a, **options):
        return gossamer.Matrix(self.sparse(a), **options)

    def check(self, result, expected):
        """That a dense result is of this library, and has the expected shape, dtype and values."""
        assert type(result) is self.array_type
        np.testing.assert_array_equal(self.host(result), expected, strict=True)


class CuPyPlace(NumPyPlace):
    device = "cuda:0"

    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.array_type = self.cupy.ndarray

    def dense(self, x):
        return self.cupy.array(x, order="C")

    def host(self, x):
        return x.get()

    def sparse(self, a):
        return getattr(importlib.import_module("cupyx.scipy.sparse"), f"{a.format}_matrix")(a)

    def matrix(self, a, **options):
        if a.format == "bsr" or a.dtype.kind in "iu":  # CuPy has no such class.
            return from_arrays(self, a, **options)
        return super().matrix(a, **options)

    def export(self, matrix):
        return matrix.to_cupy().get().toarray()

    def new_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)


class TorchPlace(NumPyPlace):
    def __init__(self, device):
        self.torch = pytest.importorskip("torch")
        self.array_type = self.torch.Tensor
        self.device = device

    def dense(self, x):
        return self.torch.tensor(np.array(x, order="C"), device=self.device)

    def host(self, x):
        assert str(x.device) == self.device
        return x.detach().cpu().resolve_conj().numpy()

    def sparse(self, a):
        if a.format == "coo":
            arrays = (np.array([a.row, a.col], np.int64), a.data)
        else:
            arrays = (a.indptr, a.indices, a.data)
        make = getattr(self.torch, f"sparse_{a.format}_tensor")
        return make(*map(self.dense, arrays), a.shape, device=self.device, check_invariants=False)

    def export(self, matrix):
        tensor = matrix.to_torch()
        assert str(tensor.device) == self.device
        tensor = tensor.cpu()
        if tensor.layout is self.torch.sparse_csc:
            arrays = (tensor.values(), tensor.row_indices(), tensor.ccol_indices())
        else:
            arrays = (tensor.values(), tensor.col_indices(), tensor.crow_indices())
        make = getattr(sp, str(tensor.layout).removeprefix("torch.sparse_") + "_array")
        copy = make(tuple(x.numpy() for x in arrays), shape=tuple(tensor.shape))
        assert copy.has_canonical_format
        return copy.toarray()

    def new_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())


def open_place(name):
    if name.endswith("gpu") and "cuda:0" not in gossamer.devices():
        pytest.skip("there is no GPU")
    if name.startswith("torch"):
        return TorchPlace("cuda:0" if name.endswith("gpu") else "cpu")
    return NumPyPlace() if name == "numpy" else CuPyPlace()


def whole_numbers(random, shape, dtype="float64"):
    x = random.integers(-4, 5, shape).astype(dtype)
    if x.dtype.kind == "c":
        x.imag = random.integers(-4, 5, shape)
    return x


def random_sparse(random, shape, dtype="float64", form="csr"):
    """Indices have either width. "scrambled" is CSR with unsorted rows; it and COO have duplicates."""
    rows, cols = shape
    count = int(random.integers(0, rows * cols + 1))
    row, col = np.sort(random.integers(0, rows or 1, count)), random.integers(0, cols or 1, count)
    data = whole_numbers(random, count, dtype)
    if form == "coo":
        return sp.coo_array((data, (random.permutation(row), col)), shape=shape)
    a = sp.csr_array((data, col, np.searchsorted(row, np.arange(rows + 1))), shape=shape)
    if form != "scrambled":
        a.sum_duplicates()
        if form == "bsr" and count:
            a = a.tobsr([int(random.choice([d for d in (1, 2, 3, 4) if size % d == 0])) for size in shape])
        elif form == "csc":
            a = a.tocsc()
    width = random.choice(["int32", "int64"])
    a.indices, a.indptr = a.indices.astype(width), a.indptr.astype(width)
    return a


def from_arrays(place, a, **options):
    """A SciPy matrix as a Matrix, by way of a tuple."""
    if a.format == "coo":
        return gossamer.Matrix((place.dense(a.data), tuple(map(place.dense, a.coords))), shape=a.shape, **options)
    if a.format == "csc":
        return from_arrays(place, a.T, **options).T
    return gossamer.Matrix(tuple(map(place.dense, (a.data, a.indices, a.indptr))), shape=a.shape, **options)


def operand(place, random, shape, dtype, form):
    """A random Matrix, and the same as SciPy's canonical CSR."""
    source = random_sparse(random, shape, dtype, form)
    reference = sp.csr_array(source.tocoo(copy=True))
    reference.sum_duplicates()
    return from_arrays(place, source), reference


def poisson(side):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def cells(x):
    """Of a Matrix, as a NumPy array."""
    assert type(x) is (gossamer.CscMatrix if x.format == "csc" else gossamer.Matrix)
    return x.to_scipy().toarray()

"""Times products of the field suite's matrices on the CPU, beside the oneMKL that is inside PyTorch.

The folder is one that `bench/field.py --npz` wrote. A time is the best of some calls, and each result is checked.
"""

import argparse
import ctypes
import math
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from operator import matmul
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

import gossamer

MATRICES = ("tets", "elastic", "knn", "social", "terms")
SPARSE_PRODUCTS = (("tets", "_p"), ("_r", "_ap"), ("tets", "tets"), ("knn", "knn"), ("elastic", "elastic"))
# A Matrix makes its full plan after eight products.
WARM_UP = 10

Call = Callable[[], Any]
Case = tuple[str, Call, Call]  # a name, our call and the baseline's


def best_ms(call: Call, repeats: int) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        result = None
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times), result


def load(folder: Path, name: str, dtype: type) -> sp.csr_array:
    a = sp.load_npz(folder / f"{name}.npz")
    a.data = np.random.default_rng(0).random(a.nnz, dtype)
    return a


def as_tensor(a: sp.csr_array) -> torch.Tensor:
    arrays = map(torch.from_numpy, (a.indptr, a.indices, a.data))
    return torch.sparse_csr_tensor(*arrays, size=a.shape, check_invariants=False)


def dense_products(dtype: type, width: tuple[int, ...], folder: Path) -> Iterator[Case]:
    for name in MATRICES:
        a = load(folder, name, dtype)
        baseline = as_tensor(a)
        x = torch.rand(a.shape[1], *width, dtype=baseline.dtype)
        ours = partial(matmul, gossamer.Matrix(a), x)
        best_ms(ours, WARM_UP)
        yield name, ours, partial(matmul, baseline, x)


class Description(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int) for name in ("type", "mode", "diagonal"))


def transposed_by_mkl(a: sp.csr_array, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """PyTorch itself would convert the matrix first."""
    mkl = ctypes.CDLL(str(Path(torch.__file__).parent / "lib" / "libtorch_cpu.so"))
    transpose, general = 11, Description(20, 40, 50)
    handle = ctypes.c_void_p()
    arrays = (array.ctypes for array in (a.indptr, a.indptr[1:], a.indices, a.data))
    mkl.mkl_sparse_d_create_csr(ctypes.byref(handle), 0, *map(int, a.shape), *arrays)
    mkl.mkl_sparse_d_mv(transpose, ctypes.c_double(1), handle, general, x.ctypes, ctypes.c_double(0), y.ctypes)
    mkl.mkl_sparse_destroy(handle)
    return y


def transposed_products(folder: Path) -> Iterator[Case]:
    """Neither side has analysed the matrix."""
    for name in MATRICES:
        a = load(folder, name, np.float64)
        x = np.random.default_rng(1).random(a.shape[0])
        ours = partial(matmul, gossamer.as_scipy(a).T, x)
        yield name, ours, partial(transposed_by_mkl, a, x, np.zeros(a.shape[1]))


def sparse_products(folder: Path) -> Iterator[Case]:
    for names in SPARSE_PRODUCTS:
        factors = [load(folder, name, np.float64) for name in names]
        yield (
            " ".join(names),
            partial(matmul, *map(gossamer.Matrix, factors)),
            partial(matmul, *map(as_tensor, factors)),
        )


# The cases, and the calls in a round.
OPERATIONS = {
    "spmv": (partial(dense_products, np.float64, ()), 6),
    "spmm": (partial(dense_products, np.float32, (32,)), 3),
    "transposed": (transposed_products, 4),
    "spgemm": (sparse_products, 1),
}


def compare(operation: str, case: Case, repeats: int, rounds: int) -> float:
    name, ours, theirs = case
    our_ms = their_ms = math.inf
    for _ in range(rounds):
        actual = expected = None
        ms, actual = best_ms(ours, repeats)
        our_ms = min(our_ms, ms)
        ms, expected = best_ms(theirs, repeats)
        their_ms = min(their_ms, ms)
    if isinstance(actual, gossamer.Matrix):
        # oneMKL leaves its rows unsorted, so the two are compared through a product.
        x = torch.rand(expected.shape[1], dtype=expected.dtype)
        actual, expected = actual @ x, expected @ x
    torch.testing.assert_close(torch.as_tensor(actual), torch.as_tensor(expected), rtol=1e-3, atol=0)
    print(f"{operation:11}{name:16}{our_ms:8.2f} / {their_ms:8.2f} ms = {their_ms / our_ms:5.2f}x", flush=True)
    return their_ms / our_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=4)
    parser.add_argument("--only", nargs="+", choices=OPERATIONS, default=OPERATIONS)
    parser.add_argument("--rounds", type=int, default=3, help="how often the two libraries alternate")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")
    torch.set_num_threads(options.threads)
    gossamer.set_num_threads(options.threads)
    print(gossamer.devices()["cpu"], flush=True)
    for operation in options.only:
        cases, repeats = OPERATIONS[operation]
        ratios = [compare(operation, case, repeats, options.rounds) for case in cases(options.folder)]
        print(f"{operation:11}mean {statistics.geometric_mean(ratios):.2f}x", flush=True)


if __name__ == "__main__":
    main()

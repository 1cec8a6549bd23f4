"""Sparse linear algebra on NVIDIA GPUs and CPUs, for users of SciPy, CuPy and PyTorch."""

from gossamer import _core, csgraph, linalg
from gossamer._as_scipy import as_scipy
from gossamer._constructors import diags_array, eye_array, random_array
from gossamer._core import FileError
from gossamer._device import devices, get_num_threads, release_cached_memory, set_num_threads
from gossamer._expressions import evaluate, explain
from gossamer._files import read, write
from gossamer._installation import get_prefix, show_config
from gossamer._jacobi import Jacobi, jacobi
from gossamer._matmul import matmul
from gossamer._matrix import Matrix
from gossamer._multigrid import Multigrid, amg
from gossamer._npz import load_npz, save_npz
from gossamer._restructure import add, normalize, prune, sort
from gossamer._scipy_names import (
    SparseEfficiencyWarning,
    aslinearoperator,
    bsr_array,
    coo_array,
    csc_array,
    csr_array,
    dia_array,
    dok_array,
    lil_array,
    sparray,
)
from gossamer._solves import IncompleteCholesky, IncompleteLU, ic0, ilu0, solve_triangular
from gossamer._spmatrix import spmatrix
from gossamer._spmatrix_names import (
    bmat,
    bsr_matrix,
    coo_matrix,
    csc_matrix,
    csr_matrix,
    dia_matrix,
    diags,
    dok_matrix,
    eye,
    identity,
    isspmatrix,
    isspmatrix_coo,
    isspmatrix_csc,
    isspmatrix_csr,
    lil_matrix,
    rand,
    random,
    spdiags,
)
from gossamer._stacking import block_array, block_diag, find, hstack, issparse, kron, kronsum, tril, triu, vstack
from gossamer._vector import Vector

__version__ = _core.version()
__all__ = [
    "FileError",
    "IncompleteCholesky",
    "IncompleteLU",
    "Jacobi",
    "Matrix",
    "Multigrid",
    "SparseEfficiencyWarning",
    "Vector",
    "add",
    "amg",
    "as_scipy",
    "aslinearoperator",
    "block_array",
    "block_diag",
    "bmat",
    "bsr_array",
    "bsr_matrix",
    "coo_array",
    "coo_matrix",
    "csc_array",
    "csc_matrix",
    "csgraph",
    "csr_array",
    "csr_matrix",
    "devices",
    "dia_array",
    "dia_matrix",
    "diags",
    "diags_array",
    "dok_array",
    "dok_matrix",
    "evaluate",
    "explain",
    "eye",
    "eye_array",
    "find",
    "get_num_threads",
    "get_prefix",
    "hstack",
    "ic0",
    "identity",
    "ilu0",
    "issparse",
    "isspmatrix",
    "isspmatrix_coo",
    "isspmatrix_csc",
    "isspmatrix_csr",
    "jacobi",
    "kron",
    "kronsum",
    "lil_array",
    "lil_matrix",
    "linalg",
    "load_npz",
    "matmul",
    "normalize",
    "prune",
    "rand",
    "random",
    "random_array",
    "read",
    "release_cached_memory",
    "save_npz",
    "set_num_threads",
    "show_config",
    "solve_triangular",
    "sort",
    "sparray",
    "spdiags",
    "spmatrix",
    "tril",
    "triu",
    "vstack",
    "write",
]

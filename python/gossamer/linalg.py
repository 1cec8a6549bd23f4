"""Iterative solvers that run wholly on the matrix's device: solve(), and SciPy's Krylov methods.

Any other name of scipy.sparse.linalg, such as spsolve, splu or eigsh, gives SciPy's own function, made to take and give
Gossamer's matrices. Those run on the CPU, on a copy.
"""

from typing import Any

from gossamer._krylov import bicgstab, cg, gmres, lsqr, minres
from gossamer._norms import norm
from gossamer._scipy_functions import look_up
from gossamer._scipy_names import aslinearoperator
from gossamer._solver import ConvergenceError, Solver, SolveReport, solve
from gossamer._spmatrix import matrix_power

__all__ = [
    "ConvergenceError",
    "SolveReport",
    "Solver",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "gmres",
    "lsqr",
    "matrix_power",
    "minres",
    "norm",
    "solve",
]


def __getattr__(name: str) -> Any:
    return look_up("linalg", name)

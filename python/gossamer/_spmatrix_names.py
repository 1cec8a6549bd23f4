"""The names under which CuPy, and SciPy's older interface, make a matrix. Each gives an spmatrix."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gossamer import _scipy_names
from gossamer._arithmetic import is_number
from gossamer._constructors import AS_FLOATS, diags_array, eye_array, random_array
from gossamer._matrix import Matrix
from gossamer._spmatrix import spmatrix
from gossamer._stacking import block_array
from gossamer._vector import Vector


def _class_for(form: str) -> Any:
    def start(self: spmatrix, *arguments: Any, **options: Any) -> None:
        if arguments and is_number(arguments[0]):
            arguments = ([[arguments[0]]], *arguments[1:])
        made = getattr(_scipy_names, f"{form}_array")(*arguments, **options)
        self._matrix = made._row.asformat(form) if isinstance(made, Vector) else made

    members = {"__init__": start, "__module__": "gossamer", "__doc__": f"An spmatrix, made as by {form}_array."}
    spmatrix._CLASSES[form] = type(f"{form}_matrix", (spmatrix,), members)
    return spmatrix._CLASSES[form]


def _test_for(form: str) -> Callable[[object], bool]:
    def test(x: object) -> bool:
        return isinstance(x, spmatrix._CLASSES[form])

    test.__name__, test.__doc__ = f"isspmatrix_{form}", f"Whether `x` is a {form}_matrix."
    return test


csr_matrix, csc_matrix, coo_matrix, bsr_matrix = map(_class_for, ("csr", "csc", "coo", "bsr"))
lil_matrix, dok_matrix, dia_matrix = map(_class_for, ("lil", "dok", "dia"))
isspmatrix_csr, isspmatrix_csc, isspmatrix_coo, isspmatrix_bsr = map(_test_for, ("csr", "csc", "coo", "bsr"))
isspmatrix_lil, isspmatrix_dok, isspmatrix_dia = map(_test_for, ("lil", "dok", "dia"))


def isspmatrix(x: object) -> bool:
    """Whether `x` is an spmatrix."""
    return isinstance(x, spmatrix)


def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = AS_FLOATS,
    *,
    device: Any = None,
) -> spmatrix:
    """As diags_array(), but DIA by default."""
    format = format or "dia"
    return spmatrix._of(diags_array(diagonals, offsets=offsets, shape=shape, format=format, dtype=dtype, device=device))


def spdiags(data: Any, diags: Any, m: Any = None, n: int | None = None, format: str | None = None) -> spmatrix:
    """As dia_array, for an `m` x `n` matrix. `m` may be the whole shape, and by default the matrix is square."""
    shape = (np.shape(data)[-1],) * 2 if m is None else m if n is None else (m, n)
    return spmatrix._of(_scipy_names.dia_array((data, diags), shape).asformat(format))


def eye(
    m: int, n: int | None = None, k: int = 0, dtype: DTypeLike = float, format: str | None = None, *, device: Any = None
) -> spmatrix:
    """As eye_array(), but DIA by default."""
    return spmatrix._of(eye_array(m, n, k=k, dtype=dtype, format=format or "dia", device=device))


def identity(n: int, dtype: DTypeLike = float, format: str | None = None, *, device: Any = None) -> spmatrix:
    """The identity of `n` rows."""
    return eye(n, dtype=dtype, format=format, device=device)


def bmat(blocks: Iterable[Iterable[Any]], format: str | None = None, dtype: DTypeLike | None = None) -> Any:
    """As block_array(). The result is an spmatrix unless a block is a Matrix."""
    grid = [list(row) for row in blocks]
    result = block_array(grid, format=format, dtype=dtype)
    return result if any(isinstance(x, (Matrix, Vector)) for row in grid for x in row) else spmatrix(result)


def random(
    m: int,
    n: int,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: DTypeLike | None = None,
    rng: Any = None,
    data_rvs: Callable[[int], Any] | None = None,
    **options: Any,
) -> spmatrix:
    """As random_array(), whose `random_state` and `device` it also takes. Values come from ``data_rvs(count)``."""
    options["data_sampler"] = data_rvs and (lambda size: data_rvs(size))
    return spmatrix._of(random_array((m, n), density=density, format=format, dtype=dtype, rng=rng, **options))


rand = random

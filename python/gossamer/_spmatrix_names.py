"""The names under which CuPy, and SciPy's older interface, make a matrix. Each gives an spmatrix."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gossamer import _scipy_names
from gossamer._constructors import AS_FLOATS, diags_array, eye_array, random_array
from gossamer._matrix import Matrix
from gossamer._spmatrix import spmatrix
from gossamer._stacking import block_array
from gossamer._vector import Vector


class _Format(type):
    """Calling such a class makes an spmatrix, and every spmatrix in its format counts as an instance."""

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, spmatrix) and f"{instance.format}_matrix" == cls.__name__

    def __call__(cls, *arguments: Any, **options: Any) -> spmatrix:
        made = getattr(_scipy_names, cls.__name__.replace("matrix", "array"))(*arguments, **options)
        return spmatrix._of(made._row if isinstance(made, Vector) else made)


def _class_for(form: str) -> Any:
    return _Format(f"{form}_matrix", (), {"__doc__": f"As {form}_array, but it makes an spmatrix."})


csr_matrix, csc_matrix, coo_matrix, bsr_matrix = map(_class_for, ("csr", "csc", "coo", "bsr"))
lil_matrix, dok_matrix, dia_matrix = map(_class_for, ("lil", "dok", "dia"))


def isspmatrix(x: object) -> bool:
    """Whether `x` is an spmatrix."""
    return isinstance(x, spmatrix)


def isspmatrix_csr(x: object) -> bool:
    """Whether `x` is an spmatrix in CSR."""
    return isinstance(x, csr_matrix)


def isspmatrix_csc(x: object) -> bool:
    """Whether `x` is an spmatrix in CSC."""
    return isinstance(x, csc_matrix)


def isspmatrix_coo(x: object) -> bool:
    """Whether `x` is an spmatrix in COO."""
    return isinstance(x, coo_matrix)


def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = AS_FLOATS,
    *,
    device: Any = None,
) -> spmatrix:
    """As diags_array()."""
    return spmatrix._of(diags_array(diagonals, offsets=offsets, shape=shape, format=format, dtype=dtype, device=device))


def spdiags(data: Any, diags: Any, m: Any = None, n: int | None = None, format: str | None = None) -> spmatrix:
    """As dia_array, for an `m` x `n` matrix. `m` may be the whole shape, and by default the matrix is square."""
    shape = (np.shape(data)[-1],) * 2 if m is None else m if n is None else (m, n)
    return spmatrix._of(_scipy_names.dia_array((data, diags), shape).asformat(format))


def eye(
    m: int, n: int | None = None, k: int = 0, dtype: DTypeLike = float, format: str | None = None, *, device: Any = None
) -> spmatrix:
    """As eye_array()."""
    return spmatrix._of(eye_array(m, n, k=k, dtype=dtype, format=format, device=device))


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

"""SciPy's names for a Matrix in each format, and its aslinearoperator()."""

import importlib
import numbers
from collections.abc import Iterable
from typing import Any

from numpy.typing import DTypeLike

from gossamer._array_libraries import as_dense
from gossamer._constructors import from_columns_of_diagonals
from gossamer._dtypes import value_dtype
from gossamer._importing import with_all_bits
from gossamer._matrix import Matrix
from gossamer._protocols import SparseOperand, as_operand
from gossamer._tracking import uncompiled
from gossamer._vector import Vector

Shape = tuple[int, int] | None


class _Format(type):
    """Calling such a class makes a Matrix, and every Matrix in its format counts as an instance."""

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, (Matrix, Vector)) and cls.__name__ in ("sparray", f"{instance.format}_array")


class sparray(metaclass=_Format):
    """Every Matrix and Vector counts as an instance."""


class SparseEfficiencyWarning(Warning):
    """Gossamer never gives it. Programs for SciPy name it in their filters."""


def _made_from(source: Any, shape: Any, dtype: DTypeLike | None) -> Any:
    """A Vector if the source has one dimension."""
    if isinstance(source, tuple) and len(source) == 1:
        return Vector._of_row(Matrix((1, *source), None, dtype))
    if isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], (tuple, list)) and len(source[1]) == 1:
        positions = as_dense(as_operand(source[1][0]), "coords")[1]
        return Vector._of_row(Matrix((source[0], (positions * 0, positions)), shape and (1, *shape), dtype))
    if isinstance(source, list):
        source = as_operand(with_all_bits(source, None if dtype is None else value_dtype(dtype)))
    if shape is None and getattr(source, "ndim", 2) == 1:
        return Vector._of_row(Matrix(source if isinstance(source, Vector) else source.reshape(1, -1), None, dtype))
    return Matrix(source, shape, dtype)


class csr_array(metaclass=_Format):
    """Makes ``Matrix(source, shape, dtype).tocsr()``, which has its own data whatever `copy` says."""

    def __new__(cls, source: Any, shape: Shape = None, dtype: DTypeLike | None = None, copy: bool = False) -> Any:
        return _made_from(source, shape, dtype).tocsr()


class csc_array(metaclass=_Format):
    """As csr_array, in CSC. In ``(data, indices, indptr)``, the indices are rows."""

    def __new__(cls, source: Any, shape: Shape = None, dtype: DTypeLike | None = None, copy: bool = False) -> Any:
        if isinstance(source, tuple) and len(source) == 3:
            return Matrix(source, None if shape is None else shape[::-1], dtype).T
        if isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], Iterable):
            return Matrix((source[0], list(source[1])[::-1]), None if shape is None else shape[::-1], dtype).T.tocsc()
        return Matrix(source, shape, dtype).tocsc()


class coo_array(metaclass=_Format):
    """As csr_array, in COO. Duplicates among coordinates are summed at once."""

    def __new__(cls, source: Any, shape: Shape = None, dtype: DTypeLike | None = None, copy: bool = False) -> Any:
        return _made_from(source, shape, dtype).tocoo(copy=False)


class bsr_array(metaclass=_Format):
    """As csr_array, in BSR."""

    def __new__(
        cls,
        source: Any,
        shape: Shape = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        blocksize: Shape = None,
    ) -> Any:
        return Matrix(source, shape, dtype).tobsr(blocksize)


class lil_array(csr_array):
    """Makes CSR, which takes the assignments that SciPy has this format for."""

    def __new__(cls, source: Any, shape: Shape = None, dtype: DTypeLike | None = None, copy: bool = False) -> Any:
        made = _made_from(source, shape, dtype)
        return made if isinstance(made, Vector) else made.tolil()


class dok_array(lil_array):
    """As lil_array."""


class dia_array(csr_array):
    """Makes CSR, also from ``(data, offsets)``. There ``data[k, j]`` is the cell of diagonal k in column j."""

    def __new__(cls, source: Any, shape: Shape = None, dtype: DTypeLike | None = None, copy: bool = False) -> Any:
        if not isinstance(source, tuple) or all(isinstance(size, numbers.Integral) for size in source):
            return Matrix(source, shape, dtype).todia()
        if shape is None:
            raise ValueError("(data, offsets) needs a shape")
        data, offsets = source
        return from_columns_of_diagonals(data, offsets, shape, dtype)


def _linalg(is_on_gpu: bool) -> Any:
    return importlib.import_module("cupyx.scipy.sparse.linalg" if is_on_gpu else "scipy.sparse.linalg")


@uncompiled
def aslinearoperator(a: Any) -> Any:
    """SciPy's LinearOperator for a matrix on the CPU, or CuPy's for one on a GPU.

    Its matmat() is one product. Those libraries' own aslinearoperator() multiply a Matrix column by column.
    """
    if hasattr(a, "matvec") and not isinstance(a, SparseOperand):
        is_on_gpu = str(getattr(a, "device", "")).startswith("cuda") or type(a).__module__.startswith("cupy")
        return _linalg(is_on_gpu).aslinearoperator(a)
    matrix = a if isinstance(a, Matrix) else Matrix(a)
    return _linalg(matrix.device != "cpu").LinearOperator(
        matrix.shape, matrix.matvec, matrix.rmatvec, matmat=matrix.matvec, rmatmat=matrix.rmatvec, dtype=matrix.dtype
    )

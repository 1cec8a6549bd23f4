"""SciPy's names for a Matrix in each format, and its aslinearoperator()."""

import importlib
import math
import numbers
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gossamer._array_libraries import as_dense, library_of
from gossamer._constructors import from_columns_of_diagonals
from gossamer._dtypes import ImaginaryPartsError, value_dtype
from gossamer._format_arrays import Triplets
from gossamer._importing import as_indices, parts_of, with_all_bits
from gossamer._matrix import CscMatrix, Matrix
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


class SparseWarning(Warning):
    """Gossamer never gives it. Programs for SciPy name it in their filters."""


class SparseEfficiencyWarning(SparseWarning):
    """The same."""


def _as_scipy_reads(source: Any, dtype: DTypeLike | None) -> Any:
    """SciPy converts more than Matrix does: arrays of objects, and indices that are floats."""
    if isinstance(source, tuple) and len(source) == 3:
        return source[0], as_indices(source[1], "indices"), as_indices(source[2], "indptr")
    if isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], Iterator):
        return source[0], tuple(source[1])
    if isinstance(source, list):
        source = with_all_bits(source, None if dtype is None else value_dtype(dtype))
    source = source if isinstance(source, tuple) else as_operand(source)
    return source.astype(dtype) if isinstance(source, np.ndarray) and source.dtype == object and dtype else source


def _made_from(source: Any, shape: Any, dtype: DTypeLike | None) -> Any:
    """A Vector if the source has one dimension."""
    if isinstance(source, tuple) and len(source) == 1:
        return Vector._of_row(Matrix((1, *source), None, dtype))
    if isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], (tuple, list)) and len(source[1]) == 1:
        positions = as_dense(as_operand(source[1][0]), "coords")[1]
        return Vector._of_row(Matrix((source[0], (positions * 0, positions)), shape and (1, *shape), dtype))
    if shape is None and getattr(source, "ndim", 2) == 1:
        return Vector._of_row(Matrix(source if isinstance(source, Vector) else source.reshape(1, -1), None, dtype))
    return Matrix(source, shape, dtype)


def _share_values(matrix: Matrix, data: Any) -> None:
    """Programs write new values into the array that they made a matrix from."""
    library = library_of(data)
    if library and library.mutable and library.dtype_of(data) == matrix.dtype and math.prod(data.shape) == matrix.nnz:
        matrix.data = data


def real_parts(a: Any) -> Any:
    """With the warning that SciPy gives, where Matrix would refuse."""
    category = getattr(np, "exceptions", np).ComplexWarning
    warnings.warn("converting complex values to real discards the imaginary parts", category, stacklevel=3)
    return a.real


class _Constructor(metaclass=_Format):
    def __new__(
        cls,
        arg1: Any,
        shape: Shape = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *arguments: Any,
        maxprint: int | None = None,
        **options: Any,
    ) -> Any:
        source = _as_scipy_reads(arg1, dtype)
        try:
            made = cls._make(source, shape, dtype, *arguments, **options)
        except ImaginaryPartsError:
            made = real_parts(cls._make(source, shape, None, *arguments, **options)).astype(dtype, copy=False)
        if not copy and isinstance(arg1, tuple) and len(arg1) == 3 and cls in (csr_array, csc_array, bsr_array):
            _share_values(made, arg1[0])
        if maxprint is not None:
            made.maxprint = maxprint
        return made

    @classmethod
    def _make(cls, source: Any, shape: Shape, dtype: DTypeLike | None) -> Any:
        made = _made_from(source, shape, dtype)
        return (
            Vector._of_row(made._row.tocsr())
            if isinstance(made, Vector)
            else made.asformat(cls.__name__.removesuffix("_array"))
        )


class csr_array(_Constructor):
    """Makes ``Matrix(arg1, shape, dtype).tocsr()``.

    Without `copy`, it shares the data of ``(data, indices, indptr)``, as SciPy does.
    """


class csc_array(_Constructor):
    """As csr_array, in CSC. In ``(data, indices, indptr)``, the indices are rows."""

    @classmethod
    def _make(cls, source: Any, shape: Shape, dtype: DTypeLike | None) -> Any:
        if isinstance(source, tuple) and len(source) == 2 and isinstance(source[1], Iterable):
            return Matrix((source[0], list(source[1])[::-1]), None if shape is None else shape[::-1], dtype).T.tocsc()
        return CscMatrix(source, shape, dtype)


class coo_array(_Constructor):
    """As csr_array, in COO. Its row, col and data are copies of the given ones, in their order."""

    @classmethod
    def _make(cls, source: Any, shape: Shape, dtype: DTypeLike | None) -> Any:
        made = _made_from(source, shape, dtype).tocoo(copy=False)
        is_scipys = getattr(source, "format", None) == "coo" and not isinstance(source, SparseOperand)
        if isinstance(made, Matrix) and (
            is_scipys or (isinstance(source, tuple) and isinstance(source[1], Iterable) and len(source) == 2)
        ):
            made._binding.arrays = Triplets.copy_of(parts_of(source, made.shape).arrays, made.dtype)
        return made


class bsr_array(_Constructor):
    """As csr_array, in BSR. It also takes a `blocksize`."""

    @classmethod
    def _make(cls, source: Any, shape: Shape, dtype: DTypeLike | None, blocksize: Shape = None) -> Any:
        return Matrix(source, shape, dtype).tobsr(blocksize)


class lil_array(_Constructor):
    """As csr_array, in LIL."""


class dok_array(_Constructor):
    """As csr_array, in DOK."""


class dia_array(_Constructor):
    """As csr_array, in DIA. In ``(data, offsets)``, ``data[k, j]`` is the cell of diagonal k in column j."""

    @classmethod
    def _make(cls, source: Any, shape: Shape, dtype: DTypeLike | None) -> Any:
        if not isinstance(source, tuple) or all(isinstance(size, numbers.Integral) for size in source):
            return Matrix(source, shape, dtype).todia()
        if shape is None:
            raise ValueError("(data, offsets) needs a shape")
        data, offsets = source
        made = from_columns_of_diagonals(data, offsets, shape, dtype).todia()
        return made._with_offsets(np.ravel(offsets.tolist() if hasattr(offsets, "tolist") else offsets).tolist())


def matrix_transpose(A: Any) -> Any:
    """``A.T``."""
    return A.T


def permute_dims(A: Any, axes: Any = None, copy: bool = False) -> Any:
    """``A.T``, or `A` for the axes (0, 1)."""
    swaps = axes is None or [_counted_from_zero(axis, A.ndim) for axis in axes] != list(range(A.ndim))
    result = A.transpose(axes and tuple(axis % 2 for axis in axes)) if swaps and A.ndim == 2 else A
    return result.copy() if copy else result


def swapaxes(A: Any, axis1: int, axis2: int) -> Any:
    """A copy of ``A.T``, or of `A` if the axes are one."""
    return (A if _counted_from_zero(axis1, A.ndim) == _counted_from_zero(axis2, A.ndim) else A.T).copy()


def expand_dims(A: Any, /, *, axis: int = 0) -> Any:
    """A Vector as a row, or with `axis` 1 as a column."""
    if A.ndim != 1:
        raise ValueError("a matrix has 2 dimensions, so only a Vector can get another")
    return A.reshape((1, A.shape[0]) if _counted_from_zero(axis, 2) == 0 else (A.shape[0], 1))


def _counted_from_zero(axis: int, dimensions: int) -> int:
    if not -dimensions <= axis < dimensions:
        raise ValueError(f"an array of {dimensions} dimensions has no axis {axis}")
    return axis % dimensions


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

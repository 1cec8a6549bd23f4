"""The subclasses of SciPy's sparse arrays that as_scipy() gives. They override and call only public members.

They keep no plan and no copy, since SciPy and its users change the arrays without notice. As in SciPy, the indices
are trusted.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY
from gossamer._as_scipy import as_scipy
from gossamer._device import DeviceContext
from gossamer._dtypes import INT32, INT64, VALUE_DTYPES, Dtype


def _operand(context: DeviceContext, a: Any, dtype: Dtype, width: Dtype) -> _core.Sparse:
    """A CSR or CSC array as it is now."""
    shape = a.shape if a.format == "csr" else a.shape[::-1]
    if len(a.indptr) != shape[0] + 1 or a.indptr[0] != 0 or not 0 <= a.nnz <= min(len(a.indices), len(a.data)):
        raise ValueError(f"data, indices and indptr no longer fit each other and the shape {a.shape}")
    offsets, indices = (context.borrow_flat(x, width) for x in (a.indptr, a.indices[: a.nnz]))
    stored = _core.Sparse(shape, offsets, indices, context.borrow_flat(a.data[: a.nnz], dtype))
    return stored.oriented(a.format == "csc", False)


def _index_dtype(*matrices: Any) -> Dtype:
    narrow = all(a.indices.dtype == a.indptr.dtype == INT32 and max(a.shape) < 2**31 - 1 for a in matrices)
    return INT32 if narrow else INT64


def _multiply_dense(a: Any, x: Any, dtype: Dtype, on_left: bool) -> Any:
    context = DeviceContext(CPU, NUMPY)
    operand = _operand(context, a, dtype, _index_dtype(a))
    if on_left:
        operand, x = operand.oriented(not operand.transposed, False), x.T
    y = NUMPY.empty((a.shape[on_left], *x.shape[1:]), dtype, CPU, context.queue)
    product = _core.DenseProduct(context.queue, operand, planned=False, constant_values=False)
    product.run(context.queue, context.borrow(x, dtype), NUMPY.borrow(y, True))
    return y.T if on_left else y


def _multiply_sparse(a: Any, b: Any, dtype: Dtype) -> Any:
    """As SciPy's, the result is in the format of `a`, and stores no zeros."""
    if a.format == "csc":
        return _multiply_by_rows(b.T, a.T, dtype).T
    return _multiply_by_rows(a, b, dtype)


def _multiply_by_rows(a: Any, b: Any, dtype: Dtype) -> Any:
    context = DeviceContext(CPU, NUMPY)

    def multiply(width: Dtype) -> _core.Sparse:
        return _core.multiply_sparse(context.queue, *(_operand(context, x, dtype, width) for x in (a, b)))

    try:
        product = multiply(_index_dtype(a, b))
    except _core.IndexOverflow:
        product = multiply(INT64)
    result = CsrArray(tuple(map(NUMPY.adopt, (product.values, product.indices, product.offsets))), shape=product.shape)
    result.has_canonical_format = True
    result.eliminate_zeros()
    return result


def _multiply(a: Any, other: Any, on_left: bool) -> Any:
    """None where SciPy should answer: for types that the kernels lack, and for operands that it refuses."""
    is_sparse = scipy.sparse.issparse(other)
    if not (is_sparse or type(other) is np.ndarray) or a.ndim != 2 or other.dtype.kind not in "biufc":
        return None
    dtype = np.result_type(a.dtype, other.dtype)
    if dtype not in VALUE_DTYPES or other.ndim not in ((2,) if is_sparse else (1, 2)):
        return None
    if other.shape[-1 if on_left else 0] != a.shape[not on_left]:
        return None
    if not is_sparse:
        return _multiply_dense(a, other, dtype, on_left)
    other = other if other.format in ("csr", "csc") else other.tocsr()
    return _multiply_sparse(other, a, dtype) if on_left else _multiply_sparse(a, other, dtype)


class _Products:
    """Comes before SciPy's class among the bases."""

    data: Any
    indices: Any
    indptr: Any

    def _scipy(self) -> Any:
        return super()

    def __matmul__(self, other: Any) -> Any:
        product = _multiply(self, other, False)
        return self._scipy().__matmul__(other) if product is None else product

    def __rmatmul__(self, other: Any) -> Any:
        product = _multiply(self, other, True)
        return self._scipy().__rmatmul__(other) if product is None else product

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        return adopt(self._scipy().transpose(axes=axes, copy=copy))

    def tocsr(self, copy: bool = False) -> Any:
        return adopt(self._scipy().tocsr(copy=copy))

    def tocsc(self, copy: bool = False) -> Any:
        return adopt(self._scipy().tocsc(copy=copy))

    def eliminate_zeros(self) -> None:
        """In arrays of its own, since the matrix that lent them could not follow the loss of entries."""
        if not self.data.all():
            self.data, self.indices, self.indptr = self.data.copy(), self.indices.copy(), self.indptr.copy()
            self._scipy().eliminate_zeros()


class CsrArray(_Products, scipy.sparse.csr_array):  # type: ignore[misc]
    """A csr_array whose products run on Gossamer."""

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        """Pickles name only public things."""
        plain = scipy.sparse.csr_array(self)
        return (as_scipy, (plain,)) if plain.ndim == 2 else (scipy.sparse.csr_array, (plain,))


class CscArray(_Products, scipy.sparse.csc_array):  # type: ignore[misc]
    """A csc_array whose products run on Gossamer."""

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return operator.attrgetter("T"), (self.transpose(),)


def adopt(a: Any) -> Any:
    return a if isinstance(a, _Products) else CsrArray(a) if a.format == "csr" else CscArray(a)

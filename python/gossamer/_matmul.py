"""gossamer.matmul(): products of which only some cells are wanted."""

import operator
from typing import Any

from gossamer import _core, _entries, _integers
from gossamer._array_libraries import as_dense
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import FLOAT64, Dtype, is_integer, stored_dtype
from gossamer._expressions import evaluate
from gossamer._importing import is_foreign_sparse
from gossamer._matrix import Matrix
from gossamer._products import multiply_by_rows, with_wide_enough_indices
from gossamer._protocols import SparseOperand, as_operand
from gossamer._storage import Storage, View, is_tall
from gossamer._tracking import uncompiled


def matmul(a: Any, b: Any, /, *, mask: Any = None, top_k: int | None = None) -> Any:
    """``a @ b``, or only some of its entries, without ever holding the others.

    With `mask`, the result has the entries of the product at the cells where `mask` is not zero.

    With `top_k`, it has the `top_k` largest entries of each row, after any mask. Absent cells do not compete. NaN is
    the largest value, and of equal values the one in the first column wins.

    With either, the operands may be any sparse matrices or dense arrays of two dimensions, and the result is a Matrix.
    """
    if mask is None and top_k is None:
        a, b = (Matrix(x) if is_foreign_sparse(x) else x for x in (a, b))
        return a @ b
    return _filtered(a, b, mask, top_k)


@uncompiled
def _filtered(a: Any, b: Any, mask: Any, top_k: int | None) -> Matrix:
    if top_k is not None and operator.index(top_k) < 0:
        raise ValueError(f"top_k cannot be negative, as {top_k} is")
    given = {"the left operand": a, "the right operand": b} | ({} if mask is None else {"the mask": mask})
    operands = {name: _checked(as_operand(value), name) for name, value in given.items()}
    a, b, *masks = operands.values()
    if a.shape[1] != b.shape[0]:
        raise ValueError(
            f"cannot multiply shapes {tuple(a.shape)} and {tuple(b.shape)}: {a.shape[1]} columns meet {b.shape[0]} rows"
        )
    shape = a.shape[0], b.shape[1]
    if masks and tuple(masks[0].shape) != shape:
        raise ValueError(f"the mask has shape {tuple(masks[0].shape)}, but the product has shape {shape}")
    dtype = stored_dtype(*(x.dtype if isinstance(x, Matrix) else as_dense(x, "")[0].dtype_of(x) for x in (a, b)))
    if top_k is not None and dtype.kind == "c":
        raise TypeError(f"top_k takes real values, not {dtype}")

    if masks and not (isinstance(a, Matrix) or isinstance(b, Matrix) or is_integer(dtype)):
        product = Matrix(evaluate("ifelse(M, A %*% B, 0)", M=Matrix(masks[0]) != 0, A=a, B=b))
    else:
        matrices = {name: x if isinstance(x, Matrix) else Matrix(x) for name, x in operands.items()}
        require_same_device({name: x._view.storage.device for name, x in matrices.items()})
        library = next((x._library for x in matrices.values() if x._library), None)
        views = [x._view for x in matrices.values()]
        context = views[0].context(library)
        for view in views[1:]:
            view.storage.open(context)
        if not masks:
            return Matrix._of(_top_k(context, views, top_k or 0, dtype), library)
        product = Matrix._of(_masked(context, *views), library)
    if top_k is None:
        return product
    return Matrix._of(_top_k(product._context(), [product._view], top_k, dtype), product._library)


def _checked(value: Any, name: str) -> Any:
    """A Matrix, or a dense array of two dimensions."""
    if isinstance(value, Matrix) or is_foreign_sparse(value):
        value = value if isinstance(value, Matrix) else Matrix(value)
    elif isinstance(value, SparseOperand):
        raise TypeError(f"with mask or top_k, {name} cannot be {value!r}")
    else:
        value = as_dense(value, name)[1]
    if value.ndim != 2:
        raise ValueError(f"with mask or top_k, {name} must have 2 dimensions, not shape {tuple(value.shape)}")
    return value


def _masked(context: DeviceContext, a: View, b: View, mask: View) -> View:
    if is_tall(mask.shape, a, b, mask):
        return _masked(context, b.transpose(), a.transpose(), mask.transpose()).transpose()
    cells = _nonzero_cells(context, mask)

    def multiply(context: DeviceContext, a: View, b: View, dtype: Dtype) -> _core.Sparse:
        def compute(width: Dtype) -> _core.Sparse:
            # As it is stored, since the library decides which way round it wants this operand.
            right = b._replace(transposed=False).operand(context, dtype, width)
            offsets, indices = (context.cast(part, width) for part in (cells.offsets, cells.indices))
            return _core.multiply_masked(
                context.queue,
                a.operand(context, dtype, width),
                right.oriented(b.transposed, right.conjugated),
                _core.Sparse(cells.shape, offsets, indices, cells.values),
                _are_canonical(a, b),
            )

        return with_wide_enough_indices((a, b, mask), compute)

    return View(multiply_by_rows(context, a, b, multiply))


def _are_canonical(*operands: View) -> bool:
    """As far as is known without a look."""
    return all(a.storage.canonical for a in operands)


def _nonzero_cells(context: DeviceContext, mask: View) -> _core.Sparse:
    def find() -> _core.Sparse:
        entries = mask.canonical_rows(context)
        nonzero = _entries.without_zeros(context, entries)
        return entries if nonzero.indices.size == entries.indices.size else nonzero

    return mask.storage.keep(context, ("nonzero cells", mask.transposed), find) if mask.storage.constant else find()


def _top_k(context: DeviceContext, factors: list[View], k: int, dtype: Dtype) -> View:
    """Of the product of two matrices, or of one."""
    floats, k = FLOAT64 if is_integer(dtype) else dtype, min(operator.index(k), factors[-1].shape[1])
    if is_integer(dtype):
        terms = min(factors[0].shape[1], factors[0].storage.native.values.size) if len(factors) == 2 else 1
        if sum(_integers.bits_in(context, x.storage) for x in factors) > _integers.spare_bits(terms):
            raise _integers.inexact("a bound on this top-k product of integers")

    def compute(width: Dtype) -> _core.Sparse:
        operands = [x.operand(context, floats, width) for x in factors]
        if len(operands) == 1:
            return _core.top_k(context.queue, operands[0], k, _are_canonical(*factors))
        return _core.multiply_top_k(context.queue, operands[0], operands[1], k, _are_canonical(*factors))

    result = with_wide_enough_indices(factors, compute)
    if is_integer(dtype):
        result = _entries.with_values(result, _integers.from_floats(context, result.values, dtype))
    return View(Storage(context, result, canonical=True))

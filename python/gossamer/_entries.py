"""Changes of type and layout of CSR or BSR arrays, for values of every type."""

from collections.abc import Callable

import numpy as np

from gossamer import _arrays, _core
from gossamer._device import DeviceContext
from gossamer._dtypes import FLOAT32, FLOAT64, INT64, Dtype, is_integer, narrowest_index_dtype


def holds_integers(a: _core.Sparse) -> bool:
    return is_integer(np.dtype(a.values.dtype))


def with_values(a: _core.Sparse, values: _core.Array) -> _core.Sparse:
    return _core.Sparse(a.shape, a.offsets, a.indices, values, a.block)


def retyped(context: DeviceContext, a: _core.Sparse, dtype: Dtype, index_dtype: Dtype) -> _core.Sparse:
    offsets, indices = (context.cast(part, index_dtype) for part in (a.offsets, a.indices))
    return _core.Sparse(a.shape, offsets, indices, context.cast(a.values, dtype), a.block)


def numbered(context: DeviceContext, a: _core.Sparse) -> _core.Sparse:
    """With the values 1, 2, 3 and so on, in float64. They show where a kernel for floats takes each entry."""
    return with_values(a, context.progression(a.values.size, FLOAT64, first=1))


def values_at(context: DeviceContext, values: _core.Array, numbers: _core.Array) -> _core.Array:
    """Those that numbered() stood in for. The number 0 gives a zero."""
    return _core.gather(context.queue, values, context.combine(context.cast(numbers, INT64), "-", 1))


def moved(context: DeviceContext, a: _core.Sparse, move: Callable[[_core.Sparse], _core.Sparse]) -> _core.Sparse:
    """``move(a)``, where `move` takes floats alone, and adds no two values."""
    if not holds_integers(a):
        return move(a)
    result = move(numbered(context, a))
    return with_values(result, values_at(context, a.values, result.values))


def without_blocks(context: DeviceContext, a: _core.Sparse) -> _core.Sparse:
    return moved(context, a, lambda blocks: _core.to_csr(context.queue, blocks)) if a.block else a


def materialized(context: DeviceContext, a: _core.Sparse) -> _core.Sparse:
    """A CSR operand that is marked as transposed or conjugated, as one that is not."""
    if holds_integers(a):
        return _core.transpose(context.queue, a) if a.transposed else a.oriented(False, False)
    return _core.to_csr(context.queue, a) if a.transposed or a.conjugated else a


def summed(context: DeviceContext, a: _core.Sparse) -> _core.Sparse:
    """A canonical copy of CSR or BSR arrays."""
    if a.block:
        return to_blocks(context, without_blocks(context, a), a.block)
    return (_core.merge_duplicates if holds_integers(a) else _core.sum_duplicates)(context.queue, a)


def to_blocks(context: DeviceContext, a: _core.Sparse, block: tuple[int, int]) -> _core.Sparse:
    """Of a CSR operand. The result is canonical."""
    if holds_integers(a):
        a = summed(context, materialized(context, a))
    return moved(context, a, lambda entries: _core.to_bsr(context.queue, entries, block))


def pattern_of_blocks(a: _core.Sparse) -> _core.Sparse:
    """As CSR with an entry for each block, whose values mean nothing."""
    height, width = a.block or (1, 1)
    return _core.Sparse((-(-a.shape[0] // height), -(-a.shape[1] // width)), a.offsets, a.indices, a.indices)


def has_zeros(context: DeviceContext, a: _core.Sparse) -> bool:
    """Of canonical CSR arrays."""
    floats = with_values(a, context.cast(a.values, FLOAT32) if holds_integers(a) else a.values)
    return bool(context.to_numpy(_core.reduce(context.queue, floats, "count_nonzero", None))[0] < a.values.size)


def without_zeros(context: DeviceContext, a: _core.Sparse) -> _core.Sparse:
    """Of CSR arrays."""
    return _core.select_entries(context.queue, a, context.cast(a.values, np.dtype(bool)))


def with_own_pattern(context: DeviceContext, a: _core.Sparse) -> _core.Sparse:
    return _core.Sparse(a.shape, context.copy(a.offsets), context.copy(a.indices), a.values, a.block)


def of_cells(context: DeviceContext, cells: _core.Array) -> _core.Sparse:
    """The nonzero ones of a dense result, which is row-major or column-major."""
    if not cells.contiguous:
        return _core.transpose(context.queue, of_cells(context, cells.transposed()))
    (rows, columns), width = cells.shape, narrowest_index_dtype(*cells.shape, cells.size)
    offsets = context.progression(rows + 1, width, increment=columns)
    indices = context.cast(context.combine(context.progression(cells.size), "%%", columns), width)
    return without_zeros(context, _core.Sparse((rows, columns), offsets, indices, _arrays.reshaped(cells, cells.size)))

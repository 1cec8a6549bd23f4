"""Small operations on the extension's own arrays. They need no array library, which a GPU may lack."""

import math
from typing import Any

import numpy as np

from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY
from gossamer._device import DeviceContext
from gossamer._dtypes import FLOAT32, INT64, is_integer, narrowest_index_dtype, result_dtype


def reshaped(array: _core.Array, *shape: int) -> _core.Array:
    """Of a contiguous array."""
    return _core.viewed_as(array, shape, array.dtype)


def of_integers(context: DeviceContext, numbers: Any) -> _core.Array:
    """A copy of a few numbers on the host."""
    host = DeviceContext(CPU)
    return NUMPY.borrow(np.array(numbers, INT64)).copy(host.queue, context.queue)


def as_row(
    context: DeviceContext, values: _core.Array, columns: _core.Array | None = None, width: int = 0
) -> _core.Sparse:
    """A matrix of one row, for the operations on those. By default the row is full."""
    values = values if values.contiguous else values.transposed()
    if not values.contiguous:
        values = context.library.borrow(context.library.copy(context.library.adopt(values)))
    if columns is None:
        columns, width = context.progression(values.size, narrowest_index_dtype(values.size)), values.size
    offsets = context.progression(2, np.dtype(columns.dtype), increment=values.size)
    return _core.Sparse((1, width), offsets, columns, reshaped(values, values.size))


def value_range(context: DeviceContext, array: _core.Array, skip_nan: bool = False) -> tuple[float, float]:
    """The least and the greatest of some real values, or zeros if there are none."""
    if array.size == 0:
        return 0.0, 0.0
    if context.device == CPU:
        x, (least, greatest) = NUMPY.adopt(array), (np.fmin, np.fmax) if skip_nan else (np.minimum, np.maximum)
        return float(least.reduce(x, None)), float(greatest.reduce(x, None))
    row = as_row(context, context.cast(array, result_dtype(np.dtype(array.dtype))))
    low, high = [_core.reduce(context.queue, row, "nan" * skip_nan + name, None) for name in ("min", "max")]
    return float(context.to_numpy(low)[0]), float(context.to_numpy(high)[0])


def magnitude(context: DeviceContext, array: _core.Array) -> float:
    """The largest among some real values. NaN counts as infinite."""
    least, greatest = value_range(context, array)
    return math.inf if math.isnan(least) else max(greatest, -least)


def count_nonzero(context: DeviceContext, array: _core.Array) -> int:
    if context.device == CPU:
        return int(np.count_nonzero(NUMPY.adopt(array).astype(bool, copy=False)))
    row = as_row(context, context.cast(array, FLOAT32) if is_integer(np.dtype(array.dtype)) else array)
    return int(context.to_numpy(_core.reduce(context.queue, row, "count_nonzero", None))[0])


def conjugated(context: DeviceContext, values: _core.Array) -> _core.Array:
    """Of a contiguous vector of complex numbers."""
    if context.device == CPU:
        return NUMPY.borrow(NUMPY.adopt(values).conj())
    return _core.to_csr(context.queue, as_row(context, values).oriented(False, True)).values


def part(context: DeviceContext, values: _core.Array, name: str) -> _core.Array:
    """A copy of the "real" or the "imag" one, of the same."""
    parts = _core.viewed_as(values, (2 * values.size,), np.finfo(values.dtype).dtype.name)
    return _core.gather(context.queue, parts, context.progression(values.size, first=int(name == "imag"), increment=2))

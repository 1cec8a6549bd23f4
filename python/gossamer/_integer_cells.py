"""The cell-wise operators on integers that float64 cannot do. They wrap round, and a zero divisor gives 0, as in NumPy.

The values are brought side by side, and combined in 64 bits.
"""

import numpy as np

from gossamer import _arrays, _core, _entries, _exporting
from gossamer._cellwise import Operands
from gossamer._device import DeviceContext
from gossamer._dtypes import INT64, Dtype
from gossamer._integers import widened
from gossamer._products import with_wide_enough_indices
from gossamer._storage import Storage, View, is_tall

Integers = _core.Array | int
_MIRRORED = {">": "<", ">=": "<="}


def _compute(context: DeviceContext, symbol: str, x: Integers, y: Integers, dtype: Dtype) -> _core.Array:
    if symbol == "^" and (y if isinstance(y, int) else _arrays.value_range(context, y)[0]) < 0:
        raise ValueError("integers cannot be raised to negative integer powers; convert them to floats first")
    x, y = (z if isinstance(z, int) else widened(context, z) for z in (x, y))
    result = context.combine(y, _MIRRORED[symbol], x) if symbol in _MIRRORED else context.combine(x, symbol, y)
    return context.cast(result, dtype)


def _side_by_side(context: DeviceContext, a: View, b: View) -> tuple[_core.Sparse, _core.Array, _core.Array]:
    """The union of two patterns, and each matrix's values on it."""

    def unite(width: Dtype) -> tuple[_core.Sparse, _core.Array, _core.Array]:
        x, y = (view.canonical(context).rows(context, index_dtype=width) for view in (a, b))
        numbers = _entries.numbered(context, x), _entries.numbered(context, y)
        left, right = _core.add(context.queue, *numbers, 1, 0), _core.add(context.queue, *numbers, 0, 1)
        return (
            left,
            _entries.values_at(context, x.values, left.values),
            _entries.values_at(context, y.values, right.values),
        )

    return with_wide_enough_indices((a, b), unite)


def scaled_sum(context: DeviceContext, a: View, b: View, alpha: int, beta: int, dtype: Dtype) -> Storage:
    """It stores every cell that either does."""
    pattern, x, y = _side_by_side(context, a, b)
    values = _compute(
        context, "+", _compute(context, "*", x, alpha, INT64), _compute(context, "*", y, beta, INT64), dtype
    )
    return Storage(context, _entries.with_values(pattern, values), canonical=True)


def _at_entries(context: DeviceContext, x: Integers, pattern: _core.Sparse) -> Integers:
    """Of a dense operand, which is repeated along an axis of size 1."""
    if isinstance(x, int):
        return x
    # A sum is row-major.
    cells = x if x.contiguous else _compute(context, "+", x, 0, np.dtype(x.dtype))
    height, width = cells.shape
    rows, columns = (context.cast(z, INT64) for z in (_core.row_indices(context.queue, pattern), pattern.indices))
    positions = context.combine(context.combine(rows, "*", width * (height > 1)), "+", columns if width > 1 else 0)
    return _core.gather(context.queue, cells, positions)


def apply(symbol: str, operands: Operands, dtype: Dtype) -> View | _core.Array:
    """x `symbol` y, whose arrays have two dimensions."""
    context, shapes = operands.context, operands.shapes().values()
    (rows,), (columns,) = (np.broadcast_shapes(*(shape[axis] for shape in shapes)) for axis in (0, 1))
    sparse = {name: a for name, a in operands.matrices.items() if a.shape == (rows, columns)}

    def cells(name: str) -> Integers:
        if name in operands.numbers:
            return int(operands.numbers[name])
        return (
            operands.array(name) if name in operands.arrays else _exporting.to_dense(operands.matrices[name], context)
        )

    given = {name: 0 if name in sparse else cells(name) for name in "xy"}
    background = _compute(context, symbol, given["x"], given["y"], dtype)
    if not sparse:
        return background
    if _arrays.count_nonzero(context, background):
        given |= {name: cells(name) for name in sparse}
        return _compute(context, symbol, given["x"], given["y"], dtype)

    if by_columns := is_tall((rows, columns), *sparse.values()):
        sparse = {name: a.transpose() for name, a in sparse.items()}
        given = {name: z if isinstance(z, int) else z.transposed() for name, z in given.items()}
    x: Integers
    y: Integers
    if len(sparse) == 2:
        pattern, x, y = _side_by_side(context, sparse["x"], sparse["y"])
    else:
        (a,) = sparse.values()
        pattern = a.canonical_rows(context)
        x, y = (pattern.values if name in sparse else _at_entries(context, given[name], pattern) for name in "xy")
    result = _entries.with_values(pattern, _compute(context, symbol, x, y, dtype))
    if symbol not in ("+", "-", "%%", "^") and (symbol != "*" or len(sparse) == 2):
        result = _entries.without_zeros(context, result)
    elif len(sparse) == 1:
        result = _entries.with_own_pattern(context, result)
    return View(Storage(context, result, canonical=True), by_columns)

"""Reductions of a View: pick the types and the form to read, and call the library."""

import operator
from typing import Any

from gossamer import _arrays, _core, _entries, _integers
from gossamer._array_libraries import CPU, Library
from gossamer._device import DeviceContext
from gossamer._dtypes import FLOAT32, FLOAT64, INT64, UINT64, VALUE_DTYPES, Dtype, is_integer, result_dtype
from gossamer._storage import Storage, View


def parse_axis(axis: Any) -> int | None:
    """0, 1, or None for both."""
    if axis is None:
        return None
    given = axis if isinstance(axis, tuple) else (axis,)
    try:
        numbers = [operator.index(each) for each in given]
    except TypeError:
        raise TypeError(f"axis must be an integer, a tuple of integers or None, not {axis!r}") from None
    if not all(-2 <= number < 2 for number in numbers):
        raise ValueError(f"axis out of range: a matrix has 2 dimensions, and no axis {axis}")
    axes = {number % 2 for number in numbers}
    if len(axes) != len(numbers) or not axes:
        raise ValueError(f"axis must name one or both axes, with no duplicate, not {axis}")
    return None if len(axes) == 2 else axes.pop()


def _as_stored(context: DeviceContext, a: View, dtype: Dtype) -> _core.Sparse:
    return View(a.storage).operand(context, dtype, a.entry_index_dtype).oriented(a.transposed, a.conjugated)


def _crosses_rows(a: View, axis: int | None) -> bool:
    """Whether each result takes entries from many of the stored rows."""
    return axis == int(a.transposed)


def _readable(context: DeviceContext, a: View, dtype: Dtype, axis: int | None, in_order: bool = False) -> _core.Sparse:
    """Where the library would transpose the matrix in every call, this is the copy that the matrix may keep."""
    if not (_crosses_rows(a, axis) and (in_order or context.device != CPU)):
        return _as_stored(context, a, dtype)
    if axis == 1:
        return a.operand(context, dtype, a.entry_index_dtype)
    columns = a.transpose().operand(context, dtype, a.entry_index_dtype)
    return columns.oriented(not columns.transposed, columns.conjugated)


def _reduce(context: DeviceContext, a: View, dtype: Dtype, name: str, axis: int | None, **options: Any) -> _core.Array:
    return _core.reduce(
        context.queue, _readable(context, a, dtype, axis, name.startswith("arg")), name, axis, **options
    )


def _sum_of_floats(context: DeviceContext, a: View, dtype: Dtype, axis: int | None, mean: bool = False) -> _core.Array:
    """Neither back end transposes a real matrix for that."""
    if dtype.kind == "c":
        return _reduce(context, a, dtype, "mean" if mean else "sum", axis)
    return _core.reduce(context.queue, _as_stored(context, a, dtype), "mean" if mean else "sum", axis)


def _terms(a: View, axis: int | None) -> int:
    entries = a.storage.native.values.size
    return entries if axis is None else min(entries, a.shape[axis])


def without_empty_rows(a: View, library: Library | None) -> tuple[View, _core.Array] | None:
    """Of a very tall matrix with entries, and which rows those are. The entries keep their order."""
    if not a.is_tall or a.block or a.storage.native.values.size == 0:
        return None
    context, stored = a.context(library), a.storage.native
    # As one row, the stored indices lose their repeats when its duplicates are merged.
    used = _core.merge_duplicates(
        context.queue, _arrays.as_row(context, stored.indices, stored.indices, stored.shape[1])
    )
    numbers = _entries.with_values(used, context.progression(used.indices.size, a.storage.index_dtype))
    ranks = _core.values_at(context.queue, numbers, (0, 1, 1), stored.indices)
    short = _core.Sparse((stored.shape[0], used.indices.size), context.copy(stored.offsets), ranks, stored.values)
    return a._replace(storage=Storage(context, short, canonical=a.storage.canonical, beside=a.storage)), used.indices


def sum_dtype(dtype: Dtype) -> Dtype:
    return UINT64 if dtype.kind == "u" else INT64 if is_integer(dtype) else dtype


def total(a: View, library: Library | None, axis: int | None) -> _core.Array:
    """Of one dimension, as all results here are."""
    context, dtype = a.context(library), a.storage.dtype
    if not is_integer(dtype):
        return _sum_of_floats(context, a, dtype, axis)
    spare = _integers.spare_bits(_terms(a, axis))
    if _integers.bits_of_type(dtype) <= spare or _integers.bits_in(context, a.storage) <= spare:
        return context.cast(_sum_of_floats(context, a, FLOAT64, axis), sum_dtype(dtype))
    entries = _as_stored(context, a.canonical(context), dtype)

    def compute(limb: _core.Array) -> _core.Array:
        floats = _entries.with_values(entries, limb).oriented(a.transposed, False)
        return _core.reduce(context.queue, floats, "sum", axis)

    return _integers.linear(context, compute, entries.values, _terms(a, axis), sum_dtype(dtype))


def mean(a: View, library: Library | None, axis: int | None) -> _core.Array:
    context = a.context(library)
    return _sum_of_floats(context, a, result_dtype(a.storage.dtype), axis, mean=True)


def measure(a: View, library: Library | None, name: str, axis: int | None, ddof: float = 0) -> _core.Array:
    """The "var", the "std", the "l2" norm or the "count_nonzero"."""
    context = a.context(library)
    a = a.canonical(context)
    return _reduce(context, a, result_dtype(a.storage.dtype), name, axis, ddof=float(ddof))


def count_nonzero(a: View, library: Library | None) -> int:
    context = a.context(library)
    return _arrays.count_nonzero(context, a.canonical(context).storage.native.values)


def count_entries(a: View, library: Library | None, axis: int) -> _core.Array:
    context = a.context(library)
    entries = View(a.storage).rows(context)
    ones = context.progression(entries.values.size, FLOAT32, first=1, increment=0)
    pattern = _entries.with_values(entries, ones).oriented(a.transposed, False)
    return _core.reduce(context.queue, pattern, "count_nonzero", axis)


def extreme(a: View, library: Library | None, name: str, axis: int | None, stored_only: bool) -> _core.Array:
    """The "min" or the "max", which may follow "nan" or "arg"."""
    context = a.context(library)
    a = a.canonical(context)
    storage, dtype = a.storage, a.storage.dtype
    in_pairs = dtype in (INT64, UINT64) and _integers.bits_in(context, storage) > _integers.EXACT_BITS
    if in_pairs:
        pairs = _entries.with_values(storage.native, _integers.as_ordered_pairs(context, storage.native.values))
        a = View(Storage(context, pairs, canonical=True), a.transposed)
    result = _reduce(context, a, result_dtype(a.storage.dtype), name, axis, stored_only=bool(stored_only))
    if not name.startswith("arg"):
        result = _integers.from_ordered_pairs(context, result, dtype) if in_pairs else context.cast(result, dtype)
    return result


def diagonal(a: View, context: DeviceContext, offset: int) -> _core.Array:
    a = a.canonical(context)
    dtype, offset = a.storage.dtype, max(-a.shape[0], min(operator.index(offset), a.shape[1]))
    if dtype in VALUE_DTYPES and not (a.block or a.transposed or a.conjugated):  # The call is most of the cost.
        return _core.diagonal(context.queue, a.storage.native, offset)
    if dtype not in (INT64, UINT64):
        cells = _core.diagonal(context.queue, _as_stored(context, a, result_dtype(dtype)), offset)
        return context.cast(cells, dtype)
    entries = _as_stored(context, a, dtype)
    # The bits are only copied.
    floats = _entries.with_values(entries, entries.values.reinterpreted("float64")).oriented(a.transposed, False)
    return _core.diagonal(context.queue, floats, offset).reinterpreted(dtype.name)


def trace(a: View, library: Library | None, offset: int) -> _core.Array:
    context = a.context(library)
    return total(
        View(Storage(context, _arrays.as_row(context, diagonal(a, context, offset)), canonical=True)), library, 1
    )


def normalize(a: View, library: Library | None, axis: int | None, norm: str) -> View:
    context = a.context(library)
    if a.block:
        a = View(Storage(context, View(a.storage).rows(context)), a.transposed, a.conjugated)
    a = a.canonical(context)
    dtype = result_dtype(a.storage.dtype)
    tall = None if axis is None else without_empty_rows(a if axis == 1 else a.transpose(), library)
    short = a._replace(storage=tall[0].storage) if tall else a
    stored = _as_stored(context, short, dtype)
    twin = _readable(context, short, dtype, axis) if a.storage.constant else stored
    values = _core.normalized_values(context.queue, stored, axis, norm, twin)
    return View(a.storage.with_values(context, values), a.transposed)

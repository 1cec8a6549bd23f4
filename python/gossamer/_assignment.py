"""``A[key] = value``."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gossamer import _core, _importing
from gossamer._array_libraries import CPU, NUMPY, Dense, Library, as_dense, library_of
from gossamer._binding import Target
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import BOOL, INT32, Dtype, require_lossless_kind
from gossamer._keys import Key, flat_on
from gossamer._moving import oriented_like, with_wide_enough_indices
from gossamer._protocols import SparseOperand
from gossamer._storage import View


def dense_values(value: Any, dtype: Dtype) -> tuple[Library, Dense]:
    """Python's numbers and lists are converted as NumPy's assignment converts them."""
    if isinstance(value, SparseOperand) or _importing.is_foreign_sparse(value):
        value = value.toarray() if hasattr(value, "toarray") else value.to_dense()
    if library_of(value) is None:
        if np.iscomplexobj(value):
            require_lossless_kind(np.asarray(value).dtype, dtype)
        return NUMPY, np.asarray(value, dtype)
    library, x = as_dense(value, "the value")
    require_lossless_kind(library.dtype_of(x), dtype)
    return library, x


def values_for(key: Key, value: Any, dtype: Dtype) -> Any:
    """A NumPy array with one for each cell."""
    library, x = dense_values(value, dtype)
    require_same_device({"the matrix": CPU, "the value": library.device_of(x)})
    shape = key.shape(0, 0) if key.paired else key.counts()
    x = np.asarray(library.convert(x, dtype))
    return np.broadcast_to(x.reshape(()) if x.size == 1 else _in_shape(x, shape), shape)


def assign(target: Target, key: Key, value: Any) -> None:
    a = target.view
    if a.block:
        raise NotImplementedError("the cells of a BSR matrix cannot be assigned to; call its tocsr() first")
    if not key.paired and (b := _sparse_value(value)):
        _assign_sparse(target, key, b)
        return
    library, x = dense_values(value, a.storage.dtype)
    context = a.context(key.gpu_library() or (target.library if library.device_of(x) == CPU else library))
    shape = None if math.prod(x.shape) == 1 else key.shape(0, 0) if key.paired else key.counts()
    x = library.convert(x if shape is None else _in_shape(x, shape), a.storage.dtype)
    rows, columns = key.stored(context, a.transposed)
    # Zeros need no list of the cells, which may be far more than the entries.
    if not key.paired and not library.convert(x, BOOL).any():
        _core.zero_submatrix(context.queue, _writable(target, context).storage.native, rows, columns)
        context.queue.synchronize()
        return
    if shape is not None:
        x = library.module.broadcast_to(x, shape)
        x = x.T if a.transposed and not key.paired else x
    _make_canonical(target, context)
    x = x.conj() if _writable(target, context).conjugated else x
    values = flat_on(context, library, x, a.storage.dtype, "the value")
    _write(target, context, [], lambda own: _core.assign_values(context.queue, own, rows, columns, key.paired, values))


def _in_shape(x: Dense, shape: tuple[int, ...]) -> Dense:
    """Ready to be broadcast. As in SciPy, sizes of 1 need not match."""
    found = tuple(x.shape)
    if [size for size in found if size != 1] == [size for size in shape if size != 1]:
        return x.reshape(shape)
    _require_broadcast(found, shape)
    return x


def _require_broadcast(found: tuple[int, ...], shape: tuple[int, ...]) -> None:
    sizes = zip(reversed(found), reversed(shape), strict=False)
    if len(found) > len(shape) or any(size not in (1, wanted) for size, wanted in sizes):
        raise ValueError(f"shape mismatch in assignment: a value of shape {found} cannot be broadcast to {shape}")


def _sparse_value(value: Any) -> View | None:
    if isinstance(value, SparseOperand) and hasattr(value, "_view"):
        view: View = value._view
        return view
    if _importing.is_foreign_sparse(value):
        return _importing.view_of(value.reshape(1, -1) if value.ndim == 1 else value)
    return None


def _assign_sparse(target: Target, key: Key, b: View) -> None:
    a = target.view
    require_same_device({"the matrix": a.storage.device, "the value": b.storage.device})
    context, counts = a.context(key.gpu_library() or target.library), key.counts()
    b.storage.open(context)
    if len(key.axes) == 1 and b.shape == counts[::-1]:
        b = b.transpose()
    _require_broadcast(b.shape, counts)
    b = b.converted(context, a.storage.dtype)
    rows, columns = key.stored(context, a.transposed)
    entries = (b.transpose() if a.transposed else b).canonical_rows(context)
    wanted = counts[::-1] if a.transposed else counts
    if entries.shape != wanted:
        i, j = (_repeating(context, size, count) for size, count in zip(entries.shape, wanted, strict=True))
        entries = with_wide_enough_indices(context, [entries], lambda one: _core.submatrix(context.queue, one, i, j))
    _make_canonical(target, context)
    if _writable(target, context).conjugated:
        entries = _core.to_csr(context.queue, entries.oriented(False, True))
    _write(
        target, context, [entries], lambda native, part: _core.assign_matrix(context.queue, native, rows, columns, part)
    )


def _repeating(context: DeviceContext, size: int, count: int) -> tuple[int, int, int] | _core.Array:
    """The subscript that broadcasts an axis."""
    if size == count:
        return 0, size, 1
    return context.progression(count, INT32, increment=0)


def _make_canonical(target: Target, context: DeviceContext) -> None:
    if not target.view.storage.is_canonical(context):
        target.replace(target.view.canonical(context))


def _writable(target: Target, context: DeviceContext) -> View:
    a = target.writable()
    a.storage.note_use(context)
    return a


def _write(
    target: Target, context: DeviceContext, others: list[_core.Sparse], write: Callable[..., _core.Sparse | None]
) -> None:
    a = target.view
    grown = with_wide_enough_indices(context, [a.storage.native, *others], write)
    if grown is None:
        context.queue.synchronize()
        return
    result = oriented_like(a, context, grown, canonical=True)
    result.storage.reordered = True
    target.replace(result)

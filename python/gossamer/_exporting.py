"""Copies of a matrix in other libraries' types. Each is in that library's own memory."""

import importlib
import math
from typing import Any

from gossamer import _arrays, _core, _entries, _integers
from gossamer._array_libraries import NUMPY, Dense, as_dense, load
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import BOOL, is_integer, promote
from gossamer._storage import View


def _copied_arrays(
    a: View, context: DeviceContext, *, blocks: bool, canonical: bool
) -> tuple[str, tuple[Dense, Dense, Dense]]:
    """The format, and (data, indices, indptr). `blocks` says whether the library has BSR."""
    storage, block = a.storage, a.block
    in_order = not canonical or storage.is_canonical(context)
    if blocks and block and a.shape[0] % block[0] == 0 and a.shape[1] % block[1] == 0:
        form = "bsr"
        native = a.blocks(context, storage.dtype) if in_order else _entries.to_blocks(context, a.rows(context), block)
    else:
        form = "csc" if a.transposed and not block else "csr"
        stored = a.transpose() if form == "csc" else a
        native = stored.rows(context) if in_order else stored.canonical_rows(context)
    library = context.library
    data, indices, indptr = (library.copy(library.adopt(x)) for x in (native.values, native.indices, native.offsets))
    if native.block:
        data = data.reshape(len(indices), *native.block)
    return form, (data, indices, indptr)


def to_scipy(a: View) -> Any:
    sparse = importlib.import_module("scipy.sparse")
    form, arrays = _copied_arrays(a, a.context(NUMPY), blocks=True, canonical=False)
    return getattr(sparse, f"{form}_array")(arrays, shape=a.shape)


def to_cupy(a: View) -> Any:
    sparse = importlib.import_module("cupyx.scipy.sparse")
    if max(*a.shape, a.storage.native.values.size) >= 2**31:
        raise ValueError(f"CuPy's matrices have 32-bit indices, too few for this one of shape {a.shape}")
    context, dtype = a.context(load("cupy")), a.storage.dtype
    if (
        is_integer(dtype) and dtype != BOOL
    ):  # CuPy's matrices hold no integers, so one that would be rounded is refused.
        _integers.largest_cell(context, a.storage, "this matrix, which CuPy holds as floats,")
        a = a.converted(context, promote(dtype))
    form, arrays = _copied_arrays(a, context, blocks=False, canonical=False)
    return getattr(sparse, f"{form}_matrix")(arrays, shape=a.shape)


def to_torch(a: View) -> Any:
    library = load("torch")
    form, (data, indices, indptr) = _copied_arrays(a, a.context(library), blocks=True, canonical=True)
    make = getattr(library.module, f"sparse_{form}_tensor")
    return make(indptr, indices, data, a.shape, device=data.device, check_invariants=False)


def to_dense(a: View, context: DeviceContext) -> _core.Array:
    """Row-major."""
    entries = (a.transpose() if a.transposed else a).canonical_rows(context)
    if not a.transposed and entries.values.size == math.prod(a.shape):  # The values are the cells, in order.
        return _arrays.reshaped(context.copy(entries.values), *a.shape)
    return _core.densify(context.queue, entries, a.transposed)


def write_into(out: Dense, result: Dense, context: DeviceContext) -> Dense:
    library, array = as_dense(out, "out")
    if library is not (context.library if context.has_library else NUMPY) or isinstance(out, (list, tuple, range)):
        raise TypeError(f"out must be an array of the matrix's library, not {type(out).__name__}")
    if context.has_library:
        require_same_device({"the matrix": context.device, "out": library.device_of(array)})
    if tuple(array.shape) != tuple(result.shape):
        raise ValueError(f"out has dimensions {tuple(array.shape)}, but the result has {tuple(result.shape)}")
    array[...] = result
    return out

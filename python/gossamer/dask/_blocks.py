"""One block, as a task sees it: its size, its thread, and ways to cut and join its rows."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY, Dense, library_of
from gossamer._device import DeviceContext, local_cpu_queue, parse_device
from gossamer._dtypes import INT64, narrowest_index_dtype, stored_dtype
from gossamer._matrix import Matrix
from gossamer._storage import Storage, View

Array: TypeAlias = NDArray[Any]


@contextlib.contextmanager
def private_queue() -> Iterator[None]:
    """One thread, since Dask runs a task on each of a worker's threads, and memory that no later call reuses.

    The process's own pool would keep what a spilled block frees, and the worker would stay over its limit.
    """
    queue = _core.Queue.cpu(1)
    token = local_cpu_queue.set(queue)
    try:
        yield
    finally:
        local_cpu_queue.reset(token)
        queue.release_cached_memory()


class Block(Matrix):
    """A matrix that tells Dask its size, and keeps to a task's resources when a worker unpickles it."""

    __slots__ = ()

    def __sizeof__(self) -> int:
        storage = self._view.storage
        indices = storage.native.offsets.size + storage.native.indices.size
        return indices * storage.index_dtype.itemsize + self.nnz * self.dtype.itemsize

    def __setstate__(self, state: dict[str, Any]) -> None:
        with private_queue():
            super().__setstate__(state)


def as_block(value: Any) -> Any:
    return Block._of(value._view, None) if isinstance(value, Matrix) else value


def adopt(native: _core.Sparse, canonical: bool) -> Matrix:
    """Of valid arrays on the CPU."""
    return Matrix._of(View(Storage(DeviceContext(CPU), native, canonical=canonical)), None)


class Rows(NamedTuple):
    """A matrix as CSR on the CPU."""

    offsets: Array
    indices: Array
    values: Array
    columns: int
    canonical: bool

    @classmethod
    def of(cls, matrix: Matrix) -> "Rows":
        view = matrix.to("cpu")._view
        context = view.context(None)
        # A storage of its own, so that the block does not keep a transposed copy.
        native = view._replace(storage=Storage(context, view.storage.native)).rows(context)
        offsets, indices, values = map(NUMPY.adopt, (native.offsets, native.indices, native.values))
        return cls(offsets, indices, values, matrix.shape[1], view.storage.canonical)

    def matrix(self) -> Matrix:
        """It shares the arrays."""
        context, shape = DeviceContext(CPU), (len(self.offsets) - 1, self.columns)
        width = narrowest_index_dtype(*shape, len(self.indices))
        offsets, indices = context.borrow(self.offsets, width), context.borrow(self.indices, width)
        return adopt(_core.Sparse(shape, offsets, indices, NUMPY.borrow(self.values)), self.canonical)


def in_rows(matrix: Matrix, device: str = "cpu") -> Matrix:
    return Rows.of(matrix).matrix().to(device)


def take_rows(source: Any, start: int, stop: int) -> Any:
    """A copy of some rows of a matrix or an array. A view would keep the rest in memory, unknown to Dask."""
    if not isinstance(source, Matrix):
        return np.array(source[start:stop], order="C")
    a = Rows.of(source)
    first, last = a.offsets[start], a.offsets[stop]
    indices, values = a.indices[first:last].copy(), a.values[first:last].copy()
    return a._replace(offsets=a.offsets[start : stop + 1] - first, indices=indices, values=values).matrix()


def stack(*chunks: Any) -> Any:
    """Matrices or arrays, one below the other, on the CPU."""
    if not isinstance(chunks[0], Matrix):
        return np.asarray(chunks[0]) if len(chunks) == 1 else np.concatenate(chunks)
    parts = [Rows.of(chunk) for chunk in chunks]
    if len(parts) == 1:
        return parts[0].matrix()
    return Rows(
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        np.concatenate([part.indices for part in parts]),
        np.concatenate([part.values for part in parts]),
        parts[0].columns,
        all(part.canonical for part in parts),
    ).matrix()


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, INT64)
    np.cumsum(lengths, dtype=INT64, out=offsets[1:])
    return offsets


def move(value: Any, device: str) -> Any:
    """A matrix or a dense array on another device. Numbers stay."""
    if isinstance(value, Matrix):
        return value.to(device)
    library = library_of(value)
    if library is None or value.ndim == 0:
        return value
    source, target = DeviceContext(library.device_of(value), library), DeviceContext(parse_device(device))
    if source.device == target.device:
        return value
    found = library.dtype_of(value)
    plain = library.copy(library.convert(value, stored_dtype(found)))
    copy: Dense = target.library.adopt(library.borrow(plain).copy(source.queue, target.queue))
    return copy

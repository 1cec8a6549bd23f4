"""``A[i, j] = x`` in a loop. Each new entry would rebuild the matrix, so the cells wait until it is next used."""

import threading
from typing import Any

import numpy as np

from gossamer import _assignment
from gossamer._array_libraries import CPU, NUMPY
from gossamer._binding import Binding, Target
from gossamer._keys import IndexArray, Key
from gossamer._tracking import uncompiled

Position = tuple[int, int]


def position_of(key: Any, shape: tuple[int, int], transposed: bool) -> Position | None:
    """In a matrix that is the transpose, if that is asked for. None unless `key` is two integers within the shape."""
    if type(key) is not tuple or len(key) != 2:
        return None
    i, j = key
    if not (isinstance(i, (int, np.integer)) and isinstance(j, (int, np.integer))):
        return None
    i, j, (rows, columns) = int(i), int(j), shape
    if not (-rows <= i < rows and -columns <= j < columns):
        return None
    return (j % columns, i % rows) if transposed else (i % rows, j % columns)


class PendingCells:
    """The values that a binding's matrix is still to get."""

    def __init__(self) -> None:
        self.values: dict[Position, np.generic] = {}
        self._lock = threading.Lock()  # Several threads may be the first to read the matrix.

    @staticmethod
    def of(binding: Binding) -> "PendingCells | None":
        """None where an assignment cannot wait: if it needs a stream, or the user may hold the values."""
        if binding.pending is None:
            storage = binding.settled.storage
            if storage.device == CPU and storage.constant and not storage.block:
                binding.pending = PendingCells()
        return binding.pending

    @uncompiled
    def write_into(self, binding: Binding) -> None:
        with self._lock:
            if binding.pending is not self:
                return
            if self.values:
                private = binding.settled.storage.private
                scratch = Binding(binding.settled)
                scratch.settled.storage.private = private
                rows, columns = (IndexArray(NUMPY, x) for x in np.array(list(self.values), np.int64).T)
                values = np.array(list(self.values.values()), binding.settled.storage.dtype)
                with Target(scratch, False, False, None) as target:
                    _assignment.assign(target, Key(rows, columns, True, values.shape), values)
                binding.settled = scratch.settled
            binding.pending = None

"""``A[i, j] = x`` in a loop. Each new entry would rebuild the matrix, so the cells wait until it is next used."""

import itertools
import threading
from typing import Any

import numpy as np

from gossamer import _assignment
from gossamer._array_libraries import CPU, NUMPY
from gossamer._binding import Binding, Target
from gossamer._device import DeviceContext
from gossamer._keys import INTEGERS, IndexArray, Key, values_at
from gossamer._storage import View
from gossamer._tracking import uncompiled

Position = tuple[int, int]
_MAX_CELLS = 1024


def position_of(key: Any, a: View, transposed: bool) -> Position | None:
    """In `a`, of a key for it or for its transpose. None unless `key` is two integers within the shape."""
    if type(key) is not tuple or len(key) != 2:
        return None
    i, j = key[::-1] if transposed else key
    if not (isinstance(i, INTEGERS) and isinstance(j, INTEGERS)):
        return None
    i, j, (rows, columns) = int(i), int(j), a.shape
    return (i % rows, j % columns) if -rows <= i < rows and -columns <= j < columns else None


def positions_of(key: Key, shape: tuple[int, int], transposed: bool) -> list[Position] | None:
    """Row by row, as position_of() gives them. None unless they are few, and all within the shape."""
    axes = []
    for subscript, size in zip((key.rows, key.columns), shape, strict=True):
        if isinstance(subscript, IndexArray) and (subscript.library is not NUMPY or subscript.is_mask):
            return None
        numbers = subscript if isinstance(subscript, range) else subscript.array.reshape(-1)
        if not 0 < len(numbers) <= _MAX_CELLS:
            return None
        numbers = list(numbers) if isinstance(numbers, range) else numbers.tolist()
        if min(numbers) < -size or max(numbers) >= size:
            return None
        axes.append([number % size for number in numbers])
    rows, columns = axes
    if key.paired and len(rows) == len(columns):
        positions = list(zip(rows, columns, strict=True))
    elif len(rows) * len(columns) <= _MAX_CELLS:
        positions = list(itertools.product(rows, columns))
    else:
        return None
    return [(j, i) for i, j in positions] if transposed else positions


class PendingCells:
    """The values that a binding's matrix is still to get."""

    def __init__(self) -> None:
        self.values: dict[Position, np.generic] = {}
        self._lock = threading.Lock()  # Several threads may be the first to read the matrix.

    @staticmethod
    def of(binding: Binding) -> "PendingCells | None":
        """None where an assignment cannot wait: if it needs a stream, or the user may hold the values."""
        if binding.pending is None:
            storage = binding.view.storage
            if storage.device == CPU and storage.constant and not storage.block:
                binding.pending, binding.arrays = PendingCells(), None
        return binding.pending

    def read(self, a: View, positions: list[Position]) -> Any:
        """`a` is the binding's settled view."""
        values = [self.values.get(position) for position in positions]
        if absent := [k for k, value in enumerate(values) if value is None]:
            rows, columns = np.array([positions[k] for k in absent], np.int64).T.copy()
            key = Key(IndexArray(NUMPY, rows), IndexArray(NUMPY, columns), True, rows.shape)
            for k, value in zip(absent, NUMPY.adopt(values_at(DeviceContext(CPU), a, key)), strict=True):
                values[k] = value
        return np.array(values, a.storage.dtype)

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

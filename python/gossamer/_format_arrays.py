"""The arrays of COO, DIA and LIL. A matrix has those formats only in name, and is always stored compressed.

So it keeps their arrays beside its storage, and builds a new storage when the user has changed them.
"""

import itertools
from typing import Any

import numpy as np

from gossamer import _core, _importing
from gossamer._array_libraries import NUMPY, Dense, as_dense
from gossamer._binding import Binding
from gossamer._device import DeviceContext
from gossamer._dtypes import INT32, INT64
from gossamer._keys import flat_on
from gossamer._storage import View
from gossamer._tracking import uncompiled


class FormatArrays:
    """Under SciPy's names. They have the orientation of the binding's own view."""

    def __init__(self, arrays: dict[str, Dense]) -> None:
        self.arrays = arrays
        # Each array that the user may hold, as the storage has it. The others are never written.
        self._stored: dict[str, Any] = {}

    def _build(self, shape: tuple[int, int], dtype: np.dtype[Any]) -> View:
        raise NotImplementedError

    def _copy(self, x: Dense) -> Any:
        return as_dense(x, "")[0].copy(x)

    def _differs(self, x: Dense, stored: Any) -> bool:
        return stored is None or bool((x != stored).any())

    def lend(self, name: str) -> Dense:
        if name not in self._stored:
            self._stored[name], self.arrays[name] = self.arrays[name], self._copy(self.arrays[name])
        return self.arrays[name]

    def replace(self, name: str, x: Dense) -> None:
        """The arrays need not fit each other until the matrix is next used."""
        self.arrays[name], self._stored[name] = x, None

    @uncompiled
    def write_into(self, binding: Binding) -> None:
        if any(self._differs(self.arrays[name], stored) for name, stored in self._stored.items()):
            binding.settled = self._build(binding.settled.shape, binding.settled.storage.dtype)
            self._stored = {name: self._copy(self.arrays[name]) for name in self._stored}

    def for_copy(self, transposed: bool) -> "FormatArrays | None":
        """Of a matrix that is up to date."""
        return None if transposed else type(self)(self.arrays | self._stored)


class Triplets(FormatArrays):
    """`data`, `row` and `col`, in the user's order and with any duplicates."""

    @classmethod
    def copy_of(cls, given: dict[str, Any], dtype: np.dtype[Any]) -> "Triplets":
        """Of arrays that have been checked."""
        library, data = as_dense(_importing.with_all_bits(given["data"], dtype), "data")
        context = DeviceContext(library.device_of(data), library)
        arrays = {"data": context.borrow_flat(data, dtype)}
        arrays |= {
            name: context.borrow_flat(given[name], INT32 if library.dtype_of(given[name]) == INT32 else INT64)
            for name in ("row", "col")
        }
        return cls({name: library.adopt(context.copy(x)) for name, x in arrays.items()})

    def _build(self, shape: tuple[int, int], dtype: np.dtype[Any]) -> View:
        return _importing.build(_importing.Parts(shape, self.arrays, loose=True), None, copy=True)[0]

    def for_copy(self, transposed: bool) -> FormatArrays:
        data, row, col = (self.arrays | self._stored).values()
        return Triplets({"data": data, "row": col if transposed else row, "col": row if transposed else col})


class Diagonals(FormatArrays):
    """``data[k, j]`` is the cell of diagonal ``offsets[k]`` in column j. `data` is made when it is first asked for."""

    def _build(self, shape: tuple[int, int], dtype: np.dtype[Any]) -> View:
        parts = _importing.parts_of_diagonals(self.arrays["data"], self.arrays["offsets"], shape)
        return _importing.build(parts, None, copy=True)[0]

    def complete(self, context: DeviceContext, a: View) -> None:
        if "data" in self.arrays:
            return
        entries, library = a.canonical_rows(context), context.library
        rows, columns = (context.cast(x, INT64) for x in (_core.row_indices(context.queue, entries), entries.indices))
        own = context.to_numpy(context.combine(columns, "-", rows))
        offsets = self.arrays.get("offsets", np.unique(own) if len(own) else np.zeros(1, INT64))
        order = np.argsort(offsets)
        diagonals = flat_on(context, NUMPY, order[np.searchsorted(offsets, own, sorter=order)], INT64, "offsets")
        cells = _core.compress(context.queue, (len(offsets), a.shape[1]), diagonals, columns, entries.values)
        data = library.adopt(_core.densify(context.queue, cells, False))
        self.arrays = {"data": data, "offsets": library.adopt(flat_on(context, NUMPY, offsets, INT64, "offsets"))}


class RowLists(FormatArrays):
    """`rows` and `data` have a Python list for each row: of its columns, and of its values."""

    @classmethod
    def of(cls, context: DeviceContext, a: View) -> "RowLists":
        if context.library is not NUMPY:
            raise AttributeError("only a LIL matrix of NumPy's arrays has lists; call its tocsr()")
        entries = a.canonical_rows(context)
        ends = list(itertools.pairwise(NUMPY.adopt(entries.offsets).tolist()))
        flat = {"rows": NUMPY.adopt(entries.indices).tolist(), "data": NUMPY.adopt(entries.values).tolist()}
        return cls({name: _of_objects([x[i:j] for i, j in ends]) for name, x in flat.items()})

    def _build(self, shape: tuple[int, int], dtype: np.dtype[Any]) -> View:
        lengths = list(map(len, self.arrays["rows"]))
        if lengths != list(map(len, self.arrays["data"])) or len(lengths) != shape[0]:
            raise ValueError("rows and data must have, for each row of the matrix, lists of equal lengths")
        data, col = (list(itertools.chain.from_iterable(self.arrays[name])) for name in ("data", "rows"))
        arrays = {"data": np.array(data, dtype), "row": np.repeat(np.arange(shape[0]), lengths), "col": col}
        return _importing.build(_importing.Parts(shape, arrays), None, copy=True)[0]

    def _copy(self, x: Dense) -> Any:
        return _of_objects(list(map(list, x)))

    def _differs(self, x: Dense, stored: Any) -> bool:
        return stored is None or list(map(list, x)) != stored.tolist()

    def for_copy(self, transposed: bool) -> None:
        return None


def _of_objects(lists: list[Any]) -> Dense:
    return np.fromiter(lists, object, len(lists))

"""The members of gossamer.Matrix that read or write some of its cells, or change its shape."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from gossamer import _arrays, _assignment, _core, _importing, _keys
from gossamer._array_libraries import CPU, NUMPY
from gossamer._base import STORE_NO_ZEROS, MatrixBase
from gossamer._cellwise import NUMBERS
from gossamer._device import DeviceContext
from gossamer._dtypes import INT32
from gossamer._keys import Key
from gossamer._moving import oriented_like, stored_entries, with_wide_enough_indices
from gossamer._pending import PendingCells, Position, position_of, positions_of
from gossamer._storage import Storage, View, is_tall
from gossamer._tracking import uncompiled


def _sizes(arguments: tuple[Any, ...]) -> tuple[int, ...]:
    """Of a shape that is given whole, or size by size."""
    if not arguments:
        raise TypeError("a shape is required")
    whole = len(arguments) == 1 and hasattr(arguments[0], "__iter__") and getattr(arguments[0], "ndim", 1) > 0
    return tuple(map(operator.index, arguments[0] if whole else arguments))


def _filled_in(sizes: tuple[int, ...], cells: int) -> tuple[int, ...]:
    """With the one negative size that there may be made to fit."""
    if len(sizes) not in (1, 2):
        raise ValueError(f"shape must have 1 or 2 dimensions, not be {sizes}")
    if sum(size < 0 for size in sizes) > 1:
        raise ValueError("can only specify one unknown dimension")
    known = math.prod(size for size in sizes if size >= 0)
    shape = tuple(cells // max(known, 1) if size < 0 else size for size in sizes)
    if math.prod(shape) != cells or (known == 0 and min(sizes) < 0):
        raise ValueError(f"cannot reshape array of size {cells} into shape {sizes}")
    return shape


def _submatrix(context: DeviceContext, a: View, key: Key) -> View:
    rows, columns = key.stored(context, a.transposed)
    native = with_wide_enough_indices(
        context, [stored_entries(context, a)], lambda own: _core.submatrix(context.queue, own, rows, columns)
    )
    ascend = columns[2] > 0 if isinstance(columns, tuple) else columns.dtype == "bool"
    return oriented_like(a, context, native, a.storage.canonical and ascend)


class Indexing(MatrixBase):
    __slots__ = ()

    def _vector(self, row: View) -> Any:
        from gossamer._vector import Vector

        return Vector._of(row, self._library)

    @property
    def _may_defer(self) -> bool:
        return not self._conjugated and self._library in (None, NUMPY)

    def _position_to_defer(self, key: Any) -> Position | None:
        return position_of(key, self._binding.settled, self._transposed) if self._may_defer else None

    def _positions_to_defer(self, key: Key) -> list[Position] | None:
        """Only for LIL and DOK, where a cell that is 0 is absent."""
        may_defer = self._may_defer and self._label in STORE_NO_ZEROS and key.axes
        return positions_of(key, self.shape, self._transposed) if may_defer else None

    @uncompiled
    def __getitem__(self, key: Any) -> Any:
        """A copy of some cells, chosen as in SciPy by integers, slices, and arrays of integers or booleans."""
        binding = self._binding
        pending = binding.pending
        position = self._position_to_defer(key) if pending else None
        if pending and position and (value := pending.values.get(position)) is not None:
            return value
        if position and binding.settled.storage.native.values.size == 0:
            return self.dtype.type(0)
        parsed = _keys.parse(key, self.shape)
        if pending and (positions := self._positions_to_defer(parsed)):
            return self._of_values(pending.read(binding.settled, positions), parsed)
        a = self._oriented(binding.settled if position else binding.view)
        library = parsed.gpu_library() or self._library
        if not a.storage.private:
            return self._read(a.context(library), a, parsed)
        # The result shares nothing, so the values stay private, and `A[i, j] += x` in a loop copies them once.
        context = DeviceContext(a.storage.device, library)
        a.storage.note_use(context)
        return self._read(context, a, parsed)

    def _of_values(self, values: Any, key: Key) -> Any:
        shape = key.shape(*key.counts())
        if key.paired and len(shape) == 1:
            return values
        cells = values.reshape(-1, shape[-1])
        rows, columns = cells.nonzero()
        starts = rows.searchsorted(np.arange(len(cells) + 1))
        offsets, indices, data = map(NUMPY.borrow, (starts.astype(INT32), columns.astype(INT32), cells[rows, columns]))
        storage = Storage(DeviceContext(CPU), _core.Sparse(cells.shape, offsets, indices, data), canonical=True)
        return self._part_of(View(storage), len(shape))

    def _part_of(self, part: View, dimensions: int) -> Any:
        matrix = self._of(part, self._library)
        matrix._binding.may_hold_zeros = self._binding.may_hold_zeros
        if dimensions == 1:
            return self._vector(matrix._view)
        matrix._take_label(self._label if self._label in STORE_NO_ZEROS else None)
        return matrix

    def _read(self, context: DeviceContext, a: View, key: Key) -> Any:
        if not key.paired:
            part = _submatrix(context, a, key)
            shape = key.shape(*part.shape)
            if len(shape) == 1:
                return self._part_of(part.transpose() if key.axes == ("rows",) else part, 1)
            return self._part_of(part if shape == part.shape else part.transpose(), 2)
        values, shape = _keys.values_at(context, a, key), key.shape(0, 0)
        if len(shape) < 2:
            return context.export(values) if shape else context.export(values)[0]
        return self._part_of(View.of_cells(context, _arrays.reshaped(values, *shape)), 2)

    @uncompiled
    def __setitem__(self, key: Any, value: Any) -> None:
        """Writes a number, an array or a sparse matrix to some cells. A zero never makes a new entry."""
        self._binding.may_hold_zeros |= self._label in STORE_NO_ZEROS
        position = self._position_to_defer(key) if isinstance(value, NUMBERS) else None
        if position and (pending := PendingCells.of(self._binding)):
            dtype = self.dtype
            is_plain = type(value) is dtype.type or (type(value) is float and dtype.kind == "f")
            pending.values[position] = dtype.type(value) if is_plain else _assignment.dense_values(value, dtype)[1][()]
            return
        parsed = _keys.parse(key, self.shape)
        if (positions := self._positions_to_defer(parsed)) and (pending := PendingCells.of(self._binding)):
            values = _assignment.values_for(parsed, value, self.dtype)
            pending.values.update(zip(positions, values.reshape(-1), strict=True))
            return
        with self._changing() as target:
            _assignment.assign(target, parsed, value)

    def __len__(self) -> int:
        """As in SciPy, this is what stops pandas from taking a matrix for a list of its rows."""
        self._refuse("shape[0] and nnz are the sizes, and there is no length, of")

    def __iter__(self) -> Iterator[Any]:
        """The rows, each as a Vector."""
        a = self._view
        rows = self
        if a.transposed and not a.is_tall:
            context = self._context()
            rows = self._of(View(Storage(context, a.rows(context), beside=a.storage)), self._library)
        for row in range(a.shape[0]):
            yield rows[row]

    @uncompiled
    def setdiag(self, values: Any, k: int = 0) -> None:
        """Sets diagonal `k` in place, where 1 is above the main one. An array sets as many cells as it can."""
        (rows, columns), k = self.shape, operator.index(k)
        if k != 0 and not -rows < k < columns:
            raise ValueError(f"k exceeds array dimensions: a {rows} x {columns} matrix has no diagonal {k}")
        top, left = max(-k, 0), max(k, 0)
        length, values = min(rows - top, columns - left), _assignment.dense_values(values, self.dtype)[1]
        if values.ndim > 0:
            values = values[:length]
            length = len(values)
        self._binding.may_hold_zeros |= self._label in STORE_NO_ZEROS
        with self._changing() as target:
            if block := target.view.block:
                context = self._context()
                target.replace(View(Storage(context, target.view.canonical_rows(context), canonical=True)))
            try:
                _assignment.assign(
                    target, Key(range(top, top + length), range(left, left + length), True, (length,)), values
                )
            finally:
                if block:
                    target.replace(target.view.in_blocks(self._context(), block))

    @uncompiled
    def reshape(self, *shape: Any, order: Literal["C", "F"] = "C", copy: bool = False) -> Any:
        """The same cells in another shape, taken row by row, or column by column if `order` is "F".

        One size may be -1. A shape of one dimension gives a Vector. Without `copy`, its own shape gives the matrix.
        """
        sizes, a, context = _filled_in(_sizes(shape), math.prod(self.shape)), self._view, self._context()
        if order not in ("C", "F"):
            raise ValueError(f"'order' must be 'C' or 'F', not {order!r}")
        if sizes == a.shape:
            return self._like(a.snapshot(context)) if copy else self
        rows, columns = _importing.parse_sizes((1, *sizes)[-2:], "shape", 0)
        by_columns = is_tall((rows, columns), a)
        stored_shape = (columns, rows) if by_columns else (rows, columns)
        read_columns, fill_columns = a.transposed != (order == "F"), by_columns != (order == "F")
        native = with_wide_enough_indices(
            context,
            [stored_entries(context, a)],
            lambda own: _core.reshape(context.queue, own, stored_shape, read_columns, fill_columns),
        )
        storage = Storage(context, native, canonical=a.storage.canonical and not (read_columns or fill_columns))
        result = View(storage, by_columns, a.conjugated)
        return self._vector(result) if len(sizes) == 1 else self._of(result, self._library)

    @uncompiled
    def resize(self, *shape: Any) -> None:
        """Changes the shape in place. Entries stay where they are, and those outside the new shape are dropped."""
        sizes, a, context = _importing.parse_sizes(_sizes(shape), "shape", 0), self._view, self._context()
        stored_shape = (sizes[1], sizes[0]) if a.transposed else sizes
        entries, block = stored_entries(context, a), a.block

        def resized(own: _core.Sparse, wanted: tuple[int, int]) -> _core.Sparse:
            return with_wide_enough_indices(context, [own], lambda wide: _core.resize(context.queue, wide, wanted))

        if is_tall(stored_shape, a):
            cropped = resized(entries, (entries.shape[0], min(entries.shape[1], stored_shape[1])))
            a, entries, stored_shape = a.transpose(), _core.transpose(context.queue, cropped), stored_shape[::-1]
        result = oriented_like(a, context, resized(entries, stored_shape), a.storage.canonical)
        result.storage.reordered = True
        self._rebind(result.in_blocks(context, block) if block else result)

"""The members of gossamer.Matrix that reduce its cells."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gossamer import _arrays, _core, _entries, _exporting, _reductions
from gossamer._array_libraries import Dense
from gossamer._base import MatrixBase
from gossamer._dtypes import is_integer, value_dtype
from gossamer._reductions import parse_axis
from gossamer._storage import Storage, View
from gossamer._tracking import uncompiled


class Statistics(MatrixBase):
    __slots__ = ()

    def _finish(self, result: _core.Array, axis: int | None, dtype: DTypeLike | None, out: Dense) -> Dense:
        context = self._context()
        array = context.export(result if dtype is None else context.cast(result, value_dtype(dtype)))
        array = array[0] if axis is None else array
        return array if out is None else _exporting.write_into(out, array, context)

    @uncompiled
    def sum(self, axis: Any = None, dtype: DTypeLike | None = None, out: Dense = None) -> Dense:
        """Of all cells, of each column (`axis` 0) or of each row (`axis` 1). Integers add up in 64 bits."""
        axis, a = parse_axis(axis), self._view
        if dtype is not None:
            a = a.converted(self._context(), value_dtype(dtype))
        return self._finish(_reductions.total(a, self._library, axis), axis, dtype, out)

    @uncompiled
    def mean(self, axis: Any = None, dtype: DTypeLike | None = None, out: Dense = None) -> Dense:
        """As sum(), over the number of cells, absent ones included."""
        axis, a = parse_axis(axis), self._view
        if dtype is not None and not is_integer(value_dtype(dtype)):
            a = a.converted(self._context(), np.result_type(self.dtype, dtype))
        return self._finish(_reductions.mean(a, self._library, axis), axis, dtype, out)

    @uncompiled
    def var(self, axis: Any = None, dtype: DTypeLike | None = None, out: Dense = None, ddof: float = 0) -> Dense:
        """The variance that NumPy gives for the dense matrix."""
        axis = parse_axis(axis)
        return self._finish(_reductions.measure(self._view, self._library, "var", axis, ddof), axis, dtype, out)

    @uncompiled
    def std(self, axis: Any = None, dtype: DTypeLike | None = None, out: Dense = None, ddof: float = 0) -> Dense:
        """The root of var()."""
        axis = parse_axis(axis)
        return self._finish(_reductions.measure(self._view, self._library, "std", axis, ddof), axis, dtype, out)

    @uncompiled
    def count_nonzero(self, axis: Any = None) -> Any:
        """The number of cells that are not zero: an int, or an array along an axis."""
        if (axis := parse_axis(axis)) is None:
            return _reductions.count_nonzero(self._view, self._library)
        return self._context().export(_reductions.measure(self._view, self._library, "count_nonzero", axis))

    @uncompiled
    def getnnz(self, axis: Any = None) -> Any:
        """The number of stored values, in all or along an axis, as for CuPy's matrices."""
        if (axis := parse_axis(axis)) is None:
            return self.nnz
        return self._context().export(_reductions.count_entries(self._view, self._library, axis))

    @uncompiled
    def _extreme(self, name: str, axis: Any, out: Dense, explicit: bool) -> Any:
        from gossamer._matrix import Matrix
        from gossamer._vector import Vector

        if out is not None:
            raise ValueError(f"{name}() of a sparse matrix takes no out")
        axis, context = parse_axis(axis), self._context()
        if explicit and axis is None and name.startswith("arg") and self.nnz == 0:
            raise ValueError(f"{name}() with explicit=True needs a stored cell")
        if axis is not None and not name.startswith("arg"):
            rows = self._view if axis == 1 else self._view.transpose()
            if tall := _reductions.without_empty_rows(rows, self._library):
                values = _reductions.extreme(tall[0], self._library, name, 1, explicit)
                row = _entries.without_zeros(context, _arrays.as_row(context, values, tall[1], rows.shape[0]))
                return Vector._of_row(
                    Matrix._of(View(Storage(context, row, canonical=True)), self._library).tocoo(copy=False)
                )
        result = _reductions.extreme(self._view, self._library, name, axis, explicit)
        if name.startswith("arg"):
            return int(context.to_numpy(result)[0]) if axis is None else context.export(result)
        return context.export(result)[0] if axis is None else Vector._of_dense(result, self._library)

    def min(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """The least cell, or a Vector of those of each column or row. With `explicit`, only stored cells count."""
        return self._extreme("min", axis, out, explicit)

    def max(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """As min(), for the greatest."""
        return self._extreme("max", axis, out, explicit)

    def nanmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """As min(), but NaN counts only where there is nothing else."""
        return self._extreme("nanmin", axis, out, explicit)

    def nanmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """As nanmin(), for the greatest."""
        return self._extreme("nanmax", axis, out, explicit)

    def argmin(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """Where the first min() is: an array along an axis, or else an int that counts the cells row by row."""
        return self._extreme("argmin", axis, out, explicit)

    def argmax(self, axis: Any = None, out: None = None, *, explicit: bool = False) -> Any:
        """As argmin(), for the greatest."""
        return self._extreme("argmax", axis, out, explicit)

    @uncompiled
    def diagonal(self, k: int = 0) -> Dense:
        """The cells (i, i + k), as a dense array."""
        context = self._context()
        return context.export(_reductions.diagonal(self._view, context, k))

    @uncompiled
    def trace(self, offset: int = 0) -> Dense:
        """The sum of ``diagonal(offset)``."""
        return self._context().export(_reductions.trace(self._view, self._library, offset))[0]

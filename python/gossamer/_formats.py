"""The members of gossamer.Matrix that show or change how it is stored."""

from __future__ import annotations

from typing import TYPE_CHECKING, get_args

import numpy as np

from gossamer import _arrays, _core, _entries, _importing
from gossamer._array_libraries import CPU, NUMPY, Dense, as_dense
from gossamer._base import Format
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import INT64, stored_dtype
from gossamer._nominal_formats import NominalFormats
from gossamer._protocols import without_labels
from gossamer._storage import Storage, View
from gossamer._tracking import uncompiled

if TYPE_CHECKING:
    from typing_extensions import Self


class Formats(NominalFormats):
    __slots__ = ()

    def _lent_before(self, name: str) -> Dense:
        """What the attribute of this name gave last time, if that still holds, or None."""
        binding = self._binding
        is_plain = not (binding.pending or binding.arrays or binding.may_hold_zeros or self._conjugated)
        x = binding.settled.storage.lent.get(name) if is_plain and self._library in (None, NUMPY) else None
        return None if x is None else x.view()

    def _remember(self, name: str, x: Dense) -> Dense:
        a = self._binding.settled
        if type(x) is not np.ndarray or a.storage.device != CPU or a.storage.foreign or a.block or a.conjugated:
            return x
        a.storage.lent[name] = x
        return x.view()

    def _lent(self, with_values: bool = True) -> View:
        """The view whose stored arrays are indices, indptr and data."""
        a = self._view
        by_block_columns = a.block is not None and a.transposed
        if by_block_columns or (with_values and a.conjugated and (self._conjugated or a.storage.foreign)):
            # No stored array has these values in this order, so the matrix stops being a view.
            context = self._context()
            if by_block_columns:
                a = View(Storage(context, a.blocks(context, self.dtype), canonical=a.storage.canonical))
            self._detach(a.snapshot(context))
        return self._view

    @property
    @uncompiled
    def data(self) -> Dense:
        """The stored values, as an array on the matrix's device. Writing to it changes the matrix."""
        if self._has_format_arrays():
            return self._lend("data")
        if (values := self._lent_before("data")) is not None:
            return values
        a = self._lent()
        if not (context := self._context()).has_library:
            values = context.to_numpy(a.storage.native.values)
            values = values.conj() if a.conjugated else values
            values.flags.writeable = False  # It is a copy.
            return values.reshape(-1, *a.block) if a.block else values
        with self._changing() as target:
            a = target.expose()
        values = a.context(self._library).library.adopt(a.storage.native.values)
        if a.storage.read_only:
            values.flags.writeable = False
        return values.reshape(a.storage.native.indices.size, *a.block) if a.block else self._remember("data", values)

    @data.setter
    @uncompiled
    def data(self, values: Dense) -> None:
        if self._has_format_arrays() or (self.format == "coo" and len(values) != self.nnz):
            self._replace("data", values)
            return
        a, (library, values) = self._lent(), as_dense(without_labels(values), "data")
        stored = a.storage.native
        require_same_device({"the matrix": a.storage.device, "data": library.device_of(values)})
        if tuple(values.shape) != (shape := (stored.indices.size, *(a.block or ()))):
            raise ValueError(f"data must have shape {shape}, not {tuple(values.shape)}")
        context = a.context(library)
        array = context.borrow_flat(values, stored_dtype(library.dtype_of(values)))
        if library is NUMPY and not values.flags.writeable:
            array = context.copy(array)
        if (array.address, array.dtype) != (stored.values.address, stored.values.dtype):
            self._rebind(View(a.storage.with_values(context, array, constant=False), a.transposed))

    def _pattern_array(self, name: str) -> Dense:
        if (x := self._lent_before(name)) is not None:
            return x
        a = self._lent(with_values=False)
        context, stored = self._context(), a.storage.native
        if name == "majors":
            array = a.storage.keep(context, "majors", lambda: _core.row_indices(context.queue, stored))
        else:
            array = getattr(stored, name)
        if context.has_library and context.library is not NUMPY:
            # Only NumPy has read-only arrays, and a changed index could make a kernel leave its memory.
            return context.library.adopt(context.copy(array))
        x = context.to_numpy(array)
        x.flags.writeable = False
        return self._remember(name, x)

    @property
    @uncompiled
    def indices(self) -> Dense:
        """The column of each entry or block, or for CSC its row. It is read-only."""
        return self._pattern_array("indices")

    @indices.setter
    def indices(self, values: Dense) -> None:
        self._require_unchanged("indices", values)

    @property
    @uncompiled
    def indptr(self) -> Dense:
        """Where each row, or for CSC each column, starts in indices. It is read-only."""
        return self._pattern_array("offsets")

    @indptr.setter
    def indptr(self, values: Dense) -> None:
        self._require_unchanged("indptr", values)

    def _require_unchanged(self, name: str, values: Dense) -> None:
        """Programs convert these arrays to the width that some library wants. A matrix chooses its own."""
        own, x = getattr(self, name), as_dense(values, name)[1]
        if type(x) is not type(own) or x.shape != own.shape or not bool((x == own).all()):
            raise AttributeError(f"{name} is read-only; make a new matrix, as with csr_array((data, indices, indptr))")

    @uncompiled
    def _coordinate(self, name: str) -> Dense:
        if self._label == "coo" and self._has_format_arrays():
            return self._lend(name)
        if self._view.block:
            raise AttributeError("a BSR matrix has no coordinates; call its tocoo()")
        return self._pattern_array("indices" if (name == "row") == self._view.transposed else "majors")

    def _set_coordinate(self, name: str, values: Dense) -> None:
        self._require_format("coo", f"a {name} that can be replaced")
        self._replace(name, values)

    @property
    def row(self) -> Dense:
        """The row of each element of data. That of a COO matrix can be replaced."""
        return self._coordinate("row")

    @row.setter
    def row(self, values: Dense) -> None:
        self._set_coordinate("row", values)

    @property
    def col(self) -> Dense:
        """As row, for the columns."""
        return self._coordinate("col")

    @col.setter
    def col(self, values: Dense) -> None:
        self._set_coordinate("col", values)

    @property
    def coords(self) -> tuple[Dense, Dense]:
        """``(row, col)``."""
        return self.row, self.col

    @coords.setter
    def coords(self, values: tuple[Dense, Dense]) -> None:
        self.row, self.col = values

    @uncompiled
    def nonzero(self) -> tuple[Dense, Dense]:
        """The rows and the columns of the cells that are not zero, row by row."""
        context, a = self._context(), self._view
        by_columns = a.is_tall
        entries = _entries.without_zeros(context, (a.transpose() if by_columns else a).canonical_rows(context))
        rows, columns = _core.row_indices(context.queue, entries), entries.indices
        if by_columns:
            in_order = _core.sort_entries(context.queue, _arrays.as_row(context, rows, columns, a.shape[0]))
            rows, columns = in_order.indices, in_order.values
        return context.export(rows), context.export(columns)

    def _in_format(self, by_columns: bool, copy: bool) -> Self:
        context, a = self._context(), self._view
        if not a.block and a.transposed == by_columns:
            return self._of(a.snapshot(context), self._library) if copy or self._label else self
        rows = (a.transpose() if by_columns else a).rows(context)
        canonical = a.storage.is_canonical(context)
        return self._of(View(Storage(context, rows, canonical=canonical, beside=a.storage), by_columns), self._library)

    @uncompiled
    def tocsr(self, copy: bool = False) -> Self:
        """As compressed rows. Without `copy`, a CSR matrix gives itself."""
        return self._in_format(False, copy)

    @uncompiled
    def tocsc(self, copy: bool = False) -> Self:
        """As compressed columns. Without `copy`, a CSC matrix gives itself."""
        return self._in_format(True, copy)

    @uncompiled
    def tocoo(self, copy: bool | None = None) -> Self:
        """A matrix whose format is "coo", to read row, col and data from. It is still stored compressed.

        By default it is a copy, unless this matrix is COO.
        """
        if self.format == "coo":
            return self._copy() if copy else self
        a = self._view
        result = self._in_format(a.transposed and not a.block, copy is not False)
        result = self._seen_as(False, False) if result is self else result
        result._take_label("coo")
        return result

    @uncompiled
    def to_bsr(self, blocksize: tuple[int, int]) -> Self:
        """A copy in blocks of this shape, which need not divide the matrix's."""
        block = _importing.parse_sizes(blocksize, "blocksize", 1)
        return self._of(self._view.in_blocks(self._context(), block), self._library)

    def tobsr(self, blocksize: tuple[int, int] | None = None, copy: bool = False) -> Self:
        """As to_bsr(), by default with the present blocksize. Without `copy`, a matrix in those blocks gives itself."""
        block = self.blocksize if blocksize is None else _importing.parse_sizes(blocksize, "blocksize", 1)
        return self if self._view.block == block and not copy else self.to_bsr(block)

    @uncompiled
    def _in_name(self, form: Format, copy: bool) -> Self:
        if self.format == form:
            return self._copy() if copy else self
        result = self._in_format(self._view.is_tall, True)
        result._take_label(form)
        return result

    def tolil(self, copy: bool = False) -> Self:
        """A matrix whose format is "lil", for many small assignments. It is still stored compressed."""
        return self._in_name("lil", copy)

    def todok(self, copy: bool = False) -> Self:
        """As tolil(), with keys(), values() and items() in place of rows."""
        return self._in_name("dok", copy)

    def todia(self, copy: bool = False) -> Self:
        """A matrix whose format is "dia", and whose data has a row for each of its offsets."""
        return self._in_name("dia", copy)

    def asformat(self, format: str | None, copy: bool = False) -> Self:
        """In a format of SciPy's, such as "csr". None stands for the present one."""
        if (format := format or self.format) not in get_args(Format):
            raise ValueError(f"format must be one of {', '.join(get_args(Format))}, not {format!r}")
        result: Self = getattr(self, f"to{format}")(copy=copy)
        return result

    @property
    @uncompiled
    def has_canonical_format(self) -> bool:
        """Whether the indices of each row are sorted and distinct."""
        if self._label == "coo" and self._has_format_arrays():
            return False
        return self._view.storage.is_canonical(self._context())

    @has_canonical_format.setter
    def has_canonical_format(self, value: bool) -> None:
        """SciPy takes a program's word for it. A matrix finds out for itself."""

    @property
    @uncompiled
    def has_sorted_indices(self) -> bool:
        """Whether the indices of each row are sorted."""
        if self._view.storage.is_canonical(self._context()):
            return True
        context, pattern = self._context(), _entries.pattern_of_blocks(self._view.storage.native)
        found, wanted = (context.cast(x.indices, INT64) for x in (pattern, _core.sort_entries(context.queue, pattern)))
        return _arrays.count_nonzero(context, context.combine(found, "!=", wanted)) == 0

    @has_sorted_indices.setter
    def has_sorted_indices(self, value: bool) -> None:
        """As for has_canonical_format."""

    def _rearrange(self, context: DeviceContext, native: _core.Sparse, canonical: bool) -> None:
        storage = Storage(context, native, canonical=canonical)
        storage.reordered = True
        self._rebind(self._view._replace(storage=storage))

    @uncompiled
    def sum_duplicates(self) -> None:
        """Sorts each row and adds up its duplicates, in place."""
        context, storage = self._context(), self._view.storage
        if self._label == "coo":
            self._binding.arrays = None
        if not storage.is_canonical(context):
            self._rearrange(context, _entries.summed(context, storage.native), True)

    @uncompiled
    def sort_indices(self) -> None:
        """Sorts each row, in place. Duplicates stay, except those of a BSR matrix."""
        if self._view.block:
            self.sum_duplicates()
        elif not self.has_sorted_indices:
            context = self._context()
            self._rearrange(context, _core.sort_entries(context.queue, self._view.storage.native), False)

    def sorted_indices(self) -> Self:
        """A copy with sorted rows."""
        result = self._like(self._view.snapshot(self._context()))
        result.sort_indices()
        return result

    @uncompiled
    def eliminate_zeros(self) -> None:
        """Removes the stored zeros, or the blocks of zeros, in place."""
        context, storage = self._context(), self._view.storage
        native = _entries.without_zeros(context, _entries.without_blocks(context, storage.native))
        native = _entries.to_blocks(context, native, storage.block) if storage.block else native
        if native.values.size < storage.native.values.size:
            self._rearrange(context, native, storage.canonical)

    def prune(self) -> None:
        """Does nothing, since a matrix keeps no capacity for more entries. gossamer.prune() removes small ones."""

    def check_format(self, full_check: bool = True) -> None:
        """Raises ValueError if an index is out of range, which only a change to shared arrays can bring about."""
        _importing.validate(self._context(), self._view.storage.native, "indices")

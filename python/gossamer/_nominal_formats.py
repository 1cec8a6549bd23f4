"""The members of gossamer.Matrix that belong to COO, DIA, LIL and DOK, the formats that it has only in name."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gossamer import _core, _entries
from gossamer._array_libraries import Dense, as_dense
from gossamer._base import MatrixBase
from gossamer._device import DeviceContext, require_same_device
from gossamer._format_arrays import Diagonals, FormatArrays, RowLists, Triplets
from gossamer._protocols import as_operand
from gossamer._storage import View
from gossamer._tracking import uncompiled

if TYPE_CHECKING:
    from typing_extensions import Self

_SWAPPED = {"row": "col", "col": "row"}


def _array_of(form: str, name: str, doc: str) -> property:
    def get(self: NominalFormats) -> Dense:
        self._require_format(form, name)
        return self._lend(name)

    def put(self: NominalFormats, x: Dense) -> None:
        self._require_format(form, name)
        self._replace(name, x)

    return property(get, put, doc=doc)


def _of_dictionary(name: str) -> property:
    """Other libraries take whatever has keys for a mapping, so only DOK has these attributes."""

    def get(self: NominalFormats) -> Callable[[], Any]:
        self._require_format("dok", name)
        method: Callable[[], Any] = getattr(self._as_dictionary(), name)
        return method

    return property(get, doc=f"For DOK, the {name}() of a dict from each (row, column) to its value.")


class NominalFormats(MatrixBase):
    __slots__ = ()

    def _require_format(self, form: str, name: str) -> None:
        if self.format != form:
            raise AttributeError(f"only a {form.upper()} matrix has {name}, and this one is {self.format.upper()}")

    def _has_format_arrays(self) -> bool:
        """Whether `data` is one of those, and not the storage's own."""
        return self._label in ("lil", "dia") or (self._label == "coo" and self._binding.arrays is not None)

    def _format_arrays(self) -> FormatArrays:
        binding = self._binding
        if self._conjugated or (self._transposed and self._label != "coo") or binding.arrays is None:
            arrays = self._make_format_arrays()
            self._detach(self._view.snapshot(self._context()))
            self._binding.arrays = arrays
        else:
            arrays = binding.arrays
        if isinstance(arrays, Diagonals):
            arrays.complete(self._context(), self._binding.settled)
        return arrays

    def _make_format_arrays(self) -> FormatArrays:
        context, a = self._context(), self._view
        if self._label != "coo":
            return Diagonals({}) if self._label == "dia" else RowLists.of(context, a)
        stored = (a.with_own_values(context) if a.conjugated else a).storage.native
        majors, minors = map(context.library.adopt, (_core.row_indices(context.queue, stored), stored.indices))
        row, col = (minors, majors) if a.transposed else (majors, minors)
        triplets = Triplets({"data": context.library.adopt(stored.values), "row": row, "col": col})
        if not (a.storage.constant or a.conjugated):  # The user may hold these values already.
            triplets.replace("data", triplets.arrays["data"])
        return triplets

    @uncompiled
    def _lend(self, name: str) -> Dense:
        arrays = self._format_arrays()
        return arrays.lend(_SWAPPED.get(name, name) if self._transposed else name)

    @uncompiled
    def _replace(self, name: str, x: Any) -> None:
        arrays = self._format_arrays()
        if self._label != "lil":
            library, x = as_dense(as_operand(x), name)
            require_same_device({"the matrix": self._binding.settled.storage.device, name: library.device_of(x)})
        arrays.replace(_SWAPPED.get(name, name) if self._transposed else name, x)
        if name == "data":  # Its type is the matrix's. If the other arrays do not fit it yet, the next use says so.
            with contextlib.suppress(ValueError):
                arrays.write_into(self._binding)

    def _moved(self, view: View, source: DeviceContext, target: DeviceContext) -> Self:
        """This matrix, whose storage has been copied to another device."""
        other, arrays = self._like(view), self._binding.arrays
        if isinstance(arrays, Triplets) and not self._conjugated and target.has_library:
            own = arrays.for_copy(self._transposed).arrays
            copies = {
                name: source.borrow_flat(x, source.library.dtype_of(x)).copy(source.queue, target.queue)
                for name, x in own.items()
            }
            other._binding.arrays = Triplets({name: target.export(x) for name, x in copies.items()})
        return other

    def _with_offsets(self, offsets: Sequence[int]) -> Self:
        """Gives a new DIA matrix these diagonals, in this order."""
        self._binding.arrays = Diagonals({"offsets": np.array(offsets, np.int64)})
        return self

    @uncompiled
    def _as_dictionary(self) -> dict[tuple[int, int], Any]:
        context = self._context()
        entries = _entries.without_zeros(context, self._view.canonical_rows(context))
        rows, columns = (
            context.to_numpy(x).tolist() for x in (_core.row_indices(context.queue, entries), entries.indices)
        )
        return dict(zip(zip(rows, columns, strict=True), context.to_numpy(entries.values), strict=True))

    offsets = _array_of("dia", "offsets", "For DIA, the diagonal that each row of data holds.")
    rows = _array_of("lil", "rows", "For LIL, a list of columns for each row. Its values are a list in data.")
    keys, values, items = map(_of_dictionary, ("keys", "values", "items"))

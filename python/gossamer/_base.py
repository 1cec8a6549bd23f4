"""What every member of gossamer.Matrix stands on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gossamer._array_libraries import Library, device_name
from gossamer._binding import Binding, Target
from gossamer._device import DeviceContext
from gossamer._protocols import SparseOperand
from gossamer._storage import View

if TYPE_CHECKING:
    from typing_extensions import Self


class MatrixBase(SparseOperand):
    __slots__ = ("__weakref__", "_binding", "_conjugated", "_coordinates", "_library", "_transposed")

    _binding: Binding
    # How this matrix reads the binding's view.
    _transposed: bool
    _conjugated: bool
    _coordinates: bool  # whether it calls itself COO
    _library: Library | None  # gives the stream, and the kind of dense results, where no dense operand does

    def _start(self, view: View, library: Library | None) -> None:
        self._binding, self._library = Binding(view), library
        self._transposed = self._conjugated = self._coordinates = False

    @classmethod
    def _of(cls, view: View, library: Library | None) -> Self:
        matrix = object.__new__(cls)
        matrix._start(view, library)
        return matrix

    def _seen_as(self, transposed: bool, conjugated: bool) -> Self:
        """A matrix that follows this one's changes."""
        other = object.__new__(type(self))
        other._binding, other._library, other._coordinates = self._binding, self._library, self._coordinates
        other._transposed, other._conjugated = self._transposed != transposed, self._conjugated != conjugated
        return other

    def _like(self, view: View) -> Self:
        """A new matrix that calls its format what this one does."""
        other = self._of(view, self._library)
        other._coordinates = self._coordinates
        return other

    @property
    def _view(self) -> View:
        a = self._binding.view
        if not (self._transposed or self._conjugated):
            return a
        return View(a.storage, a.transposed != self._transposed, a.conjugated != self._conjugated)

    def _context(self) -> DeviceContext:
        return self._binding.view.context(self._library)

    def _changing(self) -> Target:
        return Target(self._binding, self._transposed, self._conjugated, self._library)

    def _rebind(self, view: View) -> None:
        with self._changing() as target:
            target.replace(view)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self._binding.settled.shape
        return (columns, rows) if self._transposed else (rows, columns)

    @property
    def ndim(self) -> int:
        return 2

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._binding.settled.storage.dtype

    @property
    def nnz(self) -> int:
        """The number of stored values, zeros and duplicates included."""
        return self._binding.view.storage.native.values.size

    @property
    def size(self) -> int:
        """The same as nnz."""
        return self.nnz

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return device_name(self._binding.view.storage.device)

    @property
    def format(self) -> Literal["csr", "csc", "bsr", "coo"]:
        a = self._view
        return "bsr" if a.block else "coo" if self._coordinates else "csc" if a.transposed else "csr"

    @property
    def blocksize(self) -> tuple[int, int]:
        """The shape of a BSR matrix's blocks, and (1, 1) for any other."""
        return self._view.block or (1, 1)

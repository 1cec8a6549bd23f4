"""What every member of gossamer.Matrix stands on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from gossamer import _entries
from gossamer._array_libraries import Library, device_name
from gossamer._binding import Binding, Target
from gossamer._device import DeviceContext
from gossamer._protocols import SparseOperand
from gossamer._storage import Storage, View
from gossamer._tracking import uncompiled

if TYPE_CHECKING:
    from typing_extensions import Self


Format = Literal["csr", "csc", "bsr", "coo", "lil", "dok", "dia"]
STORE_NO_ZEROS = ("lil", "dok")
_set_class = vars(object)["__class__"].__set__  # NotAnArray hides it.


class MatrixBase(SparseOperand):
    __slots__ = ("__dict__", "__weakref__", "_binding", "_conjugated", "_label", "_library", "_transposed")

    _CLASSES: ClassVar[tuple[type[Any], ...]] = ()  # Matrix and CscMatrix. A user's subclass stays as it is.
    _binding: Binding
    # How this matrix reads the binding's view.
    _transposed: bool
    _conjugated: bool
    _label: Format | None  # a format that it has only in name
    _library: Library | None  # gives the stream, and the kind of dense results, where no dense operand does

    def _start(self, view: View, library: Library | None) -> None:
        self._binding, self._library = Binding(view), library
        self._transposed, self._conjugated = False, False
        self._take_label(None)

    def _class_if(self, label: Format | None, transposed: bool) -> type[Self]:
        """The class of a matrix with this one's binding, which follows its format."""
        if type(self) not in self._CLASSES:
            return type(self)
        a = self._binding.settled
        return self._CLASSES[1 if label is None and a.transposed != transposed and not a.block else 0]

    def _take_label(self, label: Format | None) -> None:
        self._label = label
        if type(self) is not (wanted := self._class_if(label, self._transposed)):
            _set_class(self, wanted)

    @classmethod
    def _of(cls, view: View, library: Library | None) -> Self:
        matrix = object.__new__(cls)
        matrix._start(view, library)
        return matrix

    def _seen_as(self, transposed: bool, conjugated: bool) -> Self:
        """A matrix that follows this one's changes."""
        # torch.compile traces this, and cannot change an object's class.
        other = object.__new__(self._class_if(self._label, self._transposed != transposed))
        other._binding, other._library, other._label = self._binding, self._library, self._label
        other._transposed, other._conjugated = self._transposed != transposed, self._conjugated != conjugated
        return other

    def _like(self, view: View) -> Self:
        """A new matrix that calls its format what this one does."""
        other = self._of(view, self._library)
        other._take_label(self._label)
        return other

    def _copy(self) -> Self:
        other = object.__new__(type(self))
        other._start_as_copy(self)
        return other

    def _start_as_copy(self, source: MatrixBase) -> None:
        self._start(source._view.snapshot(source._context()), source._library)
        self._take_label(source._label)
        arrays = source._binding.arrays
        if arrays and source._label and not source._conjugated:
            self._binding.arrays = arrays.for_copy(source._transposed)

    def _detach(self, view: View) -> None:
        """From now on the matrix is `view`, and follows the changes of no other."""
        label = self._label
        self._start(view, self._library)
        self._take_label(label)

    @property
    def _view(self) -> View:
        if self._binding.may_hold_zeros:
            self._drop_zeros()
        a = self._binding.view
        return self._oriented(a) if self._transposed or self._conjugated else a

    @uncompiled
    def _drop_zeros(self) -> None:
        binding = self._binding
        context, a = self._context(), binding.view
        if (kept := _entries.without_zeros(context, a.storage.native)).values.size < a.storage.native.values.size:
            binding.settled = a._replace(storage=Storage(context, kept, canonical=a.storage.canonical))
            binding.settled.storage.reordered = True
        binding.may_hold_zeros = False

    def _oriented(self, a: View) -> View:
        """One of the binding's views, as this matrix reads it."""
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
        arrays = self._binding.arrays
        return len(arrays.arrays["data"]) if arrays and self._label == "coo" else self._view.storage.native.values.size

    @property
    def size(self) -> int:
        """The same as nnz."""
        return self.nnz

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return device_name(self._binding.settled.storage.device)

    @property
    def format(self) -> Format:
        a = self._oriented(self._binding.settled)
        return "bsr" if a.block else self._label or ("csc" if a.transposed else "csr")

    @property
    def blocksize(self) -> tuple[int, int]:
        """The shape of a BSR matrix's blocks, and (1, 1) for any other."""
        return self._view.block or (1, 1)

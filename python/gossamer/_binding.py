"""What lets a matrix change in place, although a Storage never changes its pattern."""

from types import TracebackType
from typing import TYPE_CHECKING

from gossamer._array_libraries import Library
from gossamer._storage import View

if TYPE_CHECKING:
    from gossamer._format_arrays import FormatArrays
    from gossamer._pending import PendingCells


class Binding:
    """A matrix and its transposes hold one binding, and so follow each other's changes. A copy has another."""

    __slots__ = ("arrays", "may_hold_zeros", "pending", "settled")

    def __init__(self, view: View) -> None:
        view.storage.private = False
        self.settled = view  # the matrix without the pending assignments
        self.pending: PendingCells | None = None
        self.arrays: FormatArrays | None = None  # never beside pending assignments
        self.may_hold_zeros = False  # True from an assignment to LIL or DOK, which store none, until they are dropped

    @property
    def view(self) -> View:
        if (pending := self.pending) is not None:
            pending.write_into(self)
        elif (arrays := self.arrays) is not None:
            arrays.write_into(self)
        return self.settled


class Target:
    """A matrix while it is being changed. Use it in a `with` statement."""

    def __init__(self, binding: Binding, transposed: bool, conjugated: bool, library: Library | None) -> None:
        self._binding, self._transposed, self._conjugated = binding, transposed, conjugated
        self.library = library
        self._private = binding.view.storage.private
        self._written = False

    def __enter__(self) -> "Target":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        storage = self._binding.view.storage
        if self._written and storage.constant:
            storage.forget()
            self.view.context(self.library).queue.synchronize()
        storage.private = self._private

    def _oriented(self, a: View) -> View:
        return View(a.storage, a.transposed != self._transposed, a.conjugated != self._conjugated)

    @property
    def view(self) -> View:
        return self._oriented(self._binding.view)

    def replace(self, a: View) -> None:
        """From now on the matrix is `a`, and shares nothing with the arrays that the user may hold."""
        self._binding.settled, self._private, self._written = self._oriented(a), False, False
        self._binding.arrays = None

    def writable(self) -> View:
        """The same matrix, with values that may be overwritten until the `with` statement ends."""
        a = self.view
        if a.storage.read_only:
            raise ValueError("the values of this matrix are read-only, as those of its source are; change a copy()")
        if a.storage.constant and not self._private:
            self.replace(a.with_own_values(a.context(self.library)))
            self._private = True
        self._written, self._binding.arrays = True, None
        return self.view

    def expose(self) -> View:
        """The same matrix, with values that the user may overwrite at any time."""
        a = self.view
        if a.storage.constant or (a.conjugated and not a.storage.foreign):
            self.replace(a.with_own_values(a.context(self.library), constant=False))
        return self.view

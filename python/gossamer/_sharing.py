"""Patterns that another library can reach, and may rearrange in place without being asked."""

import weakref
from typing import Any

import numpy as np

from gossamer import _core
from gossamer._array_libraries import CPU, NUMPY
from gossamer._device import DeviceContext
from gossamer._dtypes import INT64

_FIRST_ENTRIES = 1024


class SharedPattern:
    """Notices a sort, or the loss of duplicates or zeros, by reading three numbers."""

    def __init__(self, context: DeviceContext, a: _core.Sparse, canonical: bool) -> None:
        self._count = a.indices.size
        # Only SciPy drops entries in place, and a read on a GPU would wait for the stream.
        self._may_shrink = context.device == CPU
        if self._may_shrink or not canonical:
            self._offsets = context.library.adopt(a.offsets)
        if not canonical:
            self._indices = context.library.adopt(a.indices)
        self._descent = None if canonical else self._find_descent(context)

    def _find_descent(self, context: DeviceContext) -> int | None:
        """An entry whose column is below that of the one before it in its row. Any sort ends that."""
        library, offsets = context.library, context.library.convert(self._offsets, INT64)
        for indices in (self._indices[:_FIRST_ENTRIES], self._indices):  # Most unsorted matrices show it at once.
            descents = library.module.where(indices[1:] < indices[:-1])[0] + 1
            if len(descents) > 0:
                is_within = library.take(offsets, library.module.searchsorted(offsets, descents)) != descents
                if len(within_rows := descents[is_within]) > 0:
                    return int(within_rows[0])
        return None

    def has_changed(self, context: DeviceContext) -> bool:
        """Whether the rows have been sorted since the last call. Refuses a pattern that has lost entries."""
        if self._may_shrink and self._offsets[-1].item() != self._count:
            raise ValueError(
                "the source of this copy=False matrix has lost entries, as by sum_duplicates(), which SciPy also calls "
                "unasked, or eliminate_zeros(); make a new Matrix from it"
            )
        k = self._descent
        if k is None or context.queue.capturing or self._indices[k] < self._indices[k - 1]:
            return False
        self._descent = None
        return True


class LentPattern:
    """Notices any change to the index arrays that as_scipy() lends, by a comparison while SciPy has them."""

    def __init__(self, a: _core.Sparse, shared: SharedPattern | None) -> None:
        self._matrix, self._shared = a, shared
        self._lent: list[weakref.ref[Any]] = []
        self._copies: list[Any] | None = None

    def _arrays(self) -> tuple[Any, Any]:
        return NUMPY.adopt(self._matrix.indices), NUMPY.adopt(self._matrix.offsets)

    def lend(self) -> tuple[Any, Any]:
        arrays = self._arrays()
        # Every view of an array keeps its base alive.
        bases = (x.base if isinstance(x.base, np.ndarray) else x for x in arrays)
        self._lent = [*(each for each in self._lent if each() is not None), *map(weakref.ref, bases)]
        self._copies = self._copies or [x.copy() for x in arrays]
        return arrays

    def has_changed(self, context: DeviceContext) -> bool:
        """Since the last call. Refuses a pattern that is no longer valid."""
        was_sorted = self._shared is not None and self._shared.has_changed(context)
        if (copies := self._copies) is None:
            return was_sorted
        is_lent = any(reference() is not None for reference in self._lent)
        changed = not all(map(np.array_equal, self._arrays(), copies))
        if changed:
            _core.validate(context.queue, self._matrix, "the matrix that was lent to SciPy")
        if changed or not is_lent:
            self._copies = [x.copy() for x in self._arrays()] if is_lent else None
        return changed or was_sorted

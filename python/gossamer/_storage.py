"""A matrix's arrays, and the plans and other forms of them that it keeps."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gossamer import _arrays, _core, _entries, _tensors
from gossamer._array_libraries import CPU, Dense, Library
from gossamer._device import DeviceContext
from gossamer._dtypes import Dtype, is_integer, narrowest_index_dtype, require_lossless_kind
from gossamer._entries import retyped, summed
from gossamer._gpu_memory import StreamUses, bury_undead
from gossamer._sharing import LentPattern, SharedPattern

__all__ = ["MIN_TALL_ROWS", "Storage", "View", "by_rows_or_columns", "is_tall", "retyped", "summed"]

Kept = TypeVar("Kept")

MIN_TALL_ROWS = 2**20


def is_tall(shape: tuple[int, int], *operands: "View", entries: int = 0) -> bool:
    """Whether an offset for each row of a result would dwarf both the operands and an offset for each column."""
    if shape[0] < MIN_TALL_ROWS:
        return False
    stored = sum(a.storage.native.offsets.size + a.storage.native.values.size for a in operands)
    return shape[0] > 16 * (shape[1] + stored + entries)


def by_rows_or_columns(compute: Callable[..., "Storage"], *operands: "View") -> "View":
    """``compute(*operands)``, of their shape. A tall one is computed from the transposes, and so comes out as CSC."""
    if is_tall(operands[0].shape, *operands):
        return View(compute(*(a.transpose() for a in operands)), transposed=True)
    return View(compute(*operands))


class Storage:
    """Valid CSR or BSR arrays. Whatever it holds is complete, so any stream may read it.

    Its pattern never changes, and others may share it. It is `constant` unless the user can reach its values, and
    `foreign` if all its arrays are another library's. It may share arrays with the storage that it is `beside`.

    It takes no lock, which a fork could leave held: threads that race each make the same plan, and one is kept.
    """

    # See _edges.py.
    edges: _core.Array | None = None
    reordered = False
    # True from an assignment until anything else uses the storage, so that the next one need not copy the values.
    private = False
    read_only = False  # True if the values are those of a NumPy array that may not be written

    def __init__(
        self,
        context: DeviceContext,
        native: _core.Sparse,
        *,
        constant: bool = True,
        canonical: bool = False,
        order_is_known: bool = False,
        beside: "Storage | None" = None,
    ) -> None:
        self._streams: StreamUses = beside._streams if beside else StreamUses(context.queue)
        self._streams.add(context.queue)
        self._kept: dict[Hashable, Any] = {}
        self.uses: dict[Hashable, int] = {}  # of each kind of product
        self.lent: dict[str, Dense] = {}  # NumPy's arrays on the same memory, since loops ask for them
        self.native = native
        self.shape = native.shape
        self.block = native.block
        self.device = context.device
        self.dtype: Dtype = np.dtype(native.values.dtype)
        self.index_dtype: Dtype = np.dtype(native.indices.dtype)
        self.constant = constant
        self.foreign = not constant and beside is None
        self.canonical = canonical  # True if rows are known to be sorted and free of duplicates
        self._order_is_known = order_is_known  # True if they are otherwise known not to be
        self.last_sparse_product: Any = None
        self.sorts = 0  # how often the source has rearranged shared arrays
        self._shared: SharedPattern | LentPattern | None
        self._shared = SharedPattern(context, native, self.is_canonical(context)) if self.foreign else None
        context.queue.synchronize()
        bury_undead()

    def __del__(self) -> None:
        # vars() makes a dict. Python 3.12 can crash if a finalizer does that during its last collection.
        if self._streams.are_unknown_to_pool():
            self._streams.before_freeing(vars(self))

    def note_use(self, context: DeviceContext) -> None:
        if context.device != CPU:
            self._streams.add(context.queue)
            context.queue.keep_with_graph(self)

    def open(self, context: DeviceContext) -> None:
        """Comes before any call reads the arrays."""
        self.note_use(context)
        self.private = False
        if self._shared and self._shared.has_changed(context):
            self.forget()
            self.sorts, self.canonical, self._order_is_known = self.sorts + 1, False, False

    def lend_pattern(self) -> tuple[Dense, Dense]:
        """The indices and the offsets of a foreign storage on the CPU, for a library that may overwrite them."""
        if not isinstance(self._shared, LentPattern):
            self._shared = LentPattern(self.native, self._shared)
        return self._shared.lend()

    def forget(self) -> None:
        """Drops the plans and the other forms."""
        self._kept, self.uses, self.last_sparse_product = {}, {}, None

    def has_kept(self, key: Hashable) -> bool:
        return key in self._kept

    def keep(self, context: DeviceContext, key: Hashable, make: Callable[[], Kept]) -> Kept:
        kept: Kept | None = self._kept.get(key)
        if kept is not None:
            return kept
        made = make()
        if not context.queue.capturing:  # What is made during a capture is filled in only when the graph runs.
            context.queue.synchronize()
            made = self._kept.setdefault(key, made)
        return made

    @functools.cached_property
    def tensors(self) -> _tensors.Tensors:
        """For torch's operators."""
        self.private = False
        return _tensors.share(self, self.native, self.edges)

    def is_canonical(self, context: DeviceContext) -> bool:
        """Looks once, if it is not known."""
        if not (self.canonical or self._order_is_known or context.queue.capturing):
            self.canonical = _core.is_canonical(context.queue, _entries.pattern_of_blocks(self.native))
            self._order_is_known = True
        return self.canonical

    def with_values(self, context: DeviceContext, values: _core.Array, constant: bool = True) -> "Storage":
        """The same pattern."""
        a = self.native
        # torch's operators find a storage by its offsets, so those are never shared.
        offsets, indices = context.copy(a.offsets), context.copy(a.indices) if self.foreign else a.indices
        native = _core.Sparse(a.shape, offsets, indices, values, a.block)
        other = Storage(context, native, constant=constant, canonical=self.canonical, beside=self)
        other.edges, other.reordered = self.edges, self.reordered or self.sorts > 0
        return other


class View(NamedTuple):
    """A storage as it is, transposed, conjugated, or both."""

    storage: Storage
    transposed: bool = False
    conjugated: bool = False

    @classmethod
    def of_cells(cls, context: DeviceContext, cells: _core.Array) -> "View":
        return cls(Storage(context, _entries.of_cells(context, cells), canonical=True))

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = self.storage.shape
        return (cols, rows) if self.transposed else (rows, cols)

    @property
    def block(self) -> tuple[int, int] | None:
        block = self.storage.block
        return (block[1], block[0]) if block and self.transposed else block

    @property
    def is_tall(self) -> bool:
        """Whether a CSR copy would be out of all proportion."""
        return is_tall(self.shape, self)

    def transpose(self) -> "View":
        return View(self.storage, not self.transposed, self.conjugated)

    def conjugate(self) -> "View":
        return View(self.storage, self.transposed, not self.conjugated and self.storage.dtype.kind == "c")

    def context(self, library: Library | None) -> DeviceContext:
        context = DeviceContext(self.storage.device, library)
        self.storage.open(context)
        return context

    def is_lasting(self, dtype: Dtype) -> bool:
        """Whether operand() stays true to the matrix, as a copy of values that may change does not."""
        return self.storage.constant or (dtype == self.storage.dtype and self.storage.block is None)

    def operand(self, context: DeviceContext, dtype: Dtype, index_dtype: Dtype) -> _core.Sparse:
        """As CSR of these types, which is marked as transposed or conjugated if its values may change or it is tall."""
        storage, transposed, conjugated = self
        if not (transposed or conjugated or storage.block) and (dtype, index_dtype) == (
            storage.dtype,
            storage.index_dtype,
        ):
            return storage.native

        def make() -> _core.Sparse:
            if storage.block and self._keeps_a_copy:
                return _entries.without_blocks(
                    context, retyped(context, self.blocks(context, dtype), dtype, index_dtype)
                )
            a = _entries.without_blocks(context, self._stored(context, dtype, index_dtype))
            a = a.oriented(transposed, conjugated)
            return _entries.materialized(context, a) if self._keeps_a_copy else a

        if not self.is_lasting(dtype):
            return make()
        return storage.keep(context, ("operand", transposed, conjugated, dtype, index_dtype), make)

    def rows(
        self, context: DeviceContext, dtype: Dtype | None = None, index_dtype: Dtype | None = None
    ) -> _core.Sparse:
        """As CSR that is neither transposed nor conjugated."""
        a = self.operand(context, dtype or self.storage.dtype, index_dtype or self.entry_index_dtype)
        return _entries.materialized(context, a)

    def _stored(self, context: DeviceContext, dtype: Dtype, index_dtype: Dtype) -> _core.Sparse:
        """Duplicates add up differently as integers, so they do that before any conversion to or from those."""
        storage = self.storage
        if dtype != storage.dtype and (is_integer(dtype) or is_integer(storage.dtype)):
            storage = self.canonical(context).storage
        return retyped(context, storage.native, dtype, index_dtype)

    @property
    def _keeps_a_copy(self) -> bool:
        return self.storage.constant and not self.is_tall

    def canonical_rows(self, context: DeviceContext, dtype: Dtype | None = None) -> _core.Sparse:
        """As rows(), but sorted and free of duplicates."""
        a = self.rows(context, dtype)
        return a if self.storage.is_canonical(context) else summed(context, a)

    def canonical(self, context: DeviceContext) -> "View":
        """In the same format, but sorted and free of duplicates."""
        storage = self.storage
        if storage.is_canonical(context):
            return self

        def make() -> Storage:
            result = Storage(context, summed(context, storage.native), canonical=True)
            result.reordered = True
            return result

        result = storage.keep(context, "summed", make) if storage.constant else make()
        result.open(context)
        return self._replace(storage=result)

    def with_own_values(self, context: DeviceContext, constant: bool = True) -> "View":
        """A copy whose values may be written. It is not marked as conjugated."""
        values = self.storage.native.values
        values = _arrays.conjugated(context, values) if self.conjugated else context.copy(values)
        return View(self.storage.with_values(context, values, constant), self.transposed)

    def snapshot(self, context: DeviceContext) -> "View":
        """A matrix that no later change reaches. It shares the arrays and the plans if it can."""
        return self if self.storage.constant else self.with_own_values(context)

    def converted(self, context: DeviceContext, dtype: Dtype) -> "View":
        """Itself if it has this type."""
        a, found = self, self.storage.dtype
        if dtype == found:
            return self
        require_lossless_kind(found, dtype)
        if is_integer(dtype) or is_integer(found):
            a = self.canonical(context)
        stored = a.storage.native.values
        values = context.cast(stored, dtype)
        storage = a.storage.with_values(context, context.copy(values) if values.address == stored.address else values)
        return View(storage, a.transposed, a.conjugated and dtype.kind == "c")

    def blocks(self, context: DeviceContext, dtype: Dtype) -> _core.Sparse:
        """As non-transposed BSR with its own block shape, or as rows() if it has none."""
        storage, block = self.storage, self.block
        if block is None:
            return self.rows(context, dtype)
        a = self._stored(context, dtype, storage.index_dtype)
        if self.transposed:
            return _entries.moved(context, a, lambda b: _core.transpose_blocks(context.queue, b, self.conjugated))
        if self.conjugated:
            return _entries.with_values(a, _arrays.conjugated(context, a.values))
        return a

    def in_blocks(self, context: DeviceContext, block: tuple[int, int]) -> "View":
        """A copy as BSR."""
        if self.is_tall:
            return self.transpose().in_blocks(context, (block[1], block[0])).transpose()
        native = _entries.to_blocks(context, self.operand(context, self.storage.dtype, self.entry_index_dtype), block)
        return View(Storage(context, native, canonical=True))

    @property
    def entry_index_dtype(self) -> Dtype:
        storage = self.storage
        if storage.block is None:
            return storage.index_dtype
        return narrowest_index_dtype(*storage.shape, storage.native.values.size)

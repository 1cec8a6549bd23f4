"""The patterns that the graph operations take, made from a matrix's arrays and kept with it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from gossamer import _core, _importing, _tensors
from gossamer._array_libraries import Dense, load
from gossamer._device import DeviceContext
from gossamer._dtypes import FLOAT32, is_integer
from gossamer._products import PRODUCTS_BEFORE_PLANNING
from gossamer._storage import Storage, View

# A plan costs a few products, and changes no result. It repays that sooner if the dense operands outgrow the cache.
LARGE_PRODUCTS_BEFORE_PLANNING = 3
LARGE_OPERAND_BYTES = 16 << 20

_TORCH = load("torch")
_to_dlpack = _TORCH.module.utils.dlpack.to_dlpack


def capsule(x: Dense) -> Any:
    return None if x is None else _to_dlpack(x.resolve_neg() if x.is_neg() else x)


def rebuild(values: Dense, offsets: Dense, indices: Dense, shape: Sequence[int], block: Sequence[int]) -> Storage:
    """A traced graph may have come from a file, so its arrays are checked like any others."""
    data = values.reshape(len(indices), *block)
    parts = _importing.Parts(shape, {"data": data.detach(), "indices": indices, "indptr": offsets})
    return _importing.build(parts, None, copy=True)[0].storage


class Patterns:
    """The patterns of the arrays that an operator was given, whose values are in the order of `edges` if any."""

    __slots__ = ("_by_edges", "_context", "_storage", "_transposed", "queue")

    def __init__(self, offsets: Dense, indices: Dense, edges: Dense, shape: Sequence[int], transposed: bool) -> None:
        storage = _tensors.owner_of(offsets, indices, shape)
        if storage and edges is not None:
            own = storage.tensors.edges
            storage = storage if own is not None and _tensors.is_same(edges, own) else None
        if not storage:
            storage = _rebuild_with_edges(offsets, indices, edges, shape)
        self._storage, self._by_edges, self._transposed = storage, edges is not None, transposed
        self._context = View(storage).context(_TORCH)
        self.queue = self._context.queue
        if storage.sorts:
            raise ValueError(
                "the source of this copy=False matrix has been sorted, which moved its entries; make it anew"
            )

    def are_lasting(self) -> bool:
        """Whether what get() gives now will still be right in a later call."""
        return self._storage.constant and not self.queue.capturing

    def keep_with_graph(self) -> None:
        """For such a later call, which may be captured."""
        self.queue.keep_with_graph(self._storage)

    def get(self, transposed: bool = False, gathered: int = 0, tiled: bool = False) -> _core.Pattern:
        """`gathered` is the size in bytes of the dense operands that its columns will index.

        A pattern for a sum in half precision is `tiled`.
        """
        context, a = self._context, View(self._storage, transposed != self._transposed)
        return _prepared(context, a, self._by_edges, tiled, gathered)


def with_own_values(context: DeviceContext, a: View, gathered: int) -> tuple[_core.Pattern, Dense]:
    """A pattern for a product of `a` in half precision, and its values as float32."""
    storage = a.storage
    if not storage.block and (not storage.constant or a.is_tall):
        return _prepared(context, a, False, True, gathered), storage.tensors.values.float()

    # A copy of a transpose has its values in order.
    def make(context: DeviceContext) -> tuple[_core.Pattern, Dense]:
        rows = a.rows(context, FLOAT32)
        return _core.Pattern.of(context.queue, rows, None), _TORCH.adopt(rows.values)

    if not storage.constant:
        return make(context)

    def kept(context: DeviceContext) -> tuple[_core.Pattern, Dense]:
        return storage.keep(context, ("half product", a.transposed), lambda: make(context))

    pattern = _tiled(context, a, "own", lambda context: kept(context)[0])
    return _planned_if_due(context, a, "own", pattern, gathered), kept(context)[1]


def _prepared(context: DeviceContext, a: View, by_edges: bool, tiled: bool, gathered: int) -> _core.Pattern:
    kind = by_edges, tiled
    pattern = _tiled(context, a, kind, lambda on: _kept(on, a, by_edges)) if tiled else _kept(context, a, by_edges)
    return _planned_if_due(context, a, kind, pattern, gathered)


def _rebuild_with_edges(offsets: Dense, indices: Dense, edges: Dense, shape: Sequence[int]) -> Storage:
    storage = rebuild(indices.new_zeros(len(indices), dtype=_TORCH.module.float32), offsets, indices, shape, ())
    if edges is not None:
        context = View(storage).context(_TORCH)
        storage.edges = context.borrow_flat(edges, _TORCH.dtype_of(edges))
        _core.validate_rows(context.queue, storage.edges, len(indices))
    return storage


def _kept(context: DeviceContext, a: View, by_edges: bool) -> _core.Pattern:
    storage = a.storage

    def make() -> _core.Pattern:
        if a.transposed:
            return _kept(context, a.transpose(), by_edges).transposed(context.queue)
        edges = storage.edges if by_edges else None
        positions = None if edges is None else context.cast(edges, storage.index_dtype)
        return _core.Pattern.of(context.queue, storage.native, positions)

    return storage.keep(context, ("pattern", a.transposed, by_edges), make)


def _tiled(
    context: DeviceContext, a: View, kind: Hashable, find: Callable[[DeviceContext], _core.Pattern]
) -> _core.Pattern:
    """Tiles change the sums, so the first product looks for them. A list of edges is not worth that wait."""
    storage, key = a.storage, ("tiles", a.transposed, kind)
    if storage.edges is not None:
        return find(context)
    if not storage.has_kept(key) and context.queue.capturing:
        # A capture cannot wait, but another stream can, and the arrays that it reads are complete.
        cuda = _TORCH.module.cuda
        with cuda.stream(cuda.Stream(storage.device)):
            storage.note_use(beside := DeviceContext(storage.device, _TORCH))
            return _tiled(beside, a, kind, find)
    return storage.keep(context, key, lambda: find(context).tiled(context.queue))


def _planned_if_due(
    context: DeviceContext, a: View, kind: Hashable, pattern: _core.Pattern, gathered: int
) -> _core.Pattern:
    """Every `kind` of pattern of a view shares one plan, except that of integers with their duplicates added up."""
    storage = a.storage
    key = "pattern's plan", a.transposed, kind == "own" and is_integer(storage.dtype)
    if not storage.has_kept(key):
        uses = storage.uses[key] = storage.uses.get(key, 0) + 1
        due = LARGE_PRODUCTS_BEFORE_PLANNING if gathered >= LARGE_OPERAND_BYTES else PRODUCTS_BEFORE_PLANNING
        if uses <= due or context.queue.capturing:
            return pattern
    planned = storage.keep(context, key, lambda: pattern.planned(context.queue))
    return storage.keep(context, (key, kind), lambda: pattern.with_plan_of(planned))

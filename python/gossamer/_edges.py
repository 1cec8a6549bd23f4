"""How a matrix's stored order relates to the order in which its entries were given.

Storage.edges has the given position of each stored entry. Storage.reordered says that the orders differ, and that
how was not kept.
"""

from typing import Any

import numpy as np

from gossamer import _core, _importing
from gossamer._array_libraries import NUMPY, Dense, as_dense
from gossamer._device import DeviceContext
from gossamer._dtypes import FLOAT32, INT32, INT64
from gossamer._storage import Storage


def build(shape: object, edge_index: Dense) -> Storage:
    """With a one for each edge of a tensor of sources and targets, repeated or not."""
    sizes = _importing.parse_sizes(shape, "shape", 0)
    library, _ = as_dense(edge_index, "edge_index")
    found = library.dtype_of(edge_index)
    if found.kind not in "iu":
        raise TypeError(f"edge_index must hold integers, not {edge_index.dtype}")
    context = DeviceContext(library.device_of(edge_index), library)
    nodes = library.convert(edge_index, found if found == INT32 else INT64)
    ones = library.ones((nodes.shape[1],), FLOAT32, context.device)
    offsets, indices, permutation = _core.pattern_from_edges(context.queue, sizes, library.module.to_dlpack(nodes))
    storage = Storage(context, _core.Sparse(sizes, offsets, indices, library.borrow(ones)))
    storage.edges = permutation
    return storage


def inherit(copy: Storage, original: Storage, source: DeviceContext, target: DeviceContext) -> None:
    copy.reordered = original.reordered
    if original.edges is not None:
        copy.edges = original.edges.copy(source.queue, target.queue)


def state_of(storage: Storage) -> dict[str, Any]:
    """What a pickle of a matrix on the CPU says about its order."""
    if storage.edges is not None:
        return {"edges": NUMPY.adopt(storage.edges).astype("<i8").tobytes()}
    return {"reordered": True} if storage.reordered else {}


def restore(storage: Storage, state: dict[str, Any]) -> None:
    storage.reordered = bool(state.get("reordered"))
    if "edges" in state:
        edges = np.frombuffer(state["edges"], "<i8").astype(INT64)
        if not np.array_equal(np.sort(edges), np.arange(storage.native.indices.size)):
            raise ValueError("this pickle is damaged: its order of edges does not name each entry once")
        storage.edges = NUMPY.borrow(edges)

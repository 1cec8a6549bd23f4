"""Vectors that are cut as a square matrix's rows are, and stay with its blocks from one iteration to the next.

A product sends each block only its halo: the entries of other blocks' chunks that it reads.
"""

import contextlib
import itertools
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import dask.base
import numpy as np
from dask.delayed import Delayed

from gossamer._matrix import Matrix
from gossamer.dask._blocks import Array, Rows, move, offsets_of, stack
from gossamer.dask._graph import Arguments, tasks
from gossamer.dask._partitions import Cuts, Partition

Vector: TypeAlias = list[Delayed]
"""A NumPy array for each block."""


def persist(*groups: Sequence[Delayed]) -> list[list[Delayed]]:
    # Fusing tasks would drop the names of their workers.
    done = iter(dask.base.persist(*itertools.chain(*groups), optimize_graph=False))
    return [list(itertools.islice(done, len(group))) for group in groups]


def compute(values: Iterable[Delayed]) -> list[Any]:
    return list(dask.base.compute(*values, optimize_graph=False))


class Blocks:
    """The persisted blocks of a square matrix, and the workers that hold them."""

    def __init__(self, partition: Partition) -> None:
        partition = partition.by_rows()
        self.cuts, self.dtype, self.device = partition.cuts, partition.dtype, partition.device
        self.spans = list(itertools.pairwise(self.cuts))
        (self.matrices,) = persist(partition.blocks)
        self._homes = _workers_of(self.matrices)

    def beside(self, numbers: Iterable[int], function: Callable[..., Any], arguments: Arguments) -> list[Delayed]:
        """Tasks that run where these blocks are. If that worker dies, they run on any other."""
        pinned: Any = contextlib.nullcontext()
        if self._homes:
            homes = [self._homes[number] for number in numbers]
            pinned = dask.base.annotate(workers=lambda key: homes[key[1]], allow_other_workers=True)
        with pinned:
            return tasks(function, arguments)

    def map(self, function: Callable[..., Any], *operands: Any) -> list[Delayed]:
        """A task for each block."""
        return self.beside(range(len(self.spans)), function, self.broadcast(operands))

    def broadcast(self, operands: Iterable[Any]) -> Arguments:
        """Each block's arguments. A list has one for each, and anything else is the same for all."""
        count = len(self.spans)
        return zip(*(each if isinstance(each, list) else [each] * count for each in operands), strict=True)


def _workers_of(blocks: list[Delayed]) -> list[list[str]]:
    """Empty without a cluster."""
    distributed = sys.modules.get("distributed")
    futures = [distributed.futures_of(block) for block in blocks] if distributed else []
    if not distributed or not all(futures):
        return []
    distributed.wait(futures)
    holders = futures[0][0].client.who_has([future for future, *_ in futures])
    return [list(holders[future.key][:1]) for future, *_ in futures]


class Halos:
    """What each block reads of the others' chunks of a vector."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks
        halos = blocks.map(_halo_columns, blocks.matrices, blocks.spans)
        narrowed = blocks.map(_narrowed, blocks.matrices, blocks.spans, halos)
        halos, self.narrowed = persist(halos, narrowed)
        counts = np.array(compute(blocks.map(_count_by_source, halos, blocks.cuts)))
        #: The entries that travel in a product.
        self.size = int(counts.sum())
        self._routes = [(int(source), int(target)) for target, source in np.argwhere(counts)]
        arguments = [(halos[target], blocks.spans[source]) for source, target in self._routes]
        (self._positions,) = persist(self._at_sources(_positions_in, arguments))

    def _at_sources(self, function: Callable[..., Any], arguments: Arguments) -> list[Delayed]:
        return self.blocks.beside((source for source, _ in self._routes), function, arguments)

    def map(self, function: Callable[..., Any], x: Vector, *operands: Any) -> list[Delayed]:
        """As Blocks.map(). The first argument has the rows of x that go with the narrowed block's columns."""
        routes = self._routes
        sources = (x[source] for source, _ in routes)
        sent = self._at_sources(operator.getitem, zip(sources, self._positions, strict=True))
        chunks = [{number: chunk} for number, chunk in enumerate(x)]
        for (source, target), chunk in zip(routes, sent, strict=True):
            chunks[target][source] = chunk
        arguments = [
            (function, len(found), *map(found.get, sorted(found)), *others)
            for found, others in zip(chunks, self.blocks.broadcast(operands), strict=True)
        ]
        return self.blocks.beside(range(len(x)), _with_halo, arguments)

    def product(self, x: Vector) -> Vector:
        return self.map(_block_product, x, self.narrowed)


def _with_halo(function: Callable[..., Any], count: int, *arguments: Any) -> Any:
    return function(stack(*arguments[:count]), *arguments[count:])


def _halo_columns(block: Matrix, span: tuple[int, int]) -> Array:
    columns = Rows.of(block).indices
    return np.unique(columns[(columns < span[0]) | (columns >= span[1])])


def _count_by_source(halo: Array, cuts: Cuts) -> Array:
    return np.diff(np.searchsorted(halo, cuts))


def _positions_in(halo: Array, span: tuple[int, int]) -> Array:
    return halo[slice(*np.searchsorted(halo, span))] - span[0]


def _narrowed(block: Matrix, span: tuple[int, int], halo: Array) -> Matrix:
    """With only its own columns and those of its halo, in their order."""
    a, (start, stop) = Rows.of(block), span
    columns = np.searchsorted(halo, a.indices) + (np.clip(a.indices, start, stop) - start)
    return a._replace(indices=columns, columns=len(halo) + stop - start).matrix().to(block.device)


def _block_product(x: Array, block: Matrix) -> Any:
    if block.device != "cpu":
        return move(block @ move(x, block.device), "cpu")
    # The block keeps its plan, and the plan keeps this task's pool, so the result must not come from there.
    return block.matvec(x, out=np.empty(block.shape[0], x.dtype))


def diagonal_block(block: Matrix, span: tuple[int, int]) -> Matrix:
    a, (start, stop) = Rows.of(block), span
    kept = (a.indices >= start) & (a.indices < stop)
    offsets = offsets_of(kept)[a.offsets]
    square = a._replace(offsets=offsets, indices=a.indices[kept] - start, values=a.values[kept], columns=stop - start)
    return square.matrix().to(block.device)

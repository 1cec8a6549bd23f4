"""Gives the rows of a square matrix to other blocks, so that fewer of their neighbours are in another's.

Runs of rows are thin slices of a mesh at best. So the rows are gathered into cells around random seeds, the client cuts
the graph of those cells, and diffusion smooths the ragged cuts. No worker holds more than its own rows and their halo.
"""

import itertools
from typing import Any

import numpy as np
from dask.delayed import Delayed

from gossamer._matrix import Matrix
from gossamer.dask._bisection import recursive_bisection
from gossamer.dask._blocks import Array, Rows, offsets_of, stack
from gossamer.dask._graph import add, shared, tree_reduce
from gossamer.dask._halos import Blocks, Halos, Vector, compute, persist
from gossamer.dask._partitions import Partition, cuts_of_heights

#: Halos that together are a smaller share of a vector are left as they are.
_LARGE_HALOS = 0.1
#: With fewer rows in a block, an iteration's time is that of its tasks, whatever they send.
_MIN_ROWS_PER_BLOCK = 2000
_MIN_CELLS, _MIN_CELLS_PER_BLOCK = 2048, 64
_MAX_GROWTH_ITERATIONS, _SMOOTHING_ITERATIONS = 64, 16
_MAX_IMBALANCE = 1.2


class Shuffle:
    """Takes each row to the block that its label names. Rows that stay together keep their order."""

    def __init__(self, blocks: Blocks, labels: Vector, counts: Array) -> None:
        """`counts` has the number of rows that go from each old block to each new one, none of which is empty."""
        self.old_cuts, self.cuts = blocks.cuts, cuts_of_heights(counts.sum(axis=0).tolist())
        self._labels = labels
        self._routes = [(int(source), int(target)) for source, target in np.argwhere(counts)]
        #: The new number of each route's first row.
        self._starts = np.array(self.cuts[:-1]) + counts.cumsum(axis=0) - counts
        self._counts = counts

    def forward(self, blocks: Blocks, x: Vector) -> Vector:
        """Of a vector, or of a matrix's rows. Each new block goes where the old one of its number is."""
        arguments = [(x[source], self._labels[source], target) for source, target in self._routes]
        sent = blocks.beside((source for source, _ in self._routes), _rows_labelled, arguments)
        return blocks.beside(range(len(x)), stack, self._grouped(sent, 1))

    def backward(self, blocks: Blocks, x: Vector) -> Vector:
        firsts = self._starts - np.array(self.cuts[:-1])
        arguments = [(x[route[1]], int(firsts[route]), int(self._counts[route])) for route in self._routes]
        sent = blocks.beside((target for _, target in self._routes), _run_of_rows, arguments)
        groups = zip(self._labels, self._grouped(sent, 0), strict=True)
        return blocks.beside(range(len(x)), _interleaved, [(labels, *group) for labels, group in groups])

    def of_matrix(self, halos: Halos) -> Halos:
        """With its rows and columns renumbered."""
        old = halos.blocks
        numbers = old.map(_new_numbers, self._labels, list(self._starts))
        renumbered = halos.map(_with_columns, numbers, halos.narrowed, self.cuts[-1])
        moved = old.map(_on_device, self.forward(old, renumbered), old.device)
        return Halos(Blocks(Partition(moved, self.cuts, self.cuts[-1], old.dtype, old.device)))

    def _grouped(self, sent: list[Delayed], end: int) -> list[list[Delayed]]:
        groups: list[list[Delayed]] = [[] for _ in self._labels]
        for route, chunk in zip(self._routes, sent, strict=True):
            groups[route[end]].append(chunk)
        return groups


def with_smaller_halos(halos: Halos) -> tuple[Halos, Shuffle | None]:
    """The same matrix with smaller halos, or the given one where that cannot be had or would not pay."""
    blocks = halos.blocks
    count, rows = len(blocks.spans), blocks.cuts[-1]
    if halos.size <= _LARGE_HALOS * rows or rows < _MIN_ROWS_PER_BLOCK * count:
        return halos, None
    (links,) = persist(blocks.map(_links_of, halos.narrowed))
    cells, cell_count = _grow_cells(halos, links)
    (graph,) = compute([tree_reduce(add, halos.map(_links_between_cells, cells, links, cells, cell_count))])
    parts = recursive_bisection(graph + graph.T, graph @ np.ones(cell_count), count)
    scores = blocks.map(_scores_of_parts, cells, shared(parts), count)
    for _ in range(_SMOOTHING_ITERATIONS):
        scores = halos.map(_diffused, scores, links, scores)
    (labels,) = persist(blocks.map(_best_columns, scores))
    counts, loads = np.stack(compute(blocks.map(_count_labels, labels, links, count)), axis=1)
    allowed = max(_MAX_IMBALANCE * loads.sum() / count, loads.sum(axis=1).max())
    if not counts.sum(axis=0).all() or loads.sum(axis=0).max() > allowed:
        return halos, None
    shuffle = Shuffle(blocks, labels, counts)
    shuffled = shuffle.of_matrix(halos)
    return (shuffled, shuffle) if shuffled.size < halos.size else (halos, None)


def _grow_cells(halos: Halos, links: list[Delayed]) -> tuple[Vector, int]:
    """Each row's cell, and their number. The rows of a block that no cell reaches make one more."""
    blocks = halos.blocks
    count = len(blocks.spans)
    seeds = max(_MIN_CELLS_PER_BLOCK * count, _MIN_CELLS)
    firsts = [cut * seeds // blocks.cuts[-1] for cut in blocks.cuts]
    cells = blocks.map(_seeded, blocks.spans, list(itertools.pairwise(firsts)))
    unreached = blocks.cuts[-1]
    for _ in range(_MAX_GROWTH_ITERATIONS):
        (cells,) = persist(halos.map(_grown, cells, links, cells, seeds))
        before, unreached = unreached, sum(compute(blocks.map(_count_unreached, cells)))
        if unreached in (0, before):
            break
    return persist(blocks.map(_completed, cells, list(range(seeds, seeds + count))))[0], seeds + count


def _links_of(block: Matrix) -> Matrix:
    a = Rows.of(block)
    return a._replace(values=np.ones(len(a.indices), np.float32)).matrix()


def _one_hot(labels: Array, count: int) -> Matrix:
    """A negative label gives an empty row."""
    known = labels[labels >= 0]
    return Rows(offsets_of(labels >= 0), known, np.ones(len(known), np.float32), count, True).matrix()


def _best_columns(scores: Matrix) -> Array:
    """-1 for an empty row."""
    return np.where(np.diff(Rows.of(scores).offsets) > 0, np.ravel(scores.argmax(axis=1)), -1).astype(np.int32)


def _seeded(span: tuple[int, int], seeds: tuple[int, int]) -> Array:
    cells = np.full(span[1] - span[0], -1, np.int32)
    cells[np.random.default_rng(span[0]).choice(len(cells), seeds[1] - seeds[0], replace=False)] = np.arange(*seeds)
    return cells


def _grown(reached: Array, links: Matrix, cells: Array, count: int) -> Array:
    grown, rows = cells.copy(), np.flatnonzero(cells < 0)
    grown[rows] = _best_columns(links[rows] @ _one_hot(reached, count))
    return grown


def _count_unreached(cells: Array) -> int:
    return int(np.count_nonzero(cells < 0))


def _completed(cells: Array, spare: int) -> Array:
    return np.where(cells < 0, spare, cells)


def _links_between_cells(reached: Array, links: Matrix, cells: Array, count: int) -> Any:
    return (_one_hot(cells, count).T @ (links @ _one_hot(reached, count))).astype(np.float64)


def _scores_of_parts(cells: Array, parts: Array, count: int) -> Matrix:
    return _one_hot(parts[cells], count)


def _diffused(reached: Matrix, links: Matrix, scores: Matrix) -> Matrix:
    """The mean over each row's neighbours and itself."""
    sums = Rows.of(links @ reached + scores)
    terms = np.repeat(np.diff(Rows.of(links).offsets) + 1, np.diff(sums.offsets))
    return sums._replace(values=sums.values / terms.astype(np.float32)).matrix()


def _count_labels(labels: Array, links: Matrix, count: int) -> Array:
    """The rows with each label, and their entries."""
    lengths = np.diff(Rows.of(links).offsets)
    return np.array([np.bincount(labels, weights, count) for weights in (None, lengths)], np.int64)


def _new_numbers(labels: Array, starts: Array) -> Array:
    order, counts = np.argsort(labels, kind="stable"), np.bincount(labels, minlength=len(starts))
    numbers = np.empty(len(labels), np.int64)
    numbers[order] = np.arange(len(labels)) + np.repeat(starts - offsets_of(counts)[:-1], counts)
    return numbers


def _with_columns(numbers: Array, narrowed: Matrix, columns: int) -> Matrix:
    a = Rows.of(narrowed)
    return a._replace(indices=numbers[a.indices], columns=columns, canonical=False).matrix()


def _on_device(block: Matrix, device: str) -> Matrix:
    return block.to(device)


def _rows_labelled(x: Any, labels: Array, label: int) -> Any:
    return x[np.flatnonzero(labels == label)]


def _run_of_rows(x: Array, first: int, count: int) -> Array:
    return x[first : first + count].copy()


def _interleaved(labels: Array, *chunks: Array) -> Array:
    x = np.empty(len(labels), chunks[0].dtype)
    x[np.argsort(labels, kind="stable")] = np.concatenate(chunks)
    return x

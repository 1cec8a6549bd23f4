"""Rows and columns of a partitioned matrix. Each block is indexed where it lies, so only the chosen rows travel."""

import dataclasses
import itertools
import operator
from typing import Any, TypeAlias

import dask.array as da
import numpy as np

from gossamer._array_libraries import as_dense
from gossamer._dtypes import INT64
from gossamer._matrix import Matrix
from gossamer.dask._blocks import Array, move, stack
from gossamer.dask._graph import array_of_tasks, shared, task_groups, tasks
from gossamer.dask._partitions import Operand, Partition, cuts_of_heights, even_cuts, heights_of

Positions: TypeAlias = "range | Array"
"""Along one axis, all within it. A range rises."""


def select(a: Partition, key: Any) -> Operand:
    """A Partition, or a dask array if an index is an integer."""
    keys = key if isinstance(key, tuple) else (key,)
    if not 1 <= len(keys) <= 2:
        raise IndexError(f"a matrix takes one or two indices, not {len(keys)}")
    keys = tuple(slice(None) if k is Ellipsis else k for k in (*keys, slice(None))[:2])
    keys = tuple(k if isinstance(k, slice) else _on_host(k) for k in keys)
    if all(getattr(k, "ndim", 0) > 0 for k in keys):
        if keys[0].shape[1:] != (1,) or keys[1].shape[:-1] not in ((), (1,)):
            raise IndexError("two arrays would pick single cells; for rows and columns, write A[rows][:, columns]")
        keys = tuple(k.reshape(-1) for k in keys)
    rows, columns = (_positions(k, size) for k, size in zip(keys, a.shape, strict=True))
    chosen = _take(a.T, columns, rows) if a.transposed else _take(a, rows, columns)
    if not any(single := [getattr(k, "ndim", 1) == 0 for k in keys]):
        return chosen.T if a.transposed else chosen
    chunks = heights_of(chosen.cuts), (chosen.columns,)
    dense = array_of_tasks(_to_dense, [(block,) for block in chosen.blocks], chunks, a.dtype)
    return (dense.T if a.transposed else dense)[tuple(0 if drops else slice(None) for drops in single)]


def _on_host(key: Any) -> Array:
    """A lazy index is computed now, since the blocks of the result depend on it."""
    if isinstance(key, (int, np.integer)):
        return np.asarray(operator.index(key))
    if isinstance(key, (list, range, da.Array, np.ndarray)):
        return np.asarray(key)
    array = as_dense(key, "the index")[1]
    return np.asarray(move(array.reshape(-1), "cpu")).reshape(array.shape)


def _positions(key: Any, size: int) -> Positions:
    if isinstance(key, slice):
        positions = range(*key.indices(size))
        return positions if positions.step > 0 else np.arange(positions.start, positions.stop, positions.step)
    if key.ndim > 1 or (key.dtype.kind not in "biu" and key.size > 0):
        raise IndexError(f"an index is a slice, an integer, or one dimension of integers or booleans, not {key!r}")
    if key.dtype.kind == "b":
        if key.shape != (size,):
            raise IndexError(f"the mask has shape {key.shape}, but its axis has length {size}")
        return np.flatnonzero(key)
    if key.size > 0 and not -size <= int(key.min()) <= int(key.max()) < size:
        raise IndexError(f"index {key.max() if int(key.max()) >= size else key.min()} is outside an axis of {size}")
    given = key.reshape(-1).astype(INT64)
    from_start: Array = np.where(given < 0, given + size, given)
    return from_start


def _take(a: Partition, rows: Positions, columns: Positions) -> Partition:
    """Of a matrix that is not transposed."""
    across = columns if isinstance(columns, range) else shared(columns)
    if isinstance(rows, range) or bool((rows[:-1] <= rows[1:]).all()):
        shares = _shares(a, rows) or [(a.blocks[0], range(0))]
        blocks = tasks(_take_from_block, [(*share, across) for share in shares])
        cuts = cuts_of_heights(len(own) for _, own in shares)
    else:
        cuts = even_cuts(len(rows), len(a.blocks))
        runs = [rows[start:stop] for start, stop in itertools.pairwise(cuts)]
        wanted = [np.unique(run, return_inverse=True) for run in runs]
        chunks = task_groups(_take_from_block, [[(*share, across) for share in _shares(a, run)] for run, _ in wanted])
        groups = zip(wanted, chunks, strict=True)
        blocks = tasks(_join_in_order, [(order, a.device, *group) for (_, order), group in groups])
    return dataclasses.replace(a, blocks=blocks, cuts=cuts, columns=len(columns))


def _shares(a: Partition, rows: Positions) -> list[tuple[Any, Positions]]:
    """Each block that has some of these rising rows, with their positions in it."""
    if isinstance(rows, range):
        bounds = [len(range(rows.start, min(cut, rows.stop), rows.step)) for cut in a.cuts]
    else:
        bounds = np.searchsorted(rows, a.cuts).tolist()
    shares = []
    for block, start, (first, last) in zip(a.blocks, a.cuts, itertools.pairwise(bounds), strict=False):
        if len(own := rows[first:last]) > 0:
            shares.append(
                (block, range(own.start - start, own.stop - start, own.step) if isinstance(own, range) else own - start)
            )
    return shares


def _take_from_block(block: Matrix, rows: Positions, columns: Positions) -> Matrix:
    down, across = (slice(x.start, x.stop, x.step) if isinstance(x, range) else x for x in (rows, columns))
    chosen: Matrix = block[down, :]
    return chosen if isinstance(columns, range) and len(columns) == block.shape[1] else chosen[:, across]


def _join_in_order(order: Array, device: str, *chunks: Matrix) -> Matrix:
    joined: Matrix = stack(*chunks)[order, :].to(device)
    return joined


def _to_dense(block: Matrix) -> Any:
    return block.to("cpu").toarray()

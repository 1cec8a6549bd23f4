"""Reductions of a partitioned matrix. Each block calls the same member of gossamer.Matrix."""

import functools
import math
from typing import Any

import dask.array as da
import numpy as np

from gossamer._dtypes import FLOAT64, INT64, Dtype, is_integer
from gossamer._matrix import Matrix
from gossamer._reductions import parse_axis
from gossamer.dask._blocks import Array, move
from gossamer.dask._graph import array_of_tasks, tasks, tree_reduce
from gossamer.dask._partitions import Partition, heights_of


def reduce(member: str, a: Partition, axis: Any, **options: Any) -> da.Array:
    """A dense array, which has no dimensions if `axis` is None."""
    axis, split = parse_axis(axis), int(a.transposed)
    # This also raises what the member would for the whole matrix, as for the maximum of no cells.
    sample = Matrix((min(a.shape[0], 2), min(a.shape[1], 2)), dtype=a.dtype)
    dtype = _call(sample, member, axis, options).dtype
    if axis is not None and axis != split:
        calls = [(block, a.transposed, member, axis, options) for block in a.blocks]
        return array_of_tasks(_reduce_block, calls, (heights_of(a.cuts),), dtype)
    starts = zip(a.blocks, a.cuts, strict=False)
    parts = tasks(_summarize_block, [(block, a.transposed, member, axis, start, a.shape[1]) for block, start in starts])
    count = math.prod(a.shape) if axis is None else a.shape[axis]
    arguments = (tree_reduce(_merge, parts, member), member, count, options.get("ddof", 0), dtype)
    return array_of_tasks(_finish, [arguments], () if axis is None else ((a.shape[1 - axis],),), dtype)


def _call(a: Matrix, member: str, axis: int | None, options: dict[str, Any] | None = None) -> Array:
    with np.errstate(all="ignore"):
        result = getattr(a, member)(axis, **(options or {}))
    result = result.toarray() if hasattr(result, "toarray") else result
    if isinstance(result, (int, np.generic)):
        return np.asarray(result)
    return np.asarray(move(result.reshape(-1), "cpu")).reshape(result.shape)


def _reduce_block(block: Matrix, transposed: bool, member: str, axis: int, options: dict[str, Any]) -> Array:
    return _call(block.T if transposed else block, member, axis, options)


def _summarize_block(
    block: Matrix, transposed: bool, member: str, axis: int | None, start: int, columns: int
) -> tuple[Any, ...]:
    """What _merge() needs of a block. Floats add up in double precision, as they do within a block."""
    a = block.T if transposed else block
    if member in ("mean", "var", "std") or (member == "sum" and not is_integer(a.dtype)):
        a = a.astype(np.result_type(a.dtype, FLOAT64), copy=False)
    if member in ("var", "std"):
        count = float(math.prod(a.shape) if axis is None else a.shape[axis])
        # For "std" it is the root of the sum of squares, which overflows far later.
        return count, _call(a, "mean", axis), _call(a, member, axis) * (count if member == "var" else math.sqrt(count))
    if not member.startswith("arg"):
        return (_call(a, "sum" if member == "mean" else member, axis),)
    place = _call(a, member, axis).astype(INT64)
    if axis is not None:
        return _call(a, member[3:], axis), place + start
    row, column = divmod(int(place), a.shape[1])
    row, column = (row, column + start) if transposed else (row + start, column)
    return _call(a, member[3:], axis), np.asarray(row * columns + column, INT64)


def _merge(member: str, *parts: tuple[Any, ...]) -> tuple[Any, ...]:
    with np.errstate(all="ignore"):
        return functools.reduce(functools.partial(_merge_two, member), parts)


def _merge_two(member: str, x: tuple[Any, ...], y: tuple[Any, ...]) -> tuple[Any, ...]:
    if member in ("var", "std"):
        # The update of Chan, Golub and LeVeque, which subtracts no large squares.
        count, gap, weight = x[0] + y[0], y[1] - x[1], x[0] * y[0] / (x[0] + y[0])
        mean = x[1] + gap * (y[0] / count)
        if member == "var":
            return count, mean, x[2] + y[2] + abs(gap) ** 2 * weight
        return count, mean, np.hypot(np.hypot(x[2], y[2]), abs(gap) * math.sqrt(weight))
    if not member.startswith("arg"):
        return ({"min": np.minimum, "max": np.maximum}.get(member, np.add)(x[0], y[0]),)
    beats = (y[0] > x[0] if member == "argmax" else y[0] < x[0]) | (np.isnan(y[0]) & ~np.isnan(x[0]))
    ties = (x[0] == y[0]) | (np.isnan(x[0]) & np.isnan(y[0]))
    wins = beats | (ties & (y[1] < x[1]))
    return np.where(wins, y[0], x[0]), np.where(wins, y[1], x[1])


def _finish(summary: tuple[Any, ...], member: str, count: int, ddof: float, dtype: Dtype) -> Array:
    result = np.asarray(summary[-1])
    with np.errstate(all="ignore"):
        if member in ("mean", "var", "std"):
            divisor = float(max(count - ddof, 0))
            result = result / (math.sqrt(divisor) if member == "std" else divisor)
        return np.asarray(result).astype(dtype)

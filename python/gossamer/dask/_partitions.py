"""Where a matrix is cut, and how operands are brought to the same cuts."""

import bisect
import dataclasses
import itertools
import math
import operator
from collections.abc import Iterable
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.delayed import Delayed

from gossamer._array_libraries import CPU, as_dense
from gossamer._dtypes import Dtype, is_integer, promote
from gossamer._importing import is_foreign_sparse
from gossamer._matrix import Matrix
from gossamer.dask._blocks import Array, in_rows, move, stack, take_rows
from gossamer.dask._graph import chunks_of, map_tasks, shared, task_groups, tasks

Cuts: TypeAlias = tuple[int, ...]
"""The first row of each block, then the number of rows. Only a matrix without rows has an empty block."""

ENTRIES_PER_BLOCK = 10_000_000


def cuts_at(starts: Iterable[int], rows: int) -> Cuts:
    return (0, *sorted({int(start) for start in starts if 0 < start < rows}), rows)


def even_cuts(rows: int, count: int) -> Cuts:
    return cuts_at((rows * k // count for k in range(count)), rows)


def cuts_of_heights(heights: Iterable[int]) -> Cuts:
    ends = list(itertools.accumulate(heights))
    return cuts_at(ends, ends[-1])


def heights_of(cuts: Cuts) -> tuple[int, ...]:
    return tuple(stop - start for start, stop in itertools.pairwise(cuts))


def block_count(requested: int | None, entries: int) -> int:
    """The default ignores the machine and the cluster, since the rounding of a sum depends on the blocks."""
    if requested is None:
        return max(-(-entries // ENTRIES_PER_BLOCK), 1)
    if operator.index(requested) < 1:
        raise ValueError(f"blocks must be at least 1, not {requested}")
    return operator.index(requested)


def equal_shares(offsets: Array, count: int) -> Array:
    """The positions in rising `offsets` that come nearest to dividing their total into `count` equal shares."""
    count = max(min(count, len(offsets) - 1), 1)
    return np.searchsorted((offsets[:-1] + offsets[1:]) / 2, np.arange(1, count) * (int(offsets[-1]) / count))


@dataclasses.dataclass(frozen=True, eq=False)
class Partition:
    """CSR blocks, as one layer of a graph. `cuts` and `columns` are theirs, whatever `transposed` says."""

    blocks: list[Delayed]
    cuts: Cuts
    columns: int
    dtype: Dtype
    device: str
    transposed: bool = False
    hypersparse: bool = False  # whether the columns are known to far outnumber the entries

    @property
    def shape(self) -> tuple[int, int]:
        return (self.columns, self.cuts[-1]) if self.transposed else (self.cuts[-1], self.columns)

    @property
    def T(self) -> "Partition":
        return dataclasses.replace(self, transposed=not self.transposed)

    @property
    def column_cuts(self) -> Cuts:
        """For results with a row for each column. Those of a square matrix are then ready for the next product."""
        return self.cuts if self.columns == self.cuts[-1] else even_cuts(self.columns, len(self.blocks))

    def by_rows(self, cuts: Cuts | None = None) -> "Partition":
        """The same matrix, stored in blocks of its own rows."""
        if self.transposed:
            cuts = cuts or self.column_cuts
            blocks = _transpose(self, cuts)
        elif cuts is None or cuts == self.cuts:
            return self
        else:
            blocks = tasks(_join, [(self.device, *group) for group in _overlaps(self.blocks, self.cuts, cuts)])
        return Partition(blocks, cuts, self.shape[1], self.dtype, self.device)


Operand: TypeAlias = Any
"""A Partition, a dask array, or a local matrix or array that is ours alone."""


def operand_of(value: Any, name: str) -> Operand:
    if isinstance(value, Partition):
        return value
    if isinstance(value, Matrix) or is_foreign_sparse(value):
        return Matrix(value).to("cpu")
    if isinstance(value, da.Array):
        if math.isnan(sum(value.shape)):
            raise ValueError(f"{name} has chunks of unknown size; call its compute_chunk_sizes() first")
        return value if is_integer(value.dtype) else value.astype(promote(value.dtype))
    library, array = as_dense(value, name)
    if is_integer(library.dtype_of(array)):
        on_cpu = library.device_of(array) == CPU
        return np.asarray(array if on_cpu else array.cpu() if hasattr(array, "cpu") else array.get()).copy()
    return np.asarray(move(library.convert(array, promote(library.dtype_of(array))), "cpu")).copy()


def is_sparse(value: Operand) -> bool:
    return isinstance(value, (Partition, Matrix))


def is_tall(value: Operand) -> bool:
    """Whether it is stored by columns, and blocks of its rows would be out of all proportion."""
    if isinstance(value, Partition):
        return value.transposed and value.hypersparse
    return isinstance(value, Matrix) and value._view.is_tall


def is_wide(value: Operand) -> bool:
    return is_sparse(value) and is_tall(value.T)


def row_blocks(value: Operand, cuts: Cuts) -> list[Any]:
    """A task's argument for each block of rows."""
    if isinstance(value, Partition):
        return value.by_rows(cuts).blocks
    if not isinstance(value, da.Array):
        source = in_rows(value) if isinstance(value, Matrix) else value
        return [take_rows(source, *span) for span in itertools.pairwise(cuts)]
    chunks, old = _full_rows(value), (0, *itertools.accumulate(value.chunks[0]))
    return chunks if old == cuts else tasks(stack, _overlaps(chunks, old, cuts))


def whole(value: Operand) -> Delayed:
    """An operand that every block needs, whole."""
    if isinstance(value, Partition):
        return tasks(assemble, [(value.transposed, *value.blocks)])[0]
    if not isinstance(value, da.Array):
        return shared(value)
    if value.ndim == 0:
        return Delayed((value.name,), value.dask, layer=value.name)
    return tasks(stack, [_full_rows(value)])[0]


def assemble(transposed: bool, *blocks: Matrix) -> Matrix:
    matrix: Matrix = stack(*blocks)
    return matrix.T if transposed else matrix


def _full_rows(array: da.Array) -> list[Delayed]:
    return chunks_of(array) if array.ndim == 1 else chunks_of(array.rechunk({1: -1}), 0)


def _overlaps(blocks: list[Delayed], old: Cuts, new: Cuts) -> list[list[Delayed]]:
    """For each new block, its share of the old ones. They are cut where they lie, so only those rows travel."""
    groups = []
    for start, stop in itertools.pairwise(new):
        first = min(bisect.bisect_right(old, start), len(blocks)) - 1
        owners = range(first, max(bisect.bisect_left(old, stop), first + 1))
        groups.append([(blocks[k], max(start, old[k]) - old[k], min(stop, old[k + 1]) - old[k]) for k in owners])
    return task_groups(take_rows, groups)


def _join(device: str, *chunks: Matrix) -> Matrix:
    matrix: Matrix = stack(*chunks).to(device)
    return matrix


def _transpose(a: Partition, cuts: Cuts) -> list[Delayed]:
    transposed = map_tasks(_transpose_block, a.blocks)
    chunks = task_groups(_take_columns, [[(block, *span) for block in transposed] for span in itertools.pairwise(cuts)])
    return tasks(_join_columns, [(a.device, *group) for group in chunks])


def _transpose_block(block: Matrix) -> Matrix:
    return in_rows(block.T)


def _take_columns(transposed: Matrix, start: int, stop: int) -> Matrix:
    return _transpose_block(take_rows(transposed, start, stop))


def _join_columns(device: str, *chunks: Matrix) -> Matrix:
    return in_rows(stack(*chunks).T, device)

"""gossamer.dask.Matrix, and the ways to make one from matrices."""

from __future__ import annotations

import dataclasses
import functools
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import dask.array as da
import dask.threaded
import numpy as np
from dask.base import DaskMethodsMixin
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import DTypeLike

import gossamer
from gossamer._cellwise import NUMBERS
from gossamer._dtypes import FLOAT64, Dtype, is_integer, value_dtype
from gossamer._integers import largest_cell
from gossamer._protocols import as_operand
from gossamer.dask._blocks import Rows, in_rows, move, private_queue
from gossamer.dask._graph import given, map_tasks, results_of, tasks
from gossamer.dask._members import Members
from gossamer.dask._partitions import (
    Cuts,
    Operand,
    Partition,
    assemble,
    block_count,
    cuts_at,
    cuts_of_heights,
    equal_shares,
    is_tall,
    is_wide,
    operand_of,
    row_blocks,
)
from gossamer.dask._products import multiply


class Matrix(DaskMethodsMixin, Members):
    """A lazy sparse matrix in blocks of rows. partition(), from_delayed() and read() make one.

    persist() keeps the blocks on the workers, and compute() joins them into one gossamer.Matrix on the CPU.
    """

    __module__ = "gossamer.dask"
    _WAY_OUT = "use its own members or gossamer.dask.evaluate(), or call compute() and then toarray() for a dense copy"

    def __init__(self, partition: Partition) -> None:
        if not isinstance(partition, Partition):
            raise TypeError("make a gossamer.dask.Matrix with partition(), from_delayed() or read()")
        self._partition = partition

    @property
    def shape(self) -> tuple[int, int]:
        return self._partition.shape

    @property
    def ndim(self) -> int:
        return 2

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._partition.dtype

    @property
    def device(self) -> str:
        """Where each worker keeps its blocks."""
        return self._partition.device

    @property
    def cuts(self) -> Cuts:
        """The first row of each block, then the number of rows. Those of a transpose are the ones to_delayed() has."""
        partition = self._partition
        return partition.column_cuts if partition.transposed else partition.cuts

    @property
    def T(self) -> Matrix:
        """The transpose. It shares this matrix's blocks."""
        return Matrix(self._partition.T)

    def transpose(self) -> Matrix:
        """The same as T."""
        return self.T

    def dot(self, other: Any) -> Any:
        """``self @ other``, or ``self * other`` for a number."""
        return self * other if isinstance(other, NUMBERS) else self @ other

    def copy(self) -> Matrix:
        """The matrix itself, which never changes."""
        return self

    def to(self, device: Any) -> Matrix:
        """With each block on its worker's "cpu", "cuda" or "cuda:N". This process need not have that device."""
        name, partition = _device_name(device), self._partition
        if name == partition.device:
            return self
        blocks = tasks(move, [(block, name) for block in partition.blocks])
        return Matrix(dataclasses.replace(partition, blocks=blocks, device=name))

    def repartition(self, cuts: Iterable[int]) -> Matrix:
        """The same matrix in blocks with these cuts. A transpose is then stored by its own rows."""
        wanted, rows = tuple(map(operator.index, cuts)), self.shape[0]
        if wanted != cuts_at(wanted, rows):
            raise ValueError(f"cuts must rise from 0 to {rows}, not {wanted}")
        return Matrix(self._partition.by_rows(wanted))

    def to_delayed(self) -> list[Delayed]:
        """The blocks, each a gossamer.Matrix in CSR."""
        return list(self._partition.by_rows().blocks)

    def __matmul__(self, other: Any) -> Any:
        return wrap(multiply(self._partition, unwrap(other, "the right operand")))

    def __rmatmul__(self, other: Any) -> Any:
        return wrap(multiply(unwrap(other, "the left operand"), self._partition))

    def _wrap(self, result: Operand) -> Any:
        return wrap(result)

    def __bool__(self) -> NoReturn:
        self._refuse("no truth value is defined for")

    def __repr__(self) -> str:
        (rows, columns), count = self.shape, len(self._partition.blocks)
        blocks = f"{count:,} block{'s' * (count > 1)} of {'columns' if self._partition.transposed else 'rows'}"
        return f"<gossamer.dask.Matrix {rows:,} x {columns:,} {self.dtype}, {blocks}, {self.device}>"

    # Dask's collection protocol.

    __dask_scheduler__ = staticmethod(dask.threaded.get)
    # The very one that arrays have: dask.compute() misorders its results if collections with different ones alternate.
    __dask_optimize__ = staticmethod(da.Array.__dask_optimize__)

    def __dask_graph__(self) -> Any:
        return self._partition.blocks[0].dask

    def __dask_layers__(self) -> Any:
        return self._partition.blocks[0].__dask_layers__()

    def __dask_keys__(self) -> list[Any]:
        return [block.key for block in self._partition.blocks]

    def __dask_tokenize__(self) -> object:
        return self.__dask_layers__(), self._partition.transposed

    def __dask_postcompute__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return _finish, (self._partition.transposed,)

    def __dask_postpersist__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return functools.partial(_rebuild, dataclasses.replace(self._partition, blocks=[]), *self.__dask_layers__()), ()


def _finish(blocks: list[gossamer.Matrix], transposed: bool) -> gossamer.Matrix:
    with private_queue():
        return assemble(transposed, *blocks)


def _rebuild(layout: Partition, name: str, graph: Any, *, rename: Mapping[str, str] | None = None) -> Matrix:
    name = (rename or {}).get(name, name)
    if not (isinstance(graph, HighLevelGraph) and name in graph.layers):
        graph = HighLevelGraph.from_collections(name, graph)
    return Matrix(dataclasses.replace(layout, blocks=results_of(name, graph, len(layout.cuts) - 1)))


def _device_name(device: object) -> str:
    name = str(device)
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,4})?", name):
        raise ValueError(f"a device is 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    return name


def wrap(result: Operand) -> Any:
    return Matrix(result) if isinstance(result, Partition) else result


def unwrap(value: Any, name: str) -> Operand:
    return value._partition if isinstance(value, Matrix) else operand_of(as_operand(value), name)


def partition(source: Any, *, blocks: int | None = None) -> Matrix:
    """Cuts a matrix that this process holds into at most `blocks` blocks of about equally many entries.

    `source` is whatever gossamer.Matrix takes. By default a block has about ten million entries.
    """
    matrix = gossamer.Matrix(source)
    if is_tall(matrix):
        return partition(matrix.T, blocks=blocks).T
    matrix = in_rows(matrix)
    cuts = cuts_at(equal_shares(Rows.of(matrix).offsets, block_count(blocks, matrix.nnz)), matrix.shape[0])
    parts = map_tasks(given, row_blocks(matrix, cuts))
    return Matrix(Partition(parts, cuts, matrix.shape[1], matrix.dtype, "cpu", False, is_wide(matrix)))


def from_delayed(
    blocks: Iterable[Any], *, heights: Iterable[int], columns: int, dtype: DTypeLike | None = None, device: Any = "cpu"
) -> Matrix:
    """Stacks delayed values or futures, each of which is whatever gossamer.Matrix takes.

    Block k must have the shape ``(heights[k], columns)``. It is converted to `dtype`, by default float64, and kept on
    `device`. An integer or boolean `dtype` must hold every value of a block's type.
    """
    sources, sizes, columns = list(blocks), list(map(operator.index, heights)), operator.index(columns)
    if not sources or len(sources) != len(sizes):
        raise ValueError(f"there must be blocks, and a height for each: found {len(sources)} and {len(sizes)}")
    if min(*sizes, columns) < 0:
        raise ValueError(f"heights and columns cannot be negative, as {min(*sizes, columns)} is")
    wanted, name = FLOAT64 if dtype is None else value_dtype(dtype), _device_name(device)
    kept = [number for number, height in enumerate(sizes) if height > 0] or [0]
    arguments = [(delayed(sources[k], traverse=False), k, (sizes[k], columns), wanted, name) for k in kept]
    return Matrix(Partition(tasks(_check_block, arguments), cuts_of_heights(sizes), columns, wanted, name))


def _check_block(source: Any, number: int, shape: tuple[int, int], dtype: Dtype, device: str) -> gossamer.Matrix:
    block = gossamer.Matrix(source, dtype=None if is_integer(dtype) or dtype == FLOAT64 else dtype)
    if is_integer(block.dtype) and dtype == FLOAT64:
        largest_cell(block._context(), block._view.storage, f"block {number}")  # refuses to round
    if not np.can_cast(block.dtype, dtype):
        raise TypeError(f"block {number} holds {block.dtype}, which does not fit {dtype}")
    block = block.astype(dtype, copy=False)
    if block.shape != shape:
        raise ValueError(f"block {number} has shape {block.shape}, but heights and columns say {shape}")
    return block.to(device) if block.format == "csr" else in_rows(block, device)

"""What stands in the brackets of ``A[...]``, read by NumPy's rules."""

import math
import operator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from gossamer import _arrays, _core, _importing
from gossamer._array_libraries import CPU, NUMPY, Dense, Library, Torch, library_of
from gossamer._base import MatrixBase
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import INT32, INT64, Dtype
from gossamer._moving import stored_entries, with_wide_enough_indices
from gossamer._protocols import SparseOperand
from gossamer._storage import View
from gossamer._tracking import require_untracked

INTEGERS = (int, np.integer)
_ALL = slice(None)


class IndexArray(NamedTuple):
    """Integers, or a mask."""

    library: Library
    array: Dense

    @property
    def is_mask(self) -> bool:
        return self.library.dtype_of(self.array).kind == "b"

    def nonzero(self) -> list["IndexArray"]:
        return [IndexArray(self.library, x) for x in self.library.module.where(self.array)]


Subscript: TypeAlias = range | IndexArray
NativeSubscript: TypeAlias = tuple[int, int, int] | _core.Array
Axis: TypeAlias = int | Literal["rows", "columns"]


class Key(NamedTuple):
    """Either every one of the rows with every one of the columns, or pairs of them."""

    rows: Subscript
    columns: Subscript
    paired: bool
    axes: tuple[Axis, ...]  # of the result: each a size, or as many as the rows or columns

    def shape(self, rows: int, columns: int) -> tuple[int, ...]:
        return tuple(rows if axis == "rows" else columns if axis == "columns" else axis for axis in self.axes)

    def counts(self) -> tuple[int, int]:
        """How many rows and columns it names."""
        return _count(self.rows), _count(self.columns)

    def gpu_library(self) -> Library | None:
        """That of an array on a GPU, whose stream the call has to use."""
        arrays = (x for x in (self.rows, self.columns) if isinstance(x, IndexArray))
        return next((library for library, x in arrays if library.device_of(x) != CPU), None)

    def stored(self, context: DeviceContext, transposed: bool) -> tuple[NativeSubscript, NativeSubscript]:
        """The subscripts of the rows and columns of a matrix's arrays."""
        rows, columns = _native(context, self.rows), _native(context, self.columns)
        return (columns, rows) if transposed else (rows, columns)


def _count(subscript: Subscript) -> int:
    if isinstance(subscript, range):
        return len(subscript)
    return int(subscript.array.sum()) if subscript.is_mask else math.prod(subscript.array.shape)


def _native(context: DeviceContext, subscript: Subscript) -> NativeSubscript:
    if isinstance(subscript, range):
        return subscript.start, subscript.stop, subscript.step
    library, x = subscript
    dtype = library.dtype_of(x)
    return flat_on(context, library, x, dtype if dtype == INT32 or dtype.kind == "b" else INT64, "an index")


def flat_on(context: DeviceContext, library: Library, x: Dense, dtype: Dtype, name: str) -> _core.Array:
    """As a contiguous vector on the context's device, to which an array on the CPU is copied."""
    source = DeviceContext(library.device_of(x), library)
    if source.device != CPU:
        require_same_device({"the matrix": context.device, name: source.device})
    array = source.borrow_flat(x, dtype)
    if source.device != context.device:
        return array.copy(source.queue, context.queue)
    if source.queue.stream != context.queue.stream:
        source.queue.synchronize()
    return array


def _classified(item: Any, shape: tuple[int, int]) -> list[Any]:
    """A slice, an int, an IndexArray, None or Ellipsis for each axis that the item stands for."""
    if item is None or item is Ellipsis or isinstance(item, slice):
        return [item]
    if isinstance(item, INTEGERS):
        return [int(item)]
    if isinstance(item, SparseOperand) or _importing.is_foreign_sparse(item):
        return _of_sparse_mask(item, shape)
    library = library_of(item)
    if library is None or isinstance(item, np.matrix):
        if hasattr(item, "__index__") and library is None:
            return [operator.index(item)]
        try:
            library, item = NUMPY, np.asarray(item)
        except (TypeError, ValueError) as error:
            raise IndexError(f"invalid index: {error}") from None
    if type(library) is Torch:
        require_untracked(item, "an index")
    dtype, size = library.dtype_of(item), math.prod(item.shape)
    if item.ndim == 0 and dtype.kind in "iu":
        return [int(item)]
    if item.ndim not in (1, 2):
        raise IndexError(f"Index dimension must be 1 or 2 for what is no integer or slice, not {item.ndim}")
    if dtype.kind not in "biu" and size > 0:
        raise IndexError(f"an index array must hold integers or booleans, not {dtype}")
    array = IndexArray(library, item)
    if item.ndim == 1 or not array.is_mask:
        return [array]
    _require_mask_shape(tuple(item.shape), shape)
    return array.nonzero()


def _require_mask_shape(found: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if found != wanted:
        raise IndexError(f"a bool index has shape {found} instead of {wanted}")


def _of_sparse_mask(mask: Any, shape: tuple[int, int]) -> list[IndexArray]:
    if mask.ndim == 1:
        return _classified(mask.toarray(), shape)
    if not isinstance(mask, MatrixBase):
        from gossamer._matrix import Matrix

        mask = Matrix(mask)
    if mask.dtype.kind != "b":
        raise IndexError(f"a sparse matrix is an index only if it holds booleans, not {mask.dtype}")
    _require_mask_shape(mask.shape, shape)
    return [IndexArray(library_of(x) or NUMPY, x) for x in mask.nonzero()]


def _for_both_axes(key: Any, shape: tuple[int, int]) -> list[Any]:
    """Two subscripts, and any Nones."""
    items = [each for item in (key if isinstance(key, tuple) else (key,)) for each in _classified(item, shape)]
    gaps = [k for k, item in enumerate(items) if item is Ellipsis]
    given = sum(item is not None for item in items) - len(gaps)
    if len(gaps) > 1:
        raise IndexError("an index can only have a single ellipsis")
    if given > 2:
        raise IndexError(f"Too many indices for array: a matrix has 2 dimensions, but {given} were indexed")
    gap = gaps[0] if gaps else len(items)
    items[gap : gap + 1] = [slice(None)] * (2 - given)
    return items


def _subscript(item: Any, size: int) -> Subscript:
    if isinstance(item, IndexArray):
        if item.is_mask:
            _require_mask_shape(tuple(item.array.shape), (size,))
        return item
    if isinstance(item, slice):
        chosen = range(*item.indices(size))
        return chosen if len(chosen) > 1 else range(chosen.start, chosen.start + len(chosen))  # A step may be huge.
    if not -size <= item < size:
        raise IndexError(f"index ({item}) out of range")
    return range(item % size, item % size + 1)


def _broadcast(subscript: IndexArray, shape: tuple[int, ...]) -> IndexArray:
    library, x = subscript
    if tuple(x.shape) == shape or math.prod(x.shape) == 1:
        return subscript
    return IndexArray(library, library.module.broadcast_to(x, shape))


def parse(key: Any, shape: tuple[int, int]) -> Key:
    # Loops ask for single cells, or for a few rows or columns.
    i, j = key if type(key) is tuple and len(key) == 2 else (key, _ALL)
    if isinstance(i, INTEGERS) and isinstance(j, INTEGERS):
        return Key(_subscript(int(i), shape[0]), _subscript(int(j), shape[1]), True, ())
    if type(j) is slice and (isinstance(i, INTEGERS) or type(i) is slice):
        rows = _subscript(i if type(i) is slice else int(i), shape[0])
        return Key(rows, _subscript(j, shape[1]), False, ("rows", "columns") if type(i) is slice else ("columns",))
    items = _for_both_axes(key, shape)
    row_item, column_item = (item for item in items if item is not None)
    rows, columns = _subscript(row_item, shape[0]), _subscript(column_item, shape[1])
    row_axes: tuple[Axis, ...] = () if isinstance(row_item, int) else ("rows",)
    column_axes: tuple[Axis, ...] = () if isinstance(column_item, int) else ("columns",)
    paired = not (row_axes or column_axes)
    if isinstance(rows, IndexArray) and isinstance(columns, IndexArray):
        rows, columns = (x.nonzero()[0] if x.is_mask else x for x in (rows, columns))
        i, j = tuple(rows.array.shape), tuple(columns.array.shape)
        if paired := not (i[1:] == (1,) and j[:-1] in ((), (1,))):
            try:
                both = np.broadcast_shapes(i, j)
            except ValueError:
                raise IndexError(
                    f"shape mismatch: indexing arrays could not be broadcast together with shapes {i} {j}"
                ) from None
            rows, columns, row_axes, column_axes = _broadcast(rows, both), _broadcast(columns, both), both, ()
    elif isinstance(rows, IndexArray) and rows.array.ndim == 2:
        paired, row_axes = True, tuple(rows.array.shape)
    elif isinstance(columns, IndexArray) and columns.array.ndim == 2:
        paired, column_axes = True, tuple(columns.array.shape)
    own = iter((row_axes, column_axes))
    axes = tuple(axis for item in items for axis in ((1,) if item is None else next(own)))
    if len(axes) > 2:
        raise IndexError(f"this index gives {len(axes)} dimensions, but >2D is not supported")
    return Key(rows, columns, paired, axes)


def values_at(context: DeviceContext, a: View, key: Key) -> _core.Array:
    rows, columns = key.stored(context, a.transposed)
    entries = stored_entries(context, a.canonical(context))
    found = with_wide_enough_indices(context, [entries], lambda own: _core.values_at(context.queue, own, rows, columns))
    return _arrays.conjugated(context, found) if a.conjugated else found

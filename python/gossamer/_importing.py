"""Other libraries' matrices and plain arrays, checked and turned into a Storage."""

import math
import operator
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gossamer import _arrays, _core
from gossamer._array_libraries import NUMPY, CuPy, Dense, Library, NumPy, as_dense, library_of
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    NAMES,
    UINT64,
    Dtype,
    integer_limit,
    is_integer,
    narrowest_index_dtype,
    require_lossless_kind,
    signed,
    stored_dtype,
)
from gossamer._protocols import SparseOperand, without_labels
from gossamer._storage import Storage, View, is_tall, retyped, summed
from gossamer._tracking import require_untracked


class Parts(NamedTuple):
    """Unchecked arrays, under SciPy's names: data, and either indices and indptr or row and col."""

    shape: object
    arrays: dict[str, Dense]
    by_columns: bool = False
    loose: bool = False  # True for a tuple, whose data SciPy converts to a dtype before it sums duplicates


def is_foreign_sparse(x: object) -> bool:
    """Whether it is a sparse matrix that Matrix() has to convert: another library's, or an spmatrix."""
    if isinstance(x, SparseOperand):
        return x._IS_SPMATRIX
    for name in ("scipy.sparse", "cupyx.scipy.sparse"):
        if (module := sys.modules.get(name)) and module.issparse(x):
            return True
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(x, torch.Tensor) and x.layout is not torch.strided)


def parse_sizes(sizes: Any, name: str, least: int) -> tuple[int, int]:
    try:
        numbers = tuple(map(operator.index, sizes))
    except TypeError:
        raise TypeError(f"{name} must be a pair of integers, not {sizes!r}") from None
    if len(numbers) != 2 or min(numbers) < least or max(numbers) >= 2**62:
        raise ValueError(f"{name} must be two sizes from {least} to 2**62 - 1, not {numbers}")
    return numbers[0], numbers[1]


def parts_of(source: Any, shape: object) -> Parts:
    if isinstance(source, tuple):
        return _parts_of_tuple(source, shape)
    sparse = is_foreign_sparse(source)
    if not sparse:
        if not isinstance(source, list) and library_of(source) is None:
            raise TypeError(
                "a Matrix is made from a SciPy, CuPy or torch sparse matrix, a dense array or a tuple of arrays, "
                f"not from {type(source).__name__}"
            )
        library, source = as_dense(source, "the matrix")
    if source.ndim != 2:
        raise ValueError(f"a matrix has 2 dimensions, but this one has shape {tuple(source.shape)}")
    if shape is not None and parse_sizes(shape, "shape", 0) != tuple(source.shape):
        raise ValueError(f"the source has shape {tuple(source.shape)}, not {shape}")
    if not sparse:
        return _parts_of_dense(library, source)
    return _parts_of_tensor(source) if hasattr(source, "layout") else _parts_of_scipy(source)


def _parts_of_dense(library: Library, x: Dense) -> Parts:
    dtype = stored_dtype(library.dtype_of(x))
    row, col = library.module.where(library.convert(x, BOOL))
    if dtype.kind != "u":
        return Parts(x.shape, {"data": x[row, col], "row": row, "col": col})
    # torch indexes few unsigned types.
    context = DeviceContext(library.device_of(x), library)
    bits = library.adopt(context.cast(context.borrow(x, dtype), signed(dtype)))[row, col]
    data = library.adopt(context.cast(context.borrow_exactly(bits), dtype))
    return Parts(x.shape, {"data": data, "row": row, "col": col})


def parts_of_diagonals(data: Any, offsets: Any, shape: object) -> Parts:
    """``data[k, j]`` is the cell of diagonal ``offsets[k]`` in column j."""
    (library, data), (rows, columns) = as_dense(data, "data"), parse_sizes(shape, "shape", 0)
    offsets = np.atleast_1d(offsets.tolist() if hasattr(offsets, "tolist") else offsets)
    data = data[None, :] if data.ndim == 1 else data
    if data.ndim != 2 or offsets.shape != tuple(data.shape[:1]) or (offsets.size and offsets.dtype.kind not in "iu"):
        raise ValueError("there must be one integer offset for each diagonal")
    diagonal, column = library.module.where(data[:, :columns] != 0)
    row = (
        column - library.adopt(_arrays.of_integers(DeviceContext(library.device_of(data), library), offsets))[diagonal]
    )
    inside = (row >= 0) & (row < rows)
    return Parts(shape, {"data": data[diagonal, column][inside], "row": row[inside], "col": column[inside]}, loose=True)


def _parts_of_tuple(source: tuple[Any, ...], shape: object) -> Parts:
    if len(source) == 3:
        arrays = dict(zip(("data", "indices", "indptr"), source, strict=True))
    elif len(source) == 2 and all(isinstance(size, (int, np.integer)) for size in source):
        sizes = parse_sizes(source, "shape", 0)
        if shape is not None and parse_sizes(shape, "shape", 0) != sizes:
            raise ValueError(f"the matrix cannot have both shape {sizes} and shape {shape}")
        return Parts(sizes, {"data": np.zeros(0, FLOAT64), "row": np.zeros(0, INT32), "col": np.zeros(0, INT32)})
    elif len(source) == 2 and isinstance(source[1], Iterable) and len(pair := list(islice(source[1], 3))) == 2:
        arrays = {"data": source[0], "row": as_indices(pair[0], "row"), "col": as_indices(pair[1], "col")}
    else:
        raise TypeError("a tuple must be (data, indices, indptr), (data, (row, col)) or (rows, columns)")
    arrays = {name: without_labels(x) for name, x in arrays.items()}
    return Parts(_least_shape(arrays) if shape is None else shape, arrays, loose=True)


def as_indices(source: Any, name: str) -> Dense:
    """SciPy takes floats, and programs often collect their coordinates in np.zeros()."""
    library, x = as_dense(without_labels(source), name)
    if library.dtype_of(x) not in (FLOAT32, FLOAT64):
        return x
    if not bool(((x == x.round()) & (abs(x) < integer_limit(library.dtype_of(x)))).all()):
        raise TypeError(f"{name} must hold integers, but has a {x.dtype} that is none, or is too large to be exact")
    return library.convert(x, INT64)


def _least_shape(given: dict[str, Any]) -> tuple[int, int]:
    context, arrays = _check_arrays(given)
    if len(arrays["data"]) == 0:
        raise ValueError("the shape of a matrix without entries cannot be inferred; pass shape=(rows, columns)")

    def size(name: str) -> int:
        return max(int(context.library.convert(arrays[name], INT64).max()) + 1, 1)

    if "row" in arrays:
        return size("row"), size("col")
    height, width = arrays["data"].shape[1:] or (1, 1)
    return max(len(arrays["indptr"]) - 1, 0) * height, size("indices") * width


def _parts_of_scipy(a: Any) -> Parts:
    """CuPy's matrices have the same attributes."""
    if a.format not in ("csr", "csc", "bsr"):
        a = a if a.format == "coo" else a.tocoo()
        return Parts(a.shape, {"data": a.data, "row": a.row, "col": a.col})
    return Parts(a.shape, {"data": a.data, "indices": a.indices, "indptr": a.indptr}, a.format == "csc")


def _parts_of_tensor(a: Any) -> Parts:
    torch = sys.modules["torch"]
    require_untracked(a, "the matrix")
    if a.layout not in (torch.sparse_coo, torch.sparse_csr, torch.sparse_csc, torch.sparse_bsr) or a.dense_dim():
        raise TypeError(f"a sparse tensor must be COO, CSR, CSC or BSR with no dense dimension, not this {a.layout}")
    if a.layout is torch.sparse_coo:
        return Parts(a.shape, {"data": a._values(), "row": a._indices()[0], "col": a._indices()[1]})
    by_columns = a.layout is torch.sparse_csc
    indices, indptr = (a.row_indices(), a.ccol_indices()) if by_columns else (a.col_indices(), a.crow_indices())
    return Parts(a.shape, {"data": a.values(), "indices": indices, "indptr": indptr}, by_columns)


def with_all_bits(x: Any, dtype: Dtype | None) -> Any:
    """Left to itself, NumPy makes floats of a list that has both small integers and those past 2**63."""
    return np.asarray(x, dtype) if isinstance(x, list) and dtype is not None and dtype == UINT64 else x


def build(parts: Parts, dtype: Dtype | None, copy: bool) -> tuple[View, Library]:
    shape = parse_sizes(parts.shape, "shape", 0)
    if dtype is None and (usual := _from_usual_arrays(parts, shape, copy)):
        return usual
    data = with_all_bits(parts.arrays["data"], dtype)
    context, arrays = _check_arrays(parts.arrays | {"data": data})
    found = context.library.dtype_of(arrays["data"])
    require_lossless_kind(found, dtype or found)
    # Duplicates of integers add up as integers.
    converts_last = not parts.loose and dtype is not None and (is_integer(found) or is_integer(dtype))
    held = stored_dtype(found) if dtype is None or converts_last else dtype
    if "row" in arrays:
        if not copy:
            raise ValueError("copy=False needs CSR, CSC or BSR; any other form has to be converted")
        view = _from_coordinates(context, shape, held, **arrays)
    else:
        if not copy:
            _require_shareable(context, arrays, dtype or held)
        stored_shape = (shape[1], shape[0]) if parts.by_columns else shape
        native, canonical = _from_compressed(context, stored_shape, held, **arrays)
        view = View(_compressed_storage(context, native, canonical, copy, arrays["data"]), parts.by_columns)
    return view.converted(context, dtype or held), context.library


def _compressed_storage(
    context: DeviceContext, a: _core.Sparse, canonical: bool | None, copy: bool, data: Dense
) -> Storage:
    native = copied(context, context, a) if copy else a
    storage = Storage(context, native, constant=copy, canonical=bool(canonical), order_is_known=canonical is not None)
    storage.read_only = not copy and context.library is NUMPY and not data.flags.writeable
    return storage


def _from_usual_arrays(parts: Parts, shape: tuple[int, int], copy: bool) -> tuple[View, Library] | None:
    """Valid CSR or CSC as SciPy and CuPy hold it, or else None. The general checks cost as much as a GPU's product."""
    if "indptr" not in parts.arrays:
        return None
    data, indices, indptr = parts.arrays["data"], parts.arrays["indices"], parts.arrays["indptr"]
    library, shape = library_of(data), shape[::-1] if parts.by_columns else shape
    if not (isinstance(library, (NumPy, CuPy)) and type(data) is type(indices) is type(indptr)):
        return None
    if not (data.dtype in NAMES and indices.dtype == indptr.dtype == narrowest_index_dtype(*shape, data.size)):
        return None
    if not (data.shape == indices.shape == (data.size or -1,) and indptr.shape == (shape[0] + 1,) and min(shape) > 0):
        return None
    if not all(x.flags.c_contiguous and library.is_plain(x) for x in (data, indices, indptr)):
        return None
    context = DeviceContext(library.device_of(data), library)
    try:
        native = _core.Sparse(shape, library.borrow(indptr), library.borrow(indices), library.borrow(data))
        canonical = validate(context, native, "indices")
    except ValueError:
        return None
    return View(_compressed_storage(context, native, canonical, copy, data), parts.by_columns), library


def view_of(source: Any) -> View:
    """A copy of another library's sparse matrix or dense array."""
    return build(parts_of(source, None), None, copy=True)[0]


def copied(source: DeviceContext, target: DeviceContext, a: _core.Sparse) -> _core.Sparse:
    """With 32-bit indices where they will do, since products read them faster."""
    if a.indices.dtype == "int64" and source is target:
        a = retyped(source, a, np.dtype(a.values.dtype), narrowest_index_dtype(*a.shape, a.indices.size))
    offsets, indices, values = (part.copy(source.queue, target.queue) for part in (a.offsets, a.indices, a.values))
    return _core.Sparse(a.shape, offsets, indices, values, a.block)


def _check_arrays(given: dict[str, Any]) -> tuple[DeviceContext, dict[str, Dense]]:
    """`given` starts with data."""
    arrays: dict[str, Dense] = {}
    for name, source in given.items():
        library, x = as_dense(source, name)
        if name == "data":
            home, device = library, library.device_of(x)
        elif library.device_of(x) != device:
            require_same_device({"data": device, name: library.device_of(x)})
        elif library is not home:
            raise TypeError(f"data and {name} must be arrays of one library")
        if x.ndim != 1 and not (name == "data" and x.ndim == 3 and "indptr" in given):
            raise ValueError(f"{name} must have 1 dimension, not shape {tuple(x.shape)}")
        arrays[name] = x
        if name != "data" and library.dtype_of(x).kind not in "iu" and len(x) > 0:
            raise TypeError(f"{name} must hold integers, not {x.dtype}")
        if name != "indptr" and len(x) != len(arrays["data"]):
            raise ValueError(f"data has length {len(arrays['data'])}, but {name} has length {len(x)}")
    return DeviceContext(device, home), arrays


def _require_shareable(context: DeviceContext, arrays: dict[str, Dense], dtype: Dtype) -> None:
    library = context.library
    width = INT32 if library.dtype_of(arrays["indices"]) == INT32 else INT64
    for name, x in arrays.items():
        wanted = dtype if name == "data" else width
        if library.dtype_of(x) != wanted:
            raise ValueError(
                f"copy=False cannot share {name}: it would have to be converted from {x.dtype} to {wanted}"
            )
        contiguous = x.is_contiguous() if hasattr(x, "is_contiguous") else x.flags.c_contiguous
        if not (contiguous and library.is_plain(x)):
            raise ValueError(f"copy=False cannot share {name}: it is not a plain contiguous array")


def _width_for_checking(context: DeviceContext, shape: tuple[int, int], *indices: Dense) -> Dtype:
    """Never narrower than the indices, which could turn a bad one into a good one."""
    if all(context.library.dtype_of(x) == INT32 for x in indices):
        return narrowest_index_dtype(*shape, len(indices[0]))
    return INT64


def validate(context: DeviceContext, a: _core.Sparse, indices_name: str) -> bool | None:
    """Also tells whether the rows are canonical, where the same pass finds that out."""
    try:
        if a.block or context.queue.capturing:
            _core.validate(context.queue, a, "A")
            return None
        return _core.is_canonical(context.queue, a)
    except ValueError as error:
        message = str(error).replace("A.column_indices", indices_name).replace("A.row_offsets", "row_offsets")
        raise ValueError(message.replace("row_offsets", "indptr")) from None


def _from_compressed(
    context: DeviceContext, shape: tuple[int, int], dtype: Dtype, data: Dense, indices: Dense, indptr: Dense
) -> tuple[_core.Sparse, bool | None]:
    """Shares the arrays where it can. Also gives the answer of validate()."""
    block = parse_sizes(data.shape[1:], "the block shape", 1) if data.ndim == 3 else None
    block_rows = -(-shape[0] // (block or (1, 1))[0])
    if len(indptr) != block_rows + 1:
        raise ValueError(f"indptr has length {len(indptr)}, but this shape needs {block_rows + 1}")
    if math.prod(shape) == 0 and bool(indptr.any()):
        raise ValueError("a matrix with a size of 0 cannot have entries, so indptr must be all zeros")
    width = _width_for_checking(context, shape, indices, indptr)
    offsets = context.borrow_flat(indptr, width)

    def checked(data: Dense, indices: Dense) -> tuple[_core.Sparse, bool | None]:
        a = _core.Sparse(shape, offsets, context.borrow_flat(indices, width), context.borrow_flat(data, dtype), block)
        return a, validate(context, a, "indices")

    try:
        return checked(data, indices)
    except ValueError:
        # As in SciPy, whatever lies past the last offset is no part of the matrix.
        if not 0 <= (count := int(indptr[-1])) < len(indices):
            raise
    return checked(data[:count], indices[:count])


def _from_coordinates(
    context: DeviceContext, shape: tuple[int, int], dtype: Dtype, data: Dense, row: Dense, col: Dense
) -> View:
    if math.prod(shape) == 0 and len(data) > 0:
        raise ValueError(f"a matrix of shape {shape} cannot have entries")
    width = _width_for_checking(context, shape, row, col)
    majors, minors = context.borrow_flat(row, width), context.borrow_flat(col, width)
    try:
        _core.validate_coordinates(context.queue, shape, majors, minors)
    except ValueError as error:
        raise ValueError(str(error).replace("A.row_indices", "row").replace("A.column_indices", "col")) from None
    if by_columns := is_tall(shape, entries=len(data)):
        shape, majors, minors = (shape[1], shape[0]), minors, majors
    width = narrowest_index_dtype(*shape, len(data))
    majors, minors = context.cast(majors, width), context.cast(minors, width)
    native = _core.compress(context.queue, shape, majors, minors, context.borrow_flat(data, dtype))
    in_order = _core.is_canonical(context.queue, native)
    storage = Storage(context, native if in_order else summed(context, native), canonical=True)
    given = context.library.adopt(majors)
    storage.reordered = not in_order or bool((given[1:] < given[:-1]).any())
    return View(storage, by_columns)

"""Matrices made from diagonals or at random."""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gossamer import _assignment, _core, _entries, _importing, _integers
from gossamer._array_libraries import CPU, NUMPY, Dense, Library, as_dense, library_of
from gossamer._device import DeviceContext, parse_device
from gossamer._dtypes import FLOAT64, NAMES, is_integer, narrowest_index_dtype, stored_dtype, value_dtype
from gossamer._keys import flat_on
from gossamer._matrix import Matrix
from gossamer._protocols import SparseOperand
from gossamer._storage import Storage, View, is_tall
from gossamer._tracking import uncompiled

AS_FLOATS: Any = object()


def in_format(a: View, library: Library | None, format: str | None) -> Matrix:
    matrix = Matrix._of(a, library)
    return matrix if format is None else matrix.asformat(format)


def _context_for(device: Any, arrays: list[tuple[Library, Dense]]) -> tuple[DeviceContext, Library | None]:
    """On `device`, or else where the arrays are."""
    library, x = max(arrays, key=lambda each: (each[0].device_of(each[1]), each[0] is not NUMPY), default=(NUMPY, None))
    number = library.device_of(x) if device is None else parse_device(device)
    home = None if library is NUMPY else library
    return DeviceContext(number, home), home


def _is_scalar(x: Any) -> bool:
    return isinstance(x, numbers.Number) or getattr(x, "ndim", None) == 0


def _diagonal(values: Any, dtype: DTypeLike | None) -> tuple[Library, Dense]:
    values = values.toarray() if isinstance(values, SparseOperand) else values  # type: ignore[attr-defined]
    values = _importing.with_all_bits(values, None if dtype is None or dtype is AS_FLOATS else value_dtype(dtype))
    library, x = as_dense(values if library_of(values) else np.asarray(values), "a diagonal")
    if sum(size != 1 for size in x.shape) > 1:
        raise ValueError(f"a diagonal must have 1 dimension, not shape {tuple(x.shape)}")
    return library, x.reshape(-1)


@uncompiled
def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = AS_FLOATS,
    device: Any = None,
) -> Matrix:
    """A matrix with these diagonals, without their zeros. Offset 0 is the main diagonal, and 1 is above it.

    A diagonal of one value repeats it. The default shape is the square that the first diagonal fills. As in SciPy,
    integers give float64 unless `dtype` is given, where None keeps their type. The default device is the diagonals'.
    """
    if _is_scalar(offsets):
        if not isinstance(diagonals, SparseOperand) and len(diagonals) > 0 and not _is_scalar(diagonals[0]):
            raise ValueError("Different number of diagonals and offsets: there is one offset for several diagonals")
        diagonals, offsets = [diagonals], [offsets]
    arrays = [_diagonal(values, dtype) for values in diagonals]
    offsets = list(map(operator.index, offsets.tolist() if hasattr(offsets, "tolist") else offsets))
    if len(arrays) != len(offsets) or not arrays:
        raise ValueError(f"Different number of diagonals and offsets, or none: {len(arrays)} and {len(offsets)}")
    rows, columns = _importing.parse_sizes(
        (len(arrays[0][1]) + abs(offsets[0]),) * 2 if shape is None else shape, "shape", 0
    )
    for k in offsets:
        if not -rows <= k <= columns:
            raise ValueError(f"Offset {k} is out of bounds for a {rows} x {columns} matrix")
    found = [library.dtype_of(x) for library, x in arrays]
    if dtype is AS_FLOATS:
        for library, x in arrays:
            if is_integer(library.dtype_of(x)):
                source = DeviceContext(library.device_of(x), library)
                _integers.exact_floats(source, source.borrow_exactly(x), "a diagonal")  # refuses to round
        found = [FLOAT64 if is_integer(each) else each for each in found]
    wanted = stored_dtype(*found) if dtype is None or dtype is AS_FLOATS else value_dtype(dtype)

    context, home = _context_for(device, arrays)
    values = [flat_on(context, *_assignment.dense_values(x, wanted), wanted, "a diagonal") for _, x in arrays]
    nnz = sum(min(rows + min(k, 0), columns - max(k, 0)) for k in offsets)
    by_columns = is_tall((rows, columns), entries=nnz)
    native = _core.diags_array(
        context.queue,
        (columns, rows) if by_columns else (rows, columns),
        NAMES[wanted],
        NAMES[narrowest_index_dtype(rows, columns, nnz)],
        [(-k if by_columns else k, x) for k, x in zip(offsets, values, strict=True)],
    )
    if not all(
        library.device_of(x) == CPU and library.convert(library.convert(x, wanted), np.dtype(bool)).all()
        for library, x in arrays
    ):
        native = _entries.without_zeros(context, native)
    result = in_format(View(Storage(context, native, canonical=True), by_columns), home, format)
    return result._with_offsets(offsets) if format == "dia" else result


def from_columns_of_diagonals(data: Any, offsets: Any, shape: tuple[int, int], dtype: DTypeLike | None) -> Matrix:
    """From SciPy's DIA format."""
    parts = _importing.parts_of_diagonals(data, offsets, shape)
    return Matrix._of(*_importing.build(parts, None if dtype is None else value_dtype(dtype), copy=True))


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: DTypeLike = float, format: str | None = None, device: Any = None
) -> Matrix:
    """An `m` x `n` matrix, square by default, with ones on diagonal `k`. The default device is the CPU."""
    shape = (int(m), int(m if n is None else n))
    return diags_array([1], offsets=k, shape=shape, format=format, dtype=value_dtype(dtype), device=device)


def _seed_from(rng: Any) -> int:
    source = rng if isinstance(rng, np.random.RandomState) else np.random if rng is None else np.random.default_rng(rng)
    return int.from_bytes(source.bytes(8), "little")


@uncompiled
def random_array(
    shape: tuple[int, ...],
    *,
    density: float = 0.01,
    format: str | None = None,
    dtype: DTypeLike | None = None,
    rng: Any = None,
    data_sampler: Callable[..., Any] | None = None,
    random_state: Any = None,
    device: Any = None,
) -> Any:
    """A matrix with entries in this fraction of its cells, at random. The default device is the CPU.

    Values come from ``data_sampler(size=count)``, or else are uniform: in [0, 1), or over all of an integer type.
    `rng`, also called `random_state`, is a seed or one of NumPy's generators; without it NumPy's global one serves.
    A seed gives the same matrix on every device, but not the one that SciPy gives.
    """
    if rng is not None and random_state is not None:
        raise TypeError("rng and random_state are one argument; give either")
    if not 0 <= density <= 1:
        raise ValueError(f"density expected to be 0 <= density <= 1, not {density}")
    rows, columns = _importing.parse_sizes((1, *shape) if len(shape) == 1 else shape, "shape", 0)
    if rows * columns >= 2**63:
        raise ValueError(f"{rows} x {columns} cells are too many to draw from; there must be fewer than 2**63")
    nnz, wanted = (
        min(round(density * (rows * columns)), rows * columns),
        value_dtype(FLOAT64 if dtype is None else dtype),
    )
    seed = _seed_from(random_state if rng is None else rng)
    samples = [] if data_sampler is None else [_assignment.dense_values(data_sampler(size=nnz), wanted)]
    context, home = _context_for(device, samples)
    by_columns = is_tall((rows, columns), entries=nnz)
    stored_shape, width = (columns, rows) if by_columns else (rows, columns), narrowest_index_dtype(rows, columns, nnz)
    native = _core.random_array(context.queue, stored_shape, NAMES[wanted], NAMES[width], nnz, seed)
    for library, x in samples:
        if math.prod(x.shape) != nnz:
            raise ValueError(f"data_sampler was asked for {nnz} values, but gave an array of shape {tuple(x.shape)}")
        native = _entries.with_values(
            native, context.copy(flat_on(context, library, x, wanted, "data_sampler's result"))
        )
    result = in_format(View(Storage(context, native, canonical=True), by_columns), home, format)
    return result[0] if len(shape) == 1 else result

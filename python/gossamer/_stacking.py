"""Matrices made of other matrices, and parts of one."""

import numbers
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gossamer import _core, _entries, _importing
from gossamer._array_libraries import CPU, Dense, Library, device_name, library_of
from gossamer._constructors import eye_array, in_format
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import require_lossless_kind, stored_dtype, value_dtype
from gossamer._matrix import Matrix
from gossamer._moving import oriented_like, stored_entries, with_wide_enough_indices
from gossamer._spmatrix import like_operands
from gossamer._storage import Storage, View, is_tall
from gossamer._tracking import uncompiled
from gossamer._vector import Vector

_LITERALS = (numbers.Number, np.generic, list, tuple)


def issparse(x: object) -> bool:
    """Whether `x` is a Matrix, a Vector, or a sparse matrix of SciPy, CuPy or PyTorch."""
    return isinstance(x, (Matrix, Vector)) or _importing.is_foreign_sparse(x)


def _as_matrix(x: Any) -> Matrix:
    """Whatever has fewer than two dimensions is a row."""
    if isinstance(x, Matrix):
        return x
    x = np.asarray(x) if isinstance(x, _LITERALS) else x
    return Matrix(x.reshape(1, -1) if getattr(x, "ndim", 2) < 2 and not isinstance(x, Vector) else x)


def _operands(given: dict[str, Any]) -> tuple[DeviceContext, Library | None, list[View]]:
    """On one device, to which Python's numbers and lists are copied."""
    matrices = {name: _as_matrix(x) for name, x in given.items()}
    placed = {name: a for name, a in matrices.items() if not isinstance(given[name], _LITERALS)}
    device = require_same_device({name: a._view.storage.device for name, a in placed.items()}) if placed else CPU
    library = next((a._library for a in placed.values() if a._library), None)
    context = DeviceContext(device, library)
    views = [(a if name in placed else a.to(device_name(device)))._view for name, a in matrices.items()]
    for a in views:
        a.storage.open(context)
    return context, library, views


def _joined(blocks: dict[tuple[int, int], Any], format: str | None, dtype: DTypeLike | None) -> Matrix:
    """Each block stands under its block row and block column."""
    if not blocks:
        raise ValueError("there must be at least one block")
    context, library, views = _operands({f"block {place}": x for place, x in blocks.items()})
    found = stored_dtype(*{a.storage.dtype for a in views})
    wanted = found if dtype is None else value_dtype(dtype)
    require_lossless_kind(found, wanted)
    sizes: tuple[dict[int, int], dict[int, int]] = ({}, {})
    for place, a in zip(blocks, views, strict=True):
        for axis, unit in enumerate(("row", "column")):
            if (expected := sizes[axis].setdefault(place[axis], a.shape[axis])) != a.shape[axis]:
                raise ValueError(
                    f"incompatible {unit} dimensions: block {place} has {a.shape[axis]} {unit}s, "
                    f"but another in its block {unit} has {expected}"
                )
    rows, columns = _importing.parse_sizes([sum(each.values()) for each in sizes], "the result's shape", 0)
    by_columns = _by_columns((rows, columns), views, format)
    places = [(j, i) if by_columns else (i, j) for i, j in blocks]
    native = with_wide_enough_indices(
        context,
        [(a.transpose() if by_columns else a).rows(context, wanted) for a in views],
        lambda *parts: _core.block_array(context.queue, [(i, j, a) for (i, j), a in zip(places, parts, strict=True)]),
    )
    storage = Storage(context, native, canonical=all(a.storage.canonical for a in views))
    return like_operands(in_format(View(storage, by_columns), library, format), blocks.values())


def _by_columns(shape: tuple[int, int], views: list[View], format: str | None, entries: int = 0) -> bool:
    """Whether to make a result as CSC."""
    if format in ("csr", "csc"):
        return format == "csc"
    if all(a.transposed for a in views):
        return not is_tall((shape[1], shape[0]), *views, entries=entries)
    return is_tall(shape, *views, entries=entries)


def _listed(blocks: Any) -> list[Any]:
    if issparse(blocks) or not isinstance(blocks, Iterable) or (library_of(blocks) and blocks.dtype != object):  # type: ignore[attr-defined]
        raise ValueError(f"blocks must be a sequence, or for a grid a 2-D one, not a {type(blocks).__name__}")
    return list(blocks)


@uncompiled
def hstack(blocks: Iterable[Any], format: str | None = None, dtype: DTypeLike | None = None) -> Matrix:
    """The blocks side by side. Each is anything that Matrix() takes."""
    return block_array([blocks], format=format, dtype=dtype)


@uncompiled
def vstack(blocks: Iterable[Any], format: str | None = None, dtype: DTypeLike | None = None) -> Matrix:
    """The blocks one below another. Each is anything that Matrix() takes."""
    return block_array([[block] for block in _listed(blocks)], format=format, dtype=dtype)


@uncompiled
def block_array(
    blocks: Iterable[Iterable[Any]], *, format: str | None = None, dtype: DTypeLike | None = None
) -> Matrix:
    """A grid of blocks, given row by row. None stands for a block of zeros."""
    grid = [_listed(row) for row in _listed(blocks)]
    if len({len(row) for row in grid}) > 1:
        raise ValueError("blocks must be 2-D, with equally many in each row")
    placed = {(i, j): x for i, row in enumerate(grid) for j, x in enumerate(row) if x is not None}
    return _joined(placed or ({(0, 0): np.zeros((0, 0))} if any(grid) else {}), format, dtype)


@uncompiled
def block_diag(mats: Iterable[Any], format: str | None = None, dtype: DTypeLike | None = None) -> Matrix:
    """The matrices along a diagonal, each below and to the right of the one before."""
    return _joined({(k, k): x for k, x in enumerate(mats)}, format, dtype)


@uncompiled
def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product, in which each cell of `A` becomes that multiple of `B`."""
    context, library, (a, b) = _operands({"A": A, "B": B})
    dtype = stored_dtype(a.storage.dtype, b.storage.dtype)
    shape = _importing.parse_sizes((a.shape[0] * b.shape[0], a.shape[1] * b.shape[1]), "the result's shape", 0)
    by_columns = _by_columns(shape, [a, b], format, a.storage.native.values.size * b.storage.native.values.size)
    native = with_wide_enough_indices(
        context,
        [(x.transpose() if by_columns else x).canonical_rows(context, dtype) for x in (a, b)],
        lambda left, right: _core.kron(context.queue, left, right),
    )
    result = in_format(View(Storage(context, native, canonical=True), by_columns), library, format)
    return result[0] if np.ndim(A) == np.ndim(B) == 1 else like_operands(result, (A, B))


@uncompiled
def kronsum(A: Any, B: Any, format: str | None = None) -> Matrix:
    """``kron(I, A) + kron(B, I)``, of square matrices."""
    _, library, views = _operands({"A": A, "B": B})
    for name, view in zip("AB", views, strict=True):
        if view.shape[0] != view.shape[1]:
            raise ValueError(f"{name} is not square: it has shape {view.shape}")
    a, b = (Matrix._of(view, library) for view in views)
    like_a, like_b = (eye_array(x.shape[0], dtype=stored_dtype(a.dtype, b.dtype), device=x.device) for x in (a, b))
    return like_operands(in_format((kron(like_b, a) + kron(b, like_a))._view, library, format), (A, B))


def _triangle(matrix: Any, k: int, upper: bool, format: str | None) -> Matrix:
    context, library, (a,) = _operands({"A": matrix})
    k = min(max(operator.index(k), -a.shape[0]), a.shape[1])
    native = _core.tril_or_triu(
        context.queue, stored_entries(context, a), -k if a.transposed else k, upper != a.transposed
    )
    return like_operands(in_format(oriented_like(a, context, native, a.storage.canonical), library, format), [matrix])


@uncompiled
def tril(A: Any, k: int = 0, format: str | None = None) -> Matrix:
    """The entries on and below diagonal `k`. Diagonal 0 is the main one, and 1 is above it."""
    return _triangle(A, k, False, format)


@uncompiled
def triu(A: Any, k: int = 0, format: str | None = None) -> Matrix:
    """The entries on and above diagonal `k`."""
    return _triangle(A, k, True, format)


@uncompiled
def find(A: Any) -> tuple[Dense, Dense, Dense]:
    """The rows, the columns and the values of the cells that are not zero, row by row."""
    matrix = _as_matrix(A)
    context, a = matrix._context(), matrix._view
    if a.is_tall:
        rows, columns = matrix.nonzero()
        return rows, columns, matrix[rows, columns]
    entries, adopt = _entries.without_zeros(context, a.canonical_rows(context)), context.export
    return adopt(_core.row_indices(context.queue, entries)), adopt(entries.indices), adopt(entries.values)

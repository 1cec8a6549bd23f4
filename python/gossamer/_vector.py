"""gossamer.Vector."""

from __future__ import annotations

import functools
import importlib
import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, cast

import numpy as np

from gossamer import _arrays, _core, _exporting
from gossamer._array_libraries import Dense, Library, as_dense, device_name, library_of
from gossamer._device import DeviceContext
from gossamer._matrix import Matrix
from gossamer._protocols import ZERO_KEEPING_FUNCTIONS, SparseOperand, as_operand
from gossamer._storage import View


def _flat(result: Any) -> Any:
    """Of a matrix or an array with one row."""
    if isinstance(result, Matrix):
        return Vector._of_row(result)
    return result[0] if library_of(result) else result


def _of_row(name: str) -> Callable[..., Any]:
    def call(self: Vector, *arguments: Any, **options: Any) -> Any:
        result = getattr(self._row, name)(*arguments, **options)
        if result is self._row and name.startswith("__i"):
            return self
        return result if any(getattr(as_operand(x), "ndim", 0) == 2 for x in arguments) else _flat(result)

    call.__name__, call.__doc__ = name, f"As Matrix.{name}()."
    return call


def _reduction(name: str) -> Callable[..., Any]:
    def call(self: Vector, axis: Any = None, *arguments: Any, **options: Any) -> Any:
        if axis not in (None, 0, -1, (0,), (-1,)):
            raise ValueError(f"axis out of range: a Vector has 1 dimension, and no axis {axis}")
        return getattr(self._row, name)(None, *arguments, **options)

    call.__name__, call.__doc__ = name, f"As Matrix.{name}(), of all cells."
    return call


class Vector(SparseOperand):
    """A sparse array of one dimension, such as ``A[i]``, ``A[:, j]`` or ``A.max(axis=0)``.

    It has a Matrix's cell-wise operators and functions, its reductions, indexing and ``@``. ``Matrix(v)`` is a row.
    """

    __module__ = "gossamer"  # Pickles name it.
    _WAY_OUT = Matrix._WAY_OUT
    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    ndim = 1

    # A reduction's result stays dense until its entries are asked for, since most are only passed to toarray().
    _dense: _core.Array | None = None
    _library: Library | None

    def __init__(self, source: Any) -> None:
        """From a dense array of one dimension."""
        _, array = as_dense(source, "the source of a Vector")
        if array.ndim != 1:
            raise ValueError(f"a Vector has 1 dimension, but this array has shape {tuple(array.shape)}")
        self._row = Matrix(array[None, :])

    @classmethod
    def _of_row(cls, row: Matrix) -> Vector:
        vector = object.__new__(cls)
        vector._row = row.tocsr() if row._view.transposed or row._view.block else row
        return vector

    @classmethod
    def _of(cls, view: View, library: Library | None) -> Vector:
        """Of one row."""
        return cls._of_row(Matrix._of(view, library))

    @classmethod
    def _of_dense(cls, cells: _core.Array, library: Library | None) -> Vector:
        vector = object.__new__(cls)
        vector._dense, vector._library = cells, library
        return vector

    @functools.cached_property
    def _row(self) -> Matrix:
        cells = cast(_core.Array, self._dense)
        context = DeviceContext(cells.device, self._library)
        row = Matrix._of(View.of_cells(context, _arrays.reshaped(cells, 1, cells.size)), self._library)
        self._dense = None
        return row.tocoo(copy=False)

    @property
    def _view(self) -> View:
        return self._row._view

    @property
    def shape(self) -> tuple[int]:
        return (self._row.shape[1] if self._dense is None else self._dense.size,)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._row.dtype if self._dense is None else np.dtype(self._dense.dtype)

    @property
    def device(self) -> str:
        return self._row.device if self._dense is None else device_name(self._dense.device)

    @property
    def data(self) -> Dense:
        """The stored values. Writing to it changes the vector."""
        return self._row.data

    @data.setter
    def data(self, values: Dense) -> None:
        self._row.data = values

    nnz = size = property(lambda self: self._row.nnz, doc="The number of stored values.")
    indices = col = property(lambda self: self._row.indices, doc="The position of each stored value.")
    indptr = property(lambda self: self._row.indptr)
    coords = property(lambda self: (self._row.indices,))
    format = property(lambda self: self._row.format)
    real = property(lambda self: _flat(self._row.real))
    imag = property(lambda self: _flat(self._row.imag))
    T = property(lambda self: self)

    def toarray(self, order: Any = None, out: Dense = None) -> Dense:
        """A dense copy on the same device, or in `out`."""
        if out is not None:
            return _exporting.write_into(out, self.toarray(), self._row._context())
        if self._dense is None:
            return self._row.toarray()[0]
        context = DeviceContext(self._dense.device, self._library)
        return context.export(context.copy(self._dense))

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy as a SciPy array of one dimension."""
        row = self._row.tocsr().to_scipy()
        return importlib.import_module("scipy.sparse").coo_array((row.data, (row.indices,)), shape=self.shape)

    def nonzero(self) -> tuple[Dense]:
        """The positions of the cells that are not zero."""
        return (self._row.nonzero()[1],)

    def reshape(self, *shape: Any, **options: Any) -> Any:
        """As Matrix.reshape()."""
        return self._row.reshape(*shape, **options)

    def transpose(self) -> Vector:
        """The vector itself."""
        return self

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) == 2 and any(each is None for each in keys):
            return self._row[:, keys[1]] if keys[0] is None else self._row[:, keys[0]].T
        return self._row[(0, *keys)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._row[(0, *(key if isinstance(key, tuple) else (key,)))] = value

    def __iter__(self) -> Iterator[Any]:
        yield from self.toarray()

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Vector):
            return (self._row @ other._row.T).toarray()[0, 0]
        return _flat(self._row.__matmul__(other))

    def __rmatmul__(self, other: Any) -> Any:
        result = self._row.T.__rmatmul__(other)
        return _flat(result.T) if isinstance(result, Matrix) else result if result is NotImplemented else result.T[0]

    def dot(self, other: Any) -> Any:
        """``self @ other``, or ``self * other`` for a number."""
        return (operator.mul if np.ndim(other) == 0 else operator.matmul)(self, other)

    def _part(self, name: str) -> Any:
        return getattr(self, name)

    def __bool__(self) -> bool:
        return bool(self._row)

    def __getstate__(self) -> dict[str, Matrix]:
        return {"_row": self._row}

    def __repr__(self) -> str:
        return f"<gossamer.Vector {self.shape[0]:,} {self.dtype}, {self.nnz:,} stored, {self.device}>"


_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or")
_OTHER_OPERATORS = ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert", "round", "imul", "itruediv")
for _name in (
    *(f"__{side}{name}__" for name in _ARITHMETIC for side in ("", "r")),
    *(f"__{name}__" for name in _OTHER_OPERATORS),
    *ZERO_KEEPING_FUNCTIONS,
    *("multiply", "power", "maximum", "minimum", "_maximum", "_minimum", "conj", "conjugate", "astype", "copy", "to"),
    *("tocsr", "tocoo", "eliminate_zeros", "sum_duplicates", "sort_indices", "_square", "_round"),
):
    setattr(Vector, _name, _of_row(_name))
for _name in ("sum", "mean", "var", "std", "count_nonzero", "min", "max", "nanmin", "nanmax", "argmin", "argmax"):
    setattr(Vector, _name, _reduction(_name))

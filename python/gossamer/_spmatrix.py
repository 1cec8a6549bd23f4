"""gossamer.spmatrix: a Matrix with the conventions of CuPy's classes and of SciPy's older ones.

It wraps a Matrix and is none itself, so no code that expects a cell-wise ``*`` can be handed a matrix product.
"""

from __future__ import annotations

import copyreg
import functools
import importlib
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from gossamer import _exporting, _importing, _keys
from gossamer._arithmetic import is_number
from gossamer._array_libraries import library_of
from gossamer._base import STORE_NO_ZEROS
from gossamer._constructors import eye_array
from gossamer._dtypes import ImaginaryPartsError
from gossamer._keys import INTEGERS
from gossamer._matrix import Matrix
from gossamer._protocols import SparseOperand, as_operand, multiplies_as_matrix
from gossamer._scipy_names import real_parts
from gossamer._vector import Vector

_REDUCTIONS = ("sum", "mean", "var", "std", "min", "max", "nanmin", "nanmax", "argmin", "argmax")
_CELLWISE = ("add", "sub", "truediv", "floordiv", "mod", "and", "or")
_COMPARISONS = ("__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__")
_OTHER_OPERATORS = ("neg", "pos", "abs", "invert", "round", "iadd", "isub", "itruediv", "bool")
_GIVE_NUMPY_MATRICES = ("todense", "maximum", "minimum")


def _unwrapped(x: Any) -> Any:
    return x._matrix if isinstance(x, spmatrix) else x


def _is_dense(x: Any) -> bool:
    return library_of(x) is not None and x.ndim > 0


def _wrapped(result: Any) -> Any:
    return spmatrix._of(result) if isinstance(result, Matrix) else result


def _in_two_dimensions(result: Any, as_column: bool = False) -> Any:
    """NumPy's arrays become its matrices, whose ``*`` is a matrix product too. Numbers stay."""
    if isinstance(result, Vector):
        return spmatrix._of(result._row.T if as_column else result._row)
    if not _is_dense(result):
        return _wrapped(result)
    if result.ndim == 1:
        result = result[:, None] if as_column else result[None, :]
    return result.view(np.matrix) if isinstance(result, np.ndarray) else result


def like_operands(result: Matrix, operands: Iterable[Any]) -> Matrix:
    """As in SciPy, a result is an spmatrix if some operand is one and none is a sparse array."""
    sparse = [x for x in operands if isinstance(x, SparseOperand) or _importing.is_foreign_sparse(x)]
    is_wrapped = any(isinstance(x, spmatrix) for x in sparse) and all(map(multiplies_as_matrix, sparse))
    return cast(Matrix, spmatrix._of(result)) if is_wrapped else result


def _product(left: Any, right: Any) -> Any:
    a, b = _unwrapped(left), _unwrapped(right)
    if not all(isinstance(x, Matrix) or _importing.is_foreign_sparse(x) for x in (a, b)):
        result = a.__matmul__(b) if isinstance(left, spmatrix) else b.__rmatmul__(a)
        return _in_two_dimensions(result) if isinstance(a, np.matrix) or isinstance(b, np.matrix) else result
    a, b = Matrix(a, copy=not isinstance(a, Matrix)), Matrix(b, copy=not isinstance(b, Matrix))
    result = (b.T @ a.T).T if a.format == "csc" and a.shape[1] == b.shape[0] else a @ b
    result.eliminate_zeros()
    return spmatrix._of(result) if multiplies_as_matrix(left) else result


def matrix_power(A: Any, power: int) -> Any:
    """The product of `power` copies of a square matrix. The power 0 gives the identity."""
    a, power = Matrix(A), operator.index(power)
    if a.shape[0] != a.shape[1] or power < 0:
        raise ValueError(f"a matrix power needs a square matrix and a power of 0 or more, not {a.shape} and {power}")
    result = a if power > 0 else eye_array(a.shape[0], dtype=a.dtype, device=a.device)
    for bit in f"{power:b}"[1:]:
        result = result @ result @ a if bit == "1" else result @ result
    return like_operands(result, [A])


class spmatrix(SparseOperand):
    """What csr_matrix(), diags() and the other older names make. ``Matrix(A)`` converts it at no cost.

    It has the members of a Matrix, but ``*`` is the matrix product, ``**`` is the matrix power, and rows, columns and
    reductions along an axis have two dimensions.
    """

    __module__ = "gossamer"  # Pickles name it.
    __slots__ = ("__dict__", "__weakref__", "_matrix")
    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    _WAY_OUT = Matrix._WAY_OUT
    _IS_SPMATRIX = True
    _matrix: Matrix

    _CLASSES: ClassVar[dict[str, type[spmatrix]]] = {}  # by format

    def __new__(cls, *arguments: Any, **options: Any) -> spmatrix:
        return spmatrix._of(Matrix(*arguments, **options)) if cls is spmatrix else object.__new__(cls)

    @classmethod
    def _of(cls, matrix: Matrix) -> spmatrix:
        wrapper = object.__new__(cls._CLASSES[matrix.format])
        wrapper._matrix = matrix
        return wrapper

    def _call(self, name: str, *arguments: Any, **options: Any) -> Any:
        if name in _REDUCTIONS and (out := options.pop("out", None)) is not None:
            return self._reduce_into(out, name, *arguments, **options)
        if (
            name in ("__eq__", "__ne__")
            and _importing.is_foreign_sparse(other := arguments[0])
            and other.shape != self.shape
        ):
            return name == "__ne__"
        result = getattr(self._matrix, name)(*map(_unwrapped, arguments), **options)
        if result is self._matrix:
            return self
        if name in _REDUCTIONS:
            axis = arguments[0] if arguments else options.get("axis")
            return _in_two_dimensions(result, as_column=axis in (1, -1, (1,), (-1,)))
        if name in _COMPARISONS and library_of(result) and not _is_dense(as_operand(arguments[0])):
            result = Matrix(result)
        if isinstance(result, Vector) or name.startswith("_") or name in _GIVE_NUMPY_MATRICES:
            return _in_two_dimensions(result)
        return _wrapped(result)

    def _reduce_into(self, out: Any, name: str, *arguments: Any, **options: Any) -> Any:
        result = self._call(name, *arguments, **options)
        if isinstance(result, spmatrix):
            raise ValueError(f"{name}() of a sparse matrix takes no out")
        result = result if np.ndim(result) > 0 else result.reshape(1, 1)
        return _exporting.write_into(out, result, self._matrix._context())

    def __getitem__(self, key: Any) -> Any:
        result = self._matrix[key]
        if not isinstance(result, Vector):
            return _in_two_dimensions(result)
        line = result._row.T if _keys.parse(key, self.shape).axes == ("rows",) else result._row
        return spmatrix._of(line.asformat(self.format) if self.format in STORE_NO_ZEROS else line)

    def __contains__(self, key: Any) -> bool:
        return key in self._matrix

    def __setitem__(self, key: Any, value: Any) -> None:
        self._matrix[key] = _unwrapped(value)

    def __iter__(self) -> Iterator[Any]:
        yield from map(_in_two_dimensions, self._matrix)

    def __matmul__(self, other: Any) -> Any:
        return _product(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return _product(other, self)

    def __mul__(self, other: Any) -> Any:
        return self._call("__mul__", other) if is_number(other) else _product(self, other)

    def __rmul__(self, other: Any) -> Any:
        if _importing.is_foreign_sparse(other) and not multiplies_as_matrix(other):
            return self._matrix.__rmul__(other)
        return self._call("__rmul__", other) if is_number(other) else _product(other, self)

    def __imul__(self, other: Any) -> Any:
        return self._call("__imul__", other)

    def __pow__(self, power: int) -> Any:
        if self.shape[0] != self.shape[1]:
            raise TypeError(f"`**` is the matrix power, and shape {self.shape} is not square; see power()")
        if not isinstance(power, INTEGERS):
            raise ValueError(f"the exponent of a matrix power must be an integer, not {power!r}; see power()")
        return matrix_power(self, power)

    def dot(self, other: Any) -> Any:
        """``self * other``."""
        return self * other

    def to_scipy(self) -> Any:
        """A copy as a SciPy sparse matrix, whose ``*`` is the matrix product too."""
        copy = self._matrix.to_scipy()
        return getattr(importlib.import_module("scipy.sparse"), f"{copy.format}_matrix")(copy)

    def get(self, key: Any = None, default: Any = 0.0) -> Any:
        """As Matrix.get()."""
        return self._matrix.get(key, default) if self.format == "dok" and key is not None else self.to_scipy()

    def getrow(self, i: int) -> Any:
        """Row `i`, as CSR of one row."""
        return self[operator.index(i), :].tocsr()

    def getcol(self, j: int) -> Any:
        """Column `j`, as a matrix of one column in this matrix's format."""
        return self[:, operator.index(j)].asformat("csc" if self.format == "csc" else "csr")

    def getH(self) -> Any:
        """The conjugate transpose."""
        return self.conj().T

    def getformat(self) -> str:
        """The same as format."""
        return self._matrix.format

    def get_shape(self) -> tuple[int, int]:
        """The same as shape."""
        return self._matrix.shape

    def set_shape(self, shape: tuple[int, int]) -> None:
        """Reshapes the matrix in place."""
        self._matrix = self._matrix.reshape(shape).asformat(self.format)

    shape = property(get_shape, set_shape)

    def getmaxprint(self) -> int:
        """The same as maxprint."""
        return self._matrix.maxprint

    def astype(self, dtype: Any, casting: Any = "unsafe", copy: bool = True) -> Any:
        """As Matrix.astype(), but complex values may lose their imaginary parts, with a warning."""
        try:
            return self._call("astype", dtype, casting, copy)
        except ImaginaryPartsError:
            return real_parts(self).astype(dtype, copy=False)

    def asfptype(self) -> Any:
        """Itself, or for booleans and integers a copy in floats."""
        return self.astype(np.result_type(self.dtype, np.float32), copy=False)

    def _apply_ufunc(self, ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Any:
        """``x * A`` comes here for a NumPy array x, and ``A * x`` never does."""
        if ufunc is np.multiply and inputs[0] is self and is_number(inputs[1]):
            return self * inputs[1]
        if ufunc in (np.multiply, np.power) and inputs[0] is self:
            self._refuse(f"use multiply() or power() for cells, since numpy.{ufunc.__name__} is ambiguous for")
        return super()._apply_ufunc(ufunc, inputs)

    def _write_ufunc(self, ufunc: np.ufunc, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if ufunc not in (np.add, np.subtract):
            return super()._write_ufunc(ufunc, inputs, options)
        return self._matrix._write_ufunc(ufunc, tuple(map(_unwrapped, inputs)), options)

    def __len__(self) -> int:
        return len(self._matrix)

    def __repr__(self) -> str:
        return f"<gossamer.spmatrix {self._matrix._summary()}>"

    def __str__(self) -> str:
        return str(self._matrix).replace("Matrix", "spmatrix", 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), (vars(self), {"_matrix": self._matrix})  # type: ignore[attr-defined]

    if TYPE_CHECKING:  # The other members are made below.

        def __getattr__(self, name: str) -> Any: ...


def _method(name: str) -> Callable[..., Any]:
    @functools.wraps(getattr(Matrix, name))
    def call(self: spmatrix, *arguments: Any, **options: Any) -> Any:
        return self._call(name, *arguments, **options)

    return call


def _property(name: str) -> property:
    return property(
        lambda self: _wrapped(getattr(self._matrix, name)), lambda self, value: setattr(self._matrix, name, value)
    )


for _name in (
    *(name for name in dir(Matrix) if not name.startswith("_") and name not in vars(spmatrix)),
    *(f"__{side}{name}__" for name in _CELLWISE for side in ("", "r")),
    *(f"__{name}__" for name in _OTHER_OPERATORS),
    *_COMPARISONS,
    *("_maximum", "_minimum", "_part", "_repr_svg_", "_round", "_view", "__array_namespace__"),
):
    setattr(spmatrix, _name, (_method if callable(getattr(Matrix, _name)) else _property)(_name))

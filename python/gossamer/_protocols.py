"""How NumPy, SciPy, CuPy and pandas see a matrix: each of their calls gives the dense answer or refuses."""

import math
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any, ClassVar, NoReturn

import numpy as np

from gossamer._array_libraries import as_dense

_BINARY = {
    "add": ("__add__", "__radd__"),
    "subtract": ("__sub__", "__rsub__"),
    "multiply": ("__mul__", "__rmul__"),
    "divide": ("__truediv__", "__rtruediv__"),
    "floor_divide": ("__floordiv__", "__rfloordiv__"),
    "remainder": ("__mod__", "__rmod__"),
    "power": ("__pow__", "__rpow__"),
    "matmul": ("__matmul__", "__rmatmul__"),
    "bitwise_and": ("__and__", "__rand__"),
    "bitwise_or": ("__or__", "__ror__"),
    "less": ("__lt__", "__gt__"),
    "less_equal": ("__le__", "__ge__"),
    "greater": ("__gt__", "__lt__"),
    "greater_equal": ("__ge__", "__le__"),
    "equal": ("__eq__", "__eq__"),
    "not_equal": ("__ne__", "__ne__"),
}
_OPERATOR_METHODS = frozenset(name for pair in _BINARY.values() for name in pair)
_BINARY |= {"maximum": ("_maximum", "_maximum"), "minimum": ("_minimum", "_minimum")}
ZERO_KEEPING_FUNCTIONS = (
    *("sqrt", "log1p", "expm1", "sign", "rint", "floor", "ceil", "trunc", "deg2rad", "rad2deg"),
    *("sin", "arcsin", "tan", "arctan", "sinh", "arcsinh", "tanh", "arctanh"),
)
_UNARY = {"negative": "__neg__", "positive": "__pos__", "absolute": "__abs__", "conjugate": "conj"}
_UNARY |= {"square": "_square"} | {name: name for name in ZERO_KEEPING_FUNCTIONS}


class _OnClassOnly:
    """NumPy looks for __array_ufunc__ on the class. CuPy, Dask and masked arrays look on the instance, and leave
    their operators to it only if they find None there."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __get__(self, instance: object, owner: type) -> Callable[..., Any] | None:
        return self._function if instance is None else None


class NotAnArray:
    """The base of whatever has a shape but no dense cells. NumPy would take it for an array of one object."""

    __slots__ = ()
    __array_priority__: ClassVar[float] = 1000.0
    _WAY_OUT: ClassVar[str]

    def _refuse(self, what: str) -> NoReturn:
        raise TypeError(f"{what} a {type(self).__module__}.{type(self).__name__}; {self._WAY_OUT}")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """numpy.bmat gives None for whatever isinstance() does not know, and looks at nothing else."""
        caller = sys._getframe(1)
        if caller.f_code.co_name == "bmat" and caller.f_globals["__name__"].startswith("numpy."):
            self._refuse("numpy.bmat does not take")
        return type(self)

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        if not _is_scipy_operator(sys._getframe(1)):
            self._refuse("no dense array is made unasked from")
        return np.array(_Unusable())

    def __iter__(self) -> Iterator[Any]:
        """pandas would repeat what has no such method in every cell, as a scalar."""
        yield self._refuse("cannot iterate over")


class _Unusable:
    """Any use of it as a number raises."""

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("SciPy cannot compare with a gossamer.Matrix; pass its to_scipy()")


def _is_scipy_operator(frame: FrameType | None) -> bool:
    """SciPy's `S @ A` and the like come to our reflected methods only if A converts to an array of one object."""
    entry = None
    while frame is not None and frame.f_globals.get("__name__", "").startswith("scipy.sparse._"):
        entry, frame = frame.f_code.co_name, frame.f_back
    return entry in _OPERATOR_METHODS


class SparseOperand(NotAnArray):
    """Takes NumPy's functions to the operators and members that a subclass has."""

    __slots__ = ()
    _IS_SPMATRIX: ClassVar[bool] = False

    @property
    def dtype(self) -> np.dtype[Any]:
        raise NotImplementedError

    def _write_ufunc(self, ufunc: np.ufunc, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """A ufunc with a dense `out`, as ``y += A`` calls it."""
        self._refuse(f"numpy.{ufunc.__name__} with out does not take")

    @_OnClassOnly
    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or ufunc is not getattr(np, name, None):
            self._refuse(f"the ufunc {name}{'' if method == '__call__' else '.' + method} does not take")
        if "out" in options and all(isinstance(out, np.ndarray) for out in options["out"]):
            return self._write_ufunc(ufunc, inputs, options)
        if options:
            self._refuse(f"numpy.{name} with {' and '.join(options)} does not take")
        return self._apply_ufunc(ufunc, inputs)

    def _apply_ufunc(self, ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Any:
        name = ufunc.__name__
        if name in _UNARY and hasattr(self, _UNARY[name]):
            return getattr(self, _UNARY[name])()
        if name in _BINARY:
            reflected = inputs[0] is not self
            other, member = inputs[not reflected], _BINARY[name][reflected]
            if any(member in vars(base) for base in type(self).__mro__[:-1]):
                return getattr(self, member)(np.asarray(other) if isinstance(other, np.matrix) else other)
        self._refuse(f"numpy.{name} does not take")

    def __array_function__(
        self, function: Callable[..., Any], types: object, arguments: tuple[Any, ...], options: Mapping[str, Any]
    ) -> Any:
        name = f"{function.__module__}.{function.__name__}"
        if name in _FUNCTIONS_OF_DTYPES:
            return function(
                *(np.empty(0, x.dtype) if isinstance(x, SparseOperand) else x for x in arguments), **options
            )
        if (member := _MEMBERS.get(name)) and arguments and arguments[0] is self and hasattr(self, member):
            return getattr(self, member)(*arguments[1:], **options)
        count, translation = _FUNCTIONS.get(name, (None, None))
        if translation is None:
            self._refuse(f"{name} does not take")
        if options or len(arguments) != count:
            self._refuse(f"{name} with these arguments does not take")
        return translation(*arguments)

    def _part(self, name: str) -> Any:
        """The "real" or the "imag" one."""
        self._refuse(f"numpy.{name} does not take")


def _dot(a: Any, b: Any) -> Any:
    return a * b if np.ndim(a) == 0 or np.ndim(b) == 0 else a @ b


_FUNCTIONS_OF_DTYPES = {
    f"numpy.{name}" for name in ("can_cast", "common_type", "iscomplexobj", "isrealobj", "result_type")
}
_MEMBERS = {
    f"numpy.{name}": name
    for name in ("sum", "mean", "var", "std", "min", "max", "nanmin", "nanmax", "argmin", "argmax", "count_nonzero")
} | {"numpy.amin": "min", "numpy.amax": "max", "numpy.nonzero": "nonzero", "numpy.reshape": "reshape"}
_MEMBERS |= {"numpy.round": "_round", "numpy.around": "_round"}
# Each has the number of arguments that it takes.
_FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "numpy.atleast_1d": (1, lambda a: a),
    "numpy.atleast_2d": (1, lambda a: a if a.ndim == 2 else a[None, :]),
    "numpy.dot": (2, _dot),
    "numpy.imag": (1, lambda a: a._part("imag")),
    "numpy.linalg.matmul": (2, operator.matmul),
    "numpy.linalg.matrix_transpose": (1, lambda a: a.T),
    "numpy.matrix_transpose": (1, lambda a: a.T),
    "numpy.ndim": (1, lambda a: a.ndim),
    "numpy.real": (1, lambda a: a._part("real")),
    "numpy.shape": (1, lambda a: a.shape),
    "numpy.size": (1, lambda a: math.prod(a.shape)),
    "numpy.transpose": (1, lambda a: a.T),
}


def as_operand(x: Any) -> Any:
    """Lists, tuples and pandas' objects count as NumPy arrays. Their labels play no part."""
    if isinstance(x, (list, tuple)):
        return as_dense(x, "the list")[1]
    return without_labels(x)


def without_labels(x: Any) -> Any:
    if (pandas := sys.modules.get("pandas")) and isinstance(x, (pandas.Series, pandas.DataFrame, pandas.Index)):
        return np.asarray(x)
    return x


def multiplies_as_matrix(x: object) -> bool:
    """Whether the class of `x` means a matrix product by ``*``."""
    if isinstance(x, SparseOperand):
        return x._IS_SPMATRIX
    modules = map(sys.modules.get, ("scipy.sparse", "cupyx.scipy.sparse"))
    return isinstance(x, (np.matrix, *(getattr(module, "spmatrix", ()) for module in modules)))

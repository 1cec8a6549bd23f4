"""The members of gossamer.dask.Matrix that it has in common with gossamer.Matrix."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from gossamer._array_libraries import library_of
from gossamer._cellwise import NUMBERS
from gossamer._importing import is_foreign_sparse
from gossamer._protocols import SparseOperand, as_operand
from gossamer.dask._cellwise import apply_member, apply_operator
from gossamer.dask._partitions import Operand, Partition, operand_of
from gossamer.dask._reductions import reduce
from gossamer.dask._selecting import select


def _operator(member: str) -> Callable[[Any, Any], Any]:
    def apply(self: Members, other: Any) -> Any:
        other = other._partition if isinstance(other, Members) else as_operand(other)
        if isinstance(other, np.ndarray) and other.ndim == 0:
            other = other[()]
        if not isinstance(other, (*NUMBERS, Partition)):
            if not (isinstance(other, (da.Array, SparseOperand)) or library_of(other) or is_foreign_sparse(other)):
                if member.startswith("_"):
                    return NotImplemented
                raise TypeError(f"{member}() takes a matrix, an array or a number, not {type(other).__name__}")
            other = operand_of(other, "the other operand")
        return self._wrap(apply_operator(member, self._partition, other))

    apply.__name__, apply.__doc__ = member, "As for a gossamer.Matrix, but lazy."
    return apply


def _operators(name: str) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _operator(f"__{name}__"), _operator(f"__r{name}__")


def _function(member: str) -> Callable[[Any], Any]:
    def apply(self: Members) -> Any:
        return self._wrap(apply_member(member, self._partition))

    apply.__name__, apply.__doc__ = member, "As for a gossamer.Matrix, but lazy."
    return apply


def _reduction(member: str) -> Callable[..., da.Array]:
    def apply(self: Members, axis: Any = None) -> da.Array:
        return reduce(member, self._partition, axis)

    apply.__name__, apply.__doc__ = member, "As for a gossamer.Matrix, but the result is always a dask array."
    return apply


class Members(SparseOperand):
    _partition: Partition

    def _wrap(self, result: Operand) -> Any:
        raise NotImplementedError

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("sub")
    __mul__, __rmul__ = _operators("mul")
    __truediv__, __rtruediv__ = _operators("truediv")
    __floordiv__, __rfloordiv__ = _operators("floordiv")
    __mod__, __rmod__ = _operators("mod")
    __pow__, __rpow__ = _operators("pow")
    __and__, __rand__ = _operators("and")
    __or__, __ror__ = _operators("or")
    __lt__, __le__ = _operator("__lt__"), _operator("__le__")
    __gt__, __ge__ = _operator("__gt__"), _operator("__ge__")
    __eq__, __ne__ = _operator("__eq__"), _operator("__ne__")
    __hash__ = object.__hash__
    __neg__, __pos__ = _function("__neg__"), _function("__pos__")
    __abs__, __invert__ = _function("__abs__"), _function("__invert__")
    _maximum, _minimum = _operator("_maximum"), _operator("_minimum")

    multiply, maximum, minimum = _operator("multiply"), _operator("maximum"), _operator("minimum")
    conj = conjugate = _function("conj")
    _square = _function("_square")
    sqrt, log1p, expm1, sign = _function("sqrt"), _function("log1p"), _function("expm1"), _function("sign")
    rint, floor, ceil, trunc = _function("rint"), _function("floor"), _function("ceil"), _function("trunc")
    sin, arcsin, tan, arctan = _function("sin"), _function("arcsin"), _function("tan"), _function("arctan")
    sinh, arcsinh, tanh, arctanh = _function("sinh"), _function("arcsinh"), _function("tanh"), _function("arctanh")
    deg2rad, rad2deg = _function("deg2rad"), _function("rad2deg")

    def power(self, n: Any, dtype: DTypeLike | None = None) -> Any:
        """Each stored cell to the power of a number, after conversion to `dtype`."""
        return self._wrap(apply_member("power", self._partition, n, dtype))

    def astype(self, dtype: DTypeLike) -> Any:
        """The same cells in another type."""
        return self._wrap(apply_member("astype", self._partition, dtype))

    def _part(self, name: str) -> Any:
        return self._wrap(apply_member("_part", self._partition, name))

    @property
    def real(self) -> Any:
        """The real parts."""
        return self._part("real")

    @property
    def imag(self) -> Any:
        """The imaginary parts."""
        return self._part("imag")

    sum, mean, count_nonzero = _reduction("sum"), _reduction("mean"), _reduction("count_nonzero")
    min, max, argmin, argmax = _reduction("min"), _reduction("max"), _reduction("argmin"), _reduction("argmax")

    def var(self, axis: Any = None, *, ddof: float = 0) -> da.Array:
        """The variance that NumPy gives for the dense matrix."""
        return reduce("var", self._partition, axis, ddof=ddof)

    def std(self, axis: Any = None, *, ddof: float = 0) -> da.Array:
        """The root of var()."""
        return reduce("std", self._partition, axis, ddof=ddof)

    def __getitem__(self, key: Any) -> Any:
        return self._wrap(select(self._partition, key))

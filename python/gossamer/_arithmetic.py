"""The members of gossamer.Matrix that work cell by cell."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from gossamer import _arrays, _core, _exporting, _importing, _operators
from gossamer._array_libraries import library_of
from gossamer._base import STORE_NO_ZEROS, MatrixBase
from gossamer._cellwise import NUMBERS, Operands
from gossamer._device import DeviceContext
from gossamer._dtypes import BOOL, INT64, is_integer, value_dtype
from gossamer._protocols import as_operand, multiplies_as_matrix
from gossamer._storage import View
from gossamer._syntax import parse
from gossamer._tracking import uncompiled

if TYPE_CHECKING:
    from typing_extensions import Self


def _operand(other: Any) -> Any:
    """A View, a dense array, a number, or else None."""
    other = as_operand(other)
    if isinstance(view := getattr(other, "_view", None), View):
        return view
    if _importing.is_foreign_sparse(other):
        return _importing.view_of(other)
    return other if library_of(other) is not None or isinstance(other, NUMBERS) else None


def is_number(x: Any) -> bool:
    return isinstance(x, NUMBERS) or (library_of(x) is not None and x.ndim == 0)


def _operator(symbol: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    @uncompiled
    def apply(self: Arithmetic, other: Any) -> Any:
        if reflected and symbol == "*" and multiplies_as_matrix(other):
            raise TypeError(
                f"`*` is a matrix product to {type(other).__name__}, but cell-wise to a Matrix; "
                "write `X @ A` for the one, or `A * X` for the other"
            )
        if (other := _operand(other)) is None:
            return NotImplemented
        x, y = (other, self._view) if reflected else (self._view, other)
        result = _operators.apply_operator(symbol, x, y, self._library)
        if isinstance(result, View) and self._label and symbol in ("*", "/") and is_number(other):
            return self._like(result)
        return self._exported(result, other)

    return apply


def _function(name: str, text: str, keeps_integers: bool = False) -> Callable[[Any], Any]:
    def apply(self: Arithmetic) -> Arithmetic:
        if self.dtype.kind == "c" and "D->D" not in getattr(np, name).types:
            raise TypeError(f"{name} takes real values, not {self.dtype}")
        if keeps_integers and is_integer(self.dtype):
            return self._like(self._view.canonical(self._context()).snapshot(self._context()))
        return self._like(_operators.apply_function(text, self._view, self._library, getattr(np, name)))

    apply.__name__, apply.__doc__ = name, f"NumPy's {name} of each cell."
    return uncompiled(apply)


class Arithmetic(MatrixBase):
    __slots__ = ()

    # With NumPy's broadcasting. A result is a Matrix where it can be sparse, and else a dense array.
    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("%/%"), _operator("%/%", reflected=True)
    __mod__, __rmod__ = _operator("%%"), _operator("%%", reflected=True)
    __pow__, __rpow__ = _operator("^"), _operator("^", reflected=True)
    __and__, __rand__ = _operator("&"), _operator("&", reflected=True)
    __or__, __ror__ = _operator("|"), _operator("|", reflected=True)
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")
    __hash__: ClassVar[None] = None  # type: ignore[assignment]
    # As NumPy's ufuncs of these names.
    _maximum, _minimum = _operator("max"), _operator("min")

    def _context_beside(self, other: Any) -> DeviceContext:
        return self._view.context((None if is_number(other) else library_of(other)) or self._library)

    def _exported(self, result: View | _core.Array, other: Any) -> Any:
        return (
            self._of(result, self._library) if isinstance(result, View) else self._context_beside(other).export(result)
        )

    @uncompiled
    def _scale_in_place(self, symbol: str, number: Any) -> Any:
        """Declines whatever would change the pattern or the type, for which Python then makes a new matrix."""
        dtype = self.dtype
        if not is_number(number):
            return NotImplemented
        with self._changing() as target:
            operands = Operands({"x": target.view, "y": number}, self._library)
            factor = operands.numbers["y"]
            if not is_integer(dtype):
                fits = operands.dtype.kind == dtype.kind and _operators.keeps_zeros(symbol, factor, dtype)
            else:
                whole = symbol == "*" and operands.is_whole
                fits = whole and np.can_cast(_operators.integer_dtype(operands), dtype, "same_kind")
            if not fits or (operands.context.has_library and not operands.context.library.mutable):
                return NotImplemented
            a = target.writable()
            context, values = a.context(self._library), a.storage.native.values
            factor = factor.conjugate() if a.conjugated else factor
            if is_integer(dtype) or not context.has_library:
                factor = operands.dtypes["y"].type(factor) if "y" in operands.dtypes else factor
                product = _operators.apply_operator(
                    symbol, _arrays.reshaped(values, 1, values.size), factor, self._library
                )
                _core.copy_into(context.queue, values, context.cast(product, dtype))
            elif symbol == "*":
                context.library.adopt(values).__imul__(factor)
            else:
                context.library.adopt(values).__itruediv__(factor)
        return self

    @uncompiled
    def _add_in_place(self, symbol: str, other: Any) -> Any:
        """Only for LIL and DOK, as in SciPy. Python makes a new matrix for the others."""
        if self._label not in STORE_NO_ZEROS or not isinstance(b := _operand(other), View) or b.shape != self.shape:
            return NotImplemented
        result = _operators.apply_operator(symbol, self._view, b, self._library)
        if result.storage.dtype != self.dtype:
            return self._like(result)
        self._rebind(result)
        return self

    def __iadd__(self, other: Any) -> Any:
        return self._add_in_place("+", other)

    def __isub__(self, other: Any) -> Any:
        return self._add_in_place("-", other)

    def __imul__(self, other: Any) -> Any:
        return self._scale_in_place("*", other)

    def __itruediv__(self, other: Any) -> Any:
        return self._scale_in_place("/", other)

    def __neg__(self) -> Self:
        if self.dtype == BOOL:
            raise NotImplementedError("booleans cannot be negated; use `~A`, or convert them with astype()")
        result: Self = 0 - self if self.dtype.kind == "u" else self * -1
        return result

    def __pos__(self) -> Self:
        return self._like(self._view.snapshot(self._context()))

    @uncompiled
    def __abs__(self) -> Self:
        if self.dtype.kind in "bu":
            return +self
        if self.dtype.kind != "i":
            return self._like(_operators.apply_function("abs(x)", self._view, self._library))
        context = self._context()
        a = self._view.canonical(context)
        values = context.cast(a.storage.native.values, INT64)
        sizes = context.combine(values, "max", context.combine(0, "-", values))
        return self._like(_operators.with_values(context, a, context.cast(sizes, self.dtype)))

    def __invert__(self) -> Any:
        return self == 0

    @uncompiled
    def __round__(self, ndigits: int = 0) -> Self:
        scale = repr(10.0 ** abs(ndigits))
        if is_integer(self.dtype) and ndigits >= 0:
            return +self
        context = self._context()
        text = f"round(x * {scale}) / {scale}" if ndigits >= 0 else f"round(x / {scale}) * {scale}"
        return self._like(_operators.apply_function(text, self._view, self._library).converted(context, self.dtype))

    def _round(self, decimals: int = 0) -> Self:
        """As numpy.round calls it."""
        return self.__round__(decimals)

    def _as_matrix(self, result: View | _core.Array, other: Any) -> Self:
        a = result if isinstance(result, View) else View.of_cells(self._context_beside(other), result)
        return self._of(a, self._library)

    def _member_operand(self, other: Any, name: str) -> Any:
        if (operand := _operand(other)) is None:
            raise TypeError(f"{name}() takes a matrix, an array or a number, not {type(other).__name__}")
        return operand

    @uncompiled
    def multiply(self, other: Any) -> Any:
        """``self * other``, but an absent cell stays absent even where a dense `other` is infinite or NaN."""
        other = self._member_operand(other, "multiply")
        if is_number(other):
            return self._like(_operators.apply_to_entries("*", self._view, other, self._library))
        library = library_of(other)
        if library is None or is_integer(library.dtype_of(other)) or bool(library.module.isfinite(other).all()):
            return self._as_matrix(_operators.apply_operator("*", self._view, other, self._library), other)
        operands = Operands({"x": self._view, "y": other[None, :] if other.ndim == 1 else other}, self._library)
        return self._as_matrix(operands.compute(parse("ifelse(x != 0, x * y, 0)")), other)

    def _extremes(self, symbol: str, other: Any) -> Any:
        other = self._member_operand(other, f"{symbol}imum")
        result = _operators.apply_operator(symbol, self._view, other, self._library)
        if isinstance(other, View) or is_number(other):
            return self._as_matrix(result, other)
        context = self._context_beside(other)
        return context.export(_exporting.to_dense(result, context) if isinstance(result, View) else result)

    @uncompiled
    def maximum(self, other: Any) -> Any:
        """The greater of each pair of cells. It is a dense array if `other` is one, and else a Matrix."""
        return self._extremes("max", other)

    @uncompiled
    def minimum(self, other: Any) -> Any:
        """As maximum(), for the lesser."""
        return self._extremes("min", other)

    @uncompiled
    def power(self, n: Any, dtype: DTypeLike | None = None) -> Self:
        """Each stored cell to the power of a number, after conversion to `dtype`. Absent cells stay absent."""
        if not is_number(n):
            raise NotImplementedError("power() takes one number as the exponent; `A ** B` takes an array or a matrix")
        if n == 0:
            raise NotImplementedError("the power 0 would fill every cell; `A ** 0` gives that dense array")
        a = self._view if dtype is None else self._view.converted(self._context(), value_dtype(dtype))
        return self._like(_operators.apply_to_entries("^", a, n, self._library))

    def _square(self) -> Self:
        return self.power(2)

    @uncompiled
    def sign(self) -> Self:
        """NumPy's sign of each cell."""
        a = _operators.apply_function("sign(x)", self._view, self._library)
        return self._like(a.converted(self._context(), self.dtype))

    sqrt, log1p, expm1 = _function("sqrt", "sqrt(x)"), _function("log1p", "log1p(x)"), _function("expm1", "expm1(x)")
    sin, arcsin = _function("sin", "sin(x)"), _function("arcsin", "asin(x)")
    tan, arctan = _function("tan", "tan(x)"), _function("arctan", "atan(x)")
    sinh, arcsinh = _function("sinh", "sinh(x)"), _function("arcsinh", "asinh(x)")
    tanh, arctanh = _function("tanh", "tanh(x)"), _function("arctanh", "atanh(x)")
    deg2rad = _function("deg2rad", f"x * {math.pi / 180}")
    rad2deg = _function("rad2deg", f"x * {180 / math.pi}")
    rint = _function("rint", "round(x)")
    floor = _function("floor", "floor(x)", keeps_integers=True)
    ceil = _function("ceil", "ceil(x)", keeps_integers=True)
    trunc = _function("trunc", "trunc(x)", keeps_integers=True)

    @uncompiled
    def _part(self, name: str) -> Self:
        context, a = self._context(), self._view
        if self.dtype.kind != "c" and name == "real":
            return +self
        if self.dtype.kind != "c":
            part = context.progression(a.storage.native.values.size, self.dtype, increment=0)
        else:
            part = _arrays.part(context, _operators.stored_values(context, a), name)
        return self._like(_operators.with_values(context, a, part))

    @property
    def real(self) -> Self:
        """A copy of the real parts."""
        return self._part("real")

    @property
    def imag(self) -> Self:
        """A copy of the imaginary parts."""
        return self._part("imag")

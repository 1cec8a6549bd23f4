"""The cell-wise operators of a Matrix: their types, and which way each is computed."""

import math
from typing import Any

import numpy as np

from gossamer import _arrays, _core, _entries, _exporting, _integer_cells, _integers
from gossamer._array_libraries import CPU, NUMPY, Library
from gossamer._cellwise import NUMBERS, Operands, as_float
from gossamer._device import DeviceContext
from gossamer._dtypes import BOOL, INT64, Dtype, is_integer, promote
from gossamer._products import with_wide_enough_indices
from gossamer._storage import Storage, View, by_rows_or_columns
from gossamer._syntax import Expression, parse

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_LOGICAL = ("&", "|")
_MIN_ENTRIES_TO_SHARE = 2**16  # Below that, copying a pattern takes less time than the calls that avoid it.


def apply_operator(symbol: str, x: Any, y: Any, library: Library | None) -> Any:
    """x `symbol` y, as a View or a _core.Array. A vector counts as a row, as in NumPy."""
    if _should_run_by_columns(x, y):
        x, y = (a.transpose() if isinstance(a, View) else a for a in (x, y))
        result = apply_operator(symbol, x, y, library)
        return result.transpose() if isinstance(result, View) else result.transposed()
    operands = Operands({"x": x, "y": y}, library)
    for name, array in operands.arrays.items():
        if len(array.shape) == 1:
            operands.arrays[name] = array[None, :]
    result = _apply(symbol, operands)
    # As in SciPy, a sum or a comparison with a dense matrix is dense, whatever its values are.
    beside_dense = isinstance(result, View) and any(x.shape == result.shape for x in operands.arrays.values())
    if beside_dense and symbol in ("+", "-", *_COMPARISONS):
        return _exporting.to_dense(result, operands.context)
    if symbol in ("+", "-") and len(operands.matrices) == 2 and isinstance(result, View):
        return _without_cancelled(operands.context, result)
    return result


def _should_run_by_columns(x: Any, y: Any) -> bool:
    """As in SciPy, CSC with a number, or on the left of a matrix of its shape, gives CSC."""
    a, other = (x, y) if isinstance(x, View) else (y, x)
    if not isinstance(a, View) or not a.transposed or a.block:
        return False
    return other.shape == a.shape if isinstance(other, View) else isinstance(other, NUMBERS)


def _without_cancelled(context: DeviceContext, a: View) -> View:
    """Programs for SciPy test ``(A - B).nnz == 0``."""
    native = a.storage.native
    if not _entries.has_zeros(context, native):
        return a
    return a._replace(storage=Storage(context, _entries.without_zeros(context, native), canonical=True))


def _expression(symbol: str) -> Expression:
    return parse(f"{symbol}(x, y)" if symbol.isalpha() else f"x {symbol} y")


def _apply(symbol: str, operands: Operands) -> Any:
    if symbol in ("*", "/") and (scaled := _scale(symbol, operands)):
        return scaled
    if symbol in _LOGICAL:
        return operands.compute(_expression(symbol), BOOL)
    if operands.is_whole and symbol != "/" and not (symbol == "^" and operands.numbers.get("y", 0) < 0):
        return _apply_to_integers(symbol, operands)
    if operands.dtype.kind == "c" and not operands.arrays and (result := _apply_to_complex(symbol, operands)):
        return result
    return operands.compute(_expression(symbol), BOOL if symbol in _COMPARISONS else None)


def integer_dtype(operands: Operands) -> Dtype:
    """NumPy's promotion, in which Python's integers take the others' type, and must fit it."""
    dtype: Dtype = np.result_type(*operands.dtypes.values())
    untyped = [x for name, x in operands.numbers.items() if name not in operands.dtypes and not isinstance(x, bool)]
    dtype = INT64 if dtype == BOOL and untyped else dtype
    for number in untyped if is_integer(dtype) else ():
        if not np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
            raise OverflowError(f"the integer {number} does not fit {dtype}; convert the matrix with astype()")
    return dtype


def _apply_to_integers(symbol: str, operands: Operands) -> Any:
    numbers, dtype = operands.numbers, BOOL if symbol in _COMPARISONS else integer_dtype(operands)
    if dtype == BOOL and symbol in ("-", "%%", "%/%", "^"):
        symbol, dtype = ("!=", BOOL) if symbol == "-" else (symbol, np.dtype("int8"))
    beyond = [name for name, number in numbers.items() if not -(2**63) <= number < 2**64]
    numbers.update((name, math.inf if numbers[name] > 0 else -math.inf) for name in beyond)
    if beyond or not is_integer(dtype) or (operands.matrices and _fits_floats(symbol, operands)):
        return operands.compute(_expression(symbol), dtype)
    return _integer_cells.apply(symbol, operands, dtype)


def _fits_floats(symbol: str, operands: Operands) -> bool:
    """Whether float64 gives every cell exactly. The operands are read only if their types leave a doubt."""
    if symbol in ("%%", "%/%", "^"):
        return False
    context, arrays, matrices = operands.context, operands.arrays, operands.matrices

    def fit(bits: dict[str, int]) -> bool:
        sizes = (bits | {name: int(number).bit_length() for name, number in operands.numbers.items()}).values()
        return (sum(sizes) if symbol == "*" else max(sizes) + 1) <= _integers.EXACT_BITS

    return fit({name: _integers.bits_of_type(dtype) for name, dtype in operands.dtypes.items()}) or fit(
        {name: _integers.bits_in(context, a.storage) for name, a in matrices.items()}
        | {name: _integers.bits_of(context, operands.array(name)) for name in arrays}
    )


def stored_values(context: DeviceContext, a: View) -> _core.Array:
    """As a row, conjugated if the view is."""
    values = a.storage.native.values
    return _arrays.reshaped(_arrays.conjugated(context, values) if a.conjugated else values, 1, values.size)


def with_values(context: DeviceContext, a: View, values: _core.Array) -> View:
    """With these in place of stored_values()."""
    return View(a.storage.with_values(context, _arrays.reshaped(values, values.size)), a.transposed)


def apply_to_entries(symbol: str, a: View, number: Any, library: Library | None) -> View:
    """Each stored cell `symbol` a number. Absent cells stay absent."""
    context = a.context(library)
    a = a.canonical(context)
    return with_values(context, a, apply_operator(symbol, stored_values(context, a), number, library))


def apply_function(text: str, a: View, library: Library | None, ufunc: np.ufunc | None = None) -> View:
    """An expression of x that keeps 0, at each stored cell, in floats. `ufunc` is the same function."""
    context = a.context(library)
    a = a.canonical(context)
    if ufunc is not None and context.device == CPU and a.storage.dtype.kind != "c":
        # NumPy's transcendental functions are vector code, and up to seven times as fast as the C library's.
        with np.errstate(all="ignore"):
            values = ufunc(NUMPY.adopt(a.storage.native.values), dtype=promote(a.storage.dtype))
        return View(a.storage.with_values(context, NUMPY.borrow(values)), a.transposed)
    operands = Operands({"x": stored_values(context, a)}, library)
    operands.dtype = promote(a.storage.dtype)
    return with_values(context, a, operands.compute(parse(text)))


def keeps_zeros(symbol: str, number: Any, dtype: Dtype) -> bool:
    """Whether 0 times or over a number is 0, in a floating-point type."""
    with np.errstate(all="ignore"):
        factor = dtype.type(number if dtype.kind == "c" else as_float(number, "the factor"))
        return bool(np.isfinite(factor if symbol == "*" else 1 / factor))


def _complex_factor(symbol: str, number: Any, dtype: Dtype) -> complex:
    return complex(dtype.type(number) if symbol == "*" else 1 / dtype.type(number))


def _scale(symbol: str, operands: Operands) -> View | None:
    """CSR or BSR times or over a number that keeps absent cells zero. The result has the same pattern."""
    if not (operands.numbers and operands.matrices) or (symbol == "/" and "x" in operands.numbers):
        return None
    (a,), ((name, number),), context = operands.matrices.values(), operands.numbers.items(), operands.context
    repays = not a.transposed and a.storage.native.values.size >= _MIN_ENTRIES_TO_SHARE
    if not (a.block or repays) or not keeps_zeros(symbol, number, operands.dtype):
        return None
    if (dtype := operands.dtype).kind == "c":
        a, factor = a.canonical(context), _complex_factor(symbol, number, dtype)
        blocks = View(a.storage).blocks(context, dtype)
        scaled = _core.scale(context.queue, blocks, factor.conjugate() if a.conjugated else factor)
        return a._replace(storage=Storage(context, scaled, canonical=True))
    number = operands.dtypes[name].type(number) if name in operands.dtypes else number
    return apply_to_entries(symbol, a, number, operands.library)


def scaled_sum(context: DeviceContext, dtype: Dtype, x: View, y: View, alpha: Any, beta: Any) -> View:
    """It stores every cell that either does."""

    def compute(a: View, b: View) -> Storage:
        if is_integer(dtype):
            return _integer_cells.scaled_sum(context, a, b, int(alpha), int(beta), dtype)

        def add(width: Dtype) -> _core.Sparse:
            terms = a.rows(context, dtype, width), b.rows(context, dtype, width)
            return _core.add(context.queue, *terms, complex(alpha), complex(beta))

        return Storage(context, with_wide_enough_indices((a, b), add), canonical=True)

    return by_rows_or_columns(compute, x, y)


def _apply_to_complex(symbol: str, operands: Operands) -> View | None:
    """Scaling, sums and differences, which the product kernels do in one pass."""
    context, dtype, matrices = operands.context, operands.dtype, operands.matrices
    if symbol in ("+", "-") and len(matrices) == 2 and matrices["x"].shape == matrices["y"].shape:
        return scaled_sum(context, dtype, matrices["x"], matrices["y"], 1, 1 if symbol == "+" else -1)
    if not ((symbol == "*" and operands.numbers) or (symbol == "/" and "y" in operands.numbers)):
        return None
    (number,), (a,) = operands.numbers.values(), matrices.values()
    if not keeps_zeros(symbol, number, dtype):
        return None
    factor = _complex_factor(symbol, number, dtype)

    def scale(b: View) -> Storage:
        return Storage(context, _core.scale(context.queue, b.canonical_rows(context, dtype), factor), canonical=True)

    return by_rows_or_columns(scale, a)

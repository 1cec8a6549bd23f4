"""Exact sums and products of integers, by kernels for floats.

Float64 holds every integer below 2**53. Operands whose partial sums might pass that are split into limbs of fewer bits,
and the limbs' results are shifted and added in 64 bits, which wrap round as NumPy's do.
"""

from collections.abc import Callable, Iterator

import numpy as np

from gossamer import _arrays, _core
from gossamer._device import DeviceContext
from gossamer._dtypes import BOOL, FLOAT64, INT64, UINT64, Dtype, integer_limit, promote
from gossamer._storage import Storage, View

EXACT_BITS = 53
_LOW_HALF = 2**32 - 1


def widened(context: DeviceContext, values: _core.Array) -> _core.Array:
    """As int64, unless they are uint64."""
    return values if values.dtype == "uint64" else context.cast(values, INT64)


def from_floats(context: DeviceContext, floats: _core.Array, dtype: Dtype) -> _core.Array:
    """Whole numbers, wrapped round into an integer type. A negative float has no uint64 to convert to."""
    return context.cast(context.cast(floats, INT64) if dtype == UINT64 else floats, dtype)


def bits_of_type(dtype: Dtype) -> int:
    return 1 if dtype == BOOL else 8 * dtype.itemsize - (dtype.kind == "i")


def bits_of(context: DeviceContext, values: _core.Array) -> int:
    """No magnitude among these integers exceeds 2 to this power."""
    if values.size == 0 or values.dtype == "bool":
        return 1
    if context.queue.capturing:
        raise ValueError("exact arithmetic on integers reads their sizes, which a CUDA graph cannot do; pass floats")
    return min(max(int(_arrays.magnitude(context, values)), 1).bit_length(), bits_of_type(np.dtype(values.dtype)))


def bits_in(context: DeviceContext, storage: Storage) -> int:
    """bits_of() the cells of a matrix."""

    def measure() -> int:
        return bits_of(context, View(storage).canonical(context).storage.native.values)

    return storage.keep(context, "bits", measure) if storage.constant else measure()


def spare_bits(terms: int) -> int:
    """A sum of so many terms is exact if none exceeds 2 to this power."""
    return EXACT_BITS - max(terms - 1, 0).bit_length()


def _limbs(context: DeviceContext, values: _core.Array, bits: int, width: int) -> dict[int, _core.Array]:
    """In float64, by the shift that each needs. The highest has the sign."""
    if bits <= width:
        return {0: context.cast(values, FLOAT64)}
    x = context.cast(values, INT64)

    def limb(shift: int) -> _core.Array:
        upper = context.combine(x, ">>", shift)
        return context.combine(upper, "&", 2**width - 1) if shift + width < bits else upper

    return {shift: context.cast(limb(shift), FLOAT64) for shift in range(0, bits, width)}


def _joined(context: DeviceContext, results: Iterator[tuple[int, _core.Array]], dtype: Dtype) -> _core.Array:
    """Each comes after its shift, which is 0 for the first."""
    total = context.cast(next(results)[1], INT64)
    for shift, result in results:
        total = context.combine(total, "+", context.combine(context.cast(result, INT64), "<<", shift))
    return context.cast(total, dtype)


def linear(
    context: DeviceContext, compute: Callable[[_core.Array], _core.Array], x: _core.Array, terms: int, dtype: Dtype
) -> _core.Array:
    """What `compute` gives for the integers `x`. It takes and gives float64, and adds at most `terms` of them."""
    limbs = _limbs(context, x, bits_of(context, x), spare_bits(terms))
    return _joined(context, ((shift, compute(limb)) for shift, limb in limbs.items()), dtype)


def bilinear(
    context: DeviceContext,
    compute: Callable[[_core.Array, _core.Array], _core.Array],
    x: _core.Array,
    y: _core.Array,
    terms: int,
    dtype: Dtype,
) -> _core.Array:
    """The same for a `compute` that adds at most `terms` products of an element of `x` and one of `y`."""
    spare, x_bits, y_bits = spare_bits(terms), bits_of(context, x), bits_of(context, y)
    x_width = min(x_bits, max(spare // 2, spare - y_bits))
    x_limbs, y_limbs = _limbs(context, x, x_bits, x_width), _limbs(context, y, y_bits, spare - x_width)
    products = (
        (i + j, compute(x_limbs[i], y_limbs[j])) for i in x_limbs for j in y_limbs if i + j < 8 * dtype.itemsize
    )
    return _joined(context, products, dtype)


def as_ordered_pairs(context: DeviceContext, values: _core.Array) -> _core.Array:
    """64-bit integers as complex128, whose order is theirs, and whose zero is too."""
    shifted = context.combine(values, ">>", _arrays.of_integers(context, [[32, 0]]))
    halves = context.combine(shifted, "&", _arrays.of_integers(context, [[-1, _LOW_HALF]]))
    return _core.viewed_as(context.cast(halves, FLOAT64), (values.size,), "complex128")


def from_ordered_pairs(context: DeviceContext, pairs: _core.Array, dtype: Dtype) -> _core.Array:
    return _joined(
        context, iter([(0, _arrays.part(context, pairs, "imag")), (32, _arrays.part(context, pairs, "real"))]), dtype
    )


# Expressions and text files hold integers in floats, and refuse those that would round.


def inexact(what: str, dtype: Dtype = FLOAT64) -> ValueError:
    """The refusal of integers that are too large for `dtype`."""
    if integer_limit(dtype) < integer_limit(FLOAT64):
        return ValueError(f"{what} reaches 2**24, past which {dtype} rounds integers; use float64")
    return ValueError(
        f"{what} reaches 2**53, past which integers cannot be kept exact; "
        "if rounding will do, first convert to floats, as with astype('float64')"
    )


def exact_floats(context: DeviceContext, values: _core.Array, name: str) -> _core.Array:
    """In a type that the library computes in, with no integer changed."""
    found = np.dtype(values.dtype)
    floats = context.cast(values, promote(found))
    if found in (INT64, UINT64) and _arrays.magnitude(context, floats) >= integer_limit(FLOAT64):
        # The largest integers round to a float that is out of range, and so cannot be converted back.
        in_range = _arrays.value_range(context, floats)[1] < 2 ** bits_of_type(found)
        if not in_range or _arrays.count_nonzero(context, context.combine(values, "!=", context.cast(floats, found))):
            raise inexact(f"a value in {name}")
    return floats


def exact_entries(context: DeviceContext, a: _core.Sparse, name: str) -> _core.Sparse:
    """The same for a matrix without duplicates."""
    return _core.Sparse(a.shape, a.offsets, a.indices, exact_floats(context, a.values, name), a.block)


def largest_cell(context: DeviceContext, storage: Storage, name: str) -> float:
    """In magnitude. It refuses a cell that no float holds."""

    def measure() -> float:
        values = View(storage).canonical(context).storage.native.values
        return _arrays.magnitude(context, exact_floats(context, values, name))

    return storage.keep(context, "largest cell", measure) if storage.constant else measure()

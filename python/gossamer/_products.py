"""Matrix products: check the operands, pick the types and the plan, and call the library."""

import math
import weakref
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from gossamer import _arrays, _core, _entries, _integers
from gossamer._array_libraries import CPU, Dense, Library, as_dense
from gossamer._device import DeviceContext, require_same_device
from gossamer._dtypes import FLOAT64, INT32, INT64, NAMES, Dtype, is_integer, promote, stored_dtype
from gossamer._storage import Storage, View, is_tall

Result = TypeVar("Result")
FloatProduct = Callable[[DeviceContext, View, View, Dtype], _core.Sparse]

PRODUCTS_BEFORE_PLANNING = 8
MANY_PRODUCTS = 200  # enough for a full plan to build its fastest format
PLANNED_WIDTH = 64  # for every dense matrix. The first width seen would make the bits depend on earlier calls.


def check_operand(a: View, library: Library, x: Dense, on_left: bool = False) -> tuple[int, ...]:
    """Returns the shape of A x, or of x A where `a` is that A's transpose."""
    device = library.device_of(x)
    if device != a.storage.device:
        require_same_device({"the matrix": a.storage.device, "the array": device})
    rows, cols = a.shape
    shape = tuple(x.shape)
    if not 1 <= len(shape) <= 2:
        raise ValueError(f"a matrix product takes an array of 1 or 2 dimensions, not one of shape {shape}")
    if shape[-1 if on_left else 0] != cols:
        left, right = (shape, (cols, rows)) if on_left else ((rows, cols), shape)
        raise ValueError(f"cannot multiply shapes {left} and {right}: {left[-1]} columns meet {right[0]} rows")
    return (*shape[:-1], rows) if on_left else (rows, *shape[1:])


def _dense_product(
    a: View, context: DeviceContext, dtype: Dtype, by_blocks: bool, width: int, settled: bool = False
) -> _core.DenseProduct:
    """The first few products run on a very cheap plan, and the rest on a full one, with the same sums."""
    storage, transposed, conjugated = a
    if by_blocks:
        lasting = storage.constant or (dtype == storage.dtype and not transposed and not conjugated)
    else:
        lasting = a.is_lasting(dtype)

    def make(products: int) -> _core.DenseProduct:
        native = a.blocks(context, dtype) if by_blocks else a.operand(context, dtype, a.entry_index_dtype)
        # A plan for constant values may copy them, and CSR made from blocks is a copy already.
        constant = storage.constant and not storage.block
        return _core.DenseProduct(context.queue, native, lasting, constant, PLANNED_WIDTH if width > 1 else 1, products)

    if not lasting:
        return make(1)
    if by_blocks and storage.block:  # Blocks need no plan.
        return storage.keep(context, ("blocks", transposed, conjugated, dtype), lambda: make(0))
    key = (by_blocks, transposed, conjugated, dtype, width > 1)
    uses = storage.uses[key] = storage.uses.get(key, 0) + (PRODUCTS_BEFORE_PLANNING + 1 if settled else 1)
    if uses == 1 and width == 1 and not (transposed or conjugated or storage.block) and dtype == storage.dtype:
        return make(1)  # It holds nothing that is worth the wait of keeping it.
    full = uses > PRODUCTS_BEFORE_PLANNING and (storage.has_kept((key, MANY_PRODUCTS)) or not context.queue.capturing)
    products = MANY_PRODUCTS if full else 1
    return storage.keep(context, (key, products), lambda: make(products))


def dense_product(a: View, context: DeviceContext, dtype: Dtype, width: int) -> _core.DenseProduct:
    """For one product of this type and width."""
    return _dense_product(a, context, dtype, _should_use_blocks(a, width), width)


def _run(a: View, context: DeviceContext, dtype: Dtype, b: _core.Array, c: _core.Array) -> None:
    dense_product(a, context, dtype, math.prod(c.shape[1:])).run(context.queue, b, c)


def multiply_dense(a: View, library: Library, x: Dense, on_left: bool = False) -> Dense:
    """A x, or x A where `a` is that A's transpose."""
    shape = check_operand(a, library, x, on_left)
    dtype = stored_dtype(a.storage.dtype, library.dtype_of(x))
    context = a.context(library)
    if is_integer(dtype):
        return library.adopt(_multiply_integers(context, a, x, dtype, on_left))
    y = library.empty(shape, dtype, context.device, context.queue)
    b, c = library.borrow(library.convert(x, dtype)), library.borrow(y, True)
    if on_left:
        b, c = b.transposed(), c.transposed()
    _run(a, context, dtype, b, c)
    return y


def explain(a: View, library: Library | None, width: int) -> str:
    """The kernel for A x, where x has A's type and `width` columns."""
    product = _dense_product(
        a, a.context(library), promote(a.storage.dtype), _should_use_blocks(a, width), width, settled=True
    )
    return product.explain(width)


def _terms(a: View) -> int:
    """The most that a cell of a product with `a` on the left adds up."""
    return min(a.shape[1], a.storage.native.values.size)


def _multiply_integers(context: DeviceContext, a: View, x: Dense, dtype: Dtype, on_left: bool = False) -> _core.Array:
    library, integers, spare = context.library, context.borrow_exactly(x), _integers.spare_bits(_terms(a))

    def multiply(floats: View, factor: _core.Array) -> _core.Array:
        return library.borrow(multiply_dense(floats, library, library.adopt(factor), on_left))

    if (
        _integers.bits_of_type(a.storage.dtype) + _integers.bits_of_type(library.dtype_of(x)) <= spare
        or _integers.bits_in(context, a.storage) + _integers.bits_of(context, integers) <= spare
    ):
        return _integers.from_floats(context, multiply(a, context.cast(integers, FLOAT64)), dtype)
    a = a.canonical(context)

    def multiply_limbs(values: _core.Array, factor: _core.Array) -> _core.Array:
        return multiply(View(Storage(context, _entries.with_values(a.storage.native, values)), a.transposed), factor)

    return _integers.bilinear(context, multiply_limbs, a.storage.native.values, integers, _terms(a), dtype)


def _should_use_blocks(a: View, width: int) -> bool:
    """For several columns a GPU's tuned kernels are those for CSR, which are worth one copy if it can be kept."""
    storage = a.storage
    return storage.block is not None and (storage.device == CPU or width == 1 or not storage.constant)


def multiply_into(a: View, library: Library, x: Dense, rows: object, out: Dense) -> Dense:
    """Matrix.matvec() with `rows`, `out` or both."""
    shape = check_operand(a, library, x)
    dtype, context = stored_dtype(a.storage.dtype, library.dtype_of(x)), a.context(library)
    product_dtype = dtype
    if out is None:
        out = library.zeros(shape, dtype, context.device)
    else:
        dtype = _check_output(context, out, shape, dtype)
    if is_integer(product_dtype):
        return _write_integers(context, a, _multiply_integers(context, a, x, product_dtype), rows, out)
    b, c = context.borrow(x, dtype), library.borrow(out, True)
    if b.overlaps(c):
        b = context.borrow(library.copy(x), dtype)
    if rows is None:
        _run(a, context, dtype, b, c)
    else:
        mask = _mask(a, context, rows)
        _dense_product(a, context, dtype, True, 1).run_masked(context.queue, b, c, mask)
    return out


def _write_integers(context: DeviceContext, a: View, product: _core.Array, rows: object, out: Dense) -> Dense:
    library = context.library
    y = library.adopt(context.cast(product, library.dtype_of(out)))
    if rows is None:
        out[...] = y
        return out
    height = (a.block or (1, 1))[0]
    firsts = context.combine(context.cast(_mask(a, context, rows), INT64), "*", height)
    chosen = library.adopt(
        context.combine(firsts, "+", _arrays.reshaped(context.progression(height), 1, height))
    ).reshape(-1)
    chosen = chosen[chosen < a.shape[0]]
    out[chosen] = y[chosen]
    return out


def _check_output(context: DeviceContext, out: Dense, shape: tuple[int, ...], dtype: Dtype) -> Dtype:
    """Returns the dtype to compute in."""
    library, array = as_dense(out, "out")
    if library is not context.library or isinstance(out, (list, tuple, range)):
        raise TypeError(f"out must be an array of the same library as x, not {type(out).__name__}")
    require_same_device({"the matrix": context.device, "out": library.device_of(array)})
    if tuple(array.shape) != shape:
        raise ValueError(f"out has shape {tuple(array.shape)}, but the product has shape {shape}")
    found = library.dtype_of(array)
    if found not in NAMES or np.result_type(dtype, found) != found:
        raise TypeError(f"out has dtype {array.dtype}, which cannot hold a product of {dtype}")
    if not library.is_plain(array):
        raise ValueError("out is unaligned, or a lazily conjugated or negated view")
    library.before_writing(array)
    return found


def _mask(a: View, context: DeviceContext, rows: object) -> _core.Array:
    library, rows_array = as_dense(rows, "rows")
    count = -(-a.shape[0] // (a.block or (1, 1))[0])
    unit = "block rows" if a.block else "rows"
    if rows_array.ndim != 1:
        raise ValueError(f"rows must have 1 dimension, not shape {tuple(rows_array.shape)}")
    kind = library.dtype_of(rows_array).kind
    if kind == "b":
        if len(rows_array) != count:
            raise ValueError(f"rows has {len(rows_array)} booleans, but the matrix has {count} {unit}")
        (rows_array,) = library.module.where(rows_array)
    elif kind not in "iu" and len(rows_array) > 0:
        raise TypeError(f"rows must hold integers or booleans, not {rows_array.dtype}")
    home = DeviceContext(library.device_of(rows_array), library)
    if home.device != CPU:
        require_same_device({"the matrix": context.device, "rows": home.device})
    wanted = a.storage.index_dtype
    # Narrowing comes last, since it could turn a bad index into a good one.
    mask = home.borrow_flat(rows_array, wanted if library.dtype_of(rows_array) == wanted else INT64)
    try:
        _core.validate_rows(home.queue, mask, count)
    except ValueError as error:
        raise ValueError(f"{str(error).replace('A.mask', 'rows')}; the matrix has {count} {unit}") from None
    mask = home.cast(mask, wanted)
    return (
        mask if home.device == context.device and library is context.library else mask.copy(home.queue, context.queue)
    )


def with_wide_enough_indices(operands: Iterable[View], compute: Callable[[Dtype], Result]) -> Result:
    """Computes with 32-bit indices if the operands have them and the result fits them, and else with 64."""
    if all(a.entry_index_dtype == INT32 for a in operands):
        try:
            return compute(INT32)
        except _core.IndexOverflow:
            pass
    return compute(INT64)


def multiply_sparse(a: View, b: View, library: Library | None) -> View:
    require_same_device({"the left matrix": a.storage.device, "the right matrix": b.storage.device})
    if a.shape[1] != b.shape[0]:
        raise ValueError(f"cannot multiply shapes {a.shape} and {b.shape}: {a.shape[1]} columns meet {b.shape[0]} rows")
    context = a.context(library)
    b.storage.open(context)
    if is_tall((a.shape[0], b.shape[1]), a, b):
        return View(multiply_by_rows(context, b.transpose(), a.transpose()), transposed=True)
    return View(multiply_by_rows(context, a, b))


def _multiply_floats(context: DeviceContext, a: View, b: View, dtype: Dtype) -> _core.Sparse:
    def compute(index_dtype: Dtype) -> _core.Sparse:
        left, right = a.operand(context, dtype, index_dtype), b.operand(context, dtype, index_dtype)
        # Only values that can change make it worth while to repeat a product.
        if (a.storage.constant and b.storage.constant) or not (a.is_lasting(dtype) and b.is_lasting(dtype)):
            return _core.multiply_sparse(context.queue, left, right)
        key = (weakref.ref(b.storage), b.storage.sorts, a[1:], b[1:], index_dtype)
        last_key, plan = a.storage.last_sparse_product or (None, None)
        if last_key != key:
            a.storage.last_sparse_product = (key, None)
            return _core.multiply_sparse(context.queue, left, right)
        if plan is None:
            plan = _core.SparseProduct(context.queue, left, right)
            context.queue.synchronize()
            a.storage.last_sparse_product = (key, plan)
        return plan.run(context.queue)

    return with_wide_enough_indices((a, b), compute)


def multiply_by_rows(context: DeviceContext, a: View, b: View, floats: FloatProduct = _multiply_floats) -> Storage:
    """`floats` makes the product in a floating-point type. Its pattern must depend on no value."""
    dtype = stored_dtype(a.storage.dtype, b.storage.dtype)
    if not is_integer(dtype):
        return Storage(context, floats(context, a, b, dtype), canonical=True)
    if _integers.bits_in(context, a.storage) + _integers.bits_in(context, b.storage) <= _integers.spare_bits(_terms(a)):
        product = floats(context, a, b, FLOAT64)
        values = _integers.from_floats(context, product.values, dtype)
        return Storage(context, _entries.with_values(product, values), canonical=True)
    left, right = (view.canonical(context) for view in (a, b))

    def multiply_limbs(*limbs: _core.Array) -> _core.Array:
        nonlocal product
        x, y = (
            View(Storage(context, _entries.with_values(view.storage.native, limb)), view.transposed)
            for view, limb in zip((left, right), limbs, strict=True)
        )
        product = floats(context, x, y, FLOAT64)
        return product.values

    factors = left.storage.native.values, right.storage.native.values
    values = _integers.bilinear(context, multiply_limbs, *factors, _terms(a), dtype)
    return Storage(context, _entries.with_values(product, values), canonical=True)

"""What the operators of _autograd.py compute, on tensors that hold real memory."""

import dataclasses
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, to_dlpack

from gossamer import _core, _patterns, _products, _tensors
from gossamer._array_libraries import Torch, load
from gossamer._device import DeviceContext
from gossamer._dtypes import is_integer, stored_dtype
from gossamer._storage import View

HALF_TYPES = torch.float16, torch.bfloat16
Product = Callable[[_core.Queue, Tensor], Tensor]

_TORCH = load("torch")
# For values that the user can reach: a copy of them as last seen, and how often they were seen to change.
_snapshots: weakref.WeakKeyDictionary[Any, tuple[Tensor, int]] = weakref.WeakKeyDictionary()


@dataclasses.dataclass(slots=True)
class Prepared:
    """The product of a constant matrix and plain tensors of one type and shape, with nothing left to check or find.

    That checking and finding takes longer than a small product. prepare_adjoint() fills in the `adjoint`.
    """

    product: Product
    adjoint: Product | None = None


def goes_with_half(values: Tensor) -> bool:
    """Whether a product of these values and a half tensor keeps that tensor's type."""
    return not (values.dtype == torch.float64 or values.dtype.is_complex)


def keeps_half(a: View) -> bool:
    """goes_with_half() of a matrix's values."""
    return a.storage.dtype.char not in "dFD"


def product_dtype(values: Tensor, x: Tensor) -> Any:
    if x.dtype in HALF_TYPES and goes_with_half(values):
        return x.dtype
    return getattr(torch, stored_dtype(_TORCH.dtype_of(values), _TORCH.dtype_of(x)).name)


def matmul(
    x: Tensor,
    offsets: Tensor,
    indices: Tensor,
    values: Tensor,
    version: Tensor | None,
    shape: Sequence[int],
    block: Sequence[int],
    transposed: bool,
    conjugated: bool,
    on_left: bool,
    verify: bool,
) -> Any:
    if verify and version is not None and not _is_capturing(values) and not version.equal(version_of(values)):
        raise RuntimeError(
            "the values of a Matrix with copy=False, needed for gradient computation, have been modified by an "
            "inplace operation since the product; change them after backward(), or make the Matrix with copy=True"
        )
    storage = _tensors.owner_of(offsets, indices, shape)
    if not (storage and _tensors.is_same(values, storage.tensors.values)):
        storage = _patterns.rebuild(values, offsets, indices, shape, block)
    return multiply(View(storage, transposed, conjugated and values.is_complex()), x, on_left)


def multiply(a: View, x: Tensor, on_left: bool) -> Any:
    if a.storage.constant and not on_left and (prepared := find_prepared(a, context := a.context(_TORCH), x)):
        return prepared.product(context.queue, x)
    return multiply_in_full(a, x, on_left)


def multiply_in_full(a: View, x: Tensor, on_left: bool) -> Any:
    if x.dtype in HALF_TYPES and keeps_half(a):
        return _multiply_half(a, x, on_left)
    return _products.multiply_dense(a, _TORCH, x, on_left)


def _multiply_half(a: View, x: Tensor, on_left: bool) -> Tensor:
    y = x.new_empty(_products.check_operand(a, _TORCH, x, on_left))
    b, c = (x[:, None], y[:, None]) if x.ndim == 1 else (x.t(), y.t()) if on_left else (x, y)
    context = a.context(_TORCH)
    _half_product(a, context, b)(context.queue, _patterns.capsule(b), _patterns.capsule(c))
    return y


def _half_product(a: View, context: DeviceContext, like: Tensor) -> Callable[[_core.Queue, object, object], None]:
    """What it returns takes DLPack capsules of the operand and of the result."""
    pattern, values = _patterns.with_own_values(context, a, like.nbytes)
    return lambda queue, b, c: _core.aggregate(queue, pattern, None, "sum", None, to_dlpack(values), b, c)


def find_prepared(a: View, context: DeviceContext, x: Tensor) -> Prepared | None:
    """None until the matrix has its full plan. The caller then asks for a plan itself, which leads to the full one."""
    if x.is_conj() or x.is_neg():
        return None
    storage, key = a.storage, ("prepared", a.transposed, a.conjugated, x.dtype, x.device, x.shape)
    if not storage.has_kept(key):
        uses = storage.uses[key] = storage.uses.get(key, 0) + 1
        if uses <= _products.PRODUCTS_BEFORE_PLANNING or context.queue.capturing:
            return None
    return storage.keep(context, key, lambda: [_prepare(a, context, x)])[0]  # None itself cannot be kept.


def prepare_adjoint(a: View, context: DeviceContext, y: Tensor, forward: Prepared | None) -> Product | None:
    """For gradients like the result y. Once it has its full plan, it is left with the `forward` product."""
    adjoint = a.transpose().conjugate()
    found = find_prepared(adjoint, context, y)
    if found and forward:
        forward.adjoint = found.product
    found = found or _prepare(adjoint, context, y)
    return found.product if found else None


def _prepare(a: View, context: DeviceContext, like: Tensor) -> Prepared | None:
    """None for a product that converts its operand, or that gains more from the library's pool of memory."""
    shape, dtype = _products.check_operand(a, _TORCH, like), _TORCH.dtype_of(like)
    if like.ndim != 2 or (like.is_cpu and math.prod(shape) * dtype.itemsize >= Torch.POOLED_BYTES):
        return None
    if like.dtype in HALF_TYPES and keeps_half(a):
        run = _half_product(a, context, like)
    elif is_integer(dtype) or dtype != stored_dtype(a.storage.dtype, dtype):
        return None
    else:
        plan, borrow = _products.dense_product(a, context, dtype, shape[1]), _core.Array.borrow

        def run(queue: _core.Queue, b: object, c: object, /) -> None:
            plan.run(queue, borrow(b, False), borrow(c, True))

    def product(queue: _core.Queue, x: Tensor) -> Tensor:
        y = x.new_empty(shape)
        run(queue, to_dlpack(x), to_dlpack(y))
        return y

    return Prepared(product)


def version_of(values: Tensor) -> Tensor:
    """A number that rises when the values change. Writes through NumPy or CuPy do not reach torch's own counter."""
    key = values.untyped_storage()
    last, version = _snapshots.get(key, (None, 0))
    if values.numel() > 0 and not _is_capturing(values):
        bits = values.view(torch.int32 if values.element_size() >= 4 else torch.uint8)  # NaN equals itself.
        if last is None or not last.equal(bits):
            version += 1
            _snapshots[key] = bits.clone(), version
            DeviceContext(_TORCH.device_of(values), _TORCH).queue.synchronize()  # Any stream may read the copy.
    return torch.tensor(version, device="cpu")


def _is_capturing(x: Tensor) -> bool:
    """Nothing can be compared on the host then."""
    return bool(x.is_cuda and torch.cuda.is_current_stream_capturing())

"""What the operators of _autograd.py compute, on tensors that hold real memory."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, to_dlpack

from gossamer import _core, _patterns, _products, _tensors
from gossamer._array_libraries import load
from gossamer._device import DeviceContext
from gossamer._dtypes import stored_dtype
from gossamer._storage import View

HALF_TYPES = torch.float16, torch.bfloat16

_TORCH = load("torch")
# For values that the user can reach: a copy of them as last seen, and how often they were seen to change.
_snapshots: weakref.WeakKeyDictionary[Any, tuple[Tensor, int]] = weakref.WeakKeyDictionary()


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
    if x.dtype in HALF_TYPES and keeps_half(a):
        return _multiply_half(a, x, on_left)
    return _products.multiply_dense(a, _TORCH, x, on_left)


def _multiply_half(a: View, x: Tensor, on_left: bool) -> Tensor:
    y = x.new_empty(_products.check_operand(a, _TORCH, x, on_left))
    b, c = (x[:, None], y[:, None]) if x.ndim == 1 else (x.t(), y.t()) if on_left else (x, y)
    prepare(a, a.context(_TORCH), b)(_patterns.capsule(b), _patterns.capsule(c))
    return y


def prepare(a: View, context: DeviceContext, like: Tensor) -> Callable[[object, object], None]:
    """Does all but the product itself, for an operand of two dimensions whose type the product keeps.

    What it returns takes DLPack capsules of that operand and of the result.
    """
    queue, width = context.queue, like.shape[1]
    if like.dtype in HALF_TYPES:
        pattern, values = _patterns.with_own_values(context, a, a.shape[1] * width * like.element_size())
        return lambda b, c: _core.aggregate(queue, pattern, None, "sum", None, to_dlpack(values), b, c)
    product = _products.dense_product(a, context, _TORCH.dtype_of(like), width)
    return lambda b, c: product.run(queue, _core.Array.borrow(b, False), _core.Array.borrow(c, True))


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

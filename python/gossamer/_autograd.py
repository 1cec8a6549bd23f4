"""`A @ x` and `x @ A` as an operator of torch.library, for a matrix of any format and type with its own values."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import _SingleLevelFunction

from gossamer import _tensors, _torch_kernels
from gossamer._array_libraries import load
from gossamer._storage import View
from gossamer._torch_operator import LIBRARY, Operator, is_plain
from gossamer._tracking import uncompiled

_TORCH = load("torch")


def multiply(a: View, x: Tensor, on_left: bool = False) -> Any:
    """A x, or x A where `a` is that A's transpose."""
    if torch.compiler.is_dynamo_compiling():
        x = autocast(x) if _torch_kernels.goes_with_half(tensors_of(a).values) else x
        return _call_operator(a, x, on_left)
    return _multiply_uncompiled(a, autocast(x) if _torch_kernels.keeps_half(a) else x, on_left)


def _call_operator(a: View, x: Tensor, on_left: bool) -> Any:
    storage, tensors = a.storage, tensors_of(a)
    version = None
    if not storage.constant and (torch.jit.is_tracing() or torch.is_grad_enabled()):
        version = torch.ops.gossamer.version.default(tensors.values)
    matrix = tensors.offsets, tensors.indices, tensors.values, version, storage.shape, storage.block or ()
    return _PRODUCT(x, *matrix, a.transposed, a.conjugated, on_left, False)


@uncompiled
def _multiply_uncompiled(a: View, x: Tensor, on_left: bool) -> Any:
    """Passing a matrix as tensors takes longer than a small product, so it is done only where torch must see them."""
    if not (a.storage.constant and is_plain(x)):
        return _call_operator(a, x, on_left)
    if x.requires_grad and torch.is_grad_enabled():
        return GossamerProduct.apply(x, (a, on_left))
    return _torch_kernels.multiply(a, x, on_left)


class GossamerProduct(_SingleLevelFunction):
    """The eager product of a matrix that cannot change.

    In the usual case forward() leaves backward() all that it will need, for the reason that Operator.compute_eagerly()
    gives. The two run on one stream.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, product: tuple[View, bool]) -> Any:
        a, on_left = product
        context = a.context(_TORCH)
        prepared = None if on_left else _torch_kernels.find_prepared(a, context, x)
        y = prepared.product(context.queue, x) if prepared else _torch_kernels.multiply_in_full(a, x, on_left)
        adjoint = prepared.adjoint if prepared else None
        if adjoint is None and not on_left and x.dtype == y.dtype and not context.queue.capturing:
            adjoint = _torch_kernels.prepare_adjoint(a, context, y, prepared)
        ctx.call = a, on_left, x.is_complex(), adjoint, context.queue
        return y

    @staticmethod
    @uncompiled
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        a, on_left, is_complex, adjoint, queue = ctx.call
        if adjoint and not torch.is_grad_enabled() and is_plain(gradient) and _TORCH.is_plain(gradient):
            queue.keep_with_graph(a.storage)
            return adjoint(queue, gradient), None
        of_x = _multiply_uncompiled(a.transpose().conjugate(), gradient, on_left)
        return of_x.real if of_x.is_complex() and not is_complex else of_x, None


def tensors_of(a: View) -> _tensors.Tensors:
    if torch.compiler.is_dynamo_compiling():
        from gossamer._compiler import make_tensors

        make_tensors(a.storage)
    return a.storage.tensors


def is_autocast(x: Tensor) -> bool:
    """Whether torch.autocast is on for this tensor. It leaves float64 and integers alone."""
    if not (torch._C._is_any_autocast_enabled() and (x.is_cuda or x.is_cpu)):
        return False
    return bool(torch.is_autocast_enabled(x.device.type) and x.is_floating_point() and x.dtype != torch.float64)


def autocast(x: Tensor) -> Any:
    """As torch.autocast treats the factors of a matrix product."""
    return x.to(torch.get_autocast_dtype(x.device.type)) if is_autocast(x) else x


class _Product(Operator):
    """`shape` and `block` are those of the stored arrays, whatever `transposed` says.

    With `verify`, it refuses unless `version` is still that of the values.
    """

    schema = (
        "matmul(Tensor x, Tensor offsets, Tensor indices, Tensor values, Tensor? version, SymInt[] shape, "
        "SymInt[] block, bool transposed, bool conjugated, bool on_left, bool verify) -> Tensor"
    )
    operands = 1

    def compute(self, *arguments: Any) -> Any:
        return _torch_kernels.matmul(*arguments)

    def fake(self, *arguments: Any) -> Any:
        x, _, indices, values, _, shape, _, transposed, _, on_left, _ = arguments
        rows, columns = reversed(shape) if transposed else shape
        if x.ndim not in (1, 2):
            raise ValueError(f"a matrix product takes an array of 1 or 2 dimensions, not one of shape {tuple(x.shape)}")
        if x.device != indices.device:
            raise ValueError(f"the matrix is on {indices.device}, but the array is on {x.device}")
        length = x.shape[-1 if on_left else 0]
        torch._check_value(length == columns, lambda: f"cannot multiply: a size of {columns} meets one of {length}")
        result_shape = (*x.shape[:-1], rows) if on_left else (rows, *x.shape[1:])
        return x.new_empty(result_shape, dtype=_torch_kernels.product_dtype(values, x))

    def saved(self, operands: Sequence[Any], result: Any) -> Sequence[Any]:
        return ()

    def gradients(self, saved: Sequence[Any], rest: Sequence[Any], gradient: Tensor, wanted: Sequence[Any]) -> Any:
        *matrix, transposed, conjugated, on_left, _ = rest
        of_x = self(gradient, *matrix, not transposed, not conjugated, on_left, True)
        return (of_x.real if of_x.is_complex() and not wanted[0].dtype.is_complex else of_x,)

    def tangent(self, operands: Sequence[Any], rest: Sequence[Any], tangents: Sequence[Any]) -> Any:
        return self(tangents[0], *rest)

    def batched(self, size: int, dimensions: Sequence[Any], operands: Sequence[Any], rest: Sequence[Any]) -> Any:
        # A batch of operands is one product with more columns.
        *matrix, on_left, verify = rest
        x = operands[0].movedim(dimensions[0], -1)
        if x.ndim not in (2, 3):
            raise ValueError(f"a matrix product takes an array of 1 or 2 dimensions, not {x.ndim - 1}")
        swap = on_left and x.ndim == 3
        x = x.transpose(0, 1) if swap else x
        y = self(x.flatten(1), *matrix, False, verify)
        y = y.reshape(y.shape[0], *x.shape[1:])
        return (y.transpose(0, 1) if swap else y), y.ndim - 1


_PRODUCT = _Product()

# TorchScript would otherwise fold the call into a constant.
LIBRARY.define("version(Tensor values) -> Tensor", alias_analysis="CONSERVATIVE", tags=torch.Tag.cudagraph_unsafe)
LIBRARY.impl("version", uncompiled(_torch_kernels.version_of), "CompositeExplicitAutograd")
torch.library.register_fake(
    "gossamer::version", lambda values: values.new_empty((), dtype=torch.int64, device="cpu"), lib=LIBRARY
)

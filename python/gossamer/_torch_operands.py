"""How the functions of gossamer.torch check their operands, and bring them to the operators' types and shapes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gossamer import _autograd
from gossamer._matrix import Matrix
from gossamer._storage import View
from gossamer._torch_kernels import HALF_TYPES, goes_with_half
from gossamer._tracking import uncompiled


def require_dense(**operands: object) -> None:
    for name, x in operands.items():
        if not isinstance(x, Tensor) or x.layout is not torch.strided or x.is_nested:
            raise TypeError(f"{name} must be a dense torch tensor, not {type(x).__name__}")


def is_sparse_tensor(a: object) -> bool:
    return isinstance(a, Tensor) and a.layout is not torch.strided


def view_of(a: Any) -> View:
    if is_sparse_tensor(a):
        a = split(a, False)[0]
    if not isinstance(a, Matrix):
        advice = "; from_edge_index makes a Matrix of a list of edges" if isinstance(a, Tensor) else ""
        raise TypeError(f"a must be a Matrix or a sparse tensor, not {type(a).__name__}{advice}")
    return a._view


@uncompiled
def split(a: Tensor, with_values: bool) -> tuple[Matrix, Tensor | None]:
    """A sparse tensor as a matrix, and its values if they need a gradient."""
    if not (with_values and a.requires_grad and torch.is_grad_enabled()):
        return Matrix(a.detach() if a.requires_grad else a), None
    a = a.coalesce() if a.layout is torch.sparse_coo else a
    return Matrix(a.detach()), a.values()


def check_order(order: str) -> None:
    if order not in ("source", "stored"):
        raise ValueError(f"order must be 'source' or 'stored', not {order!r}")


def graph_of(a: View, order: str) -> tuple[Any, ...]:
    """The arguments by which an operator knows a pattern, and the order of its values."""
    check_order(order)
    if a.storage.block is not None:
        raise ValueError("this operation needs a matrix of single entries (CSR, CSC or COO), not BSR")
    if order == "source" and a.storage.reordered:
        raise ValueError(
            "this matrix sorted or merged the coordinates that it was made from, so the order of values is ambiguous; "
            "for values in the order of your edges make it with gossamer.torch.from_edge_index, and for values in "
            "that of to_scipy().data pass order='stored'"
        )
    tensors = _autograd.tensors_of(a)
    return tensors.offsets, tensors.indices, tensors.edges if order == "source" else None, a.storage.shape, a.transposed


def check_device(graph: tuple[Any, ...], x: Tensor, name: str) -> None:
    if x.device != graph[1].device:
        raise ValueError(f"the matrix is on {graph[1].device}, but {name} is on {x.device}")


# torch.jit.trace warns of every comparison of sizes, so there the library's own checks have to do.


def check_values(graph: tuple[Any, ...], values: Tensor) -> None:
    check_device(graph, values, "values")
    if values.ndim == 0 or (not torch.jit.is_tracing() and values.shape[-1] != graph[1].shape[0]):
        raise ValueError(f"values has shape {tuple(values.shape)}, but the matrix stores {len(graph[1])} entries")


def check_rows(graph: tuple[Any, ...], x: Tensor, name: str, axis: int, side: str) -> None:
    """That dimension `axis` of x, counted from its end, is as long as the matrix has "rows" or "columns"."""
    check_device(graph, x, name)
    size = graph[3][1 if graph[4] == (side == "rows") else 0]
    if x.ndim < -axis or (not torch.jit.is_tracing() and x.shape[axis] != size):
        raise ValueError(
            f"{name} has shape {tuple(x.shape)}, but the matrix's {size} {side} must be its dimension {axis}"
        )


def check_widths(x: Tensor, y: Tensor, names: str) -> None:
    if not torch.jit.is_tracing() and x.shape[-1] != y.shape[-1]:
        raise ValueError(f"{names} must have one width, not {x.shape[-1]} and {y.shape[-1]}")


def check_heads(*operands: Tensor) -> None:
    counts = [x.shape[-2] for x in operands]
    others = [] if torch.jit.is_tracing() else [count for count in counts if count != 1]
    if any(count != others[0] for count in others):
        raise ValueError(f"q, k and v must have the same number of heads, or one that serves all, not {counts}")


def common_dtype(*operands: Tensor) -> Any:
    """torch's promotion, and float64 if all are integers."""
    dtype = operands[0].dtype
    for x in operands[1:]:
        dtype = torch.promote_types(dtype, x.dtype)
    return dtype if dtype.is_floating_point or dtype.is_complex else torch.float64


def as_factors(values: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    """A half x keeps its type, and its values may be float32. Any other pair gets one type."""
    if goes_with_half(values):
        x = _autograd.autocast(x)
        if x.dtype in HALF_TYPES:
            return values if values.dtype == x.dtype else values.float(), x
    return with_one_precision(values, x)


def with_one_precision(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """A real factor stays real, since it then costs half the work."""
    if left.dtype == right.dtype and left.is_floating_point():
        return left, right
    dtype = common_dtype(left, right)
    real = {torch.complex64: torch.float32, torch.complex128: torch.float64}.get(dtype, dtype)
    return left.to(dtype if left.is_complex() else real), right.to(dtype if right.is_complex() else real)


def by_real_parts(product: Callable[[Tensor, Tensor], Any], left: Tensor, right: Tensor) -> Any:
    """A bilinear function of real tensors, applied to ones that may be complex."""
    if left.is_complex() and right.is_complex():
        real = product(left.real, right.real) - product(left.imag, right.imag)
        return torch.complex(real, product(left.real, right.imag) + product(left.imag, right.real))
    if left.is_complex():
        return torch.complex(product(left.real, right), product(left.imag, right))
    if right.is_complex():
        return torch.complex(product(left, right.real), product(left, right.imag))
    return product(left, right)


def over_batches(function: Callable[..., Any], operands: tuple[Tensor, ...], dimensions: tuple[int, ...]) -> Any:
    """Broadcasts whatever comes before the last `dimensions` of each operand, and passes it as one batch."""
    shapes = [x.shape[:-count] for x, count in zip(operands, dimensions, strict=True) if x.ndim > count]
    if not shapes:
        return function(*operands)
    batch = torch.broadcast_shapes(*shapes)
    flat = [
        x.expand(*batch, *x.shape[-count:]).flatten(0, len(batch) - 1) if x.ndim > count else x
        for x, count in zip(operands, dimensions, strict=True)
    ]
    return function(*flat).unflatten(0, batch)
